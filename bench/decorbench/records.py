"""Stores frozen dataclasses as JSON, and hashes them."""

import hashlib
import json
from pathlib import Path
from typing import TypeVar

import msgspec

from decorbench.errors import InputError

T = TypeVar("T")


def encode(record: object, indent: int | None = None) -> str:
    # The standard encoder, unlike msgspec's, keeps file names that are not valid UTF-8.
    return json.dumps(msgspec.to_builtins(record), indent=indent) + "\n"


def save(path: Path, record: object) -> None:
    """Write a record so that a reader finds all of it or none."""
    draft = path.with_name(f".{path.name}.draft")
    draft.write_text(encode(record, indent=1))
    draft.replace(path)


def load(path: Path, kind: type[T], *, version: int = 1) -> T:
    """Read a record whose `version` field is at most the one that this release writes."""
    try:
        data = json.loads(path.read_bytes())
        found = data.get("version") if isinstance(data, dict) else None
        if isinstance(found, int) and found > version:
            raise InputError(
                f"{path} has format version {found}, and this release reads up to {version}. "
                "Upgrade decorbench."
            )
        return msgspec.convert(data, kind)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from None
    except (ValueError, msgspec.ValidationError) as error:
        raise InputError(f"{path} is damaged: {error}.") from None


def digest(*records: object) -> str:
    """A hash that changes when, and only when, the records do."""
    text = json.dumps(msgspec.to_builtins(records), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
