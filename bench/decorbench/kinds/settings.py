"""Finds the edits by hand that changed what a generator wrote, by repeating its calls."""

import math
from collections.abc import Callable, Collection, Sequence
from functools import cache

from decorbench.kinds.repeating import UnknownAppError, Versions
from decorbench.ledger.files import Tree, applied
from decorbench.replay.generator_steps import GeneratorStep
from decorbench.searches import not_needed


def find_settings(
    edited: Collection[str],
    steps_with: Callable[[Collection[str]], Sequence[GeneratorStep]],
    repeat: Callable[[Sequence[GeneratorStep]], Versions],
    gives_more: Callable[[Tree, Tree], bool],
) -> frozenset[str]:
    """The `edited` files that make the repeated calls write more nearly what they first wrote.

    `steps_with` gives the steps that have the edits to some of the files. `gives_more` says
    whether one version of the app does more of the task than another.
    """

    @cache
    def difference(paths: frozenset[str]) -> float:
        try:
            return repeat(steps_with(paths)).lines_unlike_trial
        except UnknownAppError:
            return math.inf

    every, none = frozenset(edited), frozenset[str]()
    if not every or not difference(none) or difference(every) >= difference(none):
        return none
    needed = every - not_needed(sorted(every), lambda s: difference(every - s) <= difference(every))
    # A migration by hand also changes the next call, but its tables are not the generator's work.
    steps = steps_with(needed)
    return needed - {
        path
        for step, tree in zip(steps, repeat(steps).trees, strict=False)
        for path in (needed & step.changes.keys() if step.is_input else ())
        if gives_more(applied(tree, {path: step.changes[path]}), tree)
    }
