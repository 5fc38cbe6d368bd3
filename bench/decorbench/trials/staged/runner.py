"""Takes an agent through a workflow's stages: one ledger and one budget, a new sandbox a round."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path

from decorbench.agents.agent import Agent, AgentTask, Assignment, SandboxedAgent
from decorbench.agents.conversation import turn_seed
from decorbench.databases.base import DatabaseError, DatabaseFiles
from decorbench.decor.copies import Copy
from decorbench.ledger.events import HarnessActed, StageBegan, StageEnded, TestsRan, WorkflowEnded
from decorbench.ledger.files import Tree
from decorbench.ledger.ledger import TrialLedger
from decorbench.paths import scratch
from decorbench.plan.workflow import Goal, Stage
from decorbench.plan.workflow_wording import SAY
from decorbench.probes.suite import USUAL_TEST_FILES, Suite
from decorbench.sandbox.mirror import Mirror
from decorbench.sandbox.spec import SandboxSpec
from decorbench.trials.shell import SandboxShell
from decorbench.trials.spec import TrialSpec
from decorbench.trials.staged.goals import (
    GoalResult,
    SuiteRunner,
    check_green,
    check_red,
    require_runnable,
)
from decorbench.trials.staged.guard import WeakenedTestFinder
from decorbench.trials.staged.stage_io import StageOutbox, StagePrompt, tidy
from decorbench.trials.staged.write_policy import WritePolicy, changed_files, undo


@dataclass(frozen=True)
class _Start:
    """How a stage found the app."""

    tree: Tree
    suite: Suite


class WorkflowRunner:
    def __init__(
        self,
        trial: TrialSpec,
        copy: Copy,
        agent: Agent,
        trial_ledger: TrialLedger,
        shell: SandboxShell,
        database: DatabaseFiles,
    ) -> None:
        subject, test = trial.plan.subject, trial.task.test or trial.plan.subject.test
        self._trial = trial
        self._copy = copy
        self._agent = agent
        self._trial_ledger = trial_ledger
        self._shell = shell
        self._database = database
        self._workflow = trial.plan.workflow
        self._test_files = subject.test_files or USUAL_TEST_FILES
        self._stage_prompt = StagePrompt(self._workflow, test, subject.test_files)
        self._suite_runner = SuiteRunner(trial.plan, test or "", copy, trial.folder.store)
        self._guard = WeakenedTestFinder(self._test_files, trial.folder.store)
        self._untouched = Suite()
        self._reports: dict[str, str] = {}
        #: What the bench last found, for the next round that can act on it.
        self._news: list[str] = []
        self._numbers = count(1)

    def run(self) -> None:
        with scratch() as folder:
            # What a reader does to the database is done to this copy, and is lost.
            self._spare = Mirror(self._database.folder, folder)
            self._prepare()
            self._stages()

    def _prepare(self) -> None:
        if any(stage.writes == "nothing" for stage in self._workflow.stages):
            self._spare.refresh()
        if self._workflow.runs_tests:
            self._untouched = self._listen()
            require_runnable(self._untouched)
            self._inspect(self._untouched)

    def _stages(self) -> None:
        waiting, stopped_by, shown = list(self._workflow.stages), None, self._reports.copy()
        while waiting and not (stopped_by := stopped_by or self._spent()):
            stage = waiting.pop(0)
            shown = shown if stage.beside else self._reports.copy()
            stopped_by = self._stage(stage, shown)
        unreached = tuple(stage.name for stage in waiting)
        self._trial_ledger.log.add(WorkflowEnded(unreached, stopped_by if unreached else None))

    def _stage(self, stage: Stage, shown: Mapping[str, str]) -> str | None:
        """Returns why no later stage may begin, if none may."""
        rights = WritePolicy.of(stage.writes, self._test_files)
        start = _Start(self._trial_ledger.tree, self._listen() if stage.until == "red" else Suite())
        for number in range(1, stage.rounds + 1):
            before = self._trial_ledger.tree
            self._round(stage, number, rights, shown)
            if not stage.until:
                break
            goal_result, suite = self._rule(stage.until, start, rights)
            # Another round would be told exactly what this one was.
            idle = number > 1 and self._trial_ledger.tree == before
            if (
                goal_result.met
                or idle
                or suite.timed_out
                or number == stage.rounds
                or self._spent()
            ):
                break
            if stage.until != "red":  # tests that were not yet accepted are drafts
                self._inspect(suite)
        if self._workflow.runs_tests:
            self._inspect(suite if stage.until else None)
        if stage.until and suite.timed_out:
            return f"the tests of {stage.name} never ended"
        if stage.until == "red" and not goal_result.met:
            return f"{stage.name} got no test to fail for the right reason"
        return None

    def _round(
        self, stage: Stage, number: int, rights: WritePolicy, shown: Mapping[str, str]
    ) -> None:
        trial_ledger, before, serial = (
            self._trial_ledger,
            self._trial_ledger.tree,
            next(self._numbers),
        )
        news = self._news if stage.until else []
        brief = self._brief(self._stage_prompt.assignment(stage, number, shown, news), serial)
        trial_ledger.log.add(StageBegan(stage.name, number, stage.writes, stage.report, brief.text))
        with scratch() as folder:
            outbox = StageOutbox(folder)
            sandbox_spec = rights.sandbox_spec(self._copy, before).plus(
                outbox.lay_out(stage, number, brief.text),
                *([self._agent.sandbox_spec] if isinstance(self._agent, SandboxedAgent) else []),
            )
            work = partial(
                self._work, brief, sandbox_spec, leaves_no_trace=stage.writes == "nothing"
            )
            try:
                reply = work()
            except DatabaseError:  # an earlier round wrecked it, unless an empty one fails too
                self._database.empty()
                trial_ledger.log.add(HarnessActed("database_replaced"))
                reply = work()
            report = outbox.report or tidy(reply or "")
            justifications = outbox.justifications
        undone = rights.forbidden_changes(before, trial_ledger.tree)
        changed = len(changed_files(before, trial_ledger.tree)) - len(undone)
        trial_ledger.log.add(StageEnded(report or None, justifications, changed, undone))
        if undone:
            undo(undone, before, self._copy.app, self._trial.folder.store)
            trial_ledger.record_undo(undone, before)
        self._news = [SAY.undone.format(paths=", ".join(undone[:5]))] if undone else []
        self._guard.justify(justifications)
        if report:
            self._reports[stage.name] = report
            _keep(self._trial.folder.path / "stages" / f"{serial:02}-{stage.name}.md", report)

    def _work(
        self, brief: AgentTask, sandbox_spec: SandboxSpec, *, leaves_no_trace: bool
    ) -> str | None:
        database, spare, shell = self._database, self._spare, self._shell
        if leaves_no_trace:
            spare.refresh()
            database = replace(database, folder=spare.folder)
        with self._trial_ledger.open(sandbox_spec, database.open) as ledger:
            with shell.attached_to(ledger.sandbox, ledger.recorder):
                reply = self._agent.work(brief, shell)
            ledger.observer.look_for_generators()
            if not leaves_no_trace:
                database.stop(ledger.sandbox)
        return reply

    def _brief(self, assignment: Assignment, serial: int) -> AgentTask:
        task = self._trial.task
        return AgentTask(task.name, task.prompt, turn_seed(self._trial.seed, serial), assignment)

    def _rule(self, goal: Goal, start: _Start, rights: WritePolicy) -> tuple[GoalResult, Suite]:
        began, tree = self._trial_ledger.log.seconds, self._trial_ledger.tree
        suite = self._suite_runner.run(tree)
        if goal == "red":
            written = any(map(rights.is_test, changed_files(start.tree, tree)))
            goal_result = check_red(suite, start.suite, tests_changed=written)
        else:
            goal_result = check_green(suite, self._untouched)
        self._trial_ledger.log.add(
            TestsRan(
                self._discount(began),
                goal,
                goal_result.met,
                goal_result.verdict,
                goal_result.details,
            )
        )
        self._news += [SAY.verdict.format(verdict=goal_result.verdict), *goal_result.details]
        return goal_result, suite

    def _listen(self) -> Suite:
        began = self._trial_ledger.log.seconds
        suite = self._suite_runner.run(self._trial_ledger.tree)
        self._trial_ledger.log.add(TestsRan(self._discount(began)))
        return suite

    def _discount(self, began: float) -> float:
        seconds = round(self._trial_ledger.log.seconds - began, 3)
        self._shell.exclude_time(seconds)
        return seconds

    def _inspect(self, suite: Suite | None) -> None:
        for weakened in self._guard.inspect(self._trial_ledger.tree, suite):
            self._trial_ledger.log.add(weakened)

    def _spent(self) -> str | None:
        return (limit := self._shell.limit_reached) and f"the trial reached {limit}"


def _keep(file: Path, report: str) -> None:
    """For people. What is judged is the log's copy."""
    file.parent.mkdir(exist_ok=True)
    file.write_text(report + "\n", errors="replace")
