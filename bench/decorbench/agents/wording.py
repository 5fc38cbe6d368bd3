"""Every word that the built-in agent's loops say to a model."""

from dataclasses import dataclass

from decorbench.models.model import ReplyFormat

_COMMAND = ReplyFormat(opening="```bash\n", closing="```")
_KEYS = ReplyFormat(opening="```text\n", closing="```")
_YES_OR_NO = ReplyFormat(choices=("Yes", "No"))


@dataclass(frozen=True)
class Wording:
    role: str = (
        "You are a developer with a bash shell in the root folder of an app. "
        "The app is set up, its packages are installed, and there is no network. "
        "Reply with one command at a time, in a bash code block."
    )
    guide: str = "The app's {name} says:\n\n{text}"
    task: str = "Your task:\n\n{request}"
    part: str = "Add this table:\n\n{part}"
    whole: str = "Do the task."
    #: This ends each message, since after a wide table a weak model forgets what to reply with.
    cue: str = "Give the command."
    guided_cue: str = "Give the command, following {name}."

    exited: str = "The command exited with status {status}."
    stopped: str = "The command was stopped at its {limit}."
    abandoned: str = "The command kept asking questions, and was abandoned."
    cut: str = "Your reply was too long, so nothing was run."
    blank: str = "Your reply held no command."
    output: str = "Its output ends:\n{output}"
    unchanged: str = "It changed no file."

    question: str = (
        "The command is waiting for input:\n{output}\n\n"
        "Reply with what to type before Enter. In a menu, <up> and <down> move and <space> marks."
    )

    file: str = "{path} now holds:\n```\n{text}\n```"
    more_files: str = "It changed {count} more files."
    elision: str = "\n[...]\n"
    review: str = "Is another command needed, to correct or complete this work? Answer Yes or No."
    correct: str = "Give that command."
    forgotten: str = "(Earlier turns were dropped to make room.)"

    command: ReplyFormat = _COMMAND
    keys: ReplyFormat = _KEYS
    yes_or_no: ReplyFormat = _YES_OR_NO


@dataclass(frozen=True)
class CheckWording:
    """What a paced model is told of the database that its app builds. None of it spells a fix."""

    not_built: str = "A database was built from the app's files, and it lacks this table."
    broken: str = "After that, the app's database no longer built:\n{error}"
    further: str = "After that, the app's database was further from the task."
    undone: str = "So the app was put back as it was before."

    differs: str = "A database was built from the app's files. Its table is not the one asked for:"
    files: str = "These are some of the app's files:"
    choose: str = "Which of these files makes the table in the database? Reply with its path."
    edited: str = "Your edit is saved."
    rewrite: str = "Correct this. Give the whole corrected file."
    excerpt: str = "{path} has these lines:\n```\n{text}\n```"
    rewrite_excerpt: str = "Correct this. Give only these lines, corrected."
    unchanged: str = (
        "The table that the app builds still differs in the same way. "
        "Must a command be run for your change to take effect? Answer Yes or No."
    )

    #: A sentence for each feature in which a table can differ.
    differences: tuple[tuple[str, str], ...] = (
        ("table_name", "The table is named {built}. It must be named {table}."),
        ("column_name", "The column {built} must be named {columns}."),
        ("missing_column", "The column {columns} is missing."),
        ("extra_column", "The column {columns} was not asked for. Remove it."),
        ("type", "The column {columns} is {built}. It must be {wanted}."),
        ("length", "The column {columns} must have the length {size}."),
        ("precision", "The column {columns} must have the precision and scale {size}."),
        ("nullability", "The column {columns} is {built}. It must be {wanted}."),
        ("default", "The column {columns} has {built}. It must have {wanted}."),
        ("primary_key", "The table has {built}. It must have {wanted}."),
        ("foreign_key", "{columns} must have {wanted}."),
        ("unique", "{columns} must have {wanted}."),
        ("index", "{columns} must have {wanted}."),
    )


@dataclass(frozen=True)
class UnpacedWording:
    role: str = (
        "You are a developer with a bash shell in the root folder of an app. "
        "The app is set up, its packages are installed, and there is no network."
    )
    native: str = (
        "Work with your tools or, if you cannot call them, with commands in bash code blocks. "
        "When the task is done, reply with no tool call and no code block."
    )
    fenced: str = (
        "Work by replying with the code blocks below, and you will be told what came of them. "
        "When the task is done, reply with no code block."
    )

    exited: str = "The command exited with status {status}."
    stopped: str = "The command was stopped at its {limit}."
    question: str = "The command is waiting for input. Use `answer`, or run another to abandon it."
    unknown: str = 'Nothing was run: there is no tool "{name}". The tools are {known}.'
    malformed: str = "Nothing was run: {complaint}"
    forgotten: str = "(Earlier turns were dropped or shortened to make room.)"
    elision: str = "\n[...]\n"
    #: The work ends after this many turns in a row that ran nothing.
    idle_turns: int = 25


@dataclass(frozen=True)
class ChannelWording:
    """What a model is told only if the subject has skills, MCP tools or a very long guide."""

    skills: str = "The app has these skills, each with instructions for one kind of work:"
    sections: str = "The app's {name} is too long to show. Its sections, by their lines:"
    how_to_read: str = "Read those that fit your task before you begin."
    choose: str = "Which of these will you read for this task? Reply with its name, or with None."
    nothing: str = "None"
    opened: str = "You have read {name}:\n\n{text}"
    tools: str = (
        "The app has these tools. Call one with the command: {command} TOOL 'ARGUMENTS AS JSON'"
    )
    tool_failed: str = "The tool reported an error."
    #: A paced model may open this many skills and sections.
    most_opened: int = 3


@dataclass(frozen=True)
class HintWording:
    """What the harness options say, and when."""

    layout: str = "The app's files:\n{files}\n\nIts programs, besides the system's: {programs}"
    verify: str = (
        "Before you finish, read the task again, and check your work against each thing that it "
        "asks for. Correct what falls short."
    )
    same_action: int = 3
    repeated: str = "You have done exactly this {count} times. Consider another approach."
    same_file: int = 5
    reworked: str = "You have changed {path} {count} times. Consider another approach."
    #: A warning is given when each of these shares of the time budget has been used.
    warn_at: tuple[float, ...] = (0.5, 0.75, 0.9)
    time: str = "{left:.0f} of your {allowed:g} seconds are left."
    insist: str = "One change is needed, to bring this closer to what was asked."
    edit: str = "Give that change as an edit. {usage}"
