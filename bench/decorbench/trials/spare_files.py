"""Finds which ignored files and copies the app does not need, by trying it without them."""

from collections.abc import Callable

from decorbench.ledger.attribution import Attribution
from decorbench.ledger.files import Tree, applied

#: Files that are still in doubt after so many tries count as needed.
_MOST_TRIES = 12


def spare_files(attribution: Attribution, works_as_before: Callable[[Tree], bool]) -> set[str]:
    """Tries the app without all of them. If it then behaves otherwise, each half is tried."""
    spare: set[str] = set()
    groups = [list(attribution.perhaps_spare)] if attribution.perhaps_spare else []
    for _ in range(_MOST_TRIES):
        if not groups:
            break
        group = groups.pop(0)
        unedited = {path: attribution.perhaps_spare[path] for path in (*spare, *group)}
        if works_as_before(applied(attribution.final, unedited)):
            spare.update(group)
        elif half := len(group) // 2:
            groups += [group[:half], group[half:]]
    return spare
