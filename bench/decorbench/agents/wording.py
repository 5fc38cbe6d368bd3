"""Every word that the built-in agent's loop says to a model. The fingerprint hashes them all."""

from dataclasses import dataclass

from decorbench.models.model import Form

_COMMAND = Form(opening="```bash\n", closing="```")
_KEYS = Form(opening="```text\n", closing="```")
_YES_OR_NO = Form(choices=("Yes", "No"))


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
    #: After a wide table, a weak model has lost sight of both the guide and what to reply with.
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

    command: Form = _COMMAND
    keys: Form = _KEYS
    yes_or_no: Form = _YES_OR_NO
