"""Takes turns with a model, and keeps what the model is sent within its context."""

from dataclasses import replace
from itertools import chain
from typing import Protocol

from decorbench.agents.agent import AgentShell, AgentTask
from decorbench.agents.hints import HarnessHints
from decorbench.agents.wording import UnpacedWording, Wording
from decorbench.ledger.events import HarnessActed
from decorbench.models.model import (
    ContextFullError,
    Message,
    Model,
    Reply,
    ReplyFormat,
    RequestOptions,
    Tool,
)
from decorbench.models.truncation import CountedRequest, require_task_read
from decorbench.records import digest

#: A message of this many characters or fewer is never shortened.
_SHORT_MESSAGE = 400


class History(Protocol):
    """The messages of a conversation so far, with a rule for which of them to drop first."""

    #: The text that the log records as new in the next turn.
    new_text: str

    def messages(self) -> tuple[Message, ...]:
        """All that the model is sent in the next turn."""

    def make_room(self) -> bool:
        """Drop or shorten some messages. Returns False if nothing more can go."""


class Conversation:
    def __init__(
        self, model: Model, shell: AgentShell, hints: HarnessHints, task: AgentTask
    ) -> None:
        self.model = model
        self._shell = shell
        self._hints = hints
        self._seed = task.seed
        self._sent = task.offer.sent
        self._turns = 0
        self._counted: list[CountedRequest] = []

    def ask(
        self, history: History, reply_format: ReplyFormat, tools: tuple[Tool, ...] = ()
    ) -> Reply:
        """Take one turn, and record it. Raises ContextFullError if the history cannot fit."""
        began, _ = self._shell.clock
        reply = self._reply(history, reply_format, tools)
        seconds = round(max(self._shell.clock[0] - began, 0), 3)
        new_texts = [history.new_text] if self._turns else [m.text for m in history.messages()]
        self._turns += 1
        self._sent.update(f"{tool.name} {tool.purpose}" for tool in tools)
        self._sent.add(history.messages()[1].text)  # it may have changed to make room
        self._shell.record(
            reply.as_turn(paragraphs(*new_texts), reply_format.whole_text(reply), seconds)
        )
        return reply

    def require_task_read(self) -> None:
        """Raises DecorError if the endpoint silently dropped the task. Call this at the end."""

        def ask(messages: tuple[Message, ...], options: RequestOptions) -> Reply:
            began, _ = self._shell.clock
            self._discard(reply := self.model.reply(messages, ReplyFormat(), self._seed, options))
            self._shell.credit_time(self._shell.clock[0] - began)
            return reply

        if self.model.may_drop_messages:
            require_task_read(self.model.name, self._counted, ask)

    def _reply(self, history: History, reply_format: ReplyFormat, tools: tuple[Tool, ...]) -> Reply:
        seed = turn_seed(self._seed, self._turns)
        options = self._hints.request_options(tools)
        options = replace(options, discard=self._discard, is_first_turn=not self._turns)
        while True:
            try:
                reply = self.model.reply(history.messages(), reply_format, seed, options)
                if reply.filled_context:
                    self._discard(reply)
                    raise ContextFullError("a reply was cut off at its end")
            except ContextFullError:
                if not history.make_room():
                    raise
                self._shell.record(HarnessActed("context_full"))
            else:
                self._hints.record_effort(options)
                if reply.input_tokens:
                    sent = CountedRequest(history.messages(), options, reply.input_tokens)
                    self._counted.append(sent)
                return reply

    def _discard(self, reply: Reply) -> None:
        self._shell.record(reply.as_turn("", reply.text, 0, discarded=True))


class PacedHistory:
    """A task that is given in steps. Finished steps are dropped before the current one."""

    def __init__(self, system: str, setting: str, wording: Wording) -> None:
        self.new_text = self._question = ""
        self._system = system
        # This opens the first user message, since a weak model ignores it in the system message.
        self.setting = setting
        self._wording = wording
        self._finished: list[tuple[Message, Message]] = []
        self._current: list[tuple[Message, Message]] = []

    @property
    def turns_in_step(self) -> int:
        return len(self._current)

    def add_question(self, text: str) -> None:
        self.new_text = self._question = text

    def add_reply(self, text: str) -> None:
        self._current.append((Message("user", self.new_text), Message("assistant", text)))

    def forget_after(self, turns: int) -> None:
        """Keep only this step's first turns."""
        del self._current[turns:]

    def end_step(self, keep: int) -> None:
        """Begin the next step, and keep only the first `keep` turns of this one."""
        self._finished += self._current[:keep]
        self._current = []

    def messages(self) -> tuple[Message, ...]:
        first, *rest = *chain(*self._finished, *self._current), Message("user", self.new_text)
        opening = Message("user", paragraphs(self.setting, first.text))
        return (Message("system", self._system), opening, *rest)

    def make_room(self) -> bool:
        if self._finished:
            # A local model must read again all that follows a gap, so gaps are few and large.
            self._finished = self._finished[-1:] if self._finished[1:] else []
        elif self._current[1:]:
            del self._current[1]  # the first turn states what the step is
        else:
            return False
        self.new_text = f"{self._wording.forgotten}\n{self._question}"
        return True


class UnpacedHistory:
    """A task that is given at once. The task always stays, and the oldest turns go first."""

    def __init__(self, system: str, task: str, wording: UnpacedWording) -> None:
        self.system = system
        self.new_text = ""
        #: Each holds a reply, and then the messages that answered it.
        self.turns: list[tuple[Message, ...]] = []
        self.task = task
        self._wording = wording
        self._notice = ""

    def add_turn(self, reply: Reply, results: list[str], hint: str) -> None:
        """A native call's result has a message of its own, and a fenced block's joins the hint."""
        answers = zip(reply.calls, results, strict=False)
        text = hint if reply.calls else paragraphs(*results, hint)
        self.turns.append(
            (
                Message("assistant", reply.text, reply.calls, reasoning=reply.reasoning),
                *(Message("tool", result, call_id=call.id) for call, result in answers),
                *([Message("user", text)] if text else []),
            )
        )
        self.new_text = hint  # the log has each result already, as a ToolUsed event

    def messages(self) -> tuple[Message, ...]:
        task = Message("user", paragraphs(self.task, self._notice))
        return (Message("system", self.system), task, *chain(*self.turns))

    def make_room(self) -> bool:
        if not self.turns:
            return False
        reply, *answers = self.turns[0]
        if len(self.turns) == 1 and any(len(m.text) > _SHORT_MESSAGE for m in answers):
            self.turns[0] = (reply, *map(self._halved, answers))
        else:
            del self.turns[: (len(self.turns) + 1) // 2]
        self._notice = self._wording.forgotten
        self.turns = [tuple(map(_without_bound_reasoning, turn)) for turn in self.turns]
        return True

    def _halved(self, message: Message) -> Message:
        size = len(message.text)
        if size <= _SHORT_MESSAGE:
            return message
        return replace(message, text=shortened(message.text, size // 2, self._wording.elision))


def _without_bound_reasoning(message: Message) -> Message:
    kept = tuple(part for part in message.reasoning if not part.is_bound_to_history)
    return replace(message, reasoning=kept)


def turn_seed(seed: int, turn: int) -> int:
    # The hash keeps trials with neighbouring seeds from sharing any turn's seed.
    return int(digest(seed, turn)[:7], 16)


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def shortened(text: str, room: int, elision: str) -> str:
    """The start and the end of a text, in `room` characters besides the elision between them."""
    if len(text) <= room:
        return text
    return text[: room // 2] + elision + text[len(text) - room // 2 :]
