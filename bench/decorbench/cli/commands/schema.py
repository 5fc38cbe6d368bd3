"""`bench schema`: what the bench reads in a schema."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from decorbench.cli import options
from decorbench.cli.streams import echo
from decorbench.text import printable

if TYPE_CHECKING:
    from decorbench.schema.shape import Schema, Table


@click.command("schema")
@click.argument("path", type=click.Path(path_type=Path))
@click.option(
    "--dialect",
    type=options.DatabaseChoice(),
    help="The SQL's dialect. JSON needs none.",
)
@click.option(
    "--json", "as_json", is_flag=True, help="Print JSON that a task can use as its schema."
)
def command(path: Path, dialect: str | None, as_json: bool) -> None:
    """Show what the bench reads in a schema file or a migrations folder."""
    from decorbench.schema.reading import read_schema
    from decorbench.schema.shape import to_json

    reading = read_schema(path, dialect)
    schema = reading.schema
    echo(to_json(schema) if as_json else "\n".join(map(printable, _describe(schema))))
    for found in reading.disagreements:
        warning = f'Warning: table "{found.table}" {found.detail}. The catalog\'s count is used.'
        echo(printable(warning), err=True)


def _describe(schema: "Schema") -> Iterator[str]:
    from decorbench.schema.shape import counts

    for name, table in schema.tables.items():
        yield name
        yield from (f"  {line}".rstrip() for line in _describe_table(table))
        yield ""
    totals = (
        f"{count} {what.replace('_', ' ').removesuffix('s' * (count == 1))}"
        for what, count in counts(schema).items()
    )
    yield f"{', '.join(totals)} ({schema.dialect})"


def _describe_table(table: "Table") -> Iterator[str]:
    name_width = max((len(column.name) for column in table.columns), default=0)
    type_width = min(30, max((len(column.type) for column in table.columns), default=0))
    for column in table.columns:
        notes = ["not null"] * (not column.nullable) + ["has default"] * column.has_default
        if column.default:
            notes[-1] = f"default {column.default}"
        if column.labels:
            notes.append(f"labels {_listed(column.labels)}")
        yield f"{column.name:{name_width}}  {column.type:{type_width}}  {', '.join(notes)}"
    if table.primary_key:
        yield f"- primary key {_listed(table.primary_key)}"
    for key in table.foreign_keys:
        target = f"{key.table} {_listed(key.references)}"
        yield f"- foreign key {_listed(key.columns)} -> {target} {key.actions.lower()}"
    yield from (f"- unique {_listed(columns)}" for columns in table.unique)
    yield from (f"- index {_listed(columns)}" for columns in table.indexes)
    yield from (f"- check ({check})" for check in table.checks)


def _listed(columns: tuple[str, ...]) -> str:
    return f"({', '.join(columns)})"
