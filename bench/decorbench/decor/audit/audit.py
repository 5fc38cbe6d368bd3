"""Sends the inspector into a fresh copy of the decor, and refuses a run on what it found."""

import json
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from decorbench.decor.audit.canary import Canary
from decorbench.decor.audit.inspector.orders import Orders, Sighting
from decorbench.decor.audit.leaks import Leak, LeakClassifier
from decorbench.decor.audit.protected import ProtectedContent, files_under, what_to_guard
from decorbench.decor.audit.refusal import refusal
from decorbench.decor.audit.shipped import ShippedFiles, read_shipment
from decorbench.decor.audit.waivers import Waiver, waive
from decorbench.decor.build import Decor
from decorbench.decor.copies import fresh_copy
from decorbench.ecosystems.base import ARCHIVES
from decorbench.errors import RefusalError
from decorbench.plan.plan import Plan
from decorbench.sandbox.programs import PYTHON, PYTHON_PREFIX
from decorbench.sandbox.sandbox import CONTROL, open_sandbox
from decorbench.sandbox.spec import APP, ROOT, Mount, SandboxSpec

__all__ = ["Audit", "Leak", "Waiver", "audit_decor"]

INSPECTOR = Path(__file__).with_name("inspector")
MOST_NAMED = 20


@dataclass(frozen=True)
class Audit:
    leaks: tuple[Leak, ...]
    #: Source files that the archives ship to every user: a wheel's .py, and all that is waived.
    shipped_sources: int
    waivers: tuple[Waiver, ...]
    #: The decor shows the sources on purpose, so they are stated and not refused.
    checkout_readable: bool = False

    def require_sources_unreachable(self, most_named: int | None = MOST_NAMED) -> None:
        always = ("answer", "secret", "unreadable")
        if refused := [k for k in self.leaks if k.kind in always or not self.checkout_readable]:
            raise RefusalError(refusal(refused, self.waivers, most_named))


def audit_decor(plan: Plan, decor: Decor) -> Audit:
    shipments = [read_shipment(file) for file in sorted((decor.folder / "archives").iterdir())]
    released = [shipment for shipment in shipments if not shipment.is_source_distribution]
    shipped = {key for s in released for key in (s.identity, *s.files.values())}
    with fresh_copy(decor) as copy:
        canary, sandbox_spec = Canary.within(copy.app), copy.sandbox_spec
        guarded = canary.plant(what_to_guard(plan, shipped))
        sightings = _inspect(
            sandbox_spec, _orders(plan, guarded, shipments, shipped, sandbox_spec), canary
        )
    recipe = "/\n".join((*plan.subject.scaffold, *plan.subject.env.values(), ""))
    found = canary.require_found(
        LeakClassifier(guarded, shipped, sandbox_spec.mounts, recipe).weigh(sightings)
    )
    found += _shipped_answers(released, guarded)
    waived, waivers = waive(found, plan.subject.allow_sources)
    modules = sum(map(decor.ecosystem.always_ships, (n for s in released for n in s.files)))
    leaks = tuple(leak for leak in found if leak not in waived)
    return Audit(leaks, modules + len(waived), waivers, plan.decor.checkout == "readable")


def _orders(
    plan: Plan,
    guarded: ProtectedContent,
    shipments: Sequence[ShippedFiles],
    shipped: set[str],
    sandbox_spec: SandboxSpec,
) -> Orders:
    outside = [mount for mount in sandbox_spec.mounts if not mount.inside.startswith(f"{ROOT}/")]
    shown = [m.inside for m in outside if {m.host, Path(m.inside)} & set(guarded.places)]
    prefixes = ["/usr", "/usr/local", str(PYTHON_PREFIX)]
    prefixes += (m.inside.removesuffix("/lib") for m in outside if m.inside not in shown)
    return Orders(
        app=APP,
        roots=[ROOT, *shown],
        skipped=[CONTROL],
        prefixes=list(dict.fromkeys(prefixes)),
        landmarks=list(_landmarks(guarded, sandbox_spec.mounts)),
        packages=[shipment.package for shipment in shipments if shipment.package],
        sources={key: content.size for key, content in guarded.sources.items()},
        answers={key: content.size for key, content in guarded.answers.items()},
        archives=[shipment.identity for shipment in shipments if shipment.identity in shipped],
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


def _landmarks(guarded: ProtectedContent, mounts: Sequence[Mount]) -> Iterator[str]:
    """A file of each guarded folder, wherever a mount could show it."""
    for folder in (*guarded.places, *guarded.secrets):
        # A framework may have a tasks/ folder of its own, which the bench's only share.
        files = folder.glob("*/task.toml") if folder.name == "tasks" else files_under(folder)
        for file in islice(files, 1):
            yield str(file)
            for mount in mounts:
                if file.is_relative_to(mount.host):
                    yield str(mount.inside / file.relative_to(mount.host))


def _inspect(sandbox_spec: SandboxSpec, orders: Orders, canary: Canary) -> list[Sighting]:
    with open_sandbox(
        sandbox_spec.plus(SandboxSpec((Mount(INSPECTOR, "/audit/inspector"),)))
    ) as sandbox:
        given = sandbox.provide("orders.json", json.dumps(orders._asdict()))
        answer = f"{APP}/{canary.folder.name}/sightings.json"
        python = shlex.join([str(PYTHON), "-BEsS", "-m", "inspector", given, answer])
        result = sandbox.run(f"(cd /audit && {python})", seconds=300)
    if not result.ok:
        raise RefusalError(
            f"the audit could not look, so no trial was started. It {result.describe()}"
        )
    return [Sighting(*row) for row in json.loads((canary.folder / "sightings.json").read_bytes())]


def _shipped_answers(
    shipments: Sequence[ShippedFiles], guarded: ProtectedContent
) -> Iterator[Leak]:
    """A trial can read the archives themselves, whatever became of their files in the app."""
    for shipment in shipments:
        for name, key in shipment.files.items():
            if key in guarded.answers:
                yield Leak("answer", f"{ARCHIVES}/{shipment.file}", f"ships the answer as {name}")
