"""Tries every step of a run except the agent's, and continues after a fault wherever it can."""

import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from decorbench.channels.finding import channels_of
from decorbench.databases.registry import DEFAULT_ENGINES, SERVERS
from decorbench.decor.audit.audit import audit_decor
from decorbench.decor.build import Decor, build_decor
from decorbench.ecosystems.registry import shipped_ecosystems
from decorbench.errors import BenchError, Exit, InputError
from decorbench.judging.judges import Judge
from decorbench.kinds.registry import kind_of
from decorbench.ledger.ledger import GeneratorCheck, open_generator_check
from decorbench.onboarding import machine
from decorbench.onboarding.cache import new_log
from decorbench.onboarding.channels import examine_channels
from decorbench.onboarding.finding import Finding
from decorbench.onboarding.init import CONFIG, left_to_fill_in
from decorbench.onboarding.proposals import undeclared_commands
from decorbench.output_log import logging_to
from decorbench.plan.plan import Plan, RunOptions
from decorbench.plan.project import Project
from decorbench.probes.catalog import is_ignored
from decorbench.progress import Progress
from decorbench.reporting.words import task_proof_line
from decorbench.runs.planning import LoadedProject
from decorbench.text import some
from decorbench.trials.control import untouched_app
from decorbench.trials.generator_help import HelpAnswer, ask_each_for_help

T = TypeVar("T")


class Doctor:
    def __init__(self, report: Callable[[Finding], None], progress: Progress) -> None:
        self._report = report
        self._progress = progress
        self._faults: list[BenchError] = []

    def examine(self, config: Path | None, options: RunOptions) -> Exit:
        """Report each finding, and return the exit code of the first fault."""
        can_run = all([self._try("cache", machine.cache), self._try("sandbox", machine.sandbox)])
        loaded = self._configuration(config, options, can_run=can_run)
        plan, judges = (loaded.plan, loaded.judges) if loaded else (None, ())
        server = SERVERS.get(plan.database if plan else DEFAULT_ENGINES[0])
        built_in = (each for each in shipped_ecosystems().values() if each.file.builtin)
        ecosystems = [plan.ecosystem] if plan else built_in
        prerequisites: list[object] = [
            can_run,
            self._try("git", machine.git),
            server is None
            or (can_run and self._try(server.name, partial(machine.database_server, server))),
            *(self._try(ecosystem.name, ecosystem.runtime) for ecosystem in ecosystems),
        ]
        self._report(Finding("note", "model", machine.embedded_model()))
        if plan and all(prerequisites):
            with logging_to(log := new_log(plan)):
                self._subject(plan, judges)
            if self._faults and log.exists():
                self._report(Finding("note", "log", f"each step's whole output is in {log}"))
        elif plan:
            self._report(Finding("note", "subject", "not tried, until the faults above are mended"))
        return self._faults[0].exit if self._faults else Exit.COMPLETE

    def _configuration(
        self, config: Path | None, options: RunOptions, *, can_run: bool
    ) -> LoadedProject | None:
        if not (config or Path(CONFIG).exists() or options.subject):
            text = f"there is no {CONFIG} here, so no subject is tried. `bench init` writes one"
            self._report(Finding("note", "config", text))
            return None
        project = self._try("config", partial(_open_project, config), None)
        if project is None or not can_run:  # Reading a task's SQL needs a sandbox.
            return None
        return self._try("config", partial(LoadedProject.open, config, options), _describe)

    def _subject(self, plan: Plan, judges: Sequence[Judge]) -> None:
        def built(decor: Decor) -> str:
            files = ", ".join(archive.file for archive in decor.manifest.archives)
            return f"{files} installed{' and scaffolded' if plan.subject.scaffold else ''}"

        if decor := self._try("decor", partial(build_decor, plan, self._progress), built):
            self._try("audit", partial(_audit, plan, decor))
            self._try("generators", partial(self._generators, plan, decor), None)
            self._try("channels", partial(self._channels, plan, decor), None)
            kinds = [(kind_of(found.task), found) for found in plan.tasks]
            builds = plan.subject.materialise or any(kind.needs_materialise for kind, _ in kinds)
            if builds and self._try("materialise", partial(_materialise, plan, decor)) is not None:
                for kind, found in kinds:
                    notes = partial(kind.notes, plan, found.task, decor)
                    for note in self._try("task", notes, None) or ():
                        self._report(Finding("note", "task", note))
            for kind, found in kinds:
                if kind.has_proof:
                    prove = partial(kind.prove, plan, found, decor, judges)
                    self._try("task", prove, task_proof_line)

    def _generators(self, plan: Plan, decor: Decor) -> None:
        with open_generator_check(plan, decor) as generator_check:
            answers = ask_each_for_help(generator_check, plan.subject.generators)
            examples = {g.name: g.example for g in plan.subject.generators if g.example}
            found = []
            for name, answer in answers.items():
                ask = partial(_require_call, generator_check, name, answer, examples.get(name))
                found.append(self._try("generator", ask))
            if all(found):
                generator_check.observer.require_generators_found()
                if more := undeclared_commands(generator_check, plan.subject):
                    text = f"in the app, the help also lists {some(more, 5)}"
                    self._report(Finding("note", "generator", f"{text}. Declare any that generate"))

    def _channels(self, plan: Plan, decor: Decor) -> None:
        for finding in examine_channels(plan, decor, channels_of(plan, decor)):
            self._report(finding)

    def _try(
        self, topic: str, step: Callable[[], T], describe: Callable[[T], str] | None = str
    ) -> T | None:
        """Run a step and report how it went. Return its result, or None after a fault."""
        try:
            found = step()
        except BenchError as fault:
            self._faults.append(fault)
            self._report(Finding("fault", topic, str(fault)))
            return None
        if describe:
            self._report(Finding("ok", topic, describe(found)))
        return found


def _open_project(config: Path | None) -> Project:
    with suppress(OSError):  # Project.open gives a better message for this.
        if left := left_to_fill_in(config or Path(CONFIG)):
            raise InputError("\n".join(("Fill these in, and take TODO_ off each key:", *left)))
    return Project.open(config)


def _describe(loaded: LoadedProject) -> str:
    plan = loaded.plan
    tasks = ", ".join(found.task.name for found in plan.tasks)
    database = f" on {plan.database}" if plan.named_database else ""
    return f"{plan.subject.name}{database}, in the decor {plan.decor_name}, for {tasks}"


def _audit(plan: Plan, decor: Decor) -> str:
    audit = audit_decor(plan, decor)
    audit.require_sources_unreachable()
    return f"the {'answers are' if audit.checkout_readable else 'checkout is'} out of reach"


def _materialise(plan: Plan, decor: Decor) -> str:
    subject = plan.subject
    if not subject.materialise:
        raise InputError(
            "there is none, so no schema task can be judged.\n"
            "Set `materialise` to the commands that create the app's tables at $DATABASE_URL, "
            "or name feature tasks, which need none, in `[run] tasks`."
        )
    built = untouched_app(plan, decor)
    if built.schema is None:
        raise InputError(
            f"{built.error}\nIt must work on the scaffolded app, offline, at $DATABASE_URL. "
            "A driver belongs in `requires`."
        )
    counted = (name for name in built.schema.tables if not is_ignored(name, subject.ignore_tables))
    if tables := ", ".join(counted):
        return f"ran, and built {tables}. What the untouched app has earns nothing"
    return "ran on the scaffolded app"


def _require_call(check: GeneratorCheck, name: str, answer: HelpAnswer, example: str | None) -> str:
    """A generator that takes no --help can show with its example that it runs and is counted."""
    if answer.has_crashed and example:
        first_event = len(check.log.events)
        result = check.sandbox.run(f"bash -c {shlex.quote(example)}", seconds=check.seconds)
        if result.ok and name in check.counted_since(first_event):
            return f"`{answer.command}` failed, but its `example` ran, and the ledger counted it"
    if answer.fault:
        advice = " If it takes no --help, give the generator an `example`." * answer.has_crashed
        raise InputError(f"`{answer.command}` {answer.fault}{advice}")
    return f"`{answer.command}` ran, and the ledger counted it"
