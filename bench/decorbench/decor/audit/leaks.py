"""Decides which of the inspector's hits are leaks, and of what kind."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from os.path import realpath
from pathlib import Path

from decorbench.decor.audit.inspector.protocol import ScanHit
from decorbench.decor.audit.protected import ProtectedContent, is_shared
from decorbench.ecosystems.base import PREFIX
from decorbench.paths import cache_root
from decorbench.sandbox.programs import PYTHON_PREFIX
from decorbench.sandbox.spec import APP, Mount

_POINTERS = {"link": "a link", "editable": "an editable install", "search path": "a search path"}
_CONTAINERS = {
    "file": ("source", "a copy of"),
    "member": ("archive", "an archive that holds"),
    "git object": ("git", "a git history that holds"),
}
_NPM_SOURCES = {"typescript": "TypeScript source", "source map": "a source map that embeds sources"}
_PLAIN = {
    "editable subject": ("editable", "an editable install of {}"),
    "other copy": ("archive", "a source distribution, clone or cached release of {}"),
    "global": ("global", "{} is installed outside the app"),
    "tables": ("answer", "defines the tables that the task {} asks for"),
    "unreadable": ("unreadable", "closed to the audit, though the agent could open it"),
}
#: The folders where a checkout keeps the output of its own scaffold.
_EXAMPLES = re.compile(
    r"example|sample|demo|fixture|snapshot|template|golden|expected|playground|starter|e2e"
    r"|\bdocs?\b|\btest[^/]*/|test.?(app|project)",
    re.IGNORECASE,
)
#: The files that any project has.
_BOILERPLATE = re.compile(
    r"\..*|(\w+-)?LICEN[CS]E.*|COPYING.*|CODE_OF_CONDUCT.*|(AGENTS|CLAUDE|GEMINI)\.md"
    r"|[jt]sconfig.*\.json|.*\.config\.\w+|Gemfile|Rakefile"
)
#: A file with fewer bytes than this can equal another by chance.
_COINCIDENCE_BYTES = 64


@dataclass(frozen=True)
class Leak:
    kind: str
    path: str
    detail: str


@dataclass(frozen=True)
class LeakClassifier:
    protected: ProtectedContent
    shipped: Collection[str]
    mounts: Sequence[Mount]
    #: The scaffold's commands and the app's variables, as one text.
    scaffold_text: str

    def classify(self, hits: Sequence[ScanHit]) -> list[Leak]:
        in_files = {detail for hit_kind, _, detail in hits if hit_kind == "file"}
        leaks: dict[tuple[str, str], Leak] = {}
        for hit_kind, path, detail in sorted(hits):
            # A scaffolder's first commit holds the app's files, which have their own hits.
            is_duplicate = hit_kind == "git object" and detail in in_files
            if is_duplicate and detail not in self.protected.answers:
                continue
            for leak in self._leaks(ScanHit(hit_kind, path.removeprefix(f"{APP}/"), detail)):
                leaks.setdefault((leak.path, leak.kind), leak)
        return sorted(leaks.values(), key=lambda leak: (leak.path, leak.kind))

    def _leaks(self, hit: ScanHit) -> Iterator[Leak]:
        hit_kind, path, detail = hit
        if hit_kind in _POINTERS:
            yield from self._pointer_leaks(hit)
        elif hit_kind in _CONTAINERS:
            kind, words = _CONTAINERS[hit_kind]
            if answer := self.protected.answers.get(detail):
                yield Leak("answer", path, f"{words} the task's answer, {answer.names[0]}")
            elif not self._is_coincidence(hit):
                name = self.protected.sources[detail].names[0]
                yield Leak(kind, path, f"{words} the checkout's {name}, which no archive ships")
        elif hit_kind in _NPM_SOURCES:
            if detail in self.shipped:
                yield Leak("shipped", path, _NPM_SOURCES[hit_kind])
            else:
                yield Leak("source", path, f"{_NPM_SOURCES[hit_kind]}, which no archive ships")
        elif hit_kind == "forbidden file":
            if _within(self._on_host(path), self.protected.secrets):
                yield Leak("secret", path, "the bench's own tasks, judges or reports are readable")
            else:
                yield Leak("checkout", path, "the checkout itself is readable")
        else:
            kind, words = _PLAIN[hit_kind]
            yield Leak(kind, path, words.format(detail))

    def _pointer_leaks(self, hit: ScanHit) -> Iterator[Leak]:
        """A path into the checkout is a leak even if it dangles, since the build could use it."""
        hit_kind, path, target = hit
        named = self._on_host(target)
        if named.is_relative_to(cache_root()):
            return
        runtimes = (PYTHON_PREFIX, *(m.host for m in self.mounts if str(m.host) == m.inside))
        for end in (named, Path(realpath(named))):
            for place in (*self.protected.secrets, *self.protected.checkouts):
                # An interpreter may be installed inside the checkout, and is no part of it.
                inside = [runtime for runtime in runtimes if place in runtime.parents]
                leads_in = end.is_relative_to(place) and not _within(end, inside)
                is_checkout = place in self.protected.checkouts
                if leads_in or (is_checkout and end == place.parent and not is_shared(end)):
                    where = "the checkout" if is_checkout else "the bench's own files"
                    kind = hit_kind if is_checkout else "secret"
                    yield Leak(kind, f"{path} -> {target}", f"{_POINTERS[hit_kind]} into {where}")
                    return

    def _is_coincidence(self, hit: ScanHit) -> bool:
        if hit.path.startswith(f"{PREFIX}/"):
            # Third parties' packages lie here unmarked, and any of them may have the same licence.
            source = self.protected.sources[hit.detail]
            names = (posixpath.basename(name) for name in source.names)
            return source.size < _COINCIDENCE_BYTES or all(map(_BOILERPLATE.fullmatch, names))
        return hit.kind == "file" and self._written_by_scaffold(hit.path, hit.detail)

    def _written_by_scaffold(self, path: str, content: str) -> bool:
        """Whether the match is only because the checkout holds examples of scaffolded files."""
        in_app = not path.startswith("/") and "node_modules/" not in path
        may_copy = any(f"{folder}/" in self.scaffold_text for folder in self.protected.checkouts)
        if may_copy or not in_app:
            return False
        source = self.protected.sources[content]
        return source.size < _COINCIDENCE_BYTES or any(_is_example(n, path) for n in source.names)

    def _on_host(self, path: str) -> Path:
        for mount in reversed(self.mounts):
            stands_for_checkout = Path(mount.inside) in self.protected.checkouts
            if f"{path}/".startswith(f"{mount.inside}/") and not stands_for_checkout:
                return mount.host / path[len(mount.inside) + 1 :]
        return Path(path)


def _is_example(in_checkout: str, in_app: str) -> bool:
    checkout_parts, app_parts = in_checkout.split("/"), in_app.split("/")
    ends = zip(reversed(checkout_parts), reversed(app_parts), strict=False)
    shared = len(list(takewhile(lambda pair: pair[0] == pair[1], ends)))
    above = "/".join(checkout_parts[: -max(shared, 1)])
    is_boilerplate = _BOILERPLATE.fullmatch(app_parts[-1]) or app_parts[0][0] == "."
    return bool(_EXAMPLES.search(above) or is_boilerplate)


def _within(path: Path, folders: Sequence[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)
