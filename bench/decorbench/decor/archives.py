"""Gets real archives: from the registry, from disk, or packed from a checkout."""

import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from decorbench import __version__
from decorbench.cache import Entry
from decorbench.decor.checkout import Checkout
from decorbench.decor.packing import one_each, pack
from decorbench.ecosystems.base import CHECKOUT, INSTALL_FAULT, Ecosystem
from decorbench.ecosystems.builder import Builder
from decorbench.ecosystems.packages import Package, content_digest
from decorbench.errors import DecorError
from decorbench.paths import cache_root, locked, remove, scratch
from decorbench.plan.plan import Plan
from decorbench.plan.subject import archive_files
from decorbench.progress import Progress
from decorbench.records import file_digest
from decorbench.sandbox.spec import same_place

#: How long the registry's answer stands for a package that is not pinned.
FRESH_SECONDS = 86400


@dataclass(frozen=True)
class Archive:
    file: str
    sha256: str

    @classmethod
    def of(cls, file: Path) -> "Archive":
        return cls(file.name, file_digest(file))


@dataclass(frozen=True)
class FetchedArchives:
    #: The archives to install.
    files: tuple[Path, ...]
    #: Changes when, and only when, what they would install does.
    identity: tuple[str, ...]
    #: Source distributions that were given, and of which some of `files` were built.
    given: tuple[Archive, ...] = ()


@dataclass(frozen=True)
class Origins:
    """The files that it gives stay in the cache for as long as it lives."""

    plan: Plan
    ecosystem: Ecosystem
    progress: Progress
    _held: list[Entry] = field(default_factory=list)

    def subject(self, checkout: Checkout | None) -> FetchedArchives:
        subject = self.plan.subject
        if checkout:
            return self._packed(checkout, subject.pack)
        if subject.packages:
            return self._downloaded(subject.packages)
        found = (file for glob in subject.archives for file in archive_files(glob, self.plan.home))
        # uv writes a .gitignore beside what it builds.
        return self._given([file for file in found if not file.name.startswith(".")])

    def requires(self) -> tuple[list[FetchedArchives], list[str]]:
        """Those given by path, and those left to the package manager."""
        by_path, by_name = [], []
        for wanted in self.plan.subject.requires:
            alias, _, name = wanted.rpartition("file:")
            name = wanted if name.startswith("//") else name
            path = (self.plan.home / Path(name).expanduser()).resolve()
            is_file = name.endswith(self.ecosystem.suffixes) and ":" not in name
            is_folder = self.plan.subject.ecosystem == "python" and "/" in name and path.is_dir()
            if not (is_file or is_folder or name.startswith((".", "/", "~/"))):
                by_name.append(wanted)
            elif not path.exists():
                raise DecorError(f"{INSTALL_FAULT}\nNo such file or folder, in `requires`: {path}")
            elif path.is_file():
                by_path.append(self._given([path]))
            elif name != wanted:  # to npm this asks for a link, which the audit will weigh
                by_name.append(f"{alias}file:{path}")
            else:
                by_path.append(self._packed(Checkout.survey(path, self.plan), ()))
        return by_path, by_name

    def _packed(self, checkout: Checkout, commands: Sequence[str]) -> FetchedArchives:
        entry = self._entry(checkout.key, commands)
        if entry.is_sound():
            return self._contents(entry.fill(lambda _: None))
        with self._workshop(f"Packing {checkout.root}") as builder:
            place = checkout.copy_with_history(builder.folder / "checkout")
            if Checkout.survey(checkout.root, self.plan).key != checkout.key:
                # Edited meanwhile: what was copied must not be taken for either version later.
                entry = self._entry(secrets.token_hex())
            # The copy is what gets built. A script that names the real one may only read it.
            if not any(p.is_relative_to(checkout.root) for p in (cache_root(), Path.home())):
                builder = builder.plus(mounts=[same_place(checkout.root)])

            def build(folder: Path) -> None:
                copy, language = f"{CHECKOUT}/{place}".rstrip("/"), self.plan.subject.ecosystem
                packages = pack(builder, copy, commands, self.ecosystem, language)
                self._keep([package.file for package in packages], folder)

            return self._contents(entry.fill(build))

    def _downloaded(self, packages: Sequence[str]) -> FetchedArchives:
        entry, names = self._entry(packages), ", ".join(packages)

        def download(folder: Path) -> None:
            with self._workshop(f"Downloading {names}") as builder:
                self.ecosystem.fetch(builder, packages)
                self._keep(sorted((builder.folder / "archives").iterdir()), folder)

        # Runs take turns, so that none reads the entry while another renews it.
        with locked(entry.folder.with_name("renewal")):
            loose = not all(map(self.ecosystem.is_pinned, packages))
            if loose and entry.is_sound() and entry.age() > FRESH_SECONDS:
                with scratch() as newer:
                    try:
                        download(newer)
                    except DecorError:
                        days = entry.age() // 86400
                        self.progress.say(
                            f"The registry did not answer, so {names} is as it was "
                            f"{days:.0f} day(s) ago."
                        )
                    else:
                        remove(entry.folder)
                        entry.fill(lambda folder: _move_all(newer, folder))
        return self._contents(entry.fill(download))

    def _given(self, files: Sequence[Path]) -> FetchedArchives:
        language, suffix = self.plan.subject.ecosystem, self.ecosystem.suffix
        chosen = [p.file for p in one_each((Package.read(f, language) for f in files), suffix)]
        identity = tuple(f"{file.name} {file_digest(file)}" for file in chosen)
        if language == "node" or all(file.suffix == suffix for file in chosen):
            return FetchedArchives(tuple(chosen), identity)
        folder = self._entry(identity).fill(lambda folder: self._keep(chosen, folder))
        given = tuple(Archive.of(file) for file in chosen if file.suffix != suffix)
        return FetchedArchives(self._contents(folder).files, identity, given)

    def _keep(self, files: Sequence[Path], folder: Path) -> None:
        """Put archives into a cache's entry, with a wheel in place of a source distribution."""
        for file in files:
            if file.suffix == self.ecosystem.suffix:
                shutil.copyfile(file, folder / file.name)
                continue
            with self._workshop(f"Building a wheel of {file.name}") as builder:
                self.ecosystem.fetch(builder, [str(file.absolute())])
                _move_all(builder.folder / "archives", folder)
        (folder / "identity").write_text(" ".join(map(content_digest, sorted(folder.iterdir()))))

    def _contents(self, folder: Path) -> FetchedArchives:
        files = tuple(sorted(folder.glob(f"*{self.ecosystem.suffix}")))
        return FetchedArchives(files, tuple((folder / "identity").read_text().split()))

    def _entry(self, *key: object) -> Entry:
        recipe = (__version__, self.ecosystem.runtime(), key)
        self._held.append(Entry("archives", self.plan.subject.name, recipe))
        return self._held[-1]

    @contextmanager
    def _workshop(self, label: str) -> Iterator[Builder]:
        with self.progress.task(label, None), scratch() as folder:
            (folder / "archives").mkdir()
            yield Builder(folder)


def _move_all(folder: Path, to: Path) -> None:
    for file in folder.iterdir():
        shutil.move(file, to / file.name)
