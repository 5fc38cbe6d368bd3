"""The control: what the untouched app has already, and whether its generators can be counted.

Both are found once for each decor, and cached.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from decorbench.cache import Entry, seal_of
from decorbench.databases.registry import installed_version, open_with_database
from decorbench.decor.build import Decor
from decorbench.decor.copies import fresh_copy
from decorbench.errors import DecorError
from decorbench.ledger.ledger import GeneratorCheck, open_generator_check
from decorbench.paths import engine_digest
from decorbench.plan.plan import Plan
from decorbench.plan.subject import Generator
from decorbench.plan.task import Task
from decorbench.probes.app import App
from decorbench.probes.catalog import Built, is_ignored, probe_catalog
from decorbench.schema.shape import Schema, Table
from decorbench.trials.starting_app import starting_app


@dataclass(frozen=True)
class Control:
    """The untouched app, as one task sees it."""

    #: Its schema, without the tables that the subject ignores.
    built: Built
    #: The wanted tables whose names `ignore_tables` matches.
    wanted_but_ignored: tuple[str, ...] = ()
    #: In a change task, the framework's own tables. `built` then has only the task's.
    own: Schema | None = None

    @property
    def tables(self) -> dict[str, Table]:
        """The tables that are no part of the agent's work, unless it changes them."""
        schema = self.own or self.built.schema
        return schema.tables if schema else {}

    def clashes(self, task: Task) -> Iterator[str]:
        """A sentence for each wanted table whose name is taken."""
        for name in task.wanted.tables:
            if name in self.wanted_but_ignored:
                yield (
                    f"The task {task.name} wants a table {name}, and `ignore_tables` lists that "
                    "name as the framework's own. No table of that name is counted."
                )
            elif name in self.tables:
                yield (
                    f"The task {task.name} wants a table {name}, and the untouched app has one. "
                    "What it has already earns nothing."
                )


def control_of(plan: Plan, task: Task, decor: Decor) -> Control:
    if start := starting_app(plan, task, decor).schema:
        return Control(start.built, own=start.own)
    built, ignored = untouched_app(plan, decor), plan.subject.ignore_tables
    if built.schema:
        tables = {n: t for n, t in built.schema.tables.items() if not is_ignored(n, ignored)}
        built = Built(replace(built.schema, tables=tables), printed_error=built.printed_error)
    return Control(built, tuple(name for name in task.wanted.tables if is_ignored(name, ignored)))


def untouched_app(plan: Plan, decor: Decor) -> Built:
    """The untouched app's whole schema, or why `materialise` gives none."""
    subject = plan.subject

    def build() -> Built:
        with (
            fresh_copy(decor) as copy,
            open_with_database(copy.sandbox_spec, plan.database) as sandbox,
        ):
            built = probe_catalog(App.of(sandbox, plan), (), seconds=plan.budget.command_seconds)
        if built.failure and built.failure.was_cut_short:  # That is no fault of the app's.
            raise DecorError(f"the untouched app could not be built: {built.error}")
        return built

    if not subject.materialise:
        return Built(Schema(plan.database, {}))
    setting = installed_version(plan.database), subject.materialise, engine_digest()
    entry = _entry("controls", plan, decor, setting)
    return entry.record(Built, build, "Building the untouched app")


def require_countable_generators(plan: Plan, decor: Decor) -> None:
    """Raises DecorError if a generator can run unseen: its zero calls would be false."""
    generators = plan.subject.generators

    def first_fault() -> str:
        with open_generator_check(plan, decor) as check:
            # A program that the app does not have yet may be made during a trial.
            absent = check.observer.missing_programs
            faults = (_why_unseen(check, g) for g in generators if g.program not in absent)
            return next(filter(None, faults), "")

    entry = _entry("sightings", plan, decor, (generators, engine_digest()))
    if fault := entry.record(str, first_fault):
        raise DecorError(fault)


def _why_unseen(check: GeneratorCheck, generator: Generator) -> str | None:
    command, mark = check.help_command(generator), len(check.log.events)
    check.sandbox.start(f"exec </dev/null\n{command}")
    result = check.sandbox.wait(
        check.seconds, until=lambda: check.counted_since(mark), questions=False
    )
    if check.counted_since(mark):
        return None
    fault = (
        f'the ledger did not see the generator "{generator.name}" when `{command}` ran, so its '
        f"calls cannot be counted. A script needs a first line that names its interpreter (#!). "
        f"It {result.describe()}"
    )
    if result.ending != "exited":  # This is not cached, so the next run tries again.
        raise DecorError(fault)
    return fault


def _entry(kind: str, plan: Plan, decor: Decor, setting: object) -> Entry:
    return Entry(kind, plan.subject.name, (decor.folder.name, seal_of(decor.folder), setting))
