"""Takes an agent through a workflow's stages, with one ledger and one budget for all of them."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from decorbench.agents.agent import AgentTask, ProgramShell
from decorbench.agents.conversation import turn_seed
from decorbench.databases.base import DatabaseError, DatabaseFiles
from decorbench.decor.copies import Copy
from decorbench.ledger.events import HarnessActed
from decorbench.ledger.files import Store, Tree
from decorbench.ledger.ledger import TrialLedger
from decorbench.ledger.restoring import changed_files, undo
from decorbench.log import timed
from decorbench.paths import scratch
from decorbench.plan.plan import Plan
from decorbench.plan.workflow import Goal, Stage
from decorbench.probes.app import App
from decorbench.probes.suite import Suite
from decorbench.sandbox.mirror import mirror
from decorbench.sandbox.spec import SandboxSpec
from decorbench.workflows.events import StageBegan, StageEnded, TestsRan, WorkflowEnded
from decorbench.workflows.goals import (
    GoalResult,
    check_green,
    check_red,
    require_runnable,
    run_tests,
)
from decorbench.workflows.guard import WeakenedTestFinder
from decorbench.workflows.stage_io import StageOutbox, StagePrompt, clean_report
from decorbench.workflows.wording import SAY
from decorbench.workflows.write_policy import WritePolicy


@dataclass(frozen=True)
class _TestedApp:
    tree: Tree
    suite: Suite


@dataclass(frozen=True)
class Workplace:
    """All that a workflow needs of the trial that it runs in."""

    plan: Plan
    task: AgentTask
    #: The command that runs the app's tests.
    test: str | None
    copy: Copy
    store: Store
    ledger: TrialLedger
    shell: ProgramShell
    database: DatabaseFiles
    #: The trial's folder.
    folder: Path
    #: Lets the agent work in a new sandbox, and returns its report if it gave one as a reply.
    work: Callable[[AgentTask, SandboxSpec, DatabaseFiles], str | None]
    #: Opens a copy of the app as it is now, with a database of its own.
    open_app: Callable[[], AbstractContextManager[App]]


class WorkflowRunner:
    def __init__(self, place: Workplace) -> None:
        subject = place.plan.subject
        self._place = place
        self._ledger = place.ledger
        self._workflow = place.plan.workflow
        self._test_files = subject.test_globs
        self._prompt = StagePrompt(self._workflow, place.test, subject.test_files)
        self._weakened_test_finder = WeakenedTestFinder(self._test_files, place.store)
        self._last_tested: _TestedApp | None = None
        self._untouched = Suite()
        self._reports: dict[str, str] = {}
        #: What the bench last found, for the next round that can act on it.
        self._feedback: list[str] = []
        self._round_serials = count(1)

    def run(self) -> None:
        with scratch() as folder:
            # A read-only stage works on this copy of the database, so its changes are lost.
            self._database_copy = folder
            self._prepare()
            self._run_stages()

    def _prepare(self) -> None:
        if self._workflow.runs_tests:
            self._untouched = self._run_tests()
            require_runnable(self._untouched)
            self._log_weakened_tests(self._untouched)

    def _run_stages(self) -> None:
        waiting, stopped_by, reports = list(self._workflow.stages), None, self._reports.copy()
        while waiting and not (stopped_by := stopped_by or self._budget_reached()):
            stage = waiting.pop(0)
            reports = reports if stage.beside else self._reports.copy()
            stopped_by = self._run_stage(stage, reports)
        unreached = tuple(stage.name for stage in waiting)
        unread = tuple(sorted(self._weakened_test_finder.unread))
        self._ledger.log.add(WorkflowEnded(unreached, stopped_by if unreached else None, unread))

    def _run_stage(self, stage: Stage, reports: Mapping[str, str]) -> str | None:
        """Run rounds until the stage's goal is met.

        Returns why the workflow must stop, if it must.
        """
        policy = WritePolicy.of(stage.writes, self._test_files)
        start = _TestedApp(
            self._ledger.tree, self._run_tests() if stage.until == "red" else Suite()
        )
        for number in range(1, stage.rounds + 1):
            before = self._ledger.tree
            with timed(f"round {number} of the stage {stage.name}"):
                self._run_round(stage, number, policy, reports)
            if not stage.until:
                break
            result, suite = self._check_goal(stage.until, start, policy)
            # If nothing changed, another round would be told exactly what this one was.
            is_stuck = number > 1 and self._ledger.tree == before
            is_last = number == stage.rounds or self._budget_reached()
            if result.met or is_stuck or suite.timed_out or is_last:
                break
            if stage.until != "red":  # tests that were not yet accepted are drafts
                self._log_weakened_tests(suite)
        if self._workflow.runs_tests:
            self._log_weakened_tests(suite if stage.until else None)
        if stage.until and suite.timed_out:
            return f"the tests of {stage.name} never ended"
        if stage.until == "red" and not result.met:
            return f"{stage.name} got no test to fail for the right reason"
        return None

    def _run_round(
        self, stage: Stage, number: int, policy: WritePolicy, reports: Mapping[str, str]
    ) -> None:
        """Let the agent work in a new sandbox, then undo whatever the stage may not write."""
        place = self._place
        ledger, before, serial = self._ledger, self._ledger.tree, next(self._round_serials)
        feedback = self._feedback if stage.until else []
        assignment, task = self._prompt.assignment(stage, number, reports, feedback), place.task
        task = replace(task, seed=turn_seed(task.seed, serial), assignment=assignment)
        ledger.log.add(StageBegan(stage.name, number, stage.writes, stage.report, task.text))
        with scratch() as folder:
            outbox = StageOutbox(folder)
            own = outbox.prepare(stage, number, task.text)
            spec = policy.sandbox_spec(place.copy, before).plus(own)
            try:
                reply = place.work(task, spec, self._database_for(stage))
            except DatabaseError:  # an earlier round broke it, unless an empty one fails too
                place.database.empty()
                ledger.log.add(HarnessActed("database_replaced"))
                reply = place.work(task, spec, self._database_for(stage))
            report = outbox.report or clean_report(reply or "")
            justifications = outbox.justifications
        undone = policy.forbidden_changes(before, ledger.tree)
        changed = len(changed_files(before, ledger.tree)) - len(undone)
        ledger.log.add(StageEnded(report or None, undone, justifications, changed))
        if undone:
            undo(undone, before, place.copy.app, place.store)
            ledger.record_undo(undone, before)
        self._feedback = [SAY.undone.format(paths=", ".join(undone[:5]))] if undone else []
        self._weakened_test_finder.add_justifications(justifications)
        if report:
            self._reports[stage.name] = report
            name = f"{serial:02}-{stage.name}.md"
            _save_report(place.folder / "stages" / name, report)

    def _database_for(self, stage: Stage) -> DatabaseFiles:
        if stage.writes != "nothing":
            return self._place.database
        mirror(self._place.database.folder, self._database_copy)
        return replace(self._place.database, folder=self._database_copy)

    def _check_goal(
        self, goal: Goal, start: _TestedApp, policy: WritePolicy
    ) -> tuple[GoalResult, Suite]:
        began, tree = self._ledger.log.seconds, self._ledger.tree
        suite = self._suite()
        if goal == "red":
            written = any(map(policy.is_test, changed_files(start.tree, tree)))
            result = check_red(suite, start.suite, tests_changed=written)
        else:
            result = check_green(suite, self._untouched)
        seconds = self._exclude_time_since(began)
        self._ledger.log.add(TestsRan(seconds, goal, result.met, result.verdict, result.details))
        self._feedback += [SAY.verdict.format(verdict=result.verdict), *result.details]
        return result, suite

    def _run_tests(self) -> Suite:
        began = self._ledger.log.seconds
        suite = self._suite()
        self._ledger.log.add(TestsRan(self._exclude_time_since(began)))
        return suite

    def _suite(self) -> Suite:
        place, tree = self._place, self._ledger.tree
        if self._last_tested is None or self._last_tested.tree != tree:
            with place.open_app() as app:
                suite = run_tests(app, place.test or "", place.plan.budget.command_seconds)
            self._last_tested = _TestedApp(tree, suite)
        return self._last_tested.suite

    def _exclude_time_since(self, began: float) -> float:
        """Keep the bench's own test run out of the agent's time. Returns its seconds."""
        seconds = round(self._ledger.log.seconds - began, 3)
        self._place.shell.exclude_time(seconds)
        return seconds

    def _log_weakened_tests(self, suite: Suite | None) -> None:
        for weakened in self._weakened_test_finder.inspect(self._ledger.tree, suite):
            self._ledger.log.add(weakened)

    def _budget_reached(self) -> str | None:
        return (limit := self._place.shell.limit_reached) and f"the trial reached {limit}"


def _save_report(file: Path, report: str) -> None:
    """This copy is for people to read. The copy in the log is the one that is judged."""
    file.parent.mkdir(exist_ok=True)
    file.write_text(report + "\n", errors="replace")
