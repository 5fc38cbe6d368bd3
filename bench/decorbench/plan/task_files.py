"""A feature task's folders, hidden/ and start/, and the tests that must run."""

import ast
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePath

from decorbench.errors import InputError
from decorbench.records import digest

FOLDER_LIMIT = 16 * 2**20
_LEFT_OUT = {"__pycache__", ".pytest_cache", "node_modules", ".git", ".DS_Store"}


@dataclass(frozen=True)
class File:
    content: bytes
    executable: bool = False


Files = Mapping[str, File]


def read_folder(folder: Path) -> dict[str, File]:
    """The files are read once, so that editing one during a run cannot change the judging."""
    files, size = {}, 0
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = sorted(set(folders) - _LEFT_OUT)
        for path in (Path(parent, name) for name in sorted(set(names) - _LEFT_OUT)):
            try:
                status = path.stat()
                if (size := size + status.st_size) > FOLDER_LIMIT:
                    raise InputError(f"{folder} is over the limit of {FOLDER_LIMIT // 2**20} MB.")
                if path.is_file():
                    file = File(path.read_bytes(), bool(status.st_mode & 0o100))
                    files[str(path.relative_to(folder))] = file
            except OSError as error:
                raise InputError(f"cannot read {path}: {error.strerror}.") from None
    return files


def write_folder(files: Files, folder: Path) -> None:
    for name, file in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).unlink(missing_ok=True)
        (folder / name).write_bytes(file.content)
        (folder / name).chmod(0o755 if file.executable else 0o644)


def folder_digest(files: Files) -> str:
    """A hash of the files that does not depend on their line ends."""
    return digest({name: normalised(file.content).hex() for name, file in files.items()})


def normalised(content: bytes) -> bytes:
    return content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n").strip()


def is_test_file(name: str) -> bool:
    return PurePath(name).match("test_*.py") or name.endswith("_test.py")


def tests_in(files: Files, folder: Path) -> tuple[str, ...]:
    """The source is parsed, since collecting tests would import a feature that does not exist."""
    tests: list[str] = []
    for name in (name for name in files if name.endswith(".py")):
        try:
            module = ast.parse(files[name].content)
            compile(module, name, "exec", dont_inherit=True)  # `return` outside a function parses
        except (SyntaxError, ValueError) as error:
            line, cause = getattr(error, "lineno", None) or 1, error.args[0]
            raise InputError(f"{folder / name}:{line}: syntax error: {cause}.") from None
        if is_test_file(name):
            tests += _tests(module.body, name)
    if not tests:
        raise InputError(
            f"there are no hidden tests in {folder}. A feature task needs a file test_NAME.py "
            "there, with a function whose name begins with test."
        )
    return tuple(dict.fromkeys(tests))


def _tests(body: list[ast.stmt], parent: str) -> Iterator[str]:
    """The tests that pytest is sure to collect. Any other that it finds must pass as well."""
    assigned = (target for node in body if isinstance(node, ast.Assign) for target in node.targets)
    if "__test__" in map(ast.unparse, assigned):
        return
    for node in body:
        if isinstance(node, ast.ClassDef):
            is_case = any(ast.unparse(base).endswith("TestCase") for base in node.bases)
            if is_case or node.name.startswith("Test"):
                yield from _tests(node.body, f"{parent}::{node.name}")
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            marks = (ast.unparse(mark).partition("(")[0] for mark in node.decorator_list)
            if node.name.startswith("test") and not any(m.endswith("fixture") for m in marks):
                yield f"{parent}::{node.name}"
