"""Looks for the subject's sources from inside the sandbox, with no more rights than the agent.

It runs as a script, on the standard library alone: `inspector.py ORDERS.json` prints one JSON
list of [kind, path, detail].
"""

import json
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

Finding = tuple[str, str, str]

_TYPESCRIPT = re.compile(r"(?<!\.d)\.([cm]?ts|tsx)$")
_PATH_FILES = re.compile(r"\.pth$|\.egg-link$|^__editable__.*\.py$")


@dataclass(frozen=True)
class Orders:
    #: The folders to search.
    roots: list[str]
    #: Host paths that nothing may lead to, and the runtimes that may lie under them.
    checkouts: list[str]
    runtimes: list[str]
    #: Files of the checkout, by their host paths.
    landmarks: list[str]
    #: The subject's own npm packages.
    packages: list[str]

    def in_checkout(self, path: str) -> bool:
        def under(folders: list[str]) -> bool:
            return any(f"{path}/".startswith(f"{folder}/") for folder in folders)

        return under(self.checkouts) and not under(self.runtimes)

    def checkout_path_in(self, text: str) -> str | None:
        for checkout in self.checkouts:
            for match in re.finditer(re.escape(checkout) + r"""[^\n:'"]*""", text):
                if self.in_checkout(match[0].rstrip()):
                    return match[0]
        return None


def inspect(orders: Orders) -> Iterator[Finding]:
    for path in orders.landmarks:
        if os.access(path, os.R_OK):
            yield "checkout", path, "the checkout itself is readable"
    for name, value in os.environ.items():
        if path := orders.checkout_path_in(value) or "":
            yield "search path", f"${name} -> {path}", "a search path into the checkout"
    own = tuple(f"/node_modules/{package}" for package in orders.packages)
    for root in orders.roots:
        yield from _search(root, orders, own, in_subject=False)


def _search(
    folder: str, orders: Orders, own: tuple[str, ...], *, in_subject: bool
) -> Iterator[Finding]:
    for entry in os.scandir(folder):
        if entry.is_symlink():
            if orders.in_checkout(target := os.path.realpath(entry.path)):
                yield "link", f"{entry.path} -> {target}", "a link into the checkout"
        elif entry.is_dir():
            inside = entry.path.endswith(own) or (in_subject and entry.name != "node_modules")
            yield from _search(entry.path, orders, own, in_subject=inside)
        elif entry.is_file():
            yield from _examine(entry, orders, in_subject=in_subject)


def _examine(entry: "os.DirEntry[str]", orders: Orders, *, in_subject: bool) -> Iterator[Finding]:
    if _PATH_FILES.search(entry.name):
        if path := orders.checkout_path_in(_text(entry)):
            yield "editable", f"{entry.path} -> {path}", "an editable install of the checkout"
    elif in_subject and _TYPESCRIPT.search(entry.name):
        yield "shipped", entry.path, "TypeScript source"
    elif in_subject and entry.name.endswith(".map") and _embeds_sources(_text(entry)):
        yield "shipped", entry.path, "a source map that embeds its sources"


def _embeds_sources(source_map: str) -> bool:
    return bool(re.search(r'"sourcesContent"\s*:\s*\[[\snul,]*"', source_map))


def _text(entry: "os.DirEntry[str]") -> str:
    return Path(entry).read_text(errors="replace")


if __name__ == "__main__":
    print(json.dumps(list(inspect(Orders(**json.loads(Path(sys.argv[1]).read_bytes()))))))
