"""The bench's own pytest, in a folder that a sandbox can be shown without the rest of the bench."""

import compileall
import shutil
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from decorbench.errors import DecorError
from decorbench.paths import cached
from decorbench.records import digest
from decorbench.sandbox.programs import PYTHON

_MODULES = ("pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments")


def pytest_copy() -> Path:
    def copy(folder: Path) -> None:
        for origin in _origins():
            if origin.name == "__init__.py":
                shutil.copytree(origin.parent, folder / origin.parent.name)
            else:
                shutil.copy2(origin, folder)
        # Compiling at every start would take a second. Pygments' many lexers are never loaded.
        for name in set(_MODULES) - {"pygments"}:
            compileall.compile_dir(folder / name, quiet=2)

    installed = [(str(origin), origin.stat().st_mtime) for origin in _origins()]
    return cached("pytest", digest(installed, str(PYTHON))[:16], copy)


@cache
def _origins() -> tuple[Path, ...]:
    origins = {name: getattr(find_spec(name), "origin", None) for name in _MODULES}
    if missing := [name for name, origin in origins.items() if origin is None]:
        raise DecorError(
            f"hidden tests need {missing[0]} beside the bench. Install it with: pip install pytest"
        )
    return tuple(Path(str(origin)) for origin in origins.values())
