"""Explains an error about a file that the checkout has and the archives leave out."""

import posixpath
import re
from collections.abc import Collection

_PATH = re.compile(r"[\w@.+/-]*\w[./][\w@.+/-]*\w")
_INSTALLED = re.compile(r".*(?:site-packages|node_modules/(?:@[^/]+/)?[^/]+)/")
_MISSING = re.compile(r"ENOENT|no such|not ?found|n[o']t (find|exist|open)|missing", re.IGNORECASE)
_NO_MODULE = re.compile(r"No module named '([\w.]+)'")


def left_out_hint(output: str, checkout: Collection[str], shipped: Collection[str]) -> str | None:
    """A sentence for the author, given the relative paths in the checkout and in the archives."""
    for named in _named_paths(output):
        if not _holding(named, shipped) and (found := _holding(named, checkout)):
            more = f" (and {len(found) - 1} more)" if found[1:] else ""
            return (
                f"{min(found)}{more} is in the checkout but in no archive, so users do not get it. "
                "Add it to `files` in package.json, or to the build back end's package data."
            )
    return None


def _named_paths(output: str) -> list[str]:
    named = [module.replace(".", "/") for module in _NO_MODULE.findall(output)]
    named += [f"{path}.py" for path in named]
    for line in reversed(output.splitlines()[-60:]):
        for path in map(posixpath.normpath, _PATH.findall(line) if _MISSING.search(line) else ()):
            if installed := _INSTALLED.match(path):
                named.append(path[installed.end() :])
            elif not path.startswith("/"):
                named.append(path.lstrip("./"))
    return named


def _holding(named: str, files: Collection[str]) -> list[str]:
    """The files that are, or are under, a path with this ending."""
    return [file for file in files if f"/{named}/" in f"/{file}/"]
