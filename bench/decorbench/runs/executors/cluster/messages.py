"""What a client and a host say to each other. A host's answers are JSON, and checked on arrival."""

import json
from dataclasses import dataclass, field
from typing import TypeVar

import msgspec

from decorbench import records
from decorbench.errors import InputError
from decorbench.ledger.cost import Cost
from decorbench.runs.cell import TrialId
from decorbench.scoring.report import DecorStatement

T = TypeVar("T")


@dataclass(frozen=True)
class HostReady:
    #: Why this worker may run no trial.
    refusal: str | None = None
    #: Each cell's, as this worker built it.
    decors: tuple[DecorStatement, ...] = ()


@dataclass(frozen=True)
class TrialRequest:
    trial_id: TrialId
    #: By the whole run so far, on every worker.
    spent: Cost


@dataclass(frozen=True)
class TrialFiles:
    #: The trial's folder, by relative path.
    files: dict[str, bytes] = field(default_factory=dict)
    executable: frozenset[str] = frozenset()
    #: The contents that its evidence names by hash.
    objects: tuple[bytes, ...] = ()
    #: What this worker's later trials would meet too.
    fault: str | None = None


def write(message: HostReady | TrialRequest | TrialFiles) -> bytes:
    return records.encode(message).encode()


def read(text: bytes, kind: type[T]) -> T:
    try:
        return msgspec.convert(json.loads(text), kind)
    except (TypeError, ValueError, msgspec.ValidationError) as error:
        raise InputError(f"its answer is damaged: {error}.") from None
