"""Writes an author's first bench.toml and task. It never changes what is there."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from decorbench.ecosystems.base import Framework
from decorbench.ecosystems.registry import ECOSYSTEMS, MANIFESTS
from decorbench.errors import InputError

CONFIG = "bench.toml"
WORKFLOW = ".github/workflows/bench.yml"
_IGNORED = "reports/runs/"

# A key that begins with TODO_ is unknown, and its value invalid: no command measures with either.
_UNFILLED = re.compile(r"\s*TODO_(\w+)\s*=.*")
_MEANING = {
    "scaffold": "the commands that make a new app",
    "materialise": "the commands that create the app's tables",
    "program": "the command that generates code",
    "args": "the words that make it a generator",
}

_CONFIG = """\
# Fill in each key that begins with TODO_, and take that prefix off. Then run `bench doctor`.
version = 1

[subject]
name = {name}
ecosystem = "{ecosystem}"
source = "."  # packed as a release would pack it, with uncommitted edits

# Other packages that an app needs, such as a database driver.
requires = []  # [{driver}]

# Shell commands that make a new app in an empty folder, asking nothing. [] if there are none.
TODO_scaffold = ""  # [{scaffold}]

# Shell commands that create the app's tables in the empty database at $DATABASE_URL.
TODO_materialise = ""  # [{materialise}]

# env = {{ DB_HOST = "{{database.host}}" }}  # also url, port, name, user and password
# ignore_tables = ["*_migrations"]  # the framework's own bookkeeping
# inputs = ["models/*"]  # files that a user is meant to write; never corrections
# tools = [{tool}]  # commands whose output is neither generated nor by hand
# guide = "docs/AGENTS.md"  # only where the scaffold does not write an AGENTS.md

# One of these for each generator.
[[subject.generators]]
name = "generator"
{program}
# The words that follow the program, in order; "a|b" for aliases. [] if every call generates.
TODO_args = ""  # ["generate|g", "model"]

# With a [subject.truth] table of examples, `bench truth` checks that their output really works.

[run]
tasks = ["first"]  # `bench list` shows the shipped ones, on schemas that strangers wrote
# database = "sqlite"  # postgres by default
"""
_TASK = """\
# A small task to try the set-up on. The agent is told what schema.sql holds, and never sees it.
version = 1
kind = "schema"
schema = "schema.sql"
dialect = "sqlite"
asks = ["names", "types", "nullability", "keys", "indexes"]
"""
_SCHEMA = """\
CREATE TABLE harbour (
  id INTEGER NOT NULL PRIMARY KEY,
  title VARCHAR(80) NOT NULL,
  founded_on DATE
);

CREATE TABLE mooring (
  id INTEGER NOT NULL PRIMARY KEY,
  harbour_id INTEGER NOT NULL REFERENCES harbour (id),
  nightly_fee NUMERIC(8, 2)
);
"""


def initialise(root: Path, workflow: str | None = None) -> Iterator[str]:
    """Write what is missing, and tell of each step."""
    files: dict[str, str] = {}
    if (root / CONFIG).exists():
        yield f"Kept {CONFIG}, which was already there."
    else:
        framework, *others = detect_frameworks(root)
        yield from _guesses(framework, others)
        files = {CONFIG: _config(framework)}
        if not (root / "tasks/first").exists():
            files |= {"tasks/first/task.toml": _TASK, "tasks/first/schema.sql": _SCHEMA}
            for name, text in framework.ecosystem.task_ignore_files().items():
                files[f"tasks/first/{name}"] = text
    if workflow:
        files[WORKFLOW] = workflow
    try:
        yield from (_create(root, name, text) for name, text in files.items())
        yield from _ignore_runs(root / ".gitignore")
    except OSError as error:
        raise InputError(f"cannot write {error.filename}: {error.strerror}.") from None


def detect_frameworks(root: Path) -> list[Framework]:
    """What each ecosystem finds in the checkout. Those that find a program come first."""
    found = [framework for each in ECOSYSTEMS.values() if (framework := each.detect(root))]
    if not found:
        raise InputError(
            f"{root} has no {', '.join(MANIFESTS[:-1])} or {MANIFESTS[-1]}. "
            "Run `bench init` at the root of your framework's checkout."
        )
    return sorted(found, key=lambda framework: not framework.programs)


def left_to_fill_in(config: Path) -> list[str]:
    lines = enumerate(config.read_text(errors="replace").splitlines(), 1)
    return [
        f"{config.name}:{number}: TODO_{key[1]}: {_MEANING.get(key[1], 'fill it in')}"
        for number, line in lines
        if (key := _UNFILLED.fullmatch(line))
    ]


def _guesses(framework: Framework, others: list[Framework]) -> Iterator[str]:
    yield f"Guessed from {', '.join(framework.manifests)}:"
    yield f"  name       {_name(framework)}"
    passed_over = "".join(f" (there is a {other.manifests[0]} too)" for other in others)
    yield f"  ecosystem  {framework.ecosystem.name}{passed_over}"
    if framework.workspaces:
        yield f"  packages   {', '.join(framework.workspaces)}"
    if program := _program(framework):
        rest = ", ".join(name for name in framework.programs if name != program)
        also = f"; also found: {rest}" if rest else ""
        yield f"  program    {program} (in {framework.programs[program]}{also})"


def _config(framework: Framework) -> str:
    program = _program(framework)
    command = program or _name(framework)
    creator = next((name for name in framework.programs if name.startswith("create-")), None)
    return _CONFIG.format(
        name=_quoted(_name(framework)),
        ecosystem=framework.ecosystem.name,
        driver=_quoted(framework.ecosystem.example_driver),
        scaffold=_quoted(f"{creator} ." if creator else f"{command} new ."),
        materialise=_quoted(f"{command} migrate"),
        tool=_quoted(f"{command} makemigrations"),
        program=f"program = {_quoted(program)}"
        if program
        else 'TODO_program = ""  # a console script, an npm bin, or a file of the app: "manage.py"',
    )


def _name(framework: Framework) -> str:
    """It names a folder too, so a scope's slash cannot stay."""
    return re.sub(r"[^\w.]+", "-", framework.name).strip("-.") or "framework"


def _program(framework: Framework) -> str | None:
    """The one that bears the framework's name, or else the shortest that is no scaffolder."""
    words = {_name(framework).lower(), *re.split(r"\W", framework.name.lower())}
    return min(
        framework.programs,
        key=lambda name: (name.startswith("create-"), name.lower() not in words, len(name)),
        default=None,
    )


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _create(root: Path, name: str, text: str) -> str:
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    try:
        with (root / name).open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        return f"Kept {name}, which was already there."
    return f"Wrote {name}"


def _ignore_runs(file: Path) -> Iterator[str]:
    before = file.read_bytes() if file.exists() else b""
    lines = before.decode("utf-8-sig", errors="replace").splitlines()
    if not {line.strip().strip("/") for line in lines} & {"reports", "reports/runs"}:
        end = "\r\n" if b"\r\n" in before else "\n"
        start = "" if before.endswith(b"\n") or not before else end
        with file.open("ab") as appended:
            appended.write(f"{start}{_IGNORED}{end}".encode())
        yield f"Added {_IGNORED} to {file.name}"
