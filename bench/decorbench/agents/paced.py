"""The loop for a weak model, which is paced through a task one table at a time."""

from contextlib import suppress
from dataclasses import dataclass, field

from decorbench.agents.agent import AgentShell, AgentTask, Assignment, Outcome
from decorbench.agents.conversation import Conversation, paragraphs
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
    #: For each table: commands until one works, then commands to correct what it wrote.
    tries: int = 2
    corrections: int = 2
    #: A prompt that is not divided into tables gets the commands of this many.
    undivided: int = 5
    #: For each command.
    answers: int = 8
    output_lines: int = 8
    output_characters: int = 600
    files: int = 4
    file_characters: int = 3000


class _BudgetSpentError(Exception):
    pass


@dataclass(frozen=True)
class _Attempt:
    """What came of a command, in the words that the model is told."""

    account: str
    #: The files that it changed, if it also succeeded.
    written: tuple[str, ...] = ()


@dataclass(frozen=True)
class PacedLoop:
    talk: Conversation
    shell: AgentShell
    say: Wording
    pacing: Pacing
    cue: str
    hints: HarnessHints
    editor: Editor | None
    must_correct: bool
    _written: list[str] = field(default_factory=list)

    def work(self, brief: AgentTask, model: str) -> str | None:
        try:
            with suppress(_BudgetSpentError):
                if brief.stage:
                    return self._stage(brief.prompt, brief.stage)
                self._build(brief.prompt)
        except ContextFullError as error:
            # Cutting the task short would score the model on something it was never told.
            raise DecorError(
                f"the guide and one table of the task do not fit in {model}'s context "
                f"({error}). Shorten the guide, or choose a larger model with --model."
            ) from None
        return None

    def _build(self, prompt: Prompt) -> None:
        for part in prompt.parts:
            self._step(self.say.part.format(part=part), self.cue)
        if not prompt.parts:
            self._step(self.say.whole, self.cue, share=self.pacing.undivided)
        if told := self.hints.send_back():
            latest = tuple(dict.fromkeys(reversed(self._written)))
            self._review(_Attempt(told, latest), self.pacing.corrections)

    def _stage(self, prompt: Prompt, stage: Assignment) -> str | None:
        """Only the first round that may write code goes through the tables one by one."""
        tables = shortened(paragraphs(*prompt.parts), SAY.room, self.say.elision)
        told = ""
        if stage.writes == "nothing":
            told = tables
            for _ in range(SAY.looks):
                told = self._run(self._ask(paragraphs(told, SAY.look), self.say.command)).account
        elif stage.writes == "tests":
            self._step(tables, SAY.write_tests)
        elif stage.round > 1:
            self._step(tables, self.cue)
        else:
            self._build(prompt)
        if stage.report:
            return self._ask(paragraphs(told, SAY.report_now), ReplyFormat()).text
        return None

    def _step(self, told: str, cue: str, share: int = 1) -> None:
        for _ in range(self.pacing.tries * share):
            attempt = self._run(self._ask(paragraphs(told, cue), self.say.command))
            if attempt.written:
                break
            told = attempt.account
        else:
            # A weak model copies its earlier replies, so one failure would fail every later table.
            self.talk.end_step(keep=0)
            return
        # Whole files would soon fill the context, so a review is forgotten once it is over.
        before_review = self.talk.exchanges
        self._review(attempt, self.pacing.corrections * share, insist=self.must_correct)
        self.talk.end_step(keep=before_review)

    def _review(self, attempt: _Attempt, corrections: int, *, insist: bool = False) -> None:
        cue, form = self.say.correct, self.say.command
        if self.editor:
            action = self.editor.action
            cue = self.hints.say.edit.format(usage=action.usage)
            form = ReplyFormat(f"```{action.tool.name}\n", "```")
        for number in range(corrections):
            if insist and number == 0:
                reply = self._show(attempt, self.hints.say.insist + " " + cue, form)
                self.shell.record(HarnessActed("must_correct"))
            elif self._wants_more(attempt):
                reply = self._ask(cue, form)
            else:
                return
            attempt = self._correct(reply)

    def _wants_more(self, attempt: _Attempt) -> bool:
        form = self.say.yes_or_no
        return self._show(attempt, self.say.review, form).text == form.choices[0]

    def _show(self, attempt: _Attempt, cue: str, form: ReplyFormat) -> Reply:
        """Ask about what was written, with as much of it as there is room for."""
        room = self.pacing.file_characters
        while True:
            told = paragraphs(attempt.account, *self._files(attempt.written, room), cue)
            try:
                return self._ask(told, form)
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
        edited = self.editor.edit(self.editor.action.call(reply.text + "\n"))
        self.hints.watch(reply.text, edited.changed)
        return _Attempt(
            self._shortened(edited.account, self.pacing.file_characters), edited.changed
        )

    def _run(self, reply: Reply) -> _Attempt:
        if reply.cut or not reply.text:
            return _Attempt(self.say.cut if reply.cut else self.say.blank)
        outcome = self._answer_questions(self.shell.run(reply.text))
        self.hints.watch(reply.text, outcome.changed)
        self._written.extend(outcome.changed)
        result = outcome.result
        if result.ending == "exited":
            ending = self.say.exited.format(status=result.exit_code)
        elif result.ending == "question":
            ending = self.say.abandoned
        else:
            ending = self.say.stopped.format(limit=result.ending)
        if result.ok and outcome.changed:
            return _Attempt(ending, outcome.changed)
        output = self._end_of(result.output)
        unchanged = "" if outcome.changed else self.say.unchanged
        return _Attempt(
            paragraphs(ending, unchanged, output and self.say.output.format(output=output))
        )

    def _answer_questions(self, outcome: Outcome) -> Outcome:
        changed = outcome.changed
        for _ in range(self.pacing.answers):
            if outcome.result.ending != "question":
                break
            question = self.say.question.format(output=self._end_of(outcome.result.output))
            keys = self._ask(question, self.say.keys).text
            outcome = self.shell.answer(keystrokes(keys))
            changed += outcome.changed
        return Outcome(outcome.result, tuple(dict.fromkeys(changed)))

    def _files(self, paths: tuple[str, ...], room: int) -> list[str]:
        first = paths[: self.pacing.files]
        texts = {path: text for path in first if (text := self.shell.read_text(path)) is not None}
        if self.editor:
            texts = {path: self.editor.shown(path, text) for path, text in texts.items()}
        shown: list[str] = []
        # Shortest first, so that the room which one leaves goes to the others.
        for path in sorted(texts, key=lambda path: len(texts[path])):
            text = self._shortened(texts[path].strip(), room // (len(texts) - len(shown)))
            shown.append(self.say.file.format(path=path, text=text))
            room -= len(text)
        if more := len(paths) - len(shown):
            shown.append(self.say.more_files.format(count=more))
        return shown

    def _end_of(self, output: str) -> str:
        lines = [line for line in output.splitlines() if line.strip()][-self.pacing.output_lines :]
        return self._shortened("\n".join(lines), self.pacing.output_characters)

    def _shortened(self, text: str, room: int) -> str:
        return shortened(text, room, self.say.elision)

    def _ask(self, told: str, form: ReplyFormat) -> Reply:
        if self.shell.limit_reached:
            raise _BudgetSpentError
        return self.talk.ask(told, form)


def stage_setting(stage: Assignment, elision: str) -> str:
    """The earlier reports share a fixed room, so that a small context holds any number of them."""
    reports = (shortened(text, SAY.room // len(stage.reports), elision) for text in stage.reports)
    return paragraphs(stage.rules, *reports, stage.instructions)


def shortened(text: str, room: int, elision: str) -> str:
    if len(text) <= room:
        return text
    return text[: room // 2] + elision + text[len(text) - room // 2 :]
