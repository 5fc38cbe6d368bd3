"""The loop for a weak model, which is given a task one table at a time."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from decorbench.agents.agent import AgentTask, Assignment
from decorbench.agents.conversation import paragraphs, shortened
from decorbench.agents.corrections import TableCheck
from decorbench.agents.mcp_tools import as_commands
from decorbench.agents.paced_turns import Attempt, LimitReachedError, PacedTurns
from decorbench.agents.reading import Reading
from decorbench.errors import DecorError
from decorbench.ledger.events import HarnessActed
from decorbench.models.model import ContextFullError, Reply, ReplyFormat
from decorbench.schema.prompt import Prompt

T = TypeVar("T")


@dataclass(frozen=True)
class PacedLoop:
    turns: PacedTurns
    #: It is None if the prompt does not give its tables one by one.
    check: TableCheck | None
    reading: Reading
    #: What opens the first message, before the channels and after them.
    before: str
    after: str
    must_correct: bool

    @property
    def cue(self) -> str:
        """The sentence that asks for a table's command."""
        guide, wording = self.reading.offer.guide, self.turns.wording
        if guide and guide.text.strip():
            return wording.guided_cue.format(name=guide.file)
        return wording.cue

    def work(self, task: AgentTask) -> str | None:
        """Returns the report of an assignment that asks for one."""
        model = self.turns.conversation.model.name
        try:
            with suppress(LimitReachedError):
                self._open_texts(task.prompt)
                if task.assignment:
                    return self._assignment(task.prompt, task.assignment)
                self._build(task.prompt)
        except ContextFullError as error:
            # Cutting the task short would score the model on something it was never told.
            raise DecorError(
                f"the instructions and one table of the task do not fit in {model}'s context "
                f"({error}). Choose a larger model with --model."
            ) from None
        return None

    def _open_texts(self, prompt: Prompt) -> None:
        """Let the model choose skills and sections of the guide, which it is then always shown."""
        turns, reading, wording = self.turns, self.reading, self.reading.own_wording
        turns.history.setting = self.before
        while len(reading.opened) < wording.most_opened:
            if not (left := [name for name in reading.openable if name not in reading.opened]):
                break
            first = turns.shortened(paragraphs(*prompt.parts[:1]), reading.room // 8)
            question = paragraphs(reading.contents(is_paced=True), first, wording.choose)
            try:
                name = turns.ask(question, ReplyFormat(choices=(*left, wording.nothing))).text
            except ContextFullError:
                if reading.halve_room():
                    continue
                raise
            turns.history.end_step(keep=0)
            if name not in left:
                break
            reading.opened.append(name)
        tools = as_commands(reading.offer.connections, wording, reading.room)
        texts = (self.before, reading.guide, reading.opened_texts(), tools, self.after)
        turns.history.setting = paragraphs(*texts)

    def _within_context(self, prompt: Prompt, step: Callable[[], T]) -> T:
        """Take a step. If it does not fit, take it again with less of the guide and the skills."""
        while True:
            try:
                return step()
            except ContextFullError:
                if not self.reading.make_room():
                    raise
                self.turns.history.end_step(keep=0)
                self._open_texts(prompt)

    def _build(self, prompt: Prompt) -> None:
        turns = self.turns
        if self.check:
            self.check.begin()
        for number, part in enumerate(prompt.parts):
            text = (
                paragraphs(prompt.lead, part)
                if prompt.lead
                else turns.wording.part.format(part=part)
            )
            if self.check:
                self._within_context(prompt, partial(self._checked_step, text, number, self.check))
            else:
                self._within_context(prompt, partial(self._step, text, self.cue))
        if not prompt.parts:
            whole = partial(self._step, turns.wording.whole, self.cue, turns.pacing.undivided)
            self._within_context(prompt, whole)
        if text := turns.hints.ask_to_verify():
            latest = tuple(dict.fromkeys(reversed(turns.written)))
            review = partial(self._review, Attempt(text, latest), turns.pacing.corrections)
            self._within_context(prompt, review)

    def _assignment(self, prompt: Prompt, own: Assignment) -> str | None:
        turns = self.turns
        tables = turns.shortened(paragraphs(*prompt.parts), own.room)
        text = tables if own.looks else ""
        for look in own.looks:
            ask = partial(turns.ask, paragraphs(text, look), turns.wording.command)
            text = turns.run(self._within_context(prompt, ask)).message
        if own.is_one_step:
            self._within_context(prompt, partial(self._step, tables, own.cue or self.cue))
        elif not own.looks:
            self._build(prompt)
        if own.report:
            ask = partial(turns.ask, paragraphs(text, own.report.now), ReplyFormat())
            return self._within_context(prompt, ask).text
        return None

    def _checked_step(self, text: str, part: int, check: TableCheck) -> None:
        """Ask for commands until the app builds the table, and then for corrections of it."""
        turns, history = self.turns, self.turns.history
        written: tuple[str, ...] = ()
        tries, outcome, is_edited = turns.pacing.tries, "", False
        while tries:
            # Unless the table is given again, a weak model turns to other commands.
            request = paragraphs(outcome, text)
            if not check.has_unsettled_change:
                is_edited, outcome = check.edit_input(request, part), ""
            if is_edited:
                request = paragraphs(outcome, check.wording.edited)
            reply = turns.ask(paragraphs(request, self.cue), turns.wording.command)
            attempt = check.run(reply, part)
            if check.is_built(part) and (attempt.written or not is_edited):
                break
            # Some tools take two commands for a table, so the first one that writes is free.
            tries -= bool(written) or not attempt.written
            outcome, written = attempt.message, (*written, *attempt.written)
        else:
            check.give_up()
            history.end_step(keep=0)
            return
        before_review = history.turns_in_step
        attempt = Attempt(attempt.message, tuple(dict.fromkeys((*written, *attempt.written))))
        if check.correct(attempt, part):
            if self.must_correct:
                turns.shell.record(HarnessActed("must_correct"))
        elif self.must_correct:
            self._review(attempt, turns.pacing.corrections, insist=True)
            check.settle()
        history.end_step(keep=before_review)

    def _step(self, text: str, cue: str, tables: int = 1) -> None:
        """Ask for commands until one changes a file, and then review what it wrote."""
        turns, history = self.turns, self.turns.history
        for _ in range(turns.pacing.tries * tables):
            attempt = turns.run(turns.ask(paragraphs(text, cue), turns.wording.command))
            if attempt.written:
                break
            text = attempt.message
        else:
            # A weak model copies its earlier replies, so one failure would fail every later table.
            history.end_step(keep=0)
            return
        # Whole files would soon fill the context, so a review is forgotten once it is over.
        before_review = history.turns_in_step
        self._review(attempt, turns.pacing.corrections * tables, insist=self.must_correct)
        history.end_step(keep=before_review)

    def _review(self, attempt: Attempt, corrections: int, *, insist: bool = False) -> None:
        turns = self.turns
        cue, reply_format = turns.edit_request
        for number in range(corrections):
            if insist and number == 0:
                demand = f"{turns.hints.wording.insist} {cue}"
                reply = self._ask_about_files(attempt, demand, reply_format)
                turns.shell.record(HarnessActed("must_correct"))
            elif self._wants_more(attempt):
                reply = turns.ask(cue, reply_format)
            else:
                return
            attempt = self._correct(reply)

    def _wants_more(self, attempt: Attempt) -> bool:
        wording = self.turns.wording
        reply = self._ask_about_files(attempt, wording.review, wording.yes_or_no)
        return reply.text == wording.yes_or_no.choices[0]

    def _ask_about_files(self, attempt: Attempt, cue: str, reply_format: ReplyFormat) -> Reply:
        """Ask about the files that were written, and show as much of them as fits."""
        room = self.turns.pacing.file_characters
        while True:
            text = paragraphs(attempt.message, *self.turns.show_files(attempt.written, room), cue)
            try:
                return self.turns.ask(text, reply_format)
            except ContextFullError:
                if room < 200:
                    raise
                room //= 2

    def _correct(self, reply: Reply) -> Attempt:
        turns = self.turns
        if turns.editor and not reply.cut:
            return turns.edit(reply, turns.editor)
        attempt = turns.run(reply)
        # Unless a change was asked for, a further command need not be meant as an edit.
        if turns.editor or self.must_correct:
            turns.shell.record(HarnessActed("edit", failed=not attempt.written))
        return attempt


def assignment_setting(own: Assignment, elision: str) -> str:
    """The earlier reports share a fixed length, so a small context holds any number of them."""
    reports = (shortened(text, own.room // len(own.reports), elision) for text in own.reports)
    return paragraphs(own.rules, *reports, own.instructions)
