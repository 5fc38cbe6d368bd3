"""The built-in agent: a model in one of two loops, with the harness options that were chosen.

It knows nothing of generators or judges. It sees what a command printed and changed and, in the
paced loop, the tables that the app builds.
"""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from decorbench.agents.agent import AgentInfo, AgentShell, AgentTask
from decorbench.agents.conversation import Conversation, PacedHistory, paragraphs
from decorbench.agents.corrections import TableCheck
from decorbench.agents.editor import Editor
from decorbench.agents.hints import HarnessHints
from decorbench.agents.paced import PacedLoop, assignment_setting
from decorbench.agents.paced_turns import PacedTurns, Pacing
from decorbench.agents.reading import Reading
from decorbench.agents.rewrites import Rewriter
from decorbench.agents.tools import ANSWER, BASH, EDITS, READ
from decorbench.agents.unpaced import UnpacedLoop
from decorbench.agents.wording import (
    ChannelWording,
    CheckWording,
    HintWording,
    UnpacedWording,
    Wording,
)
from decorbench.errors import InputError
from decorbench.models.model import Model
from decorbench.plan.harness import Harness
from decorbench.records import digest

#: Raise this when a loop acts differently with the same wording and pacing. Two tests check that.
REVISION = 1


@dataclass(frozen=True)
class BuiltinAgent:
    model: Model
    harness: Harness = field(default_factory=Harness)
    pacing: Pacing = field(default_factory=Pacing)
    wording: Wording = field(default_factory=Wording)
    check_wording: CheckWording = field(default_factory=CheckWording)
    unpaced_wording: UnpacedWording = field(default_factory=UnpacedWording)
    hint_wording: HintWording = field(default_factory=HintWording)
    channel_wording: ChannelWording = field(default_factory=ChannelWording)

    def __post_init__(self) -> None:
        for option in ("effort", "reply_tokens", "context_tokens"):
            if getattr(self.harness, option) and not self.model.is_remote:
                raise InputError(
                    f"{self.model.name} is local, and has no {option}. Use --harness {option}=off."
                )
        if self.harness.must_correct and not self._is_paced:
            raise InputError("must_correct is a step of the paced loop. Add --harness pacing.")

    @property
    def instrument(self) -> AgentInfo:
        unpaced, chosen = (self.unpaced_wording, BASH, ANSWER), self.harness.chosen
        # The loop that a model gets by default is hashed with the model, so that two models can
        # be compared as one change.
        paced = self.pacing, self.check_wording
        own_loop = paced if self.model.needs_pacing else unpaced
        options = (chosen, self.hint_wording, paced, unpaced, READ, EDITS) if chosen else ()
        return AgentInfo(
            agent="builtin",
            scripted=False,
            model=self.model.name,
            model_digest=digest(self.model.digest, own_loop),
            harness_digest=digest(REVISION, self.wording, *options),
            harness=chosen,
        )

    def ready(self) -> AbstractContextManager[None]:
        return self.model.ready()

    def work(self, task: AgentTask, shell: AgentShell) -> str | None:
        hints = HarnessHints(shell, self.harness, self.hint_wording)
        conversation = Conversation(self.model, shell, hints, task)
        report = self._run_loop(task, shell, conversation, hints)
        conversation.require_task_read()
        return report

    def _run_loop(
        self, task: AgentTask, shell: AgentShell, conversation: Conversation, hints: HarnessHints
    ) -> str | None:
        wording, harness, own = self.wording, self.harness, task.assignment
        editor = Editor(shell, harness.edit) if harness.edit != "shell" else None
        reading, layout = Reading(task.offer, wording, self.channel_wording), hints.layout()
        if not self._is_paced:
            unpaced = UnpacedLoop(conversation, shell, self.unpaced_wording, hints, editor, reading)
            last_reply = unpaced.work(layout, self._whole_task(task))
            return last_reply if own and own.report else None
        # The paced loop closes the sandbox after each step, so each call starts its own server.
        task.offer.open_connections.close()
        system = paragraphs(wording.role, wording.task.format(request=task.prompt.request.strip()))
        history = PacedHistory(system, "", wording)
        turns = PacedTurns(conversation, history, shell, wording, self.pacing, hints, editor)
        rewriter = Rewriter(turns, self.check_wording)
        return PacedLoop(
            turns,
            TableCheck(turns, task.checker, self.check_wording, rewriter) if task.checker else None,
            reading,
            before=layout,
            after=assignment_setting(own, wording.elision) if own else "",
            must_correct=harness.must_correct,
        ).work(task)

    def _whole_task(self, task: AgentTask) -> str:
        request = self.wording.task.format(request=task.prompt.text.strip())
        if (own := task.assignment) is None:
            return request
        report = own.report.as_last_reply if own.report else ""
        return paragraphs(request, own.rules, *own.reports, own.instructions, report)

    @property
    def _is_paced(self) -> bool:
        return self.model.needs_pacing if self.harness.pacing is None else self.harness.pacing
