"""Finds the calls whose output stops the app from building, by leaving calls out."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from decorbench.errors import error_line
from decorbench.kinds.schema.repeating import UnknownAppError, Versions
from decorbench.ledger.false_starts import without_stamps
from decorbench.ledger.files import Tree
from decorbench.ledger.generator_steps import Step
from decorbench.probes.catalog import Built
from decorbench.trials.evidence import CallError

#: Past so many, the generators are not worth scoring call by call.
_MOST_LEFT_OUT = 40


@dataclass(frozen=True)
class WorkingApp:
    """The app of the steps that do not break it."""

    built: Built
    steps: Sequence[Step]
    broken: tuple[CallError, ...]
    failed: tuple[CallError, ...]


def leave_out_what_breaks(
    steps: Sequence[Step],
    take: Callable[[Sequence[Step]], Versions],
    build: Callable[[Tree], Built],
) -> WorkingApp:
    """One build where nothing breaks, and for each step that does, about log2(steps) more.

    `build` must remember the trees that it has built.
    """
    #: The error that each step brought, by its place.
    errors: dict[int, str] = {}
    unproven: list[int] = []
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
    # A step that followed another fault may only have changed its words.
    for place in unproven:
        _, more = _without(steps, errors.keys() - {place})
        if (with_it := build((taken := take(more)).trees[-1])).error is None:
            built, kept, versions = with_it, more, taken
            del errors[place]
    calls = ((steps[place].call, error) for place, error in sorted(errors.items()))
    broken = tuple(CallError(call.id, error) for call, error in calls if call)
    return WorkingApp(built, kept, broken, tuple(versions.failed))


def _without(steps: Sequence[Step], left_out: Collection[int]) -> tuple[list[int], list[Step]]:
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
    """The first version that fails as the last does. One that is half done may fail otherwise."""
    # Where one call broke the app, the next one often does too.
    if sound and _alike(build(trees[sound + 1]), whole):
        return sound + 1
    last = len(trees) - 1
    return bisect_left(trees, True, sound + 1, last, key=lambda tree: _alike(build(tree), whole))


def _alike(one: Built, other: Built) -> bool:
    errors = [built.error.partition("\n")[2] for built in (one, other) if built.error is not None]
    return len(errors) == 2 and len({without_stamps(error_line(text)) for text in errors}) == 1
