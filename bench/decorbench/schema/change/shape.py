"""What a change task holds beside its wanted schema, and which facts it changes."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from decorbench.databases.base import Row
from decorbench.databases.registry import Dialect
from decorbench.schema.comparison import Fact, compare, facts_asked, facts_held, with_unwanted
from decorbench.schema.shape import Schema, Table
from decorbench.schema.types import read_type, sizes_differ

#: The ask that every change task makes.
CHANGE = "change"


@dataclass(frozen=True)
class TableChange:
    """What the change does to one wanted table. Columns go by their new names."""

    #: It is None for a new table.
    old_name: str | None
    #: The old name of each column that was there before, and keeps its values.
    kept: dict[str, str] = field(default_factory=dict)
    #: The rows that the change leaves. A column whose values are random or the time is left out.
    rows: tuple[Row, ...] = ()
    #: The columns whose values are computed in a way that a rendered prompt cannot state.
    unstated: tuple[str, ...] = ()
    #: The change adds or deletes rows, which a rendered prompt cannot state either.
    has_other_rows: bool = False

    @property
    def renamed(self) -> dict[str, str]:
        return {new: old for new, old in self.kept.items() if new != old}


@dataclass(frozen=True)
class Change:
    before: Schema
    rows_before: dict[str, tuple[Row, ...]]
    tables: dict[str, TableChange]
    #: The commands that bring a fresh app to `before`.
    setup: tuple[str, ...] = ()
    #: The change's SQL gives a foreign key a name, so a reference should name its keys too.
    names_keys: bool = False

    @property
    def has_rows(self) -> bool:
        return any(self.rows_before.values())

    @property
    def renames(self) -> dict[str, dict[str, object]]:
        """The new name for each old one. Columns are listed under their table's new name."""
        tables = self.tables.items()
        return {
            "tables": {t.old_name: name for name, t in tables if t.old_name and t.old_name != name},
            "columns": {
                name: {old: new for new, old in t.renamed.items()}
                for name, t in tables
                if t.renamed
            },
        }

    @property
    def dropped_tables(self) -> list[str]:
        kept = {table.old_name for table in self.tables.values()}
        return [name for name in self.before.tables if name not in kept]


def with_dropped(wanted: Schema, change: Change) -> Schema:
    """The wanted schema, with the foreign keys and the indexes that the change drops."""
    dropped = {}
    for name, table in change.tables.items():
        before, after = change.before.tables.get(table.old_name or ""), wanted.tables[name]
        if before is None:
            continue
        new_names = {old: new for new, old in table.kept.items()}
        # A key that now refers to another table has dropped the old one, unless that was renamed.
        old_names = {new: own.old_name for new, own in change.tables.items()}
        kept = [(key.columns, old_names.get(key.table)) for key in after.foreign_keys]
        keys = [replace(k, columns=_renamed(k.columns, new_names)) for k in before.foreign_keys]
        indexes = [_renamed(columns, new_names) for columns in before.indexes]
        dropped[name] = Table(
            columns=(),
            foreign_keys=tuple(k for k in keys if k.columns and (k.columns, k.table) not in kept),
            indexes=tuple(columns for columns in indexes if columns not in (*after.indexes, ())),
        )
    return replace(wanted, dropped=dropped)


def _renamed(columns: tuple[str, ...], new_names: dict[str, str]) -> tuple[str, ...]:
    """It is empty if one of the columns is dropped."""
    return tuple(new_names[name] for name in columns) if new_names.keys() >= {*columns} else ()


def changing_facts(
    wanted: Schema, before: Schema, asks: Collection[str], engine: Dialect
) -> list[Fact]:
    """The facts that are asked, that the engine can show, and that did not hold before."""
    asked, comparison = facts_asked(wanted, asks, engine), compare(wanted, before)
    # A schema that is written for SQLite states lengths too, which another engine then shows.
    is_resized = {
        Fact("length", table.wanted, (pair.wanted.name,)): sizes_differ(
            *(read_type(column.type, wanted.dialect) for column in (pair.wanted, pair.built))
        )
        for table in comparison.tables
        for pair in table.columns
    }
    asked = with_unwanted(asked, comparison, asks)
    held = facts_held(asked, comparison)
    held -= {fact for fact in held if fact.feature == "length" and is_resized.get(fact, True)}
    # A length that is lifted, as from varchar(15) to text, is a fact only where there was one.
    lengths = facts_asked(replace(before, dialect=wanted.dialect), asks, engine)
    lifted = [fact for fact in lengths if is_resized.get(fact) and fact not in asked]
    return [fact for fact in asked if fact not in held] + lifted
