"""The shape of report.json, from which every format is made.

reports/report.schema.json is generated from these classes. A new field needs a default, so that
stored reports keep opening.
"""

from dataclasses import asdict, dataclass, field, replace
from typing import Literal, get_args

from decorbench.agents.agent import AgentInfo
from decorbench.channels.use import ChannelUse
from decorbench.databases.registry import SERVERLESS_ENGINE, Engine, database_label
from decorbench.decor.archives import Archive
from decorbench.decor.audit.leaks import Leak
from decorbench.decor.audit.refusal import Waiver
from decorbench.decor.checkout import CheckoutState
from decorbench.errors import Exit
from decorbench.judging.judges import Check
from decorbench.judging.proof import Proof
from decorbench.ledger.history import Edit
from decorbench.ledger.sources import SourceUse
from decorbench.ledger.summaries import Call, CheckedSteps, Cost, EditUse
from decorbench.ledger.undeclared import Undeclared
from decorbench.plan.subject import CHANNELS, Channel
from decorbench.schema.comparison import Feature, RightName
from decorbench.schema.recount import Disagreement
from decorbench.scoring.detail import (
    BrokenCall,
    Friction,
    GapFeature,
    Got,
    GridRow,
    LostValues,
    MissingObject,
    Step,
    TouchedFile,
)
from decorbench.trials.quality import Quality
from decorbench.workflows.record import WorkflowRecord

Status = Literal["complete", "incomplete", "refused"]
Cause = Literal["generator", "usage", "unknown"]
GateVerdict = Literal["pass", "fail", "undecided"]
Happened = Literal["by_hand", "missing"]
#: The evidence that decided a cause, in the order in which it is looked for.
Fault = Literal[
    "changed a name",
    "lost rows",
    "broke the app",
    "at a price",
    "no call found",
    "reference lacks it",
]
Undecided = Literal[
    "done elsewhere", "cut short", "not explored", "reference failed", "no reference"
]
Basis = Literal["best calls", Fault, Undecided]
CAUSE_OF: dict[Basis, Cause] = {
    "best calls": "usage",
    **dict.fromkeys(get_args(Fault), "generator"),
    **dict.fromkeys(get_args(Undecided), "unknown"),
}
#: The checks that run a command of the subject's, each by the feature of its to-do entry.
CommandFeature = Literal["rollback", "drift"]
COMMAND_CHECKS: dict[CommandFeature, str] = {"rollback": "change.rollback", "drift": "schema.drift"}
#: "scaffold" stands for all that comes with the installed app.
ChannelOrigin = Literal["framework", "bench", "scaffold", "left out", "none"]


@dataclass(frozen=True)
class DecorStatement:
    name: str
    description: str = ""
    #: None where no audit could be made.
    sources_reachable: bool | None = None
    shipped_sources: int = 0
    archives: tuple[Archive, ...] = ()
    waivers: tuple[Waiver, ...] = ()
    leaks: tuple[Leak, ...] = ()
    runtime: str = ""
    pins: tuple[str, ...] = ()
    #: The decor shows the checkout on purpose.
    checkout_readable: bool = False
    #: None unless the subject was packed from a checkout.
    checkout: CheckoutState | None = None
    #: The product that served the database, such as "MariaDB 10.11.19". Old runs have none.
    database_version: str = ""


@dataclass(frozen=True)
class SubjectStatement:
    name: str
    guide: ChannelOrigin
    skills: ChannelOrigin = "none"
    mcp: ChannelOrigin = "none"
    docs: ChannelOrigin = "none"

    @property
    def origins(self) -> dict[Channel, ChannelOrigin]:
        return {channel: getattr(self, channel) for channel in CHANNELS}

    @property
    def without(self) -> tuple[Channel, ...]:
        return tuple(channel for channel, origin in self.origins.items() if origin == "left out")


@dataclass(frozen=True)
class TaskStatement:
    name: str
    asks: tuple[str, ...]
    tables: int
    columns: int
    prompt: str
    disagreements: tuple[Disagreement, ...] = ()
    kind: str = "schema"
    #: The asks that it does not make, though its schema holds such facts.
    unasked: tuple[str, ...] = ()


@dataclass(frozen=True)
class TaskProof:
    task: str
    #: Each hidden test that must run, with the least number of its cases.
    tests: dict[str, int]
    failing_untouched: int
    #: False where the subject has no reference script, or where that has a `reference_fault`.
    passes_on_reference: bool
    #: The app's own tests that pass in the starting app. None where there is no `test` command.
    earlier_tests: tuple[str, ...] | None = None
    #: The hidden tests that need no work. They are no part of `from_generators`.
    passing_untouched: tuple[str, ...] = ()
    #: What fails after the reference. A run goes on with this only to report a regression.
    reference_fault: str | None = None


@dataclass(frozen=True)
class Fingerprint:
    """One hash for each thing that can move a number. Third-party drift is in none of them."""

    decor: str
    subject: str
    guide: str
    task: str
    agent: str
    model: str
    harness: str
    workflow: str
    database: str
    judges: str
    #: Each of these is empty if the agent's app has none of that channel.
    skills: str = ""
    mcp: str = ""
    docs: str = ""

    def diff(self, other: "Fingerprint") -> list[str]:
        """The names of the parts that differ."""
        return [part for part, own in asdict(self).items() if own != getattr(other, part)]


@dataclass(frozen=True)
class GeneratorCalls:
    ok: int
    empty: int
    failed: int
    help: int


@dataclass(frozen=True)
class Manual:
    corrections: int
    corrected_lines: int
    handwritten_lines: int
    input_lines: int

    @property
    def lines(self) -> int:
        """The manual work: inputs are meant to be written, and are no part of it."""
        return self.corrected_lines + self.handwritten_lines


@dataclass(frozen=True)
class FromGenerators:
    """How many of the task's facts hold in the app as the generators alone leave it."""

    facts: int
    of_facts: int


@dataclass(frozen=True)
class Gap:
    feature: GapFeature
    count: int


@dataclass(frozen=True)
class FeatureResult:
    """A parametrised test counts once, and fails with any of its cases."""

    #: The hidden tests passed on their one run, whose result the agent never sees.
    first_run_success: bool
    hidden_tests: int
    #: Those that failed, were skipped or never ran.
    hidden_failures: int
    #: The app's tests that passed in the starting app. None where there is no `test` command.
    earlier_tests: int | None = None
    regressions: int | None = None


@dataclass(frozen=True, kw_only=True)
class TrialReport:
    """A trial that is not judgeable has a cause, and null for every count: never a zero."""

    task: str
    number: int
    status: Literal["judged", "not_judgeable"]
    cause: str | None = None
    finished: bool = False
    #: None where it is unknown, for the reason in `gaps_unknown`.
    from_generators: FromGenerators | None = None
    #: The same facts, for each feature that the task has any of. They add up to `from_generators`.
    facts_by_feature: dict[Feature, FromGenerators] = field(default_factory=dict)
    generator_calls: GeneratorCalls | None = None
    #: The same calls, with an entry for each declared generator.
    calls_by_generator: dict[str, GeneratorCalls] = field(default_factory=dict)
    #: The final app's lines that a generator wrote.
    generated_lines: int | None = None
    manual: Manual | None = None
    #: How many of the corrections deleted a whole file. Those have no lines.
    deleted_files: int = 0
    #: Some work by hand may not be counted. `caveats` says why.
    manual_is_lower_bound: bool = False
    undeclared: tuple[Undeclared, ...] = ()
    right_name: RightName | None = None
    #: Whether rows were written through the app's models. None for a task with no schema.
    models_tried: bool | None = None
    #: None where they are unknown, for the reason in `gaps_unknown`.
    gaps: tuple[Gap, ...] | None = None
    gaps_unknown: str | None = None
    checks: tuple[Check, ...] = ()
    seed: int = 0
    seconds: float = 0.0
    #: The file in the run's folder that has every step's whole output.
    log: str | None = None
    #: What a reader must know before trusting this trial's counts.
    caveats: tuple[str, ...] = ()
    disagreements: tuple[Disagreement, ...] = ()
    calls: tuple[Call, ...] = ()
    edits: tuple[Edit, ...] = ()
    sources: SourceUse = field(default_factory=SourceUse)
    shortfalls: tuple[MissingObject, ...] = ()
    #: The features of which the generators alone gave some fact, and for each a call that did.
    given: tuple[Feature, ...] = ()
    given_by: dict[Feature, str] = field(default_factory=dict)
    #: Bash for each input and each call that made the app of the generators alone.
    generator_commands: tuple[str, ...] = ()
    #: The agent was a script, which ended with an error.
    script_failed: bool = False
    #: The facts that the generators alone gave, by table.
    got: dict[str, Got] = field(default_factory=dict)
    #: The calls that were left out of the generators' app, because it does not build with them.
    broken: tuple[BrokenCall, ...] = ()
    #: In a change task, the tables had no rows, so no loss of rows could be seen.
    had_no_rows: bool = False
    #: In a change task, what the generators' own migrations lose.
    lost: tuple[LostValues, ...] = ()
    #: In a change task, the start of each file that the generators wrote, by its path.
    generated: dict[str, str] = field(default_factory=dict)
    friction: Friction = field(default_factory=Friction)
    grid: tuple[GridRow, ...] = ()
    files: tuple[TouchedFile, ...] = ()
    timeline: tuple[Step, ...] = ()
    #: What was left out of the lists above, to bound their size. The counts are always whole.
    cuts: tuple[str, ...] = ()
    #: Also for a trial that is not judgeable, since it was paid for. None if it never began.
    cost: Cost | None = None
    #: How often each harness option fired, and each problem that the loop worked around.
    harness: dict[str, int] = field(default_factory=dict)
    edit_use: EditUse | None = None
    #: None unless the paced loop built the app after each step, and showed the differences.
    checked_steps: CheckedSteps | None = None
    quality: Quality = field(default_factory=Quality)
    #: How the workflow's stages went.
    course: WorkflowRecord | None = None
    #: For a feature task, which has no `right_name`.
    feature: FeatureResult | None = None
    #: None if the agent never ended its work, or an earlier release ran the trial.
    channels: ChannelUse | None = None

    @property
    def passed_what_ran(self) -> bool:
        """It is finished, or only a skipped check stands in the way."""
        verdicts = {check.verdict for check in self.checks}
        return self.finished or ("pass" in verdicts and "fail" not in verdicts)

    def failed(self, id: str) -> Check | None:
        return next((c for c in self.checks if (c.id, c.verdict) == (id, "fail")), None)


@dataclass(frozen=True)
class TodoObject:
    #: A table, a column or a key. For a broken app, a call.
    place: str
    wanted: str = ""
    #: What the generators alone built.
    built: str = ""


@dataclass(frozen=True)
class TodoEntry:
    """What the generators alone did not give in a task, what came of it, and why."""

    task: str
    feature: Literal[GapFeature, "broken_app", "lost_rows", CommandFeature]
    cause: Cause
    #: Its objects, each once over all trials. For a broken app, the calls that break it.
    count: int
    #: The entry as the report words it.
    says: str = ""
    #: Bash for the calls that show the cause. For `usage`, running it gives the facts.
    call: str | None = None
    error: str | None = None
    #: Whether the final app has it. This and all below are empty in a report of 0.2.0 or before.
    happened: Happened | None = None
    basis: Basis | None = None
    #: The first of its objects.
    objects: tuple[TodoObject, ...] = ()
    #: In how many of the task's trials it is so.
    trials: int = 0
    of_trials: int = 0
    #: These three are as in a trial's `shortfalls`.
    action: str = ""
    is_absent: bool = False
    is_unwanted: bool = False
    #: Its tables' calls broke the app, so it is not known what those calls gave.
    follows: bool = False
    #: None of those trials called a generator, other than for its help.
    made_no_call: bool = False
    #: The features that `call` lacks, and that the best calls or else the trial's own gave.
    price: tuple[str, ...] = ()
    #: The spellings that were tried, where no call was found.
    tried: int = 0
    #: The name that `call` made of the first object's.
    became: str = ""
    losing_call: str | None = None
    #: For hidden tests that pass by hand: the lines by hand in each file, in the first such trial.
    lines_by_hand: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class GateFinding:
    #: What was tested, after the name of its task if it has one.
    measure: str
    verdict: GateVerdict
    detail: str
    #: None for a finding about the whole run.
    task: str | None = None
    #: The measure's key in a baseline. None if the finding is about something else.
    measure_id: str | None = None

    def in_task(self, task: str) -> "GateFinding":
        return replace(self, measure=f"{task}: {self.measure}", task=task)

    @property
    def name(self) -> str:
        """What was tested, without its task."""
        return self.measure.removeprefix(f"{self.task}: ")


@dataclass(frozen=True)
class Gate:
    """A run held against its baseline and its thresholds."""

    baseline: str | None
    findings: tuple[GateFinding, ...]
    #: What the gate did not test, and why. A note never changes the exit code.
    notes: tuple[str, ...] = ()

    @property
    def worst_first(self) -> list[GateFinding]:
        return sorted(self.findings, key=lambda f: ("fail", "undecided", "pass").index(f.verdict))


@dataclass(frozen=True, kw_only=True)
class Report:
    version: int = 1
    status: Status
    #: Why a run was refused or cut short.
    cause: str | None = None
    decor: DecorStatement
    subject: SubjectStatement
    agent: AgentInfo
    workflow: str = "direct"
    #: None for a subject with no `materialise`.
    database: Engine | None
    tasks: tuple[TaskStatement, ...]
    bench_version: str
    started: str
    #: None where the decor could not be built.
    fingerprint: Fingerprint | None = None
    proofs: tuple[Proof, ...] = ()
    task_proofs: tuple[TaskProof, ...] = ()
    trials: tuple[TrialReport, ...] = ()
    #: What the subject's own script did on each task. Scripted, and never a model's result.
    scripted_reference: tuple[TrialReport, ...] = ()
    todo: tuple[TodoEntry, ...] = ()
    gate: Gate | None = None
    #: That the model seems too weak, or too flattering, to measure the subject.
    warnings: tuple[str, ...] = ()
    #: "I/N" where this is one shard of a run, and holds only that shard's trials.
    shard: str | None = None
    #: The change that --versus named, where this is one arm of such a run.
    versus: str | None = None
    #: Attempts that --resume tried again. Only their cost counts.
    set_aside: tuple[TrialReport, ...] = ()
    #: In a run of a history, why each step that is no task is none. It is None in any other run.
    steps_left_out: dict[str, str] | None = None

    @property
    def engine(self) -> Engine:
        return self.database or SERVERLESS_ENGINE

    @property
    def database_label(self) -> str:
        """It is empty if there is no database."""
        return database_label(self.database or "", self.decor.database_version)

    @property
    def exit(self) -> Exit:
        verdicts = {finding.verdict for finding in self.gate.findings} if self.gate else set()
        if self.status == "refused":
            return Exit.REFUSED
        if "fail" in verdicts:
            return Exit.GATE_FAILED
        whole = self.status == "complete" and "undecided" not in verdicts
        return Exit.COMPLETE if whole else Exit.INCOMPLETE
