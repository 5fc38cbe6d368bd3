"""Finds the calls whose output the agent threw away."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping

from decorbench.ledger.authorship import Authorship
from decorbench.ledger.calls import Call
from decorbench.ledger.history import has_words

#: A time, a counter or a random id.
_STAMP = re.compile(r"[0-9a-f]*\d[0-9a-f]*")


def without_stamps(text: str) -> str:
    """What stays the same when a file's name, or an error, is made again."""
    return _STAMP.sub("", text)


def false_starts(authorship: Authorship, calls: Mapping[int, Call]) -> frozenset[int]:
    standing, cut = _lines_standing_and_cut(authorship)
    last_maker = defaultdict[tuple[str, str], int](int)
    for call, paths in sorted(authorship.created.items()):
        last_maker |= {(calls[call].name, without_stamps(path)): call for path in paths}

    def is_thrown_away(call: int) -> bool:
        created, changed = authorship.created[call], authorship.changed[call]
        undone = {path for path in created | changed if (call, path) in authorship.undone}
        if not created:
            return bool(changed) and (undone == changed or (cut[call] > 0 and not standing[call]))
        deleted = created & undone
        made_again = (last_maker[calls[call].name, without_stamps(path)] > call for path in deleted)
        return deleted == created or any(made_again)

    return frozenset(id for id in calls if calls[id].role != "formatter" and is_thrown_away(id))


def _lines_standing_and_cut(authorship: Authorship) -> tuple[Counter[object], Counter[object]]:
    """By call. A line is cut if a hand deleted it and wrote nothing in its place."""
    standing, cut = Counter[object](), Counter[object]()
    for history in authorship.histories().values():
        deleted = {index for hunk in history.edits() if not hunk.new for index in hunk.old}
        for index, line in enumerate(history.written):
            if line.author.call and has_words(line.text):
                (cut if index in deleted else standing)[line.author.call] += 1
    return standing, cut
