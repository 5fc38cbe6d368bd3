"""The built-in agent: a model, in the loop and with the options that the harness gives it.

It knows nothing of generators or judges. All it sees is what a command printed and changed.
"""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from decorbench.agents.agent import GUIDE, AgentInfo, AgentShell, AgentTask
from decorbench.agents.conversation import Conversation, PinnedMessages, paragraphs
from decorbench.agents.editor import Editor
from decorbench.agents.hints import HarnessHints
from decorbench.agents.paced import PacedLoop, Pacing, stage_setting
from decorbench.agents.tools import ANSWER, BASH, EDITS, READ
from decorbench.agents.unpaced import UnpacedLoop
from decorbench.agents.wording import Coaching, UnpacedWording, Wording
from decorbench.errors import InputError
from decorbench.models.model import Model
from decorbench.plan.harness import Harness
from decorbench.plan.workflow_wording import SAY
from decorbench.records import digest

#: Goes up when a loop acts differently with the same wording and pacing. A test holds it to that.
REVISION = 1


@dataclass(frozen=True)
class BuiltinAgent:
    model: Model
    harness: Harness = field(default_factory=Harness)
    pacing: Pacing = field(default_factory=Pacing)
    wording: Wording = field(default_factory=Wording)
    unpaced: UnpacedWording = field(default_factory=UnpacedWording)
    coaching: Coaching = field(default_factory=Coaching)

    def __post_init__(self) -> None:
        if self.harness.effort and not self.model.is_remote:
            raise InputError(
                f"{self.model.name} has no reasoning effort. Use --harness effort=off."
            )
        if self.harness.must_correct and not self._is_paced:
            raise InputError("must_correct is a step of the paced loop. Add --harness pacing.")

    @property
    def instrument(self) -> AgentInfo:
        unpaced, chosen = (self.unpaced, BASH, ANSWER), self.harness.chosen
        # The loop that a model gets by default is part of the model, so that comparing two models
        # is one change.
        own_loop = self.pacing if self.model.needs_pacing else unpaced
        options = (chosen, self.coaching, self.pacing, unpaced, READ, EDITS) if chosen else ()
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

    def work(self, brief: AgentTask, shell: AgentShell) -> str | None:
        say, harness = self.wording, self.harness
        hints = HarnessHints(shell, harness, self.coaching)
        editor = Editor(shell, harness.edit) if harness.edit != "shell" else None
        guide = (shell.read_text(GUIDE) or "").removeprefix("\ufeff").replace("\r\n", "\n").strip()
        setting = paragraphs(hints.layout(), guide and say.guide.format(name=GUIDE, text=guide))
        if not self._is_paced:
            task = paragraphs(setting, say.task.format(request=brief.prompt.text.strip()))
            if stage := brief.stage:
                owed = SAY.report_reply if stage.report else ""
                task = paragraphs(task, stage.rules, *stage.reports, stage.instructions, owed)
            last = UnpacedLoop(self.model, shell, self.unpaced, hints, editor).work(
                task, brief.seed
            )
            return last if stage and stage.report else None
        if brief.stage:
            setting = paragraphs(setting, stage_setting(brief.stage, say.elision))
        system = paragraphs(say.role, say.task.format(request=brief.prompt.request.strip()))
        standing = PinnedMessages(system, setting)
        talk = Conversation(self.model, shell, hints, brief.seed, standing, say.forgotten)
        cue = say.guided_cue.format(name=GUIDE) if guide else say.cue
        loop = PacedLoop(talk, shell, say, self.pacing, cue, hints, editor, harness.must_correct)
        return loop.work(brief, self.model.name)

    @property
    def _is_paced(self) -> bool:
        return self.model.needs_pacing if self.harness.pacing is None else self.harness.pacing
