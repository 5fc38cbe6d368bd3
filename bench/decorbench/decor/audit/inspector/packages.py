"""Reads package managers' files for package names, file owners and paths to other folders."""

import json
import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from .protocol import Owner, canonical

MANIFESTS = ("package.json", "pyproject.toml", "setup.cfg", "PKG-INFO", "METADATA")
#: The files that make Python import from another folder.
POINTER = re.compile(r".*\.(pth|egg-link)|__editable__.*\.py|_editable_.*\.py|direct_url\.json")

_NAMED = re.compile(
    r"""\A(?:Metadata-Version:.*\n)Name: *(\S+)"""
    r"""|^\[(?:project|tool\.poetry|metadata)\]\s*\n(?:(?!\[).*\n)*?name *= *["']?([\w.-]+)""",
    re.MULTILINE,
)


def package_name(manifest: bytes) -> str:
    """The canonical name that one of MANIFESTS gives its package, or an empty string."""
    with suppress(ValueError, AttributeError):
        return canonical(str(json.loads(manifest).get("name", "")))
    named = _NAMED.search(manifest.decode(errors="replace"))
    return canonical(named[1] or named[2]) if named else ""


def distribution(record: str) -> str:
    """The package that a .dist-info, .egg-info or .egg-link is named for, or an empty string."""
    named = re.fullmatch(r"(.+?)(-\d.*)?\.(dist-info|egg-info|egg-link|egg)", record)
    return canonical(named[1]) if named else ""


def npm_owner(folder: str, own: Collection[str]) -> Owner:
    """The manifest's name decides, since a package can be installed under an alias."""
    with suppress(OSError):
        if name := package_name(Path(folder, "package.json").read_bytes()):
            return "subject" if name in own else "third party"
    return "nobody"


def python_owners(site_packages: str, own: Collection[str]) -> dict[str, Owner]:
    """The owner of each entry of a site-packages folder."""
    owners: dict[str, Owner] = {}
    for record in Path(site_packages).glob("*.dist-info/RECORD"):
        owner: Owner = "subject" if distribution(record.parent.name) in own else "third party"
        for entry in set(re.findall(r"(?m)^[^/,\n]+", record.read_text(errors="replace"))):
            if owners.get(entry) != "subject":
                owners[entry] = owner
    return owners


def pointed_at(file: Path) -> Iterator[str]:
    """The paths to which a POINTER file leads."""
    text = file.read_text(errors="replace")
    if file.name == "direct_url.json":
        # An install from a path that is not editable leaves this file too, and is only a copy.
        if re.search(r'"editable"\s*:\s*true', text):
            yield from map(unquote, re.findall(r'"file://([^"]*)"', text))
        return
    yield from (path for _, path in re.findall(r"""(["'])(/.*?)\1""", text))
    if file.suffix != ".py":
        lines = (line.strip() for line in text.splitlines())
        yield from (f"{file.parent}/{n}" if n[0] != "/" else n for n in lines if _is_path(n))


def paths_in_variable(value: str, app: str) -> Iterator[str]:
    """Each part of a search path, and each path among options such as NODE_OPTIONS."""
    for part in value.split(os.pathsep):
        words = re.findall(r"""(?<![^\s="'])\.{0,2}/[^\s"']*""", part)
        yield from (str(Path(app, path)) for path in (part, *words) if "/" in path)


def global_folders(prefixes: Collection[str], app: str) -> Iterator[Path]:
    """Where Node and Python find packages that the app never declared."""
    yield from (parent / "node_modules" for parent in Path(app).parents)
    for prefix in map(Path, prefixes):
        if prefix.parent.name == "node_modules":
            continue  # This is npm itself, whose dependencies are all third parties'.
        yield from (prefix / "lib/node_modules", prefix / "node_modules", prefix / "share/nodejs")
        for library in ("lib", "lib64"):
            for python in prefix.glob(f"{library}/python3*"):
                yield from (python / "site-packages", python / "dist-packages")


def _is_path(line: str) -> bool:
    return bool(line) and not line.startswith(("#", "import ", "import\t"))
