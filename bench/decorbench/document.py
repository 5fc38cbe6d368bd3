"""Reads a TOML file into a dataclass, and says where and how it is wrong."""

import re
import shlex
import tomllib
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from decorbench.errors import InputError, suggestion

T = TypeVar("T")
Key = tuple[str | int, ...]

VERSION = 1
SIZE_LIMIT = 2**20


def read_text(path: Path) -> str:
    """A small file that a person typed."""
    try:
        if path.stat().st_size > SIZE_LIMIT:
            raise InputError(f"{path} is over the limit of {SIZE_LIMIT // 2**20} MB.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


@dataclass(frozen=True)
class Document:
    path: Path
    text: str

    @classmethod
    def open(cls, path: Path) -> "Document":
        return cls(path, read_text(path))

    def parse(self, kind: type[T]) -> T:
        try:
            data = tomllib.loads(self.text)
        except tomllib.TOMLDecodeError as error:
            raise self._not_toml(error) from None
        if isinstance(data.get("version"), str):
            raise self.error(("version",), "write it as a number, without quotes.")
        if data.get("version", VERSION) != VERSION:
            raise self.error(
                ("version",), f"this release reads version {VERSION}, not {data['version']!r}."
            )
        try:
            return msgspec.convert(self._checked(data, inspect.type_info(kind), ()), kind)
        except msgspec.ValidationError as error:
            fault, _, where = str(error).partition(" - at `$")
            key = tuple(int(p) if p.isdigit() else p for p in re.findall(r"\w+", where))
            fault = fault.replace("`object`", "`table`").replace(" | null", "")
            raise self.error(key, f"{fault}.") from None

    def error(self, key: Key, message: str) -> InputError:
        line = self._line_of(key)
        where = f"{self.path}:{line}" if line else str(self.path)
        name = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in key).lstrip(".")
        return InputError(f"{where}: {name}: {message}" if name else f"{where}: {message}")

    def require_commands(self, key: Key, commands: Iterable[str]) -> None:
        for command in commands:
            try:
                shlex.split(command)[0]
            except (ValueError, IndexError):
                raise self.error(key, f"{command!r} is no command.") from None

    def _not_toml(self, error: tomllib.TOMLDecodeError) -> InputError:
        place = re.search(r"at line (\d+), column (\d+)", str(error))
        if not place:
            return InputError(f"{self.path}: not valid TOML: {error}.")
        line, column = map(int, place.groups())
        message = f"{self.path}:{line}: not valid TOML: {error}."
        # Pasted text brings curly quotes and no-break spaces, which look right in an editor.
        found = self.text.split("\n")[line - 1][column - 1 : column]
        if not found.isascii():
            message += f" The character there is {unicodedata.name(found, ascii(found))}."
        return InputError(message)

    def _checked(self, value: Any, kind: inspect.Type, key: Key) -> Any:
        """Refuse unknown keys and choices, and forgive a choice's letter case."""
        match kind, value:
            case inspect.UnionType(types=[first, *_]), _:
                return self._checked(value, first, key)
            case inspect.DataclassType(fields=fields), dict():
                known = {field.name: field.type for field in fields}
                for name in value:
                    if name.startswith("TODO_"):  # as `bench init` leaves them
                        raise self.error((*key, name), "fill this in, and take TODO_ off its name.")
                    if name not in known:
                        raise self.error((*key, name), f"unknown key. {suggestion(name, known)}")
                return {k: self._checked(v, known[k], (*key, k)) for k, v in value.items()}
            case inspect.DictType(value_type=item), dict():
                return {k: self._checked(v, item, (*key, k)) for k, v in value.items()}
            case inspect.VarTupleType(item_type=item), list():
                return [self._checked(v, item, (*key, i)) for i, v in enumerate(value)]
            case inspect.LiteralType(values=values), str():
                if value.strip().lower() not in values:
                    hint = suggestion(value, map(str, values))
                    raise self.error(key, f'"{value}" is not a choice here. {hint}')
                return value.strip().lower()
        return value

    def _line_of(self, key: Key) -> int | None:
        """tomllib keeps no line numbers, so each part of the key is searched for in turn."""
        found, position = None, 0
        for part, following in zip(key, (*key[1:], 0), strict=False):
            if isinstance(part, str):
                pattern = rf"^[^#\n=]*(?<![\w-]){re.escape(part)}[\"']?\s*[=\].]"
                matches = list(re.compile(pattern, re.MULTILINE).finditer(self.text, position))
                if matches:
                    nth = following if isinstance(following, int) else 0
                    found = position = matches[nth if nth < len(matches) else 0].start()
        return None if found is None else self.text.count("\n", 0, found) + 1
