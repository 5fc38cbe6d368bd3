"""Every wanted table and column, beside what the generators alone and the final app have."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from decorbench.plan.task import Task
from decorbench.schema.comparison import Comparison, Feature
from decorbench.schema.shape import Column, Schema, Table
from decorbench.scoring.detail import GridRow

Place = tuple[str, str | None]


class BuiltSide:
    """A built schema, by the wanted names."""

    def __init__(self, task: Task, built: Schema | None, comparison: Comparison) -> None:
        self.is_built = built is not None
        self.texts: dict[Place, str] = {}
        self.differs = defaultdict[Place, dict[Feature, None]](dict)
        for pair in comparison.tables:
            assert built is not None
            table, names = built.tables[pair.built], {c.built: c.wanted.name for c in pair.columns}
            self.texts[pair.wanted, None] = pair.built
            for column in table.columns:
                name = names.get(column, column.name)
                renamed = "" if name == column.name else f"{column.name}: "
                self.texts.setdefault((pair.wanted, name), renamed + _describe(column, table))
        for found in comparison.gaps(task.asks):
            for place in found.columns or (None,):
                self.differs[found.table, place][found.feature] = None


def find_rows(task: Task, generated: BuiltSide | None, final: BuiltSide) -> Iterator[GridRow]:
    wanted: dict[str, dict[str | None, str]] = {
        name: {None: name, **{column.name: _describe(column, table) for column in table.columns}}
        for name, table in task.wanted.tables.items()
    }
    for table, column in (*(generated.texts if generated else ()), *final.texts):
        wanted[table].setdefault(column, "")
    for table, columns in wanted.items():
        for column, text in columns.items():
            place = (table, column)
            texts = (
                text,
                generated.texts.get(place, "") if generated else None,
                final.texts.get(place, "") if final.is_built else None,
            )
            differs = (
                tuple(generated.differs[place] if generated else ()),
                tuple(final.differs[place]),
            )
            yield GridRow(table, column, *texts, *differs)


def _describe(column: Column, table: Table) -> str:
    marks = {
        "NOT NULL": not column.nullable,
        "default": column.has_default,
        "PK": column.name in table.primary_key,
        "unique": any(column.name in columns for columns in table.unique),
        "index": any(column.name in columns for columns in table.indexes),
        **{f"→ {key.table}": True for key in table.foreign_keys if column.name in key.columns},
    }
    return " ".join((column.type or "(no type)", *(mark for mark, has in marks.items() if has)))


@dataclass(frozen=True)
class OverviewCell:
    """What was most often built in one place, over a task's trials."""

    text: str
    differs: tuple[Feature, ...]
    right: int
    of: int


@dataclass(frozen=True)
class OverviewRow:
    column: str | None
    wanted: str
    #: Each is None if no trial shows it.
    alone: OverviewCell | None
    final: OverviewCell | None


def overview(grids: Sequence[Sequence[GridRow]]) -> dict[str, list[OverviewRow]]:
    places = defaultdict[Place, list[GridRow]](list)
    for grid in grids:
        for row in grid:
            places[row.table, row.column].append(row)
    tables = defaultdict(list)
    for (table, column), rows in places.items():
        wanted = rows[0].wanted
        alone = [(row.alone, row.alone_differs) for row in rows if row.alone is not None]
        final = [(row.final, row.final_differs) for row in rows if row.final is not None]
        tables[table].append(
            OverviewRow(column, wanted, _cell(alone, wanted), _cell(final, wanted))
        )
    return tables


def _cell(seen: list[tuple[str, tuple[Feature, ...]]], wanted: str) -> OverviewCell | None:
    if not seen:
        return None
    right = sum(not differs and bool(text or not wanted) for text, differs in seen)
    return OverviewCell(*Counter(seen).most_common(1)[0][0], right, len(seen))
