"""Applies the waivers of `allow_sources`, and writes the refusal for the leaks that remain."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from decorbench.decor.audit.leaks import Leak
from decorbench.globs import matcher
from decorbench.text import printable

_INSTALL_ADVICE = "Install from archives, or measure this on purpose with --decor=linked."
_COPY_ADVICE = (
    "Remove the copies from the scaffold: an app may hold only what the archives give it."
)
_ADVICE = {
    "answer": "Keep the task's files out of the scaffold, the archives and any readable history.",
    "secret": "Let nothing lead to tasks/, judges/, decors/ or reports/.",
    "checkout": "Move the checkout out of the folders that the sandbox shows, such as /usr.",
    "link": _INSTALL_ADVICE,
    "editable": _INSTALL_ADVICE,
    "search path": "Take the checkout out of `env`.",
    "global": "Uninstall or unlink the copy outside the app (npm rm -g, pip uninstall).",
    "source": _COPY_ADVICE,
    "archive": _COPY_ADVICE,
    "git": _COPY_ADVICE,
    "unreadable": "Let the scaffold leave its files readable.",
    "shipped": "If your users really get the files that the archives ship, put this in [subject]:",
}


@dataclass(frozen=True)
class Waiver:
    glob: str
    files: int


def waive(leaks: Sequence[Leak], globs: Sequence[str]) -> tuple[set[Leak], tuple[Waiver, ...]]:
    """The leaks that these globs waive. Only files that the archives ship can be waived."""
    shipped = {leak: _spellings(leak.path) for leak in leaks if leak.kind == "shipped"}
    waived: set[Leak] = set()
    waivers = []
    for glob in globs:
        matches = matcher([glob])
        files = {leak for leak, spellings in shipped.items() if any(map(matches, spellings))}
        waivers.append(Waiver(glob, len(files)))
        waived |= files
    return waived, tuple(waivers)


def line_to_paste(leaks: Sequence[Leak], waivers: Sequence[Waiver]) -> str:
    """An `allow_sources` line with the present globs, and one for each package and suffix."""
    folders = defaultdict(list)
    for leak in leaks:
        if leak.kind == "shipped":
            package, within = _package_and_path(leak.path)
            folders[package, posixpath.splitext(within)[1]].append(posixpath.dirname(within))
    globs = [waiver.glob for waiver in waivers]
    for (package, suffix), found in sorted(folders.items()):
        folder = posixpath.join("node_modules", package, posixpath.commonpath(found)).rstrip("/")
        globs.append(re.sub(r"[][*?\\]", r"\\\g<0>", folder) + f"/**/*{suffix}")
    return f"allow_sources = {json.dumps(globs, ensure_ascii=False)}"


def _spellings(path: str) -> tuple[str, ...]:
    """A waiver may name a file from the app's root, from node_modules or from its package."""
    package, within = _package_and_path(path)
    return path, f"node_modules/{package}/{within}", f"{package}/{within}", within


def _package_and_path(path: str) -> tuple[str, str]:
    in_modules = path.rpartition("node_modules/")[2]
    *package, within = in_modules.split("/", 2 if in_modules.startswith("@") else 1)
    return "/".join(package), within


def refusal(leaks: Sequence[Leak], waivers: Sequence[Waiver], most_named: int | None) -> str:
    kinds = {leak.kind for leak in leaks}
    what = "the framework's sources are"
    if kinds <= {"answer", "secret"}:
        what = "the task's answer is" if "answer" in kinds else "the bench's own files are"
    named = sorted(leaks, key=_display_order)[:most_named]
    lines = [f"{what} reachable, so no trial was started."]
    lines += (f"  {printable(f'{k.path}   ({k.detail})')}" for k in named)
    if more := len(leaks) - len(named):
        lines.append(
            f"  and {more:,} more. `bench audit --all` names them all, "
            "as does decor.leaks in a refused run's report.json."
        )
    lines += dict.fromkeys(advice for kind, advice in _ADVICE.items() if kind in kinds)
    if "shipped" in kinds:
        lines.append(f"  {line_to_paste(leaks, waivers)}")
    return "\n".join(lines)


def _display_order(leak: Leak) -> tuple[int, str]:
    return list(_ADVICE).index(leak.kind), leak.path
