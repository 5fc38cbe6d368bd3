"""Other versions of Python and Node, from conda-forge, and the real command as a process."""

import fcntl
import shutil
import subprocess
import sys

import pytest

from decorbench.paths import cache_root


@pytest.fixture(scope="session")
def conda():
    def install(name, *packages):
        """Return the `bin` folder of an environment with these packages."""
        if not shutil.which("micromamba"):
            pytest.skip(f"micromamba is not on PATH, so {packages[0]} cannot be installed")
        prefix = cache_root().parent / "conda" / name
        prefix.parent.mkdir(exist_ok=True)
        with (prefix.parent / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not prefix.exists():
                create = ["micromamba", "create", "--quiet", "--yes", "--channel", "conda-forge"]
                subprocess.run([*create, "--prefix", prefix, *packages], check=True)
        return prefix / "bin"

    return install


@pytest.fixture
def command():
    def run(*args, before=(), **options):
        words = [*before, sys.executable, "-m", "decorbench", *map(str, args)]
        return subprocess.run(words, text=True, capture_output=True, **options)

    return run
