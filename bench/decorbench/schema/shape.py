"""A schema, as a database's catalog holds it."""

from dataclasses import dataclass
from typing import Literal

Dialect = Literal["sqlite", "postgres", "mysql"]


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    nullable: bool = True
    has_default: bool = False


@dataclass(frozen=True)
class ForeignKey:
    columns: tuple[str, ...]
    table: str
    references: tuple[str, ...]


@dataclass(frozen=True)
class Table:
    columns: tuple[Column, ...]
    primary_key: tuple[str, ...] = ()
    foreign_keys: tuple[ForeignKey, ...] = ()
    unique: tuple[tuple[str, ...], ...] = ()
    indexes: tuple[tuple[str, ...], ...] = ()


@dataclass(frozen=True)
class Schema:
    dialect: Dialect
    tables: dict[str, Table]

    @property
    def column_count(self) -> int:
        return sum(len(table.columns) for table in self.tables.values())
