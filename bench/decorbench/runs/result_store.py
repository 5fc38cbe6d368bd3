"""A run's judged trials, held so that a long run needs hardly more memory than a short one."""

import hashlib
import pickle
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any

from decorbench.runs.folder import RunFolder
from decorbench.scoring.report import TrialReport
from decorbench.scoring.worst_first import shown_in_full

Place = tuple[str, int]
#: What trials have in common turns up early, so the table of it need not grow with the run.
_MOST_SHARED = 20_000


class TrialResultStore:
    """Keeps each trial whole in a file, for report.json, and in memory only what pages show."""

    def __init__(self, folder: RunFolder) -> None:
        self.summaries: dict[Place, TrialReport] = {}
        # The file has no name, so a killed run leaves nothing. It is not in /tmp, which may be RAM.
        self._file = tempfile.TemporaryFile(dir=folder.path)  # noqa: SIM115
        self._offsets: dict[Place, int] = {}
        self._seen: dict[bytes, Any] = {}

    def add(self, trial: TrialReport) -> None:
        place = trial.task, trial.number
        self._offsets[place] = self._file.seek(0, 2)
        pickle.dump(trial, self._file)
        self._file.flush()
        trial = replace(trial, timeline=())
        self.summaries[place] = replace(trial, **self._shared_parts(trial))

    def for_page(self, trials: Sequence[TrialReport]) -> tuple[TrialReport, ...]:
        """The same trials. Those that a page shows in full are whole."""
        full = shown_in_full(trials)
        return tuple(next(self.whole([t])) if (t.task, t.number) in full else t for t in trials)

    def whole(self, trials: Iterable[TrialReport]) -> Iterator[TrialReport]:
        for trial in trials:
            if (offset := self._offsets.get((trial.task, trial.number))) is None:
                yield trial
            else:
                self._file.seek(offset)
                yield pickle.load(self._file)

    def close(self) -> None:
        self._file.close()

    def _shared_parts(self, record: Any) -> dict[str, Any]:
        return {part.name: self._shared(getattr(record, part.name)) for part in fields(record)}

    def _shared(self, value: Any) -> Any:
        """An equal value that an earlier trial holds, or this one built from such parts."""
        if not is_dataclass(value) and type(value) not in (str, tuple, dict):
            return value
        # Values are looked up by their bytes, since a record that holds a dict has no hash.
        key = hashlib.blake2b(pickle.dumps(value), digest_size=16).digest()
        if key in self._seen:
            return self._seen[key]
        if isinstance(value, tuple):
            value = tuple(map(self._shared, value))
        elif not isinstance(value, str | dict):
            value = replace(value, **self._shared_parts(value))
        if len(self._seen) < _MOST_SHARED:
            self._seen[key] = value
        return value
