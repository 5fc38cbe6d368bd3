"""An author's bench.toml, and the folders beside it that add to the shipped ones."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from decorbench.databases.registry import Engine
from decorbench.document import Document
from decorbench.ecosystems.base import Ecosystem
from decorbench.ecosystems.registry import find_ecosystems, load_ecosystem
from decorbench.errors import InputError, suggestion
from decorbench.paths import SHIPPED
from decorbench.plan.budget import Budget, Price
from decorbench.plan.harness import Harness
from decorbench.plan.subject import Subject, check_subject, fitted_ecosystem

CONFIG = "bench.toml"
DEFAULT_SUBJECT = "sequelize"

Share = Annotated[float, Meta(ge=0, le=1)]
Amount = Annotated[float, Meta(ge=0, le=10**9)]


@dataclass(frozen=True)
class RunDefaults:
    """What `bench run` does where no flag says otherwise."""

    decor: str = "installed"
    tasks: Annotated[tuple[str, ...], Meta(min_length=1)] = ("chinook-small",)
    database: Engine | None = None
    trials: Annotated[int, Meta(ge=1)] = 1
    jobs: Annotated[int, Meta(ge=1, le=256)] | None = None


@dataclass(frozen=True)
class Thresholds:
    """The `[gate]` table. Each limit is on a task's mean over its trials."""

    must_pass: tuple[str, ...] = ()
    min_from_generators: Share | None = None
    min_finished_share: Share | None = None
    min_table_share: Share | None = None
    min_column_share: Share | None = None
    max_wasted_calls: Amount | None = None
    max_corrections: Amount | None = None
    max_manual_lines: Amount | None = None
    max_turns: Amount | None = None
    max_tokens: Amount | None = None


@dataclass(frozen=True)
class Config:
    version: int = 1
    subject: Subject | None = None
    run: RunDefaults = field(default_factory=RunDefaults)
    budget: Budget = field(default_factory=Budget)
    gate: Thresholds = field(default_factory=Thresholds)
    harness: Harness = field(default_factory=Harness)
    prices: dict[str, Price] = field(default_factory=dict)


@dataclass(frozen=True)
class FoundSubject:
    subject: Subject
    ecosystem: Ecosystem
    #: The folder that the subject's paths are relative to.
    home: Path
    #: Where its scripts are: its folder in the project, and then any shipped one.
    script_folders: tuple[Path, ...]


@dataclass(frozen=True)
class Project:
    root: Path
    config: Config
    #: It is None where there is no bench.toml.
    file: Path | None
    #: The ecosystem of the project's own subject.
    ecosystem: Ecosystem | None = None

    @classmethod
    def open(cls, path: Path | None) -> "Project":
        """The project of this bench.toml, or else of the current folder."""
        if path is None and not Path(CONFIG).exists():
            return cls(Path.cwd(), Config(), None)
        path = (path or Path(CONFIG)).absolute()
        root = path.parent.resolve()
        config, ecosystem = _read_config(path, (SHIPPED / "decors", root / "decors"))
        return cls(root, config, path, ecosystem)

    @property
    def has_config(self) -> bool:
        return self.file is not None

    def folders(self, kind: str) -> tuple[Path, ...]:
        """Where decors, judges or tasks are kept: the shipped ones, then the author's."""
        own = (self.root / kind,) if self.has_config else ()
        return tuple(dict.fromkeys((SHIPPED / kind, *own)))

    @property
    def runs_folder(self) -> Path:
        """Where a run goes that is given no --out."""
        return self.root / "reports" / "runs"

    def decors(self, kind: str = "") -> dict[str, Path]:
        """The files in decors/, or in a folder of it, by name. The author's replace the shipped."""
        return {p.stem: p for f in self.folders("decors") for p in (f / kind).glob("*.toml")}

    def ecosystems(self) -> dict[str, Path]:
        return find_ecosystems(self.folders("decors"))

    def tasks(self) -> dict[str, Path]:
        return self._folders_with("tasks", "*/task.toml")

    def subjects(self) -> dict[str, Path]:
        return self._folders_with("decors", "subjects/*/subject.toml")

    def subject(self, name: str | None) -> FoundSubject:
        own = self.config.subject
        if own and self.ecosystem and (name or own.name).casefold() == own.name.casefold():
            folder = self.root / "decors" / "subjects" / own.name
            return FoundSubject(own, self.ecosystem, self.root, (folder,))
        known = self.subjects() | ({own.name: self.root} if own else {})
        home = look_up("subject", name or DEFAULT_SUBJECT, known)
        config, ecosystem = _read_config(home / "subject.toml", self.folders("decors"))
        if config.subject is None or ecosystem is None:
            raise InputError(f"{home / 'subject.toml'} has no [subject] table.")
        added = self.folders("decors")[-1] / "subjects" / home.name
        return FoundSubject(config.subject, ecosystem, home, tuple(dict.fromkeys((added, home))))

    def _folders_with(self, kind: str, glob: str) -> dict[str, Path]:
        return {p.parent.name: p.parent for f in self.folders(kind) for p in sorted(f.glob(glob))}


def look_up(kind: str, name: str, known: dict[str, Path]) -> Path:
    found = known.get(name) or {key.casefold(): known[key] for key in known}.get(name.casefold())
    if found is None:
        raise InputError(f'there is no {kind} "{name}". {suggestion(name, known)}')
    return found


def _read_config(path: Path, decor_folders: Sequence[Path]) -> tuple[Config, Ecosystem | None]:
    document = Document.open(path)
    config = document.parse(Config)
    if config == Config():
        # An emptied file would otherwise measure the default subject, and look like a result.
        raise document.error((), "it sets nothing. Add a [subject] table, or remove the file.")
    if config.subject is None:
        return config, None
    known, typed = find_ecosystems(decor_folders), config.subject.ecosystem
    if (name := typed.strip().lower()) not in known:
        message = (
            f'"{typed}" is not a choice here. {suggestion(typed, known)}\nFor another language, '
            f'use "custom" with `pack` and `install`, or write decors/ecosystems/{name}.toml.'
        )
        raise document.error(("subject", "ecosystem"), message)
    subject = replace(config.subject, ecosystem=name)
    check_subject(subject, document)
    ecosystem = fitted_ecosystem(subject, load_ecosystem(known[name]), document)
    return replace(config, subject=subject), ecosystem
