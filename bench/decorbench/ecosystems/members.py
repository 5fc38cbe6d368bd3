"""Keeps each package of a workspace, so that it is packed again only if it can have changed."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from decorbench.cache import Entry
from decorbench.records import digest

#: A file's entry in `MemberCache.files` begins with this if it is a link.
LINK = "link to "


@dataclass(frozen=True)
class MemberCache:
    subject: str
    #: All outside the checkout that can change an archive, such as the runtime.
    setting: object
    #: The checkout's files by relative path, each with a hash of its content.
    files: Mapping[str, str]
    #: The state of its repository, from which a package may take its version.
    history: object
    _held: list[Entry] = field(default_factory=list)

    def keys(
        self, needs: Mapping[str, Collection[str]], root_sources: Collection[str] = ()
    ) -> dict[str, str]:
        """For each member's folder, a hash of its files, of those it needs, and of shared ones.

        `needs` has the folders that each folder depends on directly, and "" is the root. Files
        in no member's folder are shared, unless they are under `root_sources`.
        """
        owners = {folder: folder for folder in needs if folder} | dict.fromkeys(root_sources, "")
        owned: dict[str | None, dict[str, str]] = defaultdict(dict)
        for path, content in self.files.items():
            owned[_owner(path, owners)] |= {path: content} | self._linked(path, content)
        hashes = {owner: digest(files) for owner, files in owned.items()}
        return {
            folder: digest(hashes.get(None), {f: hashes.get(f) for f in closure([folder], needs)})
            for folder in needs
        }

    def entry(self, folder: str, *key: object) -> Entry:
        """It stays in the cache for as long as this object lives."""
        self._held.append(Entry("archives", (self.subject, folder), (self.setting, folder, key)))
        return self._held[-1]

    def _linked(self, path: str, content: str) -> dict[str, str]:
        if not content.startswith(LINK):
            return {}
        target = posixpath.normpath(f"{posixpath.dirname(path) or '.'}/{content[len(LINK) :]}")
        return {p: c for p, c in self.files.items() if f"{p}/".startswith(f"{target}/")}


def closure(first: Collection[str], needs: Mapping[str, Collection[str]]) -> set[str]:
    """These members, and all that they depend on."""
    found, pending = set(first), list(first)
    while pending:
        new = set(needs.get(pending.pop(), ())) - found
        found |= new
        pending += new
    return found


def _owner(path: str, owners: Mapping[str, str]) -> str | None:
    while path and path not in owners:
        path = posixpath.dirname(path)
    return owners.get(path)
