"""Every wanted table and column, beside what the generators alone and the final app have."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from decorbench.schema.comparison import Feature
from decorbench.scoring.detail import GridRow
from decorbench.scoring.grid import Place


@dataclass(frozen=True)
class Cell:
    """What was most often built in one place, over a task's trials."""

    text: str
    differs: tuple[Feature, ...]
    right: int
    of: int


@dataclass(frozen=True)
class Overview:
    column: str | None
    wanted: str
    #: None where no trial shows it.
    alone: Cell | None
    final: Cell | None


def overview(grids: Sequence[Sequence[GridRow]]) -> dict[str, list[Overview]]:
    places = defaultdict[Place, list[GridRow]](list)
    for grid in grids:
        for row in grid:
            places[row.table, row.column].append(row)
    tables = defaultdict(list)
    for (table, column), rows in places.items():
        wanted = rows[0].wanted
        alone = [(row.alone, row.alone_differs) for row in rows if row.alone is not None]
        final = [(row.final, row.final_differs) for row in rows]
        tables[table].append(Overview(column, wanted, _cell(alone, wanted), _cell(final, wanted)))
    return tables


def _cell(seen: list[tuple[str, tuple[Feature, ...]]], wanted: str) -> Cell | None:
    if not seen:
        return None
    right = sum(not differs and bool(text or not wanted) for text, differs in seen)
    return Cell(*Counter(seen).most_common(1)[0][0], right, len(seen))
