"""Finds which new files are deleted ones under another name."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

Contents = Mapping[str, Sequence[bytes]]

#: As in git, a file that kept half of its lines was renamed.
_ALIKE = 0.5
#: A line that more files than this hold says little, and would cost the square of their number.
_COMMON = 50


def renames(gone: Contents, added: Contents) -> dict[str, str]:
    """Each renamed file's old path, by its new one."""
    gone, added = ({p: [*map(bytes.strip, side[p])] for p in side} for side in (gone, added))
    found: dict[str, str] = {}
    by_content = defaultdict(list)
    for path in reversed(list(gone)):
        by_content[tuple(gone[path])].append(path)
    for path, lines in added.items():
        if same := by_content[tuple(lines)]:
            found[path] = same.pop()

    left = {path for paths in by_content.values() for path in paths}
    holders = defaultdict(set)
    for path in left:
        for line in gone[path]:
            holders[line].add(path)
    scored = []
    for path, lines in added.items():
        if path not in found:
            rare = (holders[line] for line in set(lines) if len(holders[line]) <= _COMMON)
            scored += [(likeness(gone[old], lines), old, path) for old in set().union(*rare)]
    for share, old, path in sorted(scored, reverse=True):
        if share >= _ALIKE and old in left and path not in found:
            found[path] = old
            left.remove(old)
    return found


def likeness(old: Sequence[bytes], new: Sequence[bytes]) -> float:
    """The share of the longer file's lines that the other has too."""
    return (Counter(old) & Counter(new)).total() / max(len(old), len(new), 1)
