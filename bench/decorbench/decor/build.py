"""Builds the app that every trial starts from, once, and caches it by content."""

import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from decorbench import __version__, records
from decorbench.cache import Entry
from decorbench.decor.archives import Archive, FetchedArchives, Origins
from decorbench.decor.checkout import Checkout, CheckoutState
from decorbench.decor.hints import left_out_hint
from decorbench.decor.scaffold import run_scaffold
from decorbench.ecosystems.base import ARCHIVES, REQUIRES, SIBLING_FAULT, Declared, Ecosystem
from decorbench.ecosystems.builder import Builder
from decorbench.ecosystems.credentials import remove_credentials
from decorbench.ecosystems.node.ecosystem import Node
from decorbench.ecosystems.packages import Package, shipped_files
from decorbench.ecosystems.python.ecosystem import Python, extras_of
from decorbench.errors import DecorError, InputError
from decorbench.paths import remove
from decorbench.plan.plan import Plan
from decorbench.progress import Progress
from decorbench.sandbox.programs import PYTHON
from decorbench.sandbox.sandbox import open_sandbox
from decorbench.sandbox.spec import APP, Mount, SandboxSpec

ECOSYSTEMS: dict[str, Ecosystem] = {"python": Python(), "node": Node()}


@dataclass(frozen=True)
class Manifest:
    #: What was installed, then each source distribution that was given in a wheel's stead.
    archives: tuple[Archive, ...]
    pins: tuple[str, ...]
    runtime: str
    version: int = 1


@dataclass(frozen=True)
class BuildInputs:
    """What a decor was built from, with which another machine builds the same one."""

    own: FetchedArchives
    by_path: tuple[FetchedArchives, ...]
    by_name: tuple[str, ...]


@dataclass(frozen=True)
class Decor:
    """A built decor. Its folder holds archives/, app/ and any environment, and is never written."""

    folder: Path
    manifest: Manifest
    ecosystem: Ecosystem
    #: All that a trial sees but its own copy of the app.
    sandbox_spec: SandboxSpec
    checkout: CheckoutState | None
    #: Where the decor shows the checkout: `host` is its copy, and `inside` the real one's path.
    readable: Mount | None = None
    #: The checkout's files, relative to it.
    checkout_files: tuple[str, ...] = field(default=(), repr=False)
    #: Keeps other runs from dropping the folder while this decor lives.
    entry: Entry | None = field(default=None, repr=False, compare=False)
    #: The subject's `requires` that were left to the package manager.
    by_name: tuple[str, ...] = ()

    @property
    def build_inputs(self) -> BuildInputs:
        def obtained(files: Sequence[Path], given: tuple[Archive, ...] = ()) -> FetchedArchives:
            return FetchedArchives(tuple(files), tuple(map(records.file_digest, files)), given)

        kept = {
            archive: self.folder / "archives" / archive.file for archive in self.manifest.archives
        }
        given = tuple(archive for archive, file in kept.items() if not file.exists())
        own = obtained([file for file in kept.values() if file.exists()], given)
        by_path = (obtained([file]) for file in sorted((self.folder / "requires").iterdir()))
        return BuildInputs(own, tuple(by_path), self.by_name)

    def hint(self, output: str) -> str | None:
        """What to tell the author, if an error names a file that the archives leave out."""
        return _hint(output, self.checkout_files, self.folder)


def build_decor(plan: Plan, progress: Progress, build_inputs: BuildInputs | None = None) -> Decor:
    """With `supplies`, the subject is neither packed nor looked up."""
    subject, ecosystem = plan.subject, ECOSYSTEMS[plan.subject.ecosystem]
    if plan.decor.checkout == "readable" and not plan.source:
        raise InputError(
            f'the decor "{plan.decor_name}" shows a checkout, and {subject.name} has none: it '
            "comes from archives or a registry. Set `source` to a clone of it, or to its "
            "unpacked source distribution."
        )
    with open_sandbox(SandboxSpec()):  # with no sandbox, refuse before anything is downloaded
        pass
    origins = Origins(plan, ecosystem, progress)
    checkout = Checkout.survey(plan.source, plan) if plan.source else None
    if build_inputs:
        own, by_path, by_name = (
            build_inputs.own,
            list(build_inputs.by_path),
            list(build_inputs.by_name),
        )
    else:
        by_path, by_name = origins.requires()
        own = origins.subject(checkout)
    recipe = _Recipe(plan, ecosystem, checkout, own, by_path, by_name)
    entry = Entry("decors", subject.name, recipe.key())
    folder = entry.fill(lambda draft: recipe.follow(draft, progress))

    readable = Mount(folder / "checkout", str(recipe.shown.root)) if recipe.shown else None
    mounts = [Mount(folder / "archives", ARCHIVES)]
    mounts += [Mount(folder / "requires", REQUIRES)] if by_path else []
    mounts += [readable] if readable else []
    hidden = (*plan.checkouts, *plan.secrets)
    sandbox_spec = SandboxSpec(tuple(mounts), cwd=APP, hidden=hidden, resource_limits=plan.budget)
    return Decor(
        folder,
        records.load(folder / "manifest.json", Manifest),
        ecosystem,
        sandbox_spec.plus(ecosystem.sandbox_spec()).plus(
            SandboxSpec(env=subject.environment(plan.database))
        ),
        checkout.state if checkout else None,
        readable,
        tuple(checkout.files) if checkout else (),
        entry,
        tuple(by_name),
    )


@dataclass(frozen=True)
class _Recipe:
    plan: Plan
    ecosystem: Ecosystem
    checkout: Checkout | None
    own: FetchedArchives
    by_path: list[FetchedArchives]
    by_name: list[str]

    @property
    def shown(self) -> Checkout | None:
        return self.checkout if self.plan.decor.checkout == "readable" else None

    def key(self) -> object:
        plan, subject = self.plan, self.plan.subject
        machine = __version__, self.ecosystem.runtime(), str(PYTHON)
        packages = [obtained.identity for obtained in (self.own, *self.by_path)], self.by_name
        shown = self.shown and (str(self.shown.root), self.shown.files, self._secrets())
        setting = plan.decor.install, shown, subject.environment(plan.database)
        return machine, packages, extras_of(subject.packages), subject.scaffold, setting

    def follow(self, folder: Path, progress: Progress) -> None:
        plan, subject, ecosystem = self.plan, self.plan.subject, self.ecosystem
        for name in ("app", "archives", "requires", "database", "offline"):
            (folder / name).mkdir()
        declared = Declared(
            self._lay([self.own], folder / "archives"),
            self._lay(self.by_path, folder / "requires"),
            tuple(self.by_name),
            extras_of(subject.packages),
        )
        builder = Builder(folder, subject.environment(plan.database), ecosystem.sandbox_spec().path)
        with progress.task(f"Installing {subject.name}", None):
            ecosystem.install(builder, declared)
            self._require_own_archives(folder, declared)
            builder = self._show_checkout(builder)
            self._link(builder, declared)
        if subject.scaffold:
            with progress.task("Scaffolding the app", None):
                self._scaffold(builder, declared)
        remove_credentials(folder / "app")
        ecosystem.prepare_offline(folder, declared)
        for secret in self._secrets():
            remove(folder / "checkout" / secret)
        archives = tuple(Archive.of(package.file) for package in declared.own)
        pins = tuple(ecosystem.pins(folder))
        manifest = Manifest(archives + self.own.given, pins, ecosystem.runtime())
        records.save(folder / "manifest.json", manifest)

    def _lay(self, obtained: list[FetchedArchives], folder: Path) -> tuple[Package, ...]:
        files = (shutil.copyfile(f, folder / f.name) for each in obtained for f in each.files)
        return tuple(Package.read(file, self.plan.subject.ecosystem) for file in files)

    def _show_checkout(self, builder: Builder) -> Builder:
        """A copy stands at the checkout's own path, so the real one is never written."""
        if not self.shown:
            return builder
        copy = builder.folder / "checkout"
        self.shown.copy_to(copy)
        return builder.plus(mounts=[Mount(copy, str(self.shown.root), writable=True)])

    def _link(self, builder: Builder, declared: Declared) -> None:
        if self.shown and self.plan.decor.install == "link":
            # The copy has no history, which would hold the tasks' answers.
            version = {"SETUPTOOLS_SCM_PRETEND_VERSION": declared.own[0].version}
            self.ecosystem.link(builder.plus(version), declared, str(self.shown.root))

    def _scaffold(self, builder: Builder, declared: Declared) -> None:
        folder, files = builder.folder, self.checkout.files if self.checkout else ()
        with self.ecosystem.scaffolding(builder, declared) as supplied:
            commands = self.plan.subject.scaffold
            run_scaffold(supplied, self.ecosystem, commands, lambda o: _hint(o, files, folder))
            self.ecosystem.complete(supplied)
            self._link(supplied, declared)  # a scaffolder that installs replaces the links
        self._require_own_archives(folder, declared)

    def _require_own_archives(self, folder: Path, declared: Declared) -> None:
        # Packages from a registry may rightly depend on other releases of one another.
        if self.plan.subject.packages:
            return
        if registry_copies := self.ecosystem.registry_copies(folder, declared.own):
            listed = "".join(f"  {stranger}\n" for stranger in registry_copies)
            raise DecorError(
                f"{SIBLING_FAULT}\nThese came from a registry:\n{listed}"
                "Look for a dependency or a scaffold that asks for another version than the "
                f"one packed: {', '.join(package.file.name for package in declared.own)}."
            )

    def _secrets(self) -> list[str]:
        """What a readable checkout still holds of the bench's own, relative to it."""
        if not self.shown:
            return []
        root = self.shown.root
        inside = {str(p.relative_to(root)) for p in self.plan.secrets if root in p.parents}
        # The tasks were never copied, so what is left in a `tasks` folder is the framework's.
        inside = {secret for secret in inside if Path(secret).name != "tasks"}
        files = self.shown.files
        return sorted(s for s in inside if any(f"{file}/".startswith(f"{s}/") for file in files))


def _hint(output: str, checkout_files: Iterable[str], decor: Path) -> str | None:
    shipped = [f for archive in (decor / "archives").iterdir() for f in shipped_files(archive)]
    return left_out_hint(output, list(checkout_files), shipped)
