"""Reads a checkout's manifests for its name and its programs. None of its code is run."""

import ast
import configparser
import json
import re
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, Literal, TypeVar

from decorbench.errors import InputError
from decorbench.plan.document import read_text

T = TypeVar("T")

_ENTRY_POINT = re.compile(r"^\s*([\w.-]+)\s*=\s*[\w.]+:[\w.]+", re.MULTILINE)


@dataclass(frozen=True)
class Framework:
    ecosystem: Literal["python", "node"]
    name: str
    #: Console scripts or bins, each with the file that declares it.
    programs: dict[str, str]
    manifests: tuple[str, ...]
    #: The names of a monorepo's published packages.
    workspaces: tuple[str, ...] = ()


def read_checkout(root: Path) -> list[Framework]:
    """What the checkout could be, the likeliest first."""
    found = [framework for read in (_python, _node) if (framework := read(root))]
    if not found:
        raise InputError(
            f"{root} has no pyproject.toml, setup.cfg, setup.py or package.json. "
            "Run `bench init` at the root of your framework's checkout."
        )
    return sorted(found, key=lambda framework: not framework.programs)


def _python(root: Path) -> Framework | None:
    readers = {"pyproject.toml": _pyproject, "setup.cfg": _setup_cfg, "setup.py": _setup_py}
    read = {
        file: _parse(root / file, how) for file, how in readers.items() if (root / file).exists()
    }
    name = next((name for name, _ in read.values() if name), root.name)
    programs = {program: file for file, (_, names) in read.items() for program in names}
    return Framework("python", name, programs, tuple(read)) if read else None


def _pyproject(text: str) -> tuple[str, list[str]]:
    data = tomllib.loads(text)
    tables = data.get("project", {}), data.get("tool", {}).get("poetry", {})
    name = tables[0].get("name") or tables[1].get("name", "")
    return str(name), [program for table in tables for program in table.get("scripts", {})]


def _setup_cfg(text: str) -> tuple[str, list[str]]:
    config = configparser.ConfigParser(interpolation=None)
    config.read_string(text)
    scripts = config.get("options.entry_points", "console_scripts", fallback="")
    return config.get("metadata", "name", fallback=""), _ENTRY_POINT.findall(scripts)


def _setup_py(text: str) -> tuple[str, list[str]]:
    name, scripts = "", []
    for node in ast.walk(ast.parse(text)):
        match node:
            case ast.keyword(arg="name", value=ast.Constant(value=str(given))):
                name = name or given
            case ast.keyword(arg="console_scripts", value=value):
                scripts += _texts(value)
            case ast.Dict(keys=keys, values=values):
                for key, value in zip(keys, values, strict=True):
                    scripts += _texts(value) if key and _texts(key) == ["console_scripts"] else []
            case ast.Constant(value=str(ini)):
                scripts += re.findall(r"\[console_scripts\]([^\[]*)", ini)
    return name, _ENTRY_POINT.findall("\n".join(scripts))


def _texts(tree: ast.AST) -> list[str]:
    return [str(node.value) for node in ast.walk(tree) if isinstance(node, ast.Constant)]


def _node(root: Path) -> Framework | None:
    if not (root / "package.json").exists():
        return None
    top = _parse(root / "package.json", _Package.read)
    members = {
        str(file.relative_to(root)): package
        for file in _workspace_manifests(root, top)
        if not (package := _parse(file, _Package.read)).private
    }
    packages = {"package.json": top} | members
    programs = {program: file for file, package in packages.items() for program in package.bins}
    names = tuple(package.name for package in members.values())
    return Framework("node", top.name or root.name, programs, ("package.json",), names)


@dataclass(frozen=True)
class _Package:
    name: str
    private: bool
    bins: tuple[str, ...]
    workspaces: tuple[str, ...]

    @classmethod
    def read(cls, text: str) -> "_Package":
        data: dict[str, Any] = json.loads(text)
        name, bins, globs = str(data.get("name") or ""), data.get("bin"), data.get("workspaces")
        bins = [name.rpartition("/")[2]] if isinstance(bins, str) else bins
        globs = globs.get("packages") if isinstance(globs, dict) else globs
        return cls(name, bool(data.get("private")), tuple(bins or ()), tuple(map(str, globs or ())))


def _workspace_manifests(root: Path, top: _Package) -> Iterator[Path]:
    globs = [*top.workspaces]
    if (pnpm := root / "pnpm-workspace.yaml").exists():
        uncommented = re.sub(r"#.*", "", read_text(pnpm))
        listed = re.search(r"(?ms)^packages:(.*?)(?=^\w|\Z)", uncommented)
        globs += re.findall(r"[!\w.*][^\s,'\"\]]*", listed[1]) if listed else []
    globs = [glob.replace("./", "").strip("/") for glob in globs]
    left_out = [glob[1:] for glob in globs if glob.startswith("!")]
    for glob in (glob for glob in globs if glob and not glob.startswith("!")):
        for file in sorted(root.glob(f"{glob}/package.json")):
            folder = file.parent.relative_to(root)
            excluded = any(fnmatch(f"{folder}{end}", g) for g in left_out for end in ("", "/"))
            if not excluded and "node_modules" not in folder.parts:
                yield file


def _parse(file: Path, how: Callable[[str], T]) -> T:
    try:
        return how(read_text(file))
    except (ValueError, SyntaxError, configparser.Error) as error:
        raise InputError(f"{file} cannot be read: {error}") from None
    except (AttributeError, TypeError):
        raise InputError(f"{file} cannot be read: a key holds the wrong kind of value.") from None
