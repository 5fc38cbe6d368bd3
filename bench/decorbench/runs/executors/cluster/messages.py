"""What a client and a host say to each other. A host's answers are JSON, and checked on arrival."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import msgspec

from decorbench import records
from decorbench.errors import InputError
from decorbench.ledger.summaries import Cost
from decorbench.paths import remove
from decorbench.runs.cell import TrialId
from decorbench.runs.results import RESULT
from decorbench.scoring.report import DecorStatement
from decorbench.trials.budget import charged
from decorbench.trials.evidence import TrialFolder

T = TypeVar("T")


@dataclass(frozen=True)
class HostReady:
    #: Why this worker may run no trial.
    refusal: str | None = None
    #: Each cell's decor, as this worker built it.
    decors: tuple[DecorStatement, ...] = ()


@dataclass(frozen=True)
class TrialRequest:
    trial_id: TrialId
    #: What the whole run has spent so far, on all workers.
    spent: Cost


@dataclass(frozen=True)
class TrialFiles:
    #: The trial's folder, by relative path.
    files: dict[str, bytes] = field(default_factory=dict)
    executable: frozenset[str] = frozenset()
    #: The contents that its evidence names by hash.
    objects: tuple[bytes, ...] = ()
    #: A fault that this worker's later trials would meet too.
    fault: str | None = None


def write(message: HostReady | TrialRequest | TrialFiles) -> bytes:
    return records.encode(message).encode()


def read(text: bytes, kind: type[T]) -> T:
    try:
        return msgspec.convert(json.loads(text), kind)
    except (TypeError, ValueError, msgspec.ValidationError) as error:
        raise InputError(f"its answer is damaged: {error}.") from None


def pack_evidence(folder: TrialFolder, fault: str | None) -> TrialFiles:
    """The folder's store must hold nothing but this trial's contents, since all is sent."""
    if not folder.is_sealed:
        return TrialFiles(fault=fault)
    found = (path for path in folder.path.rglob("*") if path.is_file() and not path.is_symlink())
    files = {str(path.relative_to(folder.path)): path for path in found}
    return TrialFiles(
        {name: path.read_bytes() for name, path in files.items()},
        frozenset(name for name, path in files.items() if os.access(path, os.X_OK)),
        tuple(path.read_bytes() for path in folder.store.folder.glob("*")),
        fault,
    )


def unpack_evidence(sent: TrialFiles, folder: TrialFolder, ordered: tuple[str, int, int]) -> Cost:
    """Put the evidence of the ordered task, number and seed in its place, whole or not at all.

    Only regular files are made, so no name can lead out through a link.
    """
    draft = TrialFolder(folder.store.folder.with_name(".delivery.draft"), folder.store)
    remove(draft.path)
    try:
        for name, content in sent.files.items():
            _write(draft.path, name, content, is_executable=name in sent.executable)
        remove(draft.path / RESULT)  # only the client's verdicts count
        for content in sent.objects:
            folder.store.put(content)
        if not draft.is_sealed:
            raise InputError("it sent evidence with no seal.")
        draft.verify(*ordered)
        draft.flush()
        records.flush([draft.path / "SHA256SUMS", draft.path])
        folder.path.parent.mkdir(exist_ok=True)
        remove(folder.path)
        draft.path.rename(folder.path)
        records.flush([folder.path.parent])
        return charged(folder.readable_events())
    finally:
        remove(draft.path)


def _write(root: Path, name: str, content: bytes, *, is_executable: bool) -> None:
    if "\0" in name or {"", ".", ".."} & set(name.split("/")):
        raise InputError(f"it sent a file that lies outside its trial: {name!r}.")
    file = root / name
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
    except (FileExistsError, IsADirectoryError, NotADirectoryError):
        raise InputError(f"it sent {name!r} as both a file and a folder.") from None
    if is_executable:
        file.chmod(0o755)
