"""The loop for a weak model, which is given a task one table at a time."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from decorbench.agents.agent import AgentShell, AgentTask, Assignment, Outcome
from decorbench.agents.conversation import Conversation, PacedHistory, paragraphs, shortened
from decorbench.agents.editor import Editor
from decorbench.agents.hints import HarnessHints
from decorbench.agents.tools import keystrokes
from decorbench.agents.wording import Wording
from decorbench.errors import DecorError
from decorbench.ledger.events import HarnessActed
from decorbench.models.model import ContextFullError, Reply, ReplyFormat
from decorbench.plan.workflow_wording import SAY
from decorbench.schema.prompt import Prompt


@dataclass(frozen=True)
class Pacing:
    #: How many commands a table gets until one of them works.
    tries: int = 2
    #: How many more commands it then gets, to correct what was written.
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


class _LimitReachedError(Exception):
    pass


@dataclass(frozen=True)
class _Attempt:
    """What came of a command, in the words that the model is told."""

    message: str
    #: The files that the command changed, if it also succeeded.
    written: tuple[str, ...] = ()


@dataclass(frozen=True)
class PacedLoop:
    conversation: Conversation
    history: PacedHistory
    shell: AgentShell
    wording: Wording
    pacing: Pacing
    hints: HarnessHints
    editor: Editor | None
    #: The sentence that asks for a table's command.
    cue: str
    must_correct: bool
    _written: list[str] = field(default_factory=list)

    def work(self, task: AgentTask) -> str | None:
        """Returns the report of a stage that asks for one."""
        model = self.conversation.model.name
        try:
            with suppress(_LimitReachedError):
                if task.stage:
                    return self._stage(task.prompt, task.stage)
                self._build(task.prompt)
        except ContextFullError as error:
            # Cutting the task short would score the model on something it was never told.
            raise DecorError(
                f"the guide and one table of the task do not fit in {model}'s context "
                f"({error}). Shorten the guide, or choose a larger model with --model."
            ) from None
        return None

    def _build(self, prompt: Prompt) -> None:
        for part in prompt.parts:
            self._step(self.wording.part.format(part=part), self.cue)
        if not prompt.parts:
            self._step(self.wording.whole, self.cue, tables=self.pacing.undivided)
        if text := self.hints.ask_to_verify():
            latest = tuple(dict.fromkeys(reversed(self._written)))
            self._review(_Attempt(text, latest), self.pacing.corrections)

    def _stage(self, prompt: Prompt, stage: Assignment) -> str | None:
        """Only the first round that may write code goes through the tables one by one."""
        tables = shortened(paragraphs(*prompt.parts), SAY.room, self.wording.elision)
        text = ""
        if stage.writes == "nothing":
            text = tables
            for _ in range(SAY.looks):
                reply = self._ask(paragraphs(text, SAY.look), self.wording.command)
                text = self._run(reply).message
        elif stage.writes == "tests":
            self._step(tables, SAY.write_tests)
        elif stage.round > 1:
            self._step(tables, self.cue)
        else:
            self._build(prompt)
        if stage.report:
            return self._ask(paragraphs(text, SAY.report_now), ReplyFormat()).text
        return None

    def _step(self, text: str, cue: str, tables: int = 1) -> None:
        """Ask for commands until one changes a file, and then review what it wrote."""
        for _ in range(self.pacing.tries * tables):
            attempt = self._run(self._ask(paragraphs(text, cue), self.wording.command))
            if attempt.written:
                break
            text = attempt.message
        else:
            # A weak model copies its earlier replies, so one failure would fail every later table.
            self.history.end_step(keep=0)
            return
        # Whole files would soon fill the context, so a review is forgotten once it is over.
        before_review = self.history.turns_in_step
        self._review(attempt, self.pacing.corrections * tables, insist=self.must_correct)
        self.history.end_step(keep=before_review)

    def _review(self, attempt: _Attempt, corrections: int, *, insist: bool = False) -> None:
        cue, reply_format = self.wording.correct, self.wording.command
        if self.editor:
            action = self.editor.action
            cue = self.hints.wording.edit.format(usage=action.usage)
            reply_format = ReplyFormat(f"```{action.tool.name}\n", "```")
        for number in range(corrections):
            if insist and number == 0:
                demand = f"{self.hints.wording.insist} {cue}"
                reply = self._ask_about_files(attempt, demand, reply_format)
                self.shell.record(HarnessActed("must_correct"))
            elif self._wants_more(attempt):
                reply = self._ask(cue, reply_format)
            else:
                return
            attempt = self._correct(reply)

    def _wants_more(self, attempt: _Attempt) -> bool:
        reply = self._ask_about_files(attempt, self.wording.review, self.wording.yes_or_no)
        return reply.text == self.wording.yes_or_no.choices[0]

    def _ask_about_files(self, attempt: _Attempt, cue: str, reply_format: ReplyFormat) -> Reply:
        """Ask about the files that were written, and show as much of them as fits."""
        room = self.pacing.file_characters
        while True:
            text = paragraphs(attempt.message, *self._show_files(attempt.written, room), cue)
            try:
                return self._ask(text, reply_format)
            except ContextFullError:
                if room < 200:
                    raise
                room //= 2

    def _correct(self, reply: Reply) -> _Attempt:
        if self.editor is None or reply.cut:
            attempt = self._run(reply)
            # Unless a change was asked for, a further command need not be meant as an edit.
            if self.editor or self.must_correct:
                self.shell.record(HarnessActed("edit", failed=not attempt.written))
            return attempt
        self.editor.next_turn()
        edit = self.editor.edit(self.editor.action.call(reply.text + "\n"))
        self.hints.observe(reply.text, edit.changed)
        return _Attempt(self._shortened(edit.message, self.pacing.file_characters), edit.changed)

    def _run(self, reply: Reply) -> _Attempt:
        if reply.cut or not reply.text:
            return _Attempt(self.wording.cut if reply.cut else self.wording.blank)
        outcome = self._answer_questions(self.shell.run(reply.text))
        self.hints.observe(reply.text, outcome.changed)
        self._written.extend(outcome.changed)
        result = outcome.result
        if result.ending == "exited":
            ending = self.wording.exited.format(status=result.exit_code)
        elif result.ending == "question":
            ending = self.wording.abandoned
        else:
            ending = self.wording.stopped.format(limit=result.ending)
        if result.ok and outcome.changed:
            return _Attempt(ending, outcome.changed)
        output = self._end_of_output(result.output)
        unchanged = "" if outcome.changed else self.wording.unchanged
        return _Attempt(
            paragraphs(ending, unchanged, output and self.wording.output.format(output=output))
        )

    def _answer_questions(self, outcome: Outcome) -> Outcome:
        changed = outcome.changed
        for _ in range(self.pacing.answers):
            if outcome.result.ending != "question":
                break
            output = self._end_of_output(outcome.result.output)
            keys = self._ask(self.wording.question.format(output=output), self.wording.keys).text
            outcome = self.shell.answer(keystrokes(keys))
            changed += outcome.changed
        return Outcome(outcome.result, tuple(dict.fromkeys(changed)))

    def _show_files(self, paths: tuple[str, ...], room: int) -> list[str]:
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
            text = self._shortened(texts[path].strip(), room // (len(texts) - len(shown)))
            shown.append(self.wording.file.format(path=path, text=text))
            room -= len(text)
        if more := len(paths) - len(shown):
            shown.append(self.wording.more_files.format(count=more))
        return shown

    def _end_of_output(self, output: str) -> str:
        lines = [line for line in output.splitlines() if line.strip()][-self.pacing.output_lines :]
        return self._shortened("\n".join(lines), self.pacing.output_characters)

    def _shortened(self, text: str, room: int) -> str:
        return shortened(text, room, self.wording.elision)

    def _ask(self, text: str, reply_format: ReplyFormat) -> Reply:
        if self.shell.limit_reached:
            raise _LimitReachedError
        self.history.add_question(paragraphs(self.hints.take_remarks(), text))
        reply = self.conversation.ask(self.history, reply_format)
        self.history.add_reply(reply_format.whole_text(reply))
        return replace(reply, text=reply.text.strip())


def stage_setting(stage: Assignment, elision: str) -> str:
    """The earlier reports share a fixed length, so a small context holds any number of them."""
    reports = (shortened(text, SAY.room // len(stage.reports), elision) for text in stage.reports)
    return paragraphs(stage.rules, *reports, stage.instructions)
