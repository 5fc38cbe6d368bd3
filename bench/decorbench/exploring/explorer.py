"""Explores a subject in its decor, and caches what it learns with that decor."""

import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from decorbench import records
from decorbench.cache import Entry, seal_of
from decorbench.channels.finding import channels_of
from decorbench.databases.registry import installed_version
from decorbench.decor.build import Decor
from decorbench.errors import DecorError
from decorbench.exploring.findings import Exploration, TaskCalls
from decorbench.exploring.generators import Learned, explore_generators
from decorbench.exploring.runner import SandboxRunner, open_runner
from decorbench.exploring.start import Sources
from decorbench.exploring.task_calls import find_task_calls
from decorbench.ledger.ledger import starting_command
from decorbench.paths import engine_digest, remove
from decorbench.plan.plan import Plan
from decorbench.plan.subject import Generator
from decorbench.plan.task import Task
from decorbench.progress import Progress

T = TypeVar("T")


@dataclass(frozen=True)
class Explorer:
    plan: Plan
    decor: Decor
    progress: Progress

    def explore(
        self, tasks: Sequence[Task] = (), seen: Mapping[str, Sequence[Sequence[str]]] | None = None
    ) -> Exploration:
        """`seen` has the arguments of the trials' good calls, by generator."""
        if not self.plan.subject.materialise:
            raise DecorError(
                "exploring reads the tables that a call gives, and the subject has no "
                "`materialise` to build them."
            )
        sources = self._sources()
        learned = self._learn(sources)
        stuck = {g.name for g in learned.exploration.generators if g.takes == "unknown"}
        if stuck & (seen or {}).keys():
            sources = [
                self._with_seen(s, seen or {}) if s.generator.name in stuck else s for s in sources
            ]
            learned = self._learn(sources)
        calls = {task.name: self._calls_for(task, learned) for task in tasks if learned.grammars}
        return replace(learned.exploration, tasks=calls)

    def _sources(self) -> list[Sources]:
        plan, app = self.plan, self.decor.folder / "app"
        guide = found.text if (found := channels_of(plan, self.decor).guide) else ""
        references = map(_text, plan.scripts.reference_files())
        texts = (*(example.run for example in plan.subject.truth.examples), guide, *references)
        # Entries with one name are spellings of one generator. One that has an example leads.
        by_name: dict[str, Generator] = {}
        for generator in plan.subject.generators:
            if generator.example or generator.name not in by_name:
                by_name[generator.name] = generator
        sources = [Sources(g, starting_command(app, g), "", guide, texts) for g in by_name.values()]
        return [replace(one, examples=tuple(one.example_calls())) for one in sources]

    def _with_seen(self, sources: Sources, seen: Mapping[str, Sequence[Sequence[str]]]) -> Sources:
        program = starting_command(self.decor.folder / "app", replace(sources.generator, args=()))
        calls = (f"{program} {shlex.join(args)}" for args in seen.get(sources.generator.name, ()))
        return replace(sources, seen=tuple(dict.fromkeys(calls))[:6])

    def _learn(self, sources: Sequence[Sources]) -> Learned:
        def learn(runner: SandboxRunner) -> Learned:
            helped = _with_help(sources, runner)
            has_inputs, say = bool(self.plan.subject.inputs), self.progress.say
            engine = self.plan.database
            return explore_generators(helped, runner, engine, has_inputs=has_inputs, say=say)

        learned, folder = self._cached("Exploring the generators", sources, learn, Learned)
        # A busy machine can make a call seem to hang, so the next run tries again.
        if any(g.obstacle and g.obstacle.kind == "hung" for g in learned.exploration.generators):
            remove(folder)
        return learned

    def _calls_for(self, task: Task, learned: Learned) -> TaskCalls:
        def find(runner: SandboxRunner) -> TaskCalls:
            return find_task_calls(
                task.wanted, task.asks, learned.grammars, runner, self.plan.database
            )

        key = learned.grammars, task.wanted, task.asks
        return self._cached(f"Trying the best calls for {task.name}", key, find, TaskCalls)[0]

    def _cached(
        self, label: str, key: object, find: Callable[[SandboxRunner], T], shape: type[T]
    ) -> tuple[T, Path]:
        def build(draft: Path) -> None:
            with self.progress.task(label, None), open_runner(plan, self.decor) as runner:
                records.save(draft / "found.json", find(runner))

        plan, folder = self.plan, self.decor.folder
        subject = replace(plan.subject, allow_sources=())  # a waiver changes no call's result
        setting = subject.hashed, installed_version(plan.database), engine_digest()
        entry = Entry(
            "explorations", (plan.subject.name, label), (folder.name, seal_of(folder), setting, key)
        )
        return records.load(entry.fill(build, label) / "found.json", shape), entry.folder


def _with_help(sources: Sequence[Sources], runner: SandboxRunner) -> list[Sources]:
    """A help may exit with an error. A line or two without a usage is only that error."""
    helped = list(sources)
    for way in range(3):
        places = [place for place, one in enumerate(helped) if not one.help]
        results = runner.ask([_help_commands(helped[place])[way] for place in places])
        for place, result in zip(places, results, strict=True):
            one, text = helped[place], result.output.strip() if result else ""
            if result and text and (result.ok or text.count("\n") > 2 or one.calls_it(text)):
                helped[place] = replace(one, help=text, examples=(*one.examples, text))
    return helped


def _help_commands(sources: Sources) -> tuple[str, str, str]:
    program = re.sub(r"\s+\S+$", "", sources.command) if sources.generator.args else sources.command
    return f"{sources.command} --help", f"{sources.command} -h", f"{program} --help"


def _text(file: Path) -> str:
    return file.read_text("utf-8-sig", "replace") if file.is_file() else ""
