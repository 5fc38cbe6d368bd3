"""Repeats a stored trial's commands, answers and undone steps, with no model."""

import re
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field

from decorbench.agents.agent import AgentInfo, AgentTask, ProgramShell
from decorbench.ledger.events import Answered
from decorbench.ledger.replay_steps import GeneratedFile, ReplayRound, new_names
from decorbench.records import digest


@dataclass(frozen=True)
class ReplayAgent:
    rounds: tuple[ReplayRound, ...]

    @property
    def instrument(self) -> AgentInfo:
        texts = [step.start.text for each in self.rounds for step in each.steps]
        return AgentInfo("replay", scripted=True, agent_digest=digest(texts))

    def ready(self) -> AbstractContextManager[None]:
        return nullcontext()

    def work(self, task: AgentTask, shell: ProgramShell) -> str | None:
        wanted = task.stage and (task.stage.name, task.stage.round)
        rounds = (r for r in self.rounds if (r.began and (r.began.stage, r.began.round)) == wanted)
        if (own := next(rounds, None)) is None:  # the trial never came this far
            return None
        checker = task.checker if any(step.checks for step in own.steps) else None
        if checker:
            checker.begin()
        names = _Names()
        names.find(own.generated, shell)
        for step in own.steps:
            run = shell.run_script if step.start.is_script else shell.run
            run(names.in_text(step.start.text))
            for answer in (event for event in step.during if isinstance(event, Answered)):
                shell.answer(answer.keys)
            names.find(step.generated, shell)
            for check in step.checks:
                if checker and checker.check():
                    decide = checker.undo if check.undone else checker.keep
                    decide(is_correction=check.is_correction)
        return own.report


@dataclass
class _Names:
    """What the trial's generated files are called now. replay.bash does the same in a script."""

    paths: dict[str, str] = field(default_factory=dict)

    def find(self, generated: Sequence[GeneratedFile], shell: ProgramShell) -> None:
        files = shell.files() if generated else ()
        for file in generated:
            taken = {*file.others, *self.paths.values(), *(other.path for other in generated)}
            matches = (
                path
                for pattern in file.patterns
                for path in files
                if path not in taken and re.fullmatch(pattern, path)
            )
            if file.path not in files and (found := next(matches, None)):
                self.paths[file.path] = found

    def in_text(self, text: str) -> str:
        names = dict(pair for paths in self.paths.items() for pair in new_names(*paths))
        pattern = "|".join(map(re.escape, sorted(filter(None, names), key=len, reverse=True)))
        return re.sub(pattern, lambda found: names[found[0]], text) if names else text
