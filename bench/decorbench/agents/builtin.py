"""The built-in agent: a model, paced through a task one table at a time.

It knows nothing of generators or judges. All it sees is what a command printed and changed.
"""

from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field

from decorbench.agents.conversation import Conversation, Standing, paragraphs
from decorbench.agents.seat import GUIDE, Brief, Instrument, Outcome, Seat
from decorbench.agents.wording import Wording
from decorbench.errors import DecorError
from decorbench.models.model import ContextFullError, Form, Model, Reply
from decorbench.records import digest

#: Goes up when the loop acts differently with the same wording and pacing. A test holds it to that.
REVISION = 1

_KEYS = {"<up>": "\x1b[A", "<down>": "\x1b[B", "<space>": " ", "\n": "\r"}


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


@dataclass(frozen=True)
class BuiltinAgent:
    model: Model
    pacing: Pacing = Pacing()
    wording: Wording = field(default_factory=Wording)

    @property
    def instrument(self) -> Instrument:
        return Instrument(
            agent="builtin",
            scripted=False,
            model=self.model.name,
            model_digest=digest(self.model.digest, self.pacing),
            harness_digest=digest(REVISION, self.wording),
        )

    def ready(self) -> AbstractContextManager[None]:
        return self.model.ready()

    def work(self, brief: Brief, seat: Seat) -> None:
        say = self.wording
        guide = (seat.read(GUIDE) or "").removeprefix("\ufeff").replace("\r\n", "\n").strip()
        standing = Standing(
            paragraphs(say.role, say.task.format(request=brief.prompt.request.strip())),
            guide and say.guide.format(name=GUIDE, text=guide),
        )
        talk = Conversation(self.model, seat, brief.seed, standing, say.forgotten)
        cue = say.guided_cue.format(name=GUIDE) if guide else say.cue
        loop = _Loop(talk, seat, say, self.pacing, cue)
        try:
            with suppress(_BudgetSpentError):
                for part in brief.prompt.parts:
                    loop.step(say.part.format(part=part), share=1)
                if not brief.prompt.parts:
                    loop.step(say.whole, share=self.pacing.undivided)
        except ContextFullError as error:
            # Cutting the task short would score the model on something it was never told.
            raise DecorError(
                f"the guide and one table of the task do not fit in {self.model.name}'s context "
                f"({error}). Shorten the guide, or choose a larger model with --model."
            ) from None


class _BudgetSpentError(Exception):
    pass


@dataclass(frozen=True)
class _Attempt:
    """What came of a command, in the words that the model is told."""

    account: str
    #: The files that it changed, if it also succeeded.
    written: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Loop:
    talk: Conversation
    seat: Seat
    say: Wording
    pacing: Pacing
    cue: str

    def step(self, told: str, share: int) -> None:
        for _ in range(self.pacing.tries * share):
            attempt = self._attempt(paragraphs(told, self.cue))
            if attempt.written:
                break
            told = attempt.account
        else:
            # A weak model copies its earlier replies, so one failure would fail every later table.
            self.talk.end_step(keep=0)
            return
        # Whole files would soon fill the context, so a review is forgotten once it is over.
        before_review = self.talk.exchanges
        self._review(attempt, self.pacing.corrections * share)
        self.talk.end_step(keep=before_review)

    def _review(self, attempt: _Attempt, corrections: int) -> None:
        for _ in range(corrections):
            if not self._wants_more(attempt, self.pacing.file_characters):
                return
            attempt = self._attempt(self.say.correct)

    def _wants_more(self, attempt: _Attempt, room: int) -> bool:
        told = paragraphs(attempt.account, *self._files(attempt.written, room), self.say.review)
        try:
            return self._ask(told, self.say.yes_or_no).text == self.say.yes_or_no.choices[0]
        except ContextFullError:
            if room < 200:
                raise
            return self._wants_more(attempt, room // 2)

    def _attempt(self, told: str) -> _Attempt:
        reply = self._ask(told, self.say.command)
        if reply.cut or not reply.text:
            return _Attempt(self.say.cut if reply.cut else self.say.blank)
        self._check_budget()
        outcome = self._answer_questions(self.seat.run(reply.text))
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
            for name, key in _KEYS.items():
                keys = keys.replace(name, key)
            self._check_budget()
            outcome = self.seat.answer(keys + "\r")
            changed += outcome.changed
        return Outcome(outcome.result, tuple(dict.fromkeys(changed)))

    def _files(self, paths: tuple[str, ...], room: int) -> list[str]:
        first = paths[: self.pacing.files]
        texts = {path: text for path in first if (text := self.seat.read(path)) is not None}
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
        if len(text) <= room:
            return text
        return text[: room // 2] + self.say.elision + text[len(text) - room // 2 :]

    def _ask(self, told: str, form: Form) -> Reply:
        self._check_budget()
        return self.talk.ask(told, form)

    def _check_budget(self) -> None:
        if self.seat.spent:
            raise _BudgetSpentError
