"""What a model remembers of a trial, kept within its context."""

from dataclasses import dataclass, replace
from itertools import chain

from decorbench.agents.agent import AgentShell
from decorbench.agents.hints import HarnessHints
from decorbench.ledger.events import HarnessActed, ModelTurn
from decorbench.models.model import ContextFullError, Message, Model, Reply, ReplyFormat
from decorbench.records import digest

Exchange = tuple[Message, Message]


@dataclass(frozen=True)
class PinnedMessages:
    """What is never dropped to make room."""

    system: str
    #: Opens the first message. A weak model heeds it there, and not in the system's text.
    guide: str


class Conversation:
    """The steps that are over, and the exchanges of the step in hand."""

    def __init__(
        self,
        model: Model,
        shell: AgentShell,
        hints: HarnessHints,
        seed: int,
        standing: PinnedMessages,
        forgotten: str,
    ) -> None:
        self._model = model
        self._shell = shell
        self._hints = hints
        self._seed = seed
        self._standing = standing
        self._forgotten = forgotten
        self._past: list[Exchange] = []
        self._step: list[Exchange] = []
        self._turns = 0

    def ask(self, text: str, form: ReplyFormat) -> Reply:
        began, _ = self._shell.clock
        told, reply = self._reply(paragraphs(self._hints.remarks(), text), form)
        said = form.opening + reply.text + ("" if reply.cut else form.closing)
        self._step.append((Message("user", told), Message("assistant", said)))
        if self._turns == 0:
            told = paragraphs(self._standing.system, self._standing.guide, told)
        self._turns += 1
        seconds = round(max(self._shell.clock[0] - began, 0), 3)
        tokens = reply.input_tokens, reply.output_tokens
        self._shell.record(ModelTurn(told, said, *tokens, seconds, reply.cached_tokens))
        return replace(reply, text=reply.text.strip())

    @property
    def exchanges(self) -> int:
        """How many the step in hand has had."""
        return len(self._step)

    def end_step(self, keep: int) -> None:
        """Move on, remembering only the step's first `keep` exchanges."""
        self._past += self._step[:keep]
        self._step = []

    def _reply(self, text: str, form: ReplyFormat) -> tuple[str, Reply]:
        told, seed, terms = text, turn_seed(self._seed, self._turns), self._hints.terms()
        while True:
            try:
                reply = self._model.reply(self._messages(told), form, seed, terms)
            except ContextFullError:
                if not self._forget():
                    raise
                self._shell.record(HarnessActed("context_full"))
                told = f"{self._forgotten}\n{text}"
            else:
                self._hints.answered(terms)
                return told, reply

    def _messages(self, told: str) -> tuple[Message, ...]:
        first, *rest = *chain(*self._past, *self._step), Message("user", told)
        opening = Message("user", paragraphs(self._standing.guide, first.text))
        return (Message("system", self._standing.system), opening, *rest)

    def _forget(self) -> bool:
        if self._past:
            # All that follows a gap must be read again, so gaps are made seldom and large.
            self._past = self._past[-1:] if self._past[1:] else []
        elif self._step[1:]:
            del self._step[1]  # the first states the step
        else:
            return False
        return True


def turn_seed(seed: int, turn: int) -> int:
    # Hashed, so that trials with neighbouring seeds share no turn's seed.
    return int(digest(seed, turn)[:7], 16)


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))
