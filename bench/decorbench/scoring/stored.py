"""Loads a stored report.json, which holds either one run's report or a matrix."""

from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from types import GenericAlias
from typing import Any

import msgspec

from decorbench import records
from decorbench.errors import InputError
from decorbench.scoring.matrix import CellTrial, Matrix
from decorbench.scoring.report import Report, TrialReport

_EXPLANATIONS = (
    *("calls", "edits", "shortfalls", "got", "grid", "files", "timeline", "friction"),
    *("scripted_reference", "set_aside", "proofs"),
)


def _without_explanations(*shapes: type, **own: object) -> type:
    names = {field.name for shape in shapes for field in fields(shape)} - {*_EXPLANATIONS}
    return msgspec.defstruct("Brief", [(n, own.get(n, Any), msgspec.UNSET) for n in sorted(names)])


_Brief = _without_explanations(
    Report, Matrix, trials=GenericAlias(list, _without_explanations(CellTrial))
)


def load_result(run: Path) -> Report | Matrix:
    """`run` is a run's folder, or the report.json itself."""
    file = _report_file(run)
    if not file.exists() and (run / "truth.json").exists():
        raise InputError(f"{run} holds a truth check. Show it with `bench truth --from {run}`.")
    data = records.load(file, dict[str, Any], object_hook=_convert_trial)
    try:
        return _converted(data)
    except msgspec.ValidationError as error:
        raise InputError(f"{file} is damaged: {error}.") from None


def load_numbers(run: Path) -> Report | Matrix:
    """Like `load_result`, but several times as fast, since it skips what only explains a trial."""
    try:
        brief: object = msgspec.json.decode(_report_file(run).read_bytes(), type=_Brief)
        data = msgspec.to_builtins(brief)
        if data.get("version") == Report.version:
            return _converted(data)
    except (OSError, ValueError, msgspec.DecodeError):
        pass  # Python's own reader takes more files, and names the fault of the others.
    return load_result(run)


def load_report(run: Path) -> Report:
    """Load the report of a single run. A matrix is refused."""
    if isinstance(result := load_result(run), Matrix):
        cell = _report_file(run).parent / result.cells[0].name
        raise InputError(
            f"{run} holds several runs side by side. Name one of them, such as {cell}."
        )
    return result


def find_matrix(run: Path) -> Matrix | None:
    """Load a matrix. Return None if `run` holds a single run, or nothing that can be read."""
    with suppress(InputError):
        if isinstance(result := load_result(run), Matrix):
            return result
    return None


def matrix_above(cell: Path) -> Matrix | None:
    """The matrix that has this folder as one of its cells, if there is one."""
    cell = cell.resolve()
    with suppress(InputError):
        if len(cell.name) <= 2 and isinstance(above := load_numbers(cell.parent), Matrix):
            return above if any(each.name == cell.name for each in above.cells) else None
    return None


def _converted(data: dict[str, Any]) -> Report | Matrix:
    if data.get("kind") == "matrix":
        return msgspec.convert(data, Matrix)
    return msgspec.convert(data, Report)


def _report_file(run: Path) -> Path:
    return run / "report.json" if run.is_dir() else run


def _convert_trial(data: dict[str, Any]) -> object:
    """Convert each trial as soon as it is parsed, since its dicts need far more memory."""
    if "status" in data and "number" in data:
        # A damaged trial stays a dict. Converting the whole file then says where it is.
        with suppress(msgspec.ValidationError):
            return msgspec.convert(data, CellTrial if "cell" in data else TrialReport)
    return data
