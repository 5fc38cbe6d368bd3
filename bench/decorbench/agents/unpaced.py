"""The loop for a model that can take the whole task at once. A reply with no command ends it."""

from dataclasses import replace
from itertools import chain

from decorbench.agents.agent import AgentShell, Outcome
from decorbench.agents.conversation import paragraphs, turn_seed
from decorbench.agents.editor import Editor
from decorbench.agents.hints import HarnessHints
from decorbench.agents.tools import ANSWER, BASH, READ, fenced_calls, keystrokes
from decorbench.agents.wording import UnpacedWording
from decorbench.errors import DecorError
from decorbench.ledger.events import HarnessActed, ModelTurn, ToolUsed
from decorbench.models.model import (
    ContextFullError,
    Message,
    Model,
    Reply,
    ReplyFormat,
    ToolCall,
    ToolsRefusedError,
)

_SHORTEST = 400


class UnpacedLoop:
    def __init__(
        self,
        model: Model,
        shell: AgentShell,
        say: UnpacedWording,
        hints: HarnessHints,
        editor: Editor | None,
    ) -> None:
        self._model = model
        self._shell = shell
        self._say = say
        self._hints = hints
        self._editor = editor
        self._actions = (BASH, ANSWER, *((READ, editor.action) if editor else ()))
        self._offers_tools = model.is_remote
        self._has_called = False
        self._task = ""
        #: Each is a reply, and all that the model was told after it.
        self._exchanges: list[tuple[Message, ...]] = []
        self._forgot = False
        self._turns = self._idle_turns = 0

    def work(self, task: str, seed: int) -> str:
        """Returns the reply that ended the work, if one did."""
        self._task, told = task, ""
        while not self._shell.limit_reached:
            if self._idle_turns >= self._say.idle_turns:
                self._shell.record(HarnessActed("stalled", str(self._idle_turns)))
                break
            reply = self._ask(told, turn_seed(seed, self._turns))
            # Once a model has shown that it can call tools, its blocks are prose: a summary that
            # quotes a generator must not run it again.
            fenced = () if reply.calls or self._has_called else self._fenced(reply.text)
            results = [self._use(call) for call in reply.calls or fenced]
            told = self._hints.remarks() if results else self._hints.send_back()
            if not results and not told:
                return reply.text
            answers = zip(reply.calls, results, strict=False)
            text = paragraphs(*(results if fenced else ()), told)
            self._exchanges.append(
                (
                    Message("assistant", reply.text, reply.calls, thoughts=reply.thoughts),
                    *(Message("tool", result, answers=call.id) for call, result in answers),
                    *([Message("user", text)] if text else []),
                )
            )
        return ""

    def _fenced(self, text: str) -> tuple[ToolCall, ...]:
        return tuple(fenced_calls(text, self._actions))

    def _ask(self, told: str, seed: int) -> Reply:
        began, _ = self._shell.clock
        reply = self._reply(seed)
        seconds = round(max(self._shell.clock[0] - began, 0), 3)
        if self._turns == 0:
            told = paragraphs(self._system, self._task)
        self._turns += 1
        self._idle_turns += 1
        tokens = reply.input_tokens, reply.output_tokens
        self._shell.record(ModelTurn(told, reply.text, *tokens, seconds, reply.cached_tokens))
        if reply.cut:
            raise DecorError(f"{self._model.name}'s reply was cut off at its limit on length.")
        if self._editor:
            self._editor.next_turn()
        return reply

    def _reply(self, seed: int) -> Reply:
        while True:
            terms = self._hints.terms(tuple(a.tool for a in self._actions if self._offers_tools))
            task = paragraphs(self._task, self._say.forgotten if self._forgot else "")
            messages = Message("system", self._system), Message("user", task)
            try:
                reply = self._model.reply(
                    (*messages, *chain(*self._exchanges)), ReplyFormat(), seed, terms
                )
            except ToolsRefusedError:
                if self._exchanges:
                    raise
                self._offers_tools = False
                self._shell.record(HarnessActed("tools_refused"))
            except ContextFullError as full:
                self._make_room(full)
            else:
                self._hints.answered(terms)
                return reply

    @property
    def _system(self) -> str:
        if self._offers_tools:
            return paragraphs(self._say.role, self._say.native)
        return paragraphs(self._say.role, self._say.fenced, *(a.usage for a in self._actions))

    def _make_room(self, full: ContextFullError) -> None:
        exchanges = self._exchanges
        if not exchanges:
            # Cutting the task short would score the model on something it was never told.
            raise DecorError(
                f"the guide and the task do not fit in {self._model.name}'s context ({full}). "
                "Use --harness pacing, which gives one table at a time, or a larger model."
            ) from None
        if not exchanges[1:] and any(len(m.text) > _SHORTEST for m in exchanges[0][1:]):
            reply, *told = exchanges[0]
            exchanges[0] = (reply, *(replace(m, text=self._halved(m.text)) for m in told))
        else:
            del exchanges[: (len(exchanges) + 1) // 2]
        self._forgot = True
        self._shell.record(HarnessActed("context_full"))

    def _halved(self, text: str) -> str:
        quarter = len(text) // 4
        short = len(text) <= _SHORTEST
        return text if short else text[:quarter] + self._say.elision + text[-quarter:]

    def _use(self, call: ToolCall) -> str:
        result = self._result(call)
        self._shell.record(ToolUsed(call.name, call.arguments, result))
        return result

    def _result(self, call: ToolCall) -> str:
        tools = {action.tool.name: action.tool for action in self._actions}
        if call.name not in tools:
            self._shell.record(HarnessActed("malformed_call"))
            return self._say.unknown.format(name=call.name, known=", ".join(tools))
        arguments = tools[call.name].arguments_of(call)
        self._has_called |= bool(call.id) and arguments is not None
        if self._editor and call.name == self._editor.action.tool.name:
            edited = self._editor.edit(call)
            self._did(call, edited.changed, ran=bool(edited.changed))
            return edited.account
        if arguments is None:
            self._shell.record(HarnessActed("malformed_call"))
            return self._say.malformed.format(complaint=tools[call.name].complaint(call))
        if self._editor and call.name == READ.tool.name:
            return self._editor.read(arguments["path"])
        if call.name == BASH.tool.name:
            outcome = self._shell.run(arguments["command"])
            self._did(call, outcome.changed, ran=True)
        else:
            outcome = self._shell.answer(keystrokes(arguments["keys"]))
        return self._account(outcome)

    def _did(self, call: ToolCall, changed: tuple[str, ...], *, ran: bool) -> None:
        self._idle_turns *= not ran
        self._hints.watch(f"{call.name} {call.parsed}", changed)

    def _account(self, outcome: Outcome) -> str:
        result, say = outcome.result, self._say
        ending = {"exited": say.exited, "question": say.question}.get(result.ending, say.stopped)
        ending = ending.format(status=result.exit_code, limit=result.ending)
        return paragraphs(result.output.strip("\n"), ending)
