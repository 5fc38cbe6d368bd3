"""What git knows of a checkout. With no git, or outside a repository, it knows nothing."""

import os
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Repository:
    top: Path
    #: The checkout's place in the repository: empty, or ending in a slash.
    prefix: str
    commit: str
    #: The nearest tag and the distance from it, from which some back ends make the version.
    described: str

    @classmethod
    def around(cls, source: Path) -> "Repository | None":
        found = _git(source, "rev-parse", "--show-toplevel", "--show-prefix", "HEAD").splitlines()
        # A folder that merely lies under some repository was not packed from its commit.
        if len(found) != 3 or (found[1] and not _git(source, "ls-files")):
            return None
        described = _git(source, "describe", "--tags", "--long", "--always")
        return cls(Path(found[0]), found[1], found[2], described)

    def changed(self) -> list[str]:
        """The checkout's paths that differ from the commit, untracked ones included."""
        status = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", ".")
        entries = _git(self.top / self.prefix, *status).split("\0")[:-1]
        return [entry[3:].removeprefix(self.prefix) for entry in entries]

    def lend_history(self, copy: Path, left_out: Callable[[str], bool]) -> None:
        """Give `copy` the commits, tags and index, without letting it write to the real ones."""
        copy.mkdir()
        _git(copy, "clone", "--shared", "--no-checkout", "--template=", str(self.top), ".")
        if not (copy / ".git").is_dir():
            return
        index = _git(self.top, "ls-files", "--stage", "-z")
        _git(copy, "update-index", "-z", "--index-info", given=index)
        # What is not copied must not look deleted, or the version would say "dirty".
        absent = "".join(
            f"{path}\0"
            for path in (entry.partition("\t")[2] for entry in index.split("\0")[:-1])
            if not path.startswith(self.prefix) or left_out(path.removeprefix(self.prefix))
        )
        _git(copy, "update-index", "-z", "--skip-worktree", "--stdin", given=absent)


def _git(folder: Path, *arguments: str, given: str = "") -> str:
    # Inside a git hook, GIT_DIR and GIT_INDEX_FILE would turn every command on the real repository.
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith("GIT_CONFIG")
    }
    command = ["git", "--no-optional-locks", "-C", str(folder), *arguments]
    try:
        ran = subprocess.run(
            command, input=os.fsencode(given), capture_output=True, env=environment
        )
    except FileNotFoundError:
        return ""
    return "" if ran.returncode else os.fsdecode(ran.stdout)
