"""Builds the app as the generators alone leave it, and the app that needs no call at all."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial

from decorbench.decor.copies import fresh_copy
from decorbench.judging.isolation import isolated
from decorbench.judging.running import PROBE_SECONDS
from decorbench.kinds.schema.breaking_calls import WorkingApp, leave_out_what_breaks
from decorbench.kinds.schema.repeating import UnknownAppError, versions_after
from decorbench.ledger.attribution import Attribution
from decorbench.ledger.files import Tree, applied
from decorbench.ledger.generator_steps import Step, without_late_inputs
from decorbench.probes.catalog import Built
from decorbench.schema.shape import Schema
from decorbench.trials.control import Control
from decorbench.trials.evidence import GeneratorsOnlyDetail
from decorbench.trials.rebuilder import AppRebuilder

Found = tuple[Built, GeneratorsOnlyDetail]


@contextmanager
def building_generators_only(
    rebuilder: AppRebuilder, steps: Sequence[Step], attribution: Attribution, control: Control
) -> Iterator[Callable[[Built], Found]]:
    """Gives a function that takes the final app's schema, to spare a build where it is the same.

    A run of one trial has a core to spare, so its work goes on in a process while the block runs.
    """

    def here(final: Built) -> Found:
        return _Search(rebuilder, attribution, control, final).find(steps)

    def elsewhere() -> Found:
        with fresh_copy(rebuilder.copy.decor) as copy:
            return _Search(replace(rebuilder, copy=copy), attribution, control, None).find(steps)

    is_edited = any(edit.kind != "input" for edit in attribution.edits)
    if (
        rebuilder.plan.trials > 1
        or not is_edited
        or any(step.writes_dependencies for step in steps)
    ):
        yield here
        return
    jobs: list[Callable[[], Found | None]] = [lambda: None, elsewhere]
    with closing(isolated(jobs, seconds=PROBE_SECONDS, grace=10)) as results:
        next(results)  # the empty job starts the process, which goes on to the real one
        # A fault is met again here, where it can be raised as what it is.
        yield lambda final: found if isinstance(found := next(results), tuple) else here(final)


class _Search:
    def __init__(
        self,
        rebuilder: AppRebuilder,
        attribution: Attribution,
        control: Control,
        final: Built | None,
    ) -> None:
        self._rebuilder = rebuilder
        self._attribution = attribution
        self._control = control
        self._final = final

    def find(self, steps: Sequence[Step]) -> Found:
        nothing = Built(Schema(self._rebuilder.plan.database, {}))
        if not any(step.is_writing_call for step in steps):
            return nothing, GeneratorsOnlyDetail()
        try:
            working = self._working(without_late_inputs(steps))
            # Some generators leave it to their user to register their output in a setting.
            is_empty = not (working.broken or self._adds_a_table(working.built.schema))
            if is_empty and (wired := _with_late_settings(steps)):
                working = self._working(wired)
        except UnknownAppError as unknown:
            return Built(None, str(unknown)), GeneratorsOnlyDetail()
        if working.built.schema is None:  # no call is left, and the untouched app does not build
            return nothing, GeneratorsOnlyDetail(broken=working.broken, failed=working.failed)
        alone = GeneratorsOnlyDetail(broken=working.broken, failed=working.failed)
        if self._adds_a_table(working.built.schema):
            alone = self._with_inputs_alone(alone, working.steps)
        return Built(working.built.schema), alone

    def _working(self, steps: Sequence[Step]) -> WorkingApp:
        attribution, as_installed = self._attribution, not any(s.writes_dependencies for s in steps)
        # The trial's own copy has what all its calls wrote among the dependencies.
        is_own_copy = as_installed or all(step.is_pure for step in steps)
        known = {_key(attribution.final): self._final} if self._final and is_own_copy else {}
        if as_installed:
            known[_key(attribution.scaffold)] = self._control.built
        with self._rig_for(fresh=not is_own_copy) as rebuilder:

            def build(tree: Tree) -> Built:
                if (key := _key(tree)) not in known:
                    known[key] = rebuilder.build(tree, self._control.tables)
                return known[key]

            take = partial(versions_after, scaffold=attribution.scaffold, rebuilder=rebuilder)
            return leave_out_what_breaks(steps, take, build)

    def _with_inputs_alone(
        self, alone: GeneratorsOnlyDetail, steps: Sequence[Step]
    ) -> GeneratorsOnlyDetail:
        inputs = {p: e for step in steps if step.is_input for p, e in step.changes.items()}
        scaffold = self._attribution.scaffold
        if _key(tree := applied(scaffold, inputs)) == _key(scaffold):
            return alone
        with self._rig_for(fresh=any(step.writes_dependencies for step in steps)) as rebuilder:
            from_inputs = rebuilder.build(tree, self._control.tables).schema
        if not self._adds_a_table(from_inputs):
            return alone
        # An edited input holds the generator's lines too, and what those give is still its own.
        if not (generated := _generated(steps) & inputs.keys()):
            return replace(alone, from_inputs=from_inputs)
        unedited = self._working([_without_inputs(step, generated) for step in steps])
        return replace(alone, from_inputs=from_inputs, unedited=unedited.built.schema)

    def _adds_a_table(self, schema: Schema | None) -> bool:
        """Or changes one of the untouched app's."""
        tables = schema.tables if schema else {}
        return any(self._control.tables.get(name) != table for name, table in tables.items())

    @contextmanager
    def _rig_for(self, *, fresh: bool) -> Iterator[AppRebuilder]:
        with ExitStack() as stack:
            copy = stack.enter_context(fresh_copy(self._rebuilder.copy.decor)) if fresh else None
            yield replace(self._rebuilder, copy=copy or self._rebuilder.copy)


def _with_late_settings(steps: Sequence[Step]) -> list[Step] | None:
    """With the inputs that came after the last call, other than generated files. None if none."""
    early = without_late_inputs(steps)
    end = max(place + 1 for place, step in enumerate(early) if step.call)
    late = [_without_inputs(step, _generated(steps)) for step in steps[end:]]
    if not any(step.is_input and step.new_files for step in late):
        return None
    return [*steps[:end], *(s if s.is_input else replace(s, is_pure=False) for s in late)]


def _generated(steps: Sequence[Step]) -> set[str]:
    calls = (step for step in steps if step.call and step.call.role == "generator")
    return {path for step in calls for path in step.changes}


def _without_inputs(step: Step, paths: set[str]) -> Step:
    if not step.is_input:
        return step
    return replace(step, changes={p: e for p, e in step.changes.items() if p not in paths})


def _key(tree: Tree) -> frozenset[object]:
    return frozenset(item for item in tree.items() if item[1].kind != "folder")
