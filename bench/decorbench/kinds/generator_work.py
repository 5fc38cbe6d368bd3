"""A trial's work without its edits by hand, from which each kind makes the generators-only app."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial

from decorbench.decor.copies import fresh_copy
from decorbench.kinds.repeating import Versions, needs_repeating, repeated, versions_after
from decorbench.kinds.settings import find_settings
from decorbench.ledger.attribution import Attribution
from decorbench.ledger.events import Event
from decorbench.ledger.files import Tree
from decorbench.replay.generator_steps import (
    GeneratorStep,
    generator_steps,
    possible_settings,
    without_late_inputs,
)
from decorbench.trials.rebuilder import AppRebuilder

Steps = Sequence[GeneratorStep]


class GeneratorWork:
    def __init__(
        self,
        rebuilder: AppRebuilder,
        events: Sequence[Event],
        attribution: Attribution,
        gives_more: Callable[[Tree, Tree], bool],
    ) -> None:
        """`gives_more` says whether one version of the app does more of the task than another."""
        self._rebuilder = replace(rebuilder, version_name="The app of the generators alone")
        self._scaffold = attribution.scaffold
        self._repetitions: list[tuple[Steps, Versions]] = []
        inputs = rebuilder.plan.subject.inputs
        steps_with = partial(generator_steps, events, attribution, inputs, rebuilder.store)
        #: The edited files that changed what a generator wrote, and so count as its inputs.
        self.settings = find_settings(
            possible_settings(events, steps_with(())),
            lambda paths: without_late_inputs(steps_with(paths)),
            self._repeat,
            gives_more,
        )
        self.steps = steps_with(self.settings)

    @contextmanager
    def taking(self, steps: Steps) -> Iterator[tuple[AppRebuilder, Callable[[Steps], Versions]]]:
        """A rebuilder for the app of these steps, and a function that takes some of them."""
        with self.rebuilder(fresh=not fits_own_copy(steps)) as rebuilder:

            def take(kept: Steps) -> Versions:
                if needs_repeating(kept) and not writes_dependencies(steps):
                    return self._repeat(kept)
                return versions_after(kept, self._scaffold, rebuilder)

            yield rebuilder, take

    @contextmanager
    def rebuilder(self, *, fresh: bool) -> Iterator[AppRebuilder]:
        with ExitStack() as stack:
            copy = stack.enter_context(fresh_copy(self._rebuilder.copy.decor)) if fresh else None
            yield replace(self._rebuilder, copy=copy or self._rebuilder.copy)

    def _repeat(self, steps: Steps) -> Versions:
        """Makes the calls again, unless these very steps were already repeated."""
        if versions := next((found for own, found in self._repetitions if own == steps), None):
            return versions
        with self.rebuilder(fresh=writes_dependencies(steps)) as rebuilder:
            versions = repeated(steps, self._scaffold, rebuilder)
        self._repetitions.append((steps, versions))
        return versions


def writes_dependencies(steps: Steps) -> bool:
    return any(step.writes_dependencies for step in steps)


def fits_own_copy(steps: Steps) -> bool:
    """Whether the dependencies that the trial's calls left are those that these steps leave."""
    return not writes_dependencies(steps) or all(step.is_pure for step in steps)


def files_of(tree: Tree) -> frozenset[object]:
    """A value that is equal for two versions of the app that differ only in empty folders."""
    return frozenset(item for item in tree.items() if item[1].kind != "folder")
