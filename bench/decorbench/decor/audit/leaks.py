"""Weighs what the inspector saw: which sightings are leaks, and of what."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from os.path import realpath
from pathlib import Path

from decorbench.decor.audit.inspector.orders import Sighting
from decorbench.decor.audit.protected import ProtectedContent, is_shared
from decorbench.paths import cache_root
from decorbench.sandbox.programs import PYTHON_PREFIX
from decorbench.sandbox.spec import APP, Mount

_ROUTES = {"link": "a link", "editable": "an editable install", "search path": "a search path"}
_HOLDERS = {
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
#: Where a checkout keeps what its own scaffold wrote, and files that any project has.
_EXAMPLES = re.compile(
    r"example|sample|demo|fixture|snapshot|template|golden|expected|playground|starter|e2e"
    r"|\bdocs?\b|\btest[^/]*/|test.?(app|project)",
    re.IGNORECASE,
)
_BOILERPLATE = re.compile(
    r"\..*|LICEN[CS]E.*|(AGENTS|CLAUDE|GEMINI)\.md|[jt]sconfig.*\.json|.*\.config\.\w+"
)
_COINCIDENCE = 64


@dataclass(frozen=True)
class Leak:
    kind: str
    path: str
    detail: str


@dataclass(frozen=True)
class LeakClassifier:
    guarded: ProtectedContent
    shipped: Collection[str]
    mounts: Sequence[Mount]
    #: The scaffold's commands and the app's variables, as one text.
    recipe: str

    def weigh(self, sightings: Sequence[Sighting]) -> list[Leak]:
        loose = {about for seen, _, about in sightings if seen == "file"}
        leaks: dict[tuple[str, str], Leak] = {}
        for seen, path, about in sorted(sightings):
            # A scaffolder's first commit holds the app's files, which are weighed where they lie.
            if seen == "git object" and about in loose and about not in self.guarded.answers:
                continue
            for leak in self._leaks(Sighting(seen, path.removeprefix(f"{APP}/"), about)):
                leaks.setdefault((leak.path, leak.kind), leak)
        return sorted(leaks.values(), key=lambda leak: (leak.path, leak.kind))

    def _leaks(self, sighting: Sighting) -> Iterator[Leak]:
        seen, path, about = sighting
        if seen in _ROUTES:
            yield from self._route(sighting)
        elif seen in _HOLDERS:
            kind, words = _HOLDERS[seen]
            if answer := self.guarded.answers.get(about):
                yield Leak("answer", path, f"{words} the task's answer, {answer.names[0]}")
            elif not (seen == "file" and self._written_by_scaffold(path, about)):
                name = self.guarded.sources[about].names[0]
                yield Leak(kind, path, f"{words} the checkout's {name}, which no archive ships")
        elif seen in _NPM_SOURCES:
            if about in self.shipped:
                yield Leak("shipped", path, _NPM_SOURCES[seen])
            else:
                yield Leak("source", path, f"{_NPM_SOURCES[seen]}, which no archive ships")
        elif seen == "landmark":
            if _within(self._on_host(path), self.guarded.secrets):
                yield Leak("secret", path, "the bench's own tasks, judges or reports are readable")
            else:
                yield Leak("checkout", path, "the checkout itself is readable")
        else:
            kind, words = _PLAIN[seen]
            yield Leak(kind, path, words.format(about))

    def _route(self, sighting: Sighting) -> Iterator[Leak]:
        """A route is refused even where it dangles in the sandbox: the app was built on it."""
        seen, path, target = sighting
        named = self._on_host(target)
        if named.is_relative_to(cache_root()):
            return
        runtimes = (PYTHON_PREFIX, *(m.host for m in self.mounts if str(m.host) == m.inside))
        for end in (named, Path(realpath(named))):
            for place in (*self.guarded.secrets, *self.guarded.places):
                # An interpreter may be installed inside the checkout, and is no part of it.
                inside = [runtime for runtime in runtimes if place in runtime.parents]
                leads_in = end.is_relative_to(place) and not _within(end, inside)
                is_checkout = place in self.guarded.places
                if leads_in or (is_checkout and end == place.parent and not is_shared(end)):
                    where = "the checkout" if is_checkout else "the bench's own files"
                    kind = seen if is_checkout else "secret"
                    yield Leak(kind, f"{path} -> {target}", f"{_ROUTES[seen]} into {where}")
                    return

    def _written_by_scaffold(self, path: str, content: str) -> bool:
        """Whether the checkout has this file because it, too, holds what a scaffold writes."""
        in_app = not path.startswith("/") and "node_modules/" not in path
        if not in_app or any(f"{place}/" in self.recipe for place in self.guarded.places):
            return False
        source = self.guarded.sources[content]
        return source.size < _COINCIDENCE or any(_is_example(n, path) for n in source.names)

    def _on_host(self, path: str) -> Path:
        for mount in reversed(self.mounts):
            stands_for_checkout = Path(mount.inside) in self.guarded.places
            if f"{path}/".startswith(f"{mount.inside}/") and not stands_for_checkout:
                return mount.host / path[len(mount.inside) + 1 :]
        return Path(path)


def _is_example(in_checkout: str, in_app: str) -> bool:
    theirs, ours = in_checkout.split("/"), in_app.split("/")
    ends = zip(reversed(theirs), reversed(ours), strict=False)
    shared = len(list(takewhile(lambda pair: pair[0] == pair[1], ends)))
    above = "/".join(theirs[: -max(shared, 1)])
    return bool(_EXAMPLES.search(above) or _BOILERPLATE.fullmatch(ours[-1]) or ours[0][0] == ".")


def _within(path: Path, folders: Sequence[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)
