"""A task: a frozen prompt, what it asks for, and what the agent must not see."""

import tomllib
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from decorbench.errors import InputError, suggestion
from decorbench.plan.discovery import Discovery, check_discoveries
from decorbench.plan.document import Document, read_text
from decorbench.plan.staged_gate import GateGroup, check_staged_gate
from decorbench.plan.task_files import Files, folder_digest, read_folder, tests_in
from decorbench.schema.prompt import WORDED_ASKS, Prompt, render_prompt
from decorbench.schema.reading import read_schema, subset
from decorbench.schema.recount import Disagreement
from decorbench.schema.shape import Dialect, Schema

#: What a feature task asks of the judges. The first always, and the others where they apply.
HIDDEN_TESTS, EARLIER_TESTS, DISCOVERY = FEATURE_ASKS = (
    "hidden-tests",
    "earlier-tests",
    "discoverability",
)


@dataclass(frozen=True)
class TaskFile:
    schema: str
    version: int = 1
    kind: Literal["schema", "feature"] = "schema"
    dialect: Dialect | None = None
    tables: Annotated[tuple[str, ...], Meta(min_length=1)] | None = None
    asks: Annotated[tuple[str, ...], Meta(min_length=1)] = (
        "names",
        "types",
        "nullability",
        "keys",
        "indexes",
    )
    subjects: Annotated[tuple[str, ...], Meta(min_length=1)] | None = None
    test: Annotated[str, Meta(min_length=1)] | None = None
    staged_gate: tuple[GateGroup, ...] = ()


@dataclass(frozen=True)
class FeatureFile:
    version: int = 1
    kind: Literal["feature"] = "feature"
    subjects: Annotated[tuple[str, ...], Meta(min_length=1)] | None = None
    setup: tuple[str, ...] = ()
    test: Annotated[str, Meta(min_length=1)] | None = None
    staged_gate: tuple[GateGroup, ...] = ()
    seconds: Annotated[float, Meta(gt=0, le=86400)] | None = None
    probes: tuple[Discovery, ...] = ()


@dataclass(frozen=True)
class Feature:
    """All that a run stores of a feature task. Runs get shared, so the hidden files are not."""

    tests: tuple[str, ...]
    hidden_digest: str
    start_digest: str
    setup: tuple[str, ...] = ()
    #: The limit on the hidden tests. None leaves it to the budget's limit on a command.
    seconds: float | None = None
    probes: tuple[Discovery, ...] = ()


@dataclass(frozen=True)
class Task:
    name: str
    asks: tuple[str, ...]
    #: It has no tables in a feature task.
    wanted: Schema
    prompt: Prompt
    #: Tables of the wanted schema on which the recount disagrees with the catalog.
    disagreements: tuple[Disagreement, ...] = ()
    kind: Literal["schema", "feature"] = "schema"
    #: Where they are set, these take the place of the subject's.
    test: str | None = None
    staged_gate: tuple[GateGroup, ...] = ()
    #: The subjects that it is written for. None means any.
    subjects: tuple[str, ...] | None = None
    feature: Feature | None = None

    @property
    def hashed(self) -> object:
        if self.feature:
            return self.name, self.prompt.text, self.feature, self.test, self.staged_gate
        # Left out while unset, so that baselines which never had them still compare.
        gate = (self.test, self.staged_gate) if self.test or self.staged_gate else ()
        return self.name, self.asks, self.wanted, self.prompt.text, *gate


@dataclass(frozen=True)
class FoundTask:
    task: Task
    folder: Path
    #: The schema's file or folder, or the hidden tests' folder, which no agent may reach.
    answer: Path
    hidden: Files = field(default_factory=dict, repr=False)
    start: Files = field(default_factory=dict, repr=False)


def load_task(folder: Path, known_asks: Collection[str]) -> FoundTask:
    document = Document.open(folder / "task.toml")
    file = read_task_file(document)
    check_staged_gate(file.staged_gate, document, ("staged_gate",))
    if isinstance(file, FeatureFile):
        return _feature_task(file, document)
    asks = _asks(file, [ask for ask in known_asks if ask not in FEATURE_ASKS], document)
    answer = folder / file.schema
    if not answer.exists():
        raise document.error(("schema",), f"{answer} does not exist.")
    if file.dialect is None and answer.suffix.lower() != ".json":
        raise document.error(("schema",), 'SQL needs a dialect: "sqlite", "postgres" or "mysql".')
    reading = read_schema(answer, file.dialect)
    try:
        wanted = subset(reading.schema, file.tables) if file.tables else reading.schema
    except InputError as error:
        raise document.error(("tables",), str(error)) from None
    written = folder / "prompt.md"
    if not written.exists() and (unstated := [ask for ask in asks if ask not in WORDED_ASKS]):
        message = f'the bench has no words for "{unstated[0]}". Ask for it in {written}.'
        raise document.error(("asks",), message)
    prompt = Prompt(read_text(written).strip()) if written.exists() else render_prompt(wanted, asks)
    if not prompt.request:
        raise InputError(f"{written} is empty. Write the prompt, or remove the file.")
    task = Task(folder.name, asks, wanted, prompt, reading.disagreements)
    task = replace(task, test=file.test, staged_gate=file.staged_gate, subjects=file.subjects)
    return FoundTask(task, folder, answer)


def is_for(subjects: Collection[str] | None, subject: str) -> bool:
    return subjects is None or subject.casefold() in map(str.casefold, subjects)


def read_task_file(document: Document) -> TaskFile | FeatureFile:
    with suppress(tomllib.TOMLDecodeError):  # `parse` says where
        keys = tomllib.loads(document.text)
        kind = str(keys.get("kind", "schema")).strip().lower()
        # A misspelt kind is the fault to name, and not the feature's keys that follow it.
        if kind == "feature" or (kind != "schema" and "schema" not in keys):
            return document.parse(FeatureFile)
        if not {"kind", "schema"} & keys.keys() and (document.path.parent / "hidden").is_dir():
            raise document.error((), 'a task with hidden tests needs kind = "feature".')
    return document.parse(TaskFile)


def _feature_task(file: FeatureFile, document: Document) -> FoundTask:
    folder = document.path.parent
    check_discoveries(file.probes, document)
    written = folder / "prompt.md"
    if not (request := written.exists() and read_text(written).strip()):
        raise InputError(f"{written} is missing or empty. Ask for the feature in it.")
    if "\0" in request:
        raise InputError(f"{written} holds a NUL character. Save it as UTF-8 text.")
    hidden, start = read_folder(folder / "hidden"), read_folder(folder / "start")
    tests = tests_in(hidden, folder / "hidden")
    digests = folder_digest(hidden), folder_digest(start)
    task = Task(
        folder.name,
        (HIDDEN_TESTS, DISCOVERY) if file.probes else (HIDDEN_TESTS,),
        Schema("sqlite", {}),
        Prompt(request),
        kind="feature",
        test=file.test,
        staged_gate=file.staged_gate,
        subjects=file.subjects,
        feature=Feature(tests, *digests, file.setup, file.seconds, file.probes),
    )
    return FoundTask(task, folder, folder / "hidden", hidden, start)


def _asks(file: TaskFile, known: Collection[str], document: Document) -> tuple[str, ...]:
    spellings = {ask.casefold(): ask for ask in known}
    for ask in file.asks:
        if ask.casefold() not in spellings:
            raise document.error(("asks",), f'no judge answers "{ask}". {suggestion(ask, known)}')
    return tuple(dict.fromkeys(spellings[ask.casefold()] for ask in file.asks))
