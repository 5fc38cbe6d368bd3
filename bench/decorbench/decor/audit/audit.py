"""Runs the inspector in a fresh copy of the decor, and refuses the run if it finds a leak."""

import json
import secrets
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from decorbench.decor.audit.inspector.protocol import ScanHit, ScanRequest
from decorbench.decor.audit.leaks import Leak, LeakClassifier
from decorbench.decor.audit.protected import (
    Content,
    ProtectedContent,
    ShippedFiles,
    file_git_hash,
    files_under,
    protected_content,
    read_shipped_files,
)
from decorbench.decor.audit.refusal import Waiver, refusal, waive
from decorbench.decor.build import Decor
from decorbench.decor.copies import fresh_copy
from decorbench.ecosystems.base import ARCHIVES
from decorbench.errors import RefusalError
from decorbench.faults import undisturbed
from decorbench.globs import matcher
from decorbench.log import timed
from decorbench.plan.plan import Plan
from decorbench.sandbox.programs import PYTHON, PYTHON_PREFIX
from decorbench.sandbox.sandbox import CONTROL, open_sandbox
from decorbench.sandbox.spec import APP, ROOT, Mount, SandboxSpec

INSPECTOR = Path(__file__).with_name("inspector")
MOST_NAMED = 20
_PLANTED_KINDS = {"link": "a link", "source": "a copy of a source file", "answer": "an answer"}


@dataclass(frozen=True)
class Audit:
    leaks: tuple[Leak, ...]
    #: The number of source files that every user gets, such as a wheel's modules or waived files.
    shipped_sources: int
    waivers: tuple[Waiver, ...]
    #: If the decor shows the sources on purpose, they are reported but not refused.
    checkout_readable: bool = False

    def require_sources_unreachable(self, most_named: int | None = MOST_NAMED) -> None:
        always = ("answer", "secret", "unreadable")
        if refused := [k for k in self.leaks if k.kind in always or not self.checkout_readable]:
            raise RefusalError(refusal(refused, self.waivers, most_named))


@dataclass(frozen=True)
class Canary:
    """One planted leak of each main kind. An audit that misses one proves nothing."""

    folder: Path

    @classmethod
    def within(cls, app: Path) -> "Canary":
        return cls(app / f"canary-{secrets.token_hex(8)}")

    def plant(self, protected: ProtectedContent) -> ProtectedContent:
        """Write the leaks, and add them to the protected content as if they were real."""
        self.folder.mkdir()
        place = Path("/", self.folder.name)
        (self.folder / "link").symlink_to(place / "src")
        return replace(
            protected,
            checkouts=(*protected.checkouts, place),
            sources=protected.sources | self._content("source"),
            answers=protected.answers | self._content("answer"),
        )

    def require_found(self, leaks: Sequence[Leak]) -> list[Leak]:
        """Refuse the run if a planted leak was missed, and return the real leaks."""
        found = {leak.kind for leak in leaks if leak.path.startswith(self.folder.name)}
        if missed := [words for kind, words in _PLANTED_KINDS.items() if kind not in found]:
            raise RefusalError(
                f"the audit missed its own canary ({' and '.join(missed)}), so it proves nothing "
                "and no trial was started. This is a fault in the bench: please report it."
            )
        return [leak for leak in leaks if not leak.path.startswith(self.folder.name)]

    def _content(self, name: str) -> dict[str, Content]:
        file = self.folder / name
        size = file.write_text(secrets.token_hex(101) + "\n")
        return {file_git_hash(file): Content(size, (name,))}


def audit_decor(plan: Plan, decor: Decor) -> Audit:
    ecosystem, files = decor.ecosystem, sorted((decor.folder / "archives").iterdir())
    archives = [read_shipped_files(file) for file in files]
    released = [each for each in archives if not ecosystem.needs_build(Path(each.file))]
    shipped = {key for archive in released for key in (archive.identity, *archive.files.values())}
    with timed("Auditing the decor"), fresh_copy(decor) as copy:
        canary, spec = Canary.within(copy.app), copy.sandbox_spec
        protected = canary.plant(protected_content(plan, shipped))
        request = _scan_request(plan, protected, archives, shipped, spec)
        hits = undisturbed(lambda: _scan(spec, request, canary))
    scaffold_text = "/\n".join((*plan.subject.scaffold, *plan.subject.env.values(), ""))
    classifier = LeakClassifier(protected, shipped, spec.mounts, scaffold_text)
    found = canary.require_found(classifier.classify(hits))
    found += _shipped_answers(released, protected)
    waived, waivers = waive(found, plan.subject.allow_sources)
    is_source = matcher(ecosystem.file.sources)
    modules = sum(is_source(name) for archive in released for name in archive.files)
    leaks = tuple(leak for leak in found if leak not in waived)
    return Audit(leaks, modules + len(waived), waivers, plan.decor.checkout == "readable")


def _scan_request(
    plan: Plan,
    protected: ProtectedContent,
    archives: Sequence[ShippedFiles],
    shipped: set[str],
    sandbox_spec: SandboxSpec,
) -> ScanRequest:
    outside = [mount for mount in sandbox_spec.mounts if not mount.inside.startswith(f"{ROOT}/")]
    shown = [m.inside for m in outside if {m.host, Path(m.inside)} & set(protected.checkouts)]
    prefixes = ["/usr", "/usr/local", str(PYTHON_PREFIX)]
    prefixes += (m.inside.removesuffix("/lib") for m in outside if m.inside not in shown)
    return ScanRequest(
        app=APP,
        roots=[ROOT, *shown],
        skipped=[CONTROL],
        prefixes=list(dict.fromkeys(prefixes)),
        forbidden_files=list(_forbidden_files(protected, sandbox_spec.mounts)),
        packages=[a.package for a in archives if a.package and plan.ecosystem.names_its_packages],
        sources={key: content.size for key, content in protected.sources.items()},
        answers={key: content.size for key, content in protected.answers.items()},
        archives=[archive.identity for archive in archives if archive.identity in shipped],
        shipped=list(shipped),
        wanted={
            found.task.name: {
                name: [column.name for column in table.columns]
                for name, table in found.task.wanted.tables.items()
            }
            for found in plan.tasks
            if found.task.wanted.tables
        },
    )


def _forbidden_files(protected: ProtectedContent, mounts: Sequence[Mount]) -> Iterator[str]:
    """One file of each protected folder, at every path where a mount could show it."""
    for folder in (*protected.checkouts, *protected.secrets):
        # The framework may keep files of its own in tasks/, so only a task.toml counts there.
        files = folder.glob("*/task.toml") if folder.name == "tasks" else files_under(folder)
        for file in islice(files, 1):
            yield str(file)
            for mount in mounts:
                if file.is_relative_to(mount.host):
                    yield str(mount.inside / file.relative_to(mount.host))


def _scan(sandbox_spec: SandboxSpec, request: ScanRequest, canary: Canary) -> list[ScanHit]:
    with_inspector = sandbox_spec.plus(SandboxSpec((Mount(INSPECTOR, "/audit/inspector"),)))
    with open_sandbox(with_inspector) as sandbox:
        request_file = sandbox.provide("request.json", json.dumps(request._asdict()))
        hits_file = f"{APP}/{canary.folder.name}/hits.json"
        python = shlex.join([str(PYTHON), "-BEsS", "-m", "inspector.scan", request_file, hits_file])
        result = sandbox.run(f"(cd /audit && {python})", seconds=300)
    if not result.ok:
        raise RefusalError(
            f"the audit could not look, so no trial was started. It {result.describe()}"
        )
    return [ScanHit(*row) for row in json.loads((canary.folder / "hits.json").read_bytes())]


def _shipped_answers(
    archives: Sequence[ShippedFiles], protected: ProtectedContent
) -> Iterator[Leak]:
    """A trial can read the archives themselves, whatever became of their files in the app."""
    for archive in archives:
        for name, key in archive.files.items():
            if key in protected.answers:
                yield Leak("answer", f"{ARCHIVES}/{archive.file}", f"ships the answer as {name}")
