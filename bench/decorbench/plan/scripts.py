"""Finds a subject's script for a task: the task's own, or else the subject's template."""

import json
import re
import shlex
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, NoReturn

from msgspec import convert

from decorbench.databases.registry import Dialect, Engine
from decorbench.document import read_text
from decorbench.errors import InputError, suggestion
from decorbench.plan.task import Task
from decorbench.records import digest
from decorbench.schema.expressions import stated_check, stated_default
from decorbench.schema.shape import Column, Schema, Table, parents_first, to_json
from decorbench.schema.types import read_type, stated_type

if TYPE_CHECKING:
    from jinja2 import Environment

TEMPLATE = "reference.sh.j2"


class Script(NamedTuple):
    #: The script's own file, or the template that it was rendered from.
    file: Path
    text: str


@dataclass(frozen=True)
class SubjectScripts:
    #: The subject's folder in the project, and then the shipped one if it is a shipped subject.
    folders: tuple[Path, ...]
    database: Engine

    def reference(self, task: Task, **values: object) -> Script | None:
        """`values` are given to the template."""
        before = task.start.schema or Schema(task.wanted.dialect, {})
        own = self._own("reference", task)
        if own or not (task.wanted.tables or before.tables):
            return own
        return self._rendered(task, before, task.wanted, **values)

    def setup(self, task: Task, before: Schema, **values: object) -> Script | None:
        own, nothing = self._own("setup", task), Schema(before.dialect, {})
        return own or self._rendered(task, nothing, before, is_setup=True, **values)

    def reference_files(self) -> list[Path]:
        return [file for folder in self.folders for file in sorted(folder.glob("reference/*.sh"))]

    def where(self, folder: str, task: str) -> str:
        """The files that an author could write to give a task its script."""
        return f"{self.folders[0] / folder / task}.sh or {self.folders[0] / TEMPLATE}"

    def _find(self, name: str) -> Path | None:
        return next((f / name for f in self.folders if (f / name).is_file()), None)

    def _own(self, folder: str, task: Task) -> Script | None:
        file = self._find(f"{folder}/{task.name}.sh")
        return Script(file, read_text(file)) if file else None

    def _rendered(
        self, task: Task, before: Schema, after: Schema, **values: object
    ) -> Script | None:
        """A template that renders nothing, such as the outline of `bench init`, gives no script."""
        if not (file := self._find(TEMPLATE)):
            return None
        usual = {
            "renames": {"tables": {}, "columns": {}},
            "is_setup": False,
            "names_keys": False,
            "has_rows": False,
            "before": _for_template(before),
            "after": _for_template(after),
            "database": self.database,
            "creation_order": [name for name, _ in parents_first(after.tables)],
        }
        try:
            template = self._environment(after.dialect).get_template(
                f"{file.parent.name}/{TEMPLATE}"
            )
            text = template.render(usual | values)
        except Exception as error:  # A template can raise whatever its expressions raise.
            frames = traceback.extract_tb(error.__traceback__)
            places = [f"{f.filename}:{f.lineno}" for f in frames if f.filename.endswith(".j2")]
            raise InputError(f"{[file, *places][-1]}: {error} (for the task {task.name})") from None
        return Script(file, text) if text.strip() else None

    def _environment(self, dialect: Dialect) -> "Environment":
        from jinja2 import FileSystemLoader, Undefined
        from jinja2.sandbox import SandboxedEnvironment

        class Unprintable(Undefined):
            __str__ = Undefined._fail_with_undefined_error

        environment = SandboxedEnvironment(
            loader=FileSystemLoader([folder.parent for folder in self.folders], "utf-8-sig"),
            undefined=Unprintable,
            keep_trailing_newline=True,
            extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"],
        )
        environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
        environment.filters |= _filters(dialect, self.database)
        return environment


class _Record(dict[str, object]):
    """Jinja would take a misspelt key for an empty value, and the generator would be blamed."""

    def __missing__(self, key: str) -> NoReturn:
        raise ValueError(f'there is no key "{key}" here. {suggestion(str(key), self)}')


def _for_template(schema: Schema) -> _Record:
    whole = json.loads(to_json(schema), object_hook=_Record)
    return _Record(whole, tables=dict(whole["tables"]))


def _filters(dialect: Dialect, database: Engine) -> dict[str, Callable[..., object]]:
    return {
        "quote": lambda value: shlex.quote(str(value)),
        "identifier": identifier,
        "parsed_type": lambda text: read_type(text, dialect),
        "type_sql": lambda text: stated_type(text, dialect, database),
        "default_sql": lambda column: _default_sql(convert(column, Column), dialect, database),
        "checks_sql": lambda table: [
            stated_check(check, convert(table, Table), dialect, database)
            for check in table["checks"]
        ],
    }


def _default_sql(column: Column, dialect: Dialect, database: Engine) -> str | None:
    """Other engines than PostgreSQL keep an array as JSON."""
    is_empty_array = re.match(r"ARRAY\[\]|'\{\}'.*\[\]$", column.default or "")
    return stated_default(column, dialect, database) or ("'[]'" if is_empty_array else None)


def identifier(text: str) -> str:
    """A name that any language and database takes. Different texts give different names."""
    if re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9])*", text) and len(text) <= 60:
        return text
    words = re.findall(r"[A-Za-z][A-Za-z0-9]*", text)
    return f"{'_'.join(words)[:50].rstrip('_') or 'name'}_{digest(text)[:8]}"
