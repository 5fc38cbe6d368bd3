"""Makes the values of seeded rows, and puts any engine's values in one spelling."""

import json
from ast import literal_eval
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, time
from string import ascii_lowercase
from typing import Any
from uuid import UUID

from decorbench.schema.types import Type

#: How many rows each table is given.
ROWS = 3


def seeded_value(type: Type, row: int, position: int) -> object:
    """A value that differs from those in the column's other rows, and from other columns' values.

    That is how a renamed column is recognised. It is None for a type that has no known value.
    """
    number = (position + row * (1 + position // 28 % 9)) % 28 + 1
    if type.element:
        element = seeded_value(type.element, row, position)
        return [] if element is None else [element]
    digits = type.size[0] - type.size[1] if type.family == "decimal" and type.size else 2
    whole = number if digits > 1 else number % 9 + 1
    # A fraction shows whether a migration rounds a value or cuts it.
    fraction = 0.5 if type.family == "decimal" and any(type.size[1:]) else 0
    text = f"{ascii_lowercase[(row + position) % 26]}{position}{ascii_lowercase[row]}"
    values: dict[str, object] = {
        "integer": number + 2000 * (type.name == "year"),
        "decimal": whole + fraction if digits > 0 else whole / 10,
        "float": number + 0.5,
        "boolean": bool((position % 6 + 1) >> row % ROWS & 1),
        "text": text[: type.size[0]] if type.size else text,
        "uuid": f"{row + 10:08}-0000-4000-8000-{position:012}",
        "json": {"number": number, "column": position},
        "timestamp": f"2019-{position % 12 + 1:02}-{number:02} 10:00:00",
        "date": f"2019-{position % 12 + 1:02}-{number:02}",
        "time": f"10:{number:02}:00",
        "interval": f"{number} days",
        "inet": f"192.0.2.{number}",
        **dict.fromkeys(("binary", "any", "unlisted", "tsvector", "xml"), text),
    }
    return values.get(type.family)


def neutral(value: Any, type: Type) -> object:
    """A value that was read from any engine, in a form that all of them take and compare alike."""
    if value is None:
        return None
    with suppress(ValueError, TypeError, AttributeError, SyntaxError, OverflowError):
        if type.element:  # Other engines than PostgreSQL keep an array as JSON.
            elements = json.loads(value) if isinstance(value, str) else value
            is_list = isinstance(elements, list)
            return [neutral(one, type.element) for one in elements] if is_list else value
        return _neutral(value, type.family)
    return value


def _neutral(value: Any, family: str) -> object:
    if family in ("integer", "decimal", "float"):
        number = float(value)
        return int(number) if number.is_integer() else round(number, 6)
    if family == "timestamp":
        moment = datetime.fromisoformat(value)
        return str((moment.astimezone(UTC) if moment.tzinfo else moment).replace(tzinfo=None))
    if family == "binary" and value.startswith(("\\x", "b'")):
        content = literal_eval(value) if value[0] == "b" else bytes.fromhex(value[2:])
        return content.decode(errors="replace")
    readers: dict[str, Callable[[], object]] = {
        "boolean": lambda: {0: False, 1: True}.get(value, value),
        "date": lambda: value[:10],
        "time": lambda: time.fromisoformat(value).replace(tzinfo=None).isoformat(),
        "uuid": lambda: str(UUID(value)),
        "json": lambda: json.loads(value),
        "text": lambda: value.rstrip(" ") if isinstance(value, str) else json.dumps(value),
    }
    return readers.get(family, lambda: value)()


def shown(value: object) -> str:
    """A value as a prompt and a report write it. Equal values give equal text."""
    if value is None:
        return "NULL"
    text = json.dumps(value, sort_keys=True, ensure_ascii=False)
    return text if text.isprintable() else json.dumps(value, sort_keys=True)
