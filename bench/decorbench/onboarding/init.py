"""Writes an author's first bench.toml, task and CI workflow, and never overwrites a file."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from decorbench.ecosystems.base import Framework
from decorbench.ecosystems.registry import CUSTOM, shipped_ecosystems
from decorbench.errors import InputError
from decorbench.onboarding.github_workflow import github_workflow
from decorbench.onboarding.proposals import Proposal, propose
from decorbench.onboarding.registry_package import download_framework
from decorbench.paths import SHIPPED
from decorbench.plan.scripts import TEMPLATE

CONFIG = "bench.toml"
_WORKFLOW_FILE = ".github/workflows/bench.yml"
_SCHEMAS = ".decorbench"
_IGNORED = "reports/runs/"

# Both a TODO_ key and its placeholder value are invalid, so no run can start with either.
_UNFILLED = re.compile(r"\s*TODO_\w+\s*=")

_CONFIG_TEMPLATE = """\
# Fill in each key that begins with TODO_, and take that prefix off. Then run `bench doctor`.
version = 1

[subject]
name = {name}
{origin}

{packages}

# Shell commands that make a new app in an empty folder. [] if there are none.
TODO_scaffold = ""  # [{scaffold}]
# answers = {{ "Project name" = "app" }}  # what to type at its questions

{database}

# inputs = ["models/*"]  # files that a user is meant to write; never corrections
# tools = [{tool}]  # commands whose output is neither generated nor by hand
# guide = "docs/AGENTS.md"  # only where the scaffold does not write an AGENTS.md

# One for each generator. `args` are the words that follow the program; "a|b" for aliases.
{generators}

# `bench truth` checks that the release installs. With examples in [subject.truth], it also
# checks that their output really works.

[run]
tasks = ["first"]  # `bench list` shows the shipped ones
{run}"""
_DATABASE = """\
# Shell commands that create the app's tables in the empty database at $DATABASE_URL.
# If your apps have no database, delete this key and write a feature task.
TODO_materialise = ""  # [{materialise}]
# env = {{ DB_HOST = "{{database.host}}" }}  # also url, port, name, user and password
# ignore_tables = ["*_migrations"]  # the framework's own bookkeeping
# rollback = ["acme migrate down"]  # undoes the last migration
# drift = "acme migrate check"  # exits 0 if the models and the migrations agree"""
_NO_DATABASE = """\
# Only if your apps have a database: the commands that create its tables at $DATABASE_URL.
# materialise = [{materialise}]"""
_UNKNOWN_GENERATOR = """\
[[subject.generators]]
name = "generator"
{program}
# It is [] if every call generates.
TODO_args = ""  # ["generate|g", "model"]"""
_SOURCE = 'source = "."  # packed as a release would pack it, with uncommitted edits'
_FROM_REGISTRY = """\
TODO_ecosystem = ""  # "python"
TODO_packages = ""  # ["acme==1.2"], or for "node", ["acme@1.2.0"]"""
_REQUIRES = """\
# Other packages that an app needs, such as a database driver.
requires = []  # [{driver}]"""
_PACK_AND_INSTALL = """\
# Shell commands, run in a copy of the checkout, that write the release's archives into $ARCHIVES.
TODO_pack = ""  # ["make", "tar -czf $ARCHIVES/release.tar.gz bin"]

# Shell commands that install them, without the checkout. $PREFIX/bin is on the app's PATH.
TODO_install = ""  # ["tar -xzf $ARCHIVES/release.tar.gz -C $PREFIX"]

# toolchain = ["go"]  # this machine's programs that the app needs, if they are outside /usr"""
_TASK = """\
# A small task to try the set-up on. The agent is told what schema.sql holds, and never sees it.
version = 1
kind = "schema"
schema = "schema.sql"
dialect = "sqlite"
asks = ["names", "types", "nullability", "defaults", "keys", "indexes", "actions", "checks"]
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
_FEATURE_TASK = {
    "task.toml": """\
# Ask for a feature in prompt.md, and test it in hidden/, which the agent never sees.
version = 1
kind = "feature"
# For tests in another language than Python, a command that writes JUnit XML:
# hidden_test = "node --test --test-reporter=junit $HIDDEN/*.js > $JUNIT"
# start = "empty"  # the agent must make the app itself
""",
    "prompt.md": "Add a component named `card`.\n",
    "hidden/test_first.py": '''\
"""Write one test for each thing that prompt.md asks. They run in the root of the app."""

from pathlib import Path


def test_the_component_exists():
    assert any(Path("src").rglob("card*"))
''',
}
_OUTLINE = """\
{# A Jinja template of the bash script that takes an app from the schema `before` to `after`.
It is the reference of every task, and the set-up of every change task. Both schemas are in the
form that `bench schema --json` prints. Put in your generator's calls, and then remove this
paragraph and the last line.

set -eu
{% for name in creation_order if name not in before.tables %}
my-framework generate model {{ name | quote }}
  {%- for column in after.tables[name].columns %} {{ (column.name ~ ":" ~ column.type) | quote }}
  {%- endfor %}
{% endfor %}
#}
"""


@dataclass(frozen=True)
class InitOptions:
    #: A package in a registry, to measure in place of a checkout.
    package: str | None = None
    ecosystem: str | None = None
    with_workflow: bool = False
    with_schemas: bool = False


def initialise(root: Path, options: InitOptions) -> Iterator[str]:
    """Write the files that are missing, and yield a line about each step."""
    files: dict[str, str] = {}
    if (root / CONFIG).exists():
        yield f"Kept {CONFIG}, which was already there."
    elif options.package or _has_code(root):
        framework, *others = (
            [download_framework(options.package, options.ecosystem)]
            if options.package
            else detect_frameworks(root)
        )
        yield from _describe_guesses(framework, others)
        origin = f"packages = [{_quoted(options.package)}]" if options.package else _SOURCE
        proposal = propose(framework, _program(framework), options.package or root)
        yield from _describe_proposal(proposal)
        origin = f'ecosystem = "{framework.ecosystem.name}"\n{origin}'
        files = {CONFIG: _config(framework, origin, proposal)}
        ignoring = {} if options.package else framework.ecosystem.task_ignore_files()
        files |= _first_task(root, framework, proposal, ignoring)
    else:
        yield "This folder holds no checkout, so the framework will come from a registry."
        yield "`bench init PACKAGE` would have filled in more."
        unknown = Framework(shipped_ecosystems()["python"], root.name, {}, ())
        files = {CONFIG: _config(unknown, _FROM_REGISTRY, Proposal())}
        files |= _first_task(root, unknown, Proposal(), {})
    if options.with_workflow:
        files[_WORKFLOW_FILE] = github_workflow()
    if options.with_schemas:
        files = _with_schemas(files)
    try:
        yield from (_create(root, name, text) for name, text in files.items())
        yield from _ignore_runs(root / ".gitignore")
    except OSError as error:
        raise InputError(f"cannot write {error.filename}: {error.strerror}.") from None


def _has_code(root: Path) -> bool:
    return any(root.glob("[!.]*"))


def _first_task(
    root: Path, framework: Framework, proposal: Proposal, more: dict[str, str]
) -> dict[str, str]:
    task, reference = _FEATURE_TASK, {}
    if proposal.has_database:
        task = {"task.toml": _TASK, "schema.sql": _SCHEMA}
        reference = {f"decors/subjects/{_name(framework)}/{TEMPLATE}": _OUTLINE}
    files = {} if (root / "tasks/first").exists() else task | more
    return {f"tasks/first/{name}": text for name, text in files.items()} | reference


def _with_schemas(files: dict[str, str]) -> dict[str, str]:
    """Editors find a TOML file's schema by a comment on its first line."""
    files = dict(files)
    for name, schema in (
        (CONFIG, "bench.schema.json"),
        ("tasks/first/task.toml", "task.schema.json"),
    ):
        files[f"{_SCHEMAS}/{schema}"] = (SHIPPED / "reports" / schema).read_text(encoding="utf-8")
        if name in files:
            files[name] = (
                f"#:schema {'../' * name.count('/') or './'}{_SCHEMAS}/{schema}\n{files[name]}"
            )
    return files


def detect_frameworks(root: Path) -> list[Framework]:
    """What each ecosystem finds in the checkout. Those that find a program come first."""
    ecosystems = shipped_ecosystems()
    found = [framework for each in ecosystems.values() if (framework := each.detect(root))]
    found = found or [Framework(ecosystems[CUSTOM], root.name, {}, ())]
    return sorted(found, key=lambda framework: not framework.programs)


def left_to_fill_in(config: Path) -> list[str]:
    lines = enumerate(config.read_text(errors="replace").splitlines(), 1)
    return [f"{config.name}:{number}: {line}" for number, line in lines if _UNFILLED.match(line)]


def _describe_guesses(framework: Framework, others: list[Framework]) -> Iterator[str]:
    manifests = ", ".join(framework.manifests)
    yield f"Guessed from {manifests}:" if manifests else "Found no manifest that the bench knows:"
    yield f"  name       {_name(framework)}"
    alternatives = "".join(f" (there is a {other.manifests[0]} too)" for other in others)
    yield f"  ecosystem  {framework.ecosystem.name}{alternatives}"
    if framework.workspaces:
        yield f"  packages   {', '.join(framework.workspaces)}"
    if program := _program(framework):
        rest = ", ".join(name for name in framework.programs if name != program)
        also = f"; also found: {rest}" if rest else ""
        yield f"  program    {program} (in {framework.programs[program]}{also})"


def _describe_proposal(proposal: Proposal) -> Iterator[str]:
    if proposal.fault:
        yield f"  Its help could not be read: {proposal.fault}"
    for each in proposal.generators:
        yield f"  generator  {' '.join((each.program, *each.args))}"
    if proposal.generators:
        yield "  A program may have more commands inside an app. `bench doctor` will list those."
    if not proposal.has_database:
        yield "  database   none is mentioned, so tasks/first outlines a feature task: rewrite it"


def _config(framework: Framework, origin: str, proposal: Proposal) -> str:
    program = _program(framework)
    command = program or _name(framework)
    driver = framework.ecosystem.file.example_driver
    scaffolder = next((name for name in framework.programs if name.startswith("create-")), None)
    usual = {"init": "init", "startproject": "startproject app"}
    first_commands = (usual[g.name] for g in proposal.generators if g.name in usual)
    unknown = 'TODO_program = ""  # a program that you install, or a file of the app: "manage.py"'
    rows = "".join(
        f"    {{ name = {_quoted(g.name)}, program = {_quoted(g.program)}, "
        f"args = {json.dumps(g.args)} }},\n"
        for g in proposal.generators
    )
    database = _DATABASE if proposal.has_database else _NO_DATABASE
    return _CONFIG_TEMPLATE.format(
        name=_quoted(_name(framework)),
        origin=origin,
        packages=_REQUIRES.format(driver=_quoted(driver)) if driver else _PACK_AND_INSTALL,
        scaffold=_quoted(
            f"{scaffolder} ." if scaffolder else f"{command} {next(first_commands, 'new')} ."
        ),
        database=database.format(materialise=_quoted(f"{command} migrate")),
        tool=_quoted(f"{command} install"),
        generators=f"generators = [\n{rows}]"
        if rows
        else _UNKNOWN_GENERATOR.format(
            program=f"program = {_quoted(program)}" if program else unknown
        ),
        run='# database = "sqlite"  # postgres by default\n' * proposal.has_database,
    )


def _name(framework: Framework) -> str:
    """The subject's name is also a folder's name, so it cannot hold an npm scope's slash."""
    return re.sub(r"[^\w.]+", "-", framework.name).strip("-.") or "framework"


def _program(framework: Framework) -> str | None:
    """Guess the generator's program. It prefers the framework's own name, then the shortest."""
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
