"""Builds the app as the generators alone leave it, and the app that needs no call at all."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from decorbench.kinds.generator_work import (
    GeneratorWork,
    files_of,
    fits_own_copy,
    writes_dependencies,
)
from decorbench.kinds.repeating import (
    UnknownAppError,
    Versions,
)
from decorbench.ledger.attribution import Attribution, AttributionRules, attribute
from decorbench.ledger.authorship import without_stamps
from decorbench.ledger.events import Event
from decorbench.ledger.files import Tree, applied
from decorbench.ledger.undone import undone_steps
from decorbench.probes.catalog import Built
from decorbench.replay.generator_steps import (
    GeneratorStep,
    without_late_inputs,
)
from decorbench.schema.shape import Schema
from decorbench.trials.control import Control
from decorbench.trials.evidence import CallError, GeneratorsOnlyDetail
from decorbench.trials.rebuilder import AppRebuilder

#: If more calls than this each break the app, the search gives up.
_MOST_LEFT_OUT = 40


@dataclass(frozen=True)
class WorkingApp:
    """The app of the steps that do not break it."""

    built: Built
    steps: Sequence[GeneratorStep]
    broken: tuple[CallError, ...]
    failed: tuple[CallError, ...]


Found = tuple[Built, GeneratorsOnlyDetail]


def generators_only(
    rebuilder: AppRebuilder,
    events: Sequence[Event],
    attribution: Attribution,
    control: Control,
    final: Built | None = None,
) -> Found:
    """Build the app of the generators alone, unless it is the same as the `final` app."""

    def gives_more(*trees: Tree) -> bool:
        has, had = (s.tables if (s := rebuilder.build(tree).schema) else {} for tree in trees)
        return any(had.get(name) != table for name, table in has.items())

    work = GeneratorWork(rebuilder, events, attribution, gives_more)
    built, detail = _Search(rebuilder, work, attribution, control, final).find(work.steps)
    return built, replace(detail, settings=tuple(sorted(work.settings)))


def undone_calls_that_break(
    rebuilder: AppRebuilder, events: Sequence[Event], control: Control
) -> Iterator[CallError]:
    """The good calls that the paced loop undid, and that break the app with no edit by hand."""
    inputs, store = rebuilder.plan.subject.inputs, rebuilder.store
    for step in undone_steps(events):
        if step.check.effect == "broken" and step.calls and not step.check.is_correction:
            until = step.log_before_undo(events)
            _, detail = generators_only(
                rebuilder, until, attribute(until, store, AttributionRules(inputs)), control
            )
            yield from (error for error in detail.broken if error.call in step.calls)


@dataclass(frozen=True)
class _Search:
    _rebuilder: AppRebuilder
    _work: GeneratorWork
    _attribution: Attribution
    _control: Control
    _final: Built | None

    def find(self, steps: Sequence[GeneratorStep]) -> Found:
        has_tables = self._rebuilder.task.start.schema is not None
        nothing = (
            self._control.built if has_tables else Built(Schema(self._rebuilder.plan.database, {}))
        )
        if not any(step.is_writing_call for step in steps):
            return nothing, GeneratorsOnlyDetail()
        try:
            working_app = self._working_app(without_late_inputs(steps))
            # Some generators leave it to their user to register their output in a setting.
            is_empty = not (working_app.broken or self._adds_a_table(working_app.built.schema))
            if is_empty and (wired := _with_late_inputs(steps)):
                working_app = self._working_app(wired)
        except UnknownAppError as unknown:
            return Built(None, str(unknown)), GeneratorsOnlyDetail()
        detail = GeneratorsOnlyDetail(broken=working_app.broken, failed=working_app.failed)
        if working_app.built.schema is None:  # no call is left, and the untouched app fails too
            return nothing, detail
        if self._adds_a_table(working_app.built.schema):
            detail = self._with_inputs_alone(detail, working_app.steps)
        return Built(working_app.built.schema, rows=working_app.built.rows), detail

    def _working_app(self, steps: Sequence[GeneratorStep]) -> WorkingApp:
        known = {}
        if self._final and fits_own_copy(steps):
            known[files_of(self._attribution.final)] = self._final
        if not writes_dependencies(steps):
            known[files_of(self._attribution.scaffold)] = self._control.built
        with self._work.taking(steps) as (rebuilder, take):
            return leave_out_what_breaks(
                steps, take, lambda tree: known.get(files_of(tree)) or rebuilder.build(tree)
            )

    def _with_inputs_alone(
        self, detail: GeneratorsOnlyDetail, steps: Sequence[GeneratorStep]
    ) -> GeneratorsOnlyDetail:
        inputs = {p: e for step in steps if step.is_input for p, e in step.changes.items()}
        scaffold = self._attribution.scaffold
        if files_of(tree := applied(scaffold, inputs)) == files_of(scaffold):
            return detail
        with self._work.rebuilder(fresh=writes_dependencies(steps)) as rebuilder:
            from_inputs = rebuilder.build(tree).schema
        if not self._adds_a_table(from_inputs):
            return detail
        # An edited stub also holds the generator's lines, which still count as the generator's.
        if not (generated := _generated(steps) & inputs.keys()):
            return replace(detail, from_inputs=from_inputs)
        unedited = self._working_app([_without_inputs(step, generated) for step in steps])
        return replace(detail, from_inputs=from_inputs, unedited=unedited.built.schema)

    def _adds_a_table(self, schema: Schema | None) -> bool:
        """Whether it has a table that the untouched app lacks, or has in another shape."""
        tables = schema.tables if schema else {}
        untouched = self._control.built.schema.tables if self._control.built.schema else {}
        return any(untouched.get(name) != table for name, table in tables.items())


def _with_late_inputs(steps: Sequence[GeneratorStep]) -> list[GeneratorStep] | None:
    """The steps, with the inputs that were edited after the last call. None if there are none."""
    early = without_late_inputs(steps)
    end = max(place + 1 for place, step in enumerate(early) if step.call)
    late = [_without_inputs(step, _generated(steps)) for step in steps[end:]]
    if not any(step.is_input and step.new_files for step in late):
        return None
    return [*steps[:end], *(s if s.is_input else replace(s, is_pure=False) for s in late)]


def _generated(steps: Sequence[GeneratorStep]) -> set[str]:
    calls = (step for step in steps if step.call and step.call.role == "generator")
    return {path for step in calls for path in step.changes}


def _without_inputs(step: GeneratorStep, paths: set[str]) -> GeneratorStep:
    if not step.is_input:
        return step
    return replace(step, changes={p: e for p, e in step.changes.items() if p not in paths})


def leave_out_what_breaks(
    steps: Sequence[GeneratorStep],
    take: Callable[[Sequence[GeneratorStep]], Versions],
    build: Callable[[Tree], Built],
) -> WorkingApp:
    """Drops each step that stops the app from building, which it finds by bisection.

    `build` must remember the trees that it has built.
    """
    #: The error that each step brought, by its place.
    errors: dict[int, str] = {}
    #: The steps that were blamed while an earlier fault was still in the app.
    unproven: list[int] = []
    #: So many of the first steps are known to build.
    sound = 0
    while True:
        places, kept = _without(steps, errors)
        versions = take(kept)
        built = build(versions.trees[-1])
        if built.error is None or not any(step.is_writing_call for step in kept):
            break
        if len(errors) == _MOST_LEFT_OUT or _alike(build(versions.trees[0]), built):
            raise UnknownAppError(built.error)
        first = _first_to_fail(versions.trees, sound, built, build)
        errors[places[first - 1]] = build(versions.trees[first]).error or built.error
        if first == 1 or first - 1 == sound or build(versions.trees[first - 1]).error is None:
            sound = first - 1
        else:
            unproven.append(places[first - 1])
    # A step that came after another fault may only have changed the error's text. Try it again.
    for place in unproven:
        _, more = _without(steps, errors.keys() - {place})
        if (with_it := build((taken := take(more)).trees[-1])).error is None:
            built, kept, versions = with_it, more, taken
            del errors[place]
    calls = ((steps[place].call, error) for place, error in sorted(errors.items()))
    broken = tuple(CallError(call.id, error) for call, error in calls if call)
    return WorkingApp(built, kept, broken, tuple(versions.failed))


def _without(
    steps: Sequence[GeneratorStep], left_out: Collection[int]
) -> tuple[list[int], list[GeneratorStep]]:
    """A call that came after one that is left out may have built on it, so it is made again."""
    places = [place for place in range(len(steps)) if place not in left_out]
    first = min(left_out, default=len(steps))
    return places, [
        replace(steps[place], is_pure=False)
        if place > first and not steps[place].is_input
        else steps[place]
        for place in places
    ]


def _first_to_fail(
    trees: Sequence[Tree], sound: int, whole: Built, build: Callable[[Tree], Built]
) -> int:
    """The first version that has the last one's error. Earlier ones may fail for other reasons."""
    # Where one call broke the app, the next one often does too.
    if sound and _alike(build(trees[sound + 1]), whole):
        return sound + 1
    last = len(trees) - 1
    return bisect_left(trees, True, sound + 1, last, key=lambda tree: _alike(build(tree), whole))


def _alike(one: Built, other: Built) -> bool:
    errors = [without_stamps(built.error_line) for built in (one, other) if built.error]
    return len(errors) == 2 and errors[0] == errors[1]
