"""The single turns of the paced loop: asking the model, running its command, showing files."""

from dataclasses import dataclass, field, replace

from decorbench.agents.agent import AgentShell, Outcome
from decorbench.agents.conversation import Conversation, PacedHistory, paragraphs, shortened
from decorbench.agents.editor import Editor
from decorbench.agents.hints import HarnessHints
from decorbench.agents.tools import keystrokes
from decorbench.agents.wording import Wording
from decorbench.models.model import Reply, ReplyFormat


@dataclass(frozen=True)
class Pacing:
    #: How many commands a table gets until one of them works.
    tries: int = 2
    #: How many more commands or rewrites it then gets, to correct what was written.
    corrections: int = 2
    #: A prompt that is not divided into tables gets as many commands as this many tables.
    undivided: int = 5
    #: How many questions are answered for one command.
    answers: int = 8
    #: How much the model is shown of one command's output, and of the files that it changed.
    output_lines: int = 8
    output_characters: int = 600
    files: int = 4
    file_characters: int = 3000
    #: A file of over twice this length is corrected a few lines at a time.
    excerpt_characters: int = 200
    #: How many of a table's differences the model is shown at once.
    differences: int = 4


class LimitReachedError(Exception):
    pass


@dataclass(frozen=True)
class Attempt:
    """What came of a command, in the words that the model is told."""

    message: str
    #: The files that the command changed, if it also succeeded.
    written: tuple[str, ...] = ()
    #: The end of its output, if the message leaves that out.
    output: str = ""


@dataclass(frozen=True)
class PacedTurns:
    conversation: Conversation
    history: PacedHistory
    shell: AgentShell
    wording: Wording
    pacing: Pacing
    hints: HarnessHints
    editor: Editor | None
    #: The files that the model's commands have changed, oldest first.
    written: list[str] = field(default_factory=list)

    def says_yes(self, question: str) -> bool:
        yes_or_no = self.wording.yes_or_no
        return self.ask(question, yes_or_no).text == yes_or_no.choices[0]

    @property
    def edit_request(self) -> tuple[str, ReplyFormat]:
        """The sentence that asks for a change in the chosen edit format, and the reply's format."""
        if self.editor is None:
            return self.wording.correct, self.wording.command
        action = self.editor.action
        cue = self.hints.wording.edit.format(usage=action.usage)
        return cue, ReplyFormat(f"```{action.tool.name}\n", "```")

    def edit(self, reply: Reply, editor: Editor) -> Attempt:
        editor.next_turn()
        edit = editor.edit(editor.action.call(reply.text + "\n"))
        self.hints.observe(reply.text, edit.changed)
        return Attempt(self.shortened(edit.message, self.pacing.file_characters), edit.changed)

    def run(self, reply: Reply) -> Attempt:
        if reply.cut or not reply.text:
            return Attempt(self.wording.cut if reply.cut else self.wording.blank)
        outcome = self._answer_questions(self.shell.run(reply.text))
        self.hints.observe(reply.text, outcome.changed)
        self.written.extend(outcome.changed)
        result = outcome.result
        if result.ending == "exited":
            ending = self.wording.exited.format(status=result.exit_code)
        elif result.ending == "question":
            ending = self.wording.abandoned
        else:
            ending = self.wording.stopped.format(limit=result.ending)
        output = self.end_of_output(result.output)
        output = output and self.wording.output.format(output=output)
        if result.ok and outcome.changed:
            return Attempt(ending, outcome.changed, output)
        return Attempt(
            paragraphs(ending, "" if outcome.changed else self.wording.unchanged, output)
        )

    def _answer_questions(self, outcome: Outcome) -> Outcome:
        changed = outcome.changed
        for _ in range(self.pacing.answers):
            if outcome.result.ending != "question":
                break
            output = self.end_of_output(outcome.result.output)
            keys = self.ask(self.wording.question.format(output=output), self.wording.keys).text
            outcome = self.shell.answer(keystrokes(keys))
            changed += outcome.changed
        return Outcome(outcome.result, tuple(dict.fromkeys(changed)))

    def show_files(self, paths: tuple[str, ...], room: int) -> list[str]:
        first = paths[: self.pacing.files]
        # Line endings stay as they are, since an edit is checked against the lines as shown.
        texts = {
            path: content.decode("utf-8-sig", errors="replace")
            for path in first
            if (content := self.shell.read_bytes(path)) is not None
        }
        if self.editor:
            texts = {path: self.editor.shown(path, text) for path, text in texts.items()}
        shown: list[str] = []
        # The shortest file goes first, so that the room which it leaves goes to the others.
        for path in sorted(texts, key=lambda path: len(texts[path])):
            text = self.shortened(texts[path].strip(), room // (len(texts) - len(shown)))
            shown.append(self.wording.file.format(path=path, text=text))
            room -= len(text)
        if more := len(paths) - len(shown):
            shown.append(self.wording.more_files.format(count=more))
        return shown

    def end_of_output(self, output: str) -> str:
        lines = [line for line in output.splitlines() if line.strip()][-self.pacing.output_lines :]
        return self.shortened("\n".join(lines), self.pacing.output_characters)

    def shortened(self, text: str, room: int) -> str:
        return shortened(text, room, self.wording.elision)

    def ask(self, text: str, reply_format: ReplyFormat, *, strip: bool = True) -> Reply:
        if self.shell.limit_reached:
            raise LimitReachedError
        self.history.add_question(paragraphs(self.hints.take_remarks(), text))
        reply = self.conversation.ask(self.history, reply_format)
        self.history.add_reply(reply_format.whole_text(reply))
        return replace(reply, text=reply.text.strip()) if strip else reply
