"""Where a result is stored and where its page goes, from which its links and commands follow."""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from decorbench.scoring.matrix import Matrix


@dataclass(frozen=True)
class Location:
    #: The result's folder. It is None for a result that is stored nowhere.
    folder: Path | None = None
    #: The folder that the page is written in. If that is unknown, links are absolute.
    page_folder: Path | None = None
    #: The matrix of which the result is a cell.
    matrix: Matrix | None = None

    @classmethod
    def beside(cls, folder: Path, matrix: Matrix | None = None) -> "Location":
        """For a page in the result's own folder."""
        return cls(folder, folder, matrix)

    def link(self, path: str) -> str:
        """The address of a file that is given relative to the result's folder."""
        if self.folder is None:
            return f"./{quote(os.fsencode(path))}"
        target = Path(os.path.normpath(self.folder.resolve() / path))
        if self.page_folder is None or self.page_folder.resolve().anchor != target.anchor:
            return target.as_uri()
        relative = Path(os.path.relpath(target, self.page_folder.resolve())).as_posix()
        return quote(os.fsencode(relative if relative.startswith("../") else f"./{relative}"))

    def has(self, path: str) -> bool:
        return self.folder is None or (self.folder / path).exists()

    def replay_command(self, trial_folder: str) -> str:
        """It works from any folder. RUN stands for a run whose evidence is somewhere else."""
        is_here = self.folder is not None and self.has(trial_folder)
        run = self.folder.resolve() if self.folder and is_here else Path("RUN")
        return f"bench replay {shlex.quote(str(run / trial_folder))}"
