"""`allow_sources`: applies its globs, and writes the ones that would waive the rest."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from decorbench.decor.audit.leaks import Leak
from decorbench.globs import matcher


@dataclass(frozen=True)
class Waiver:
    glob: str
    files: int


def waive(leaks: Sequence[Leak], globs: Sequence[str]) -> tuple[set[Leak], tuple[Waiver, ...]]:
    """The leaks that these globs waive. Only what the archives ship can be."""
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
    """The whole setting: the globs that it has, and one more for each package and suffix."""
    folders = defaultdict(list)
    for leak in leaks:
        if leak.kind == "shipped":
            package, within = _split(leak.path)
            folders[package, posixpath.splitext(within)[1]].append(posixpath.dirname(within))
    globs = [waiver.glob for waiver in waivers]
    for (package, suffix), found in sorted(folders.items()):
        folder = posixpath.join("node_modules", package, posixpath.commonpath(found)).rstrip("/")
        globs.append(re.sub(r"[][*?\\]", r"\\\g<0>", folder) + f"/**/*{suffix}")
    return f"allow_sources = {json.dumps(globs, ensure_ascii=False)}"


def _spellings(path: str) -> tuple[str, ...]:
    """A waiver may name a file from the app's root, from node_modules or from its package."""
    package, within = _split(path)
    return path, f"node_modules/{package}/{within}", f"{package}/{within}", within


def _split(path: str) -> tuple[str, str]:
    in_modules = path.rpartition("node_modules/")[2]
    *package, within = in_modules.split("/", 2 if in_modules.startswith("@") else 1)
    return "/".join(package), within
