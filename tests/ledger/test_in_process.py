import json
import tarfile
from dataclasses import astuple

import pytest

ARGS = 'args = ["make", "entity|e|all"]'
NODE_FILES = {
    "package.json": json.dumps({"name": "acme", "version": "1.0.0", "bin": {"acme": "bin.js"}}),
    "bin.js": "#!/usr/bin/env node\nrequire('./plain.js').make(process.argv[3])",
    "plain.js": "exports.make = (name) => require('fs').writeFileSync(name + '.txt', name)",
    "bundled.js": """
        const make = (name) => require('fs').writeFileSync(name + '.txt', name);
        Object.defineProperty(exports, 'make', { get: () => make, enumerable: true });""",
    "modern.mjs": """
        import { writeFile } from 'fs/promises';
        export const other = 1;
        export const make = async (name) => writeFile(name + '.txt', name);""",
}
NODE_SUBJECT = """
    run = { tasks = ["shop"], database = "sqlite" }
    [subject]
    name = "acme"
    ecosystem = "node"
    archives = ["acme.tgz"]
    materialise = ["true"]
    generators = [
        { name = "plain", program = "acme", args = ["make"], function = "acme/plain.js:make" },
        { name = "bundled", program = "acme", args = ["b"], function = "acme/bundled.js:make" },
        { name = "modern", program = "acme", args = ["m"], function = "acme/modern.mjs:make" },
    ]
"""


def name_function(bench, function):
    bench.edit(ARGS, f'{ARGS}\nfunction = "{function}"')


def test_a_python_function_counts_once_however_it_is_reached(bench):
    name_function(bench, "acme.cli:make_entity")
    trial = bench.trial("""
        acme make entity by_command
        PYTHONPATH=. python - <<'END'
from acme.cli import make_entity
make_entity("first", "a:int")
open("tables/first.sql", "a").write("-- mine\\n")
make_entity("second")
make_entity("third", "a:nonsense")
END
    """)
    assert astuple(trial.generator_calls) == (3, 0, 1, 0)
    assert trial.calls[1].args == ("first", "a:int")
    assert "unknown type" in trial.calls[3].output
    assert (astuple(trial.manual), trial.caveats) == ((1, 1, 0, 0), ())


def test_a_function_that_does_not_exist_cannot_pass_for_no_calls(bench):
    name_function(bench, "acme.cli:make_entty")
    [trial] = bench.run(script="python -c 'import acme.cli'").report.trials
    assert '"acme.cli:make_entty" is no function' in trial.cause


@pytest.mark.slow
def test_a_node_function_counts_in_commonjs_a_bundle_and_an_es_module(bench, tmp_path):
    (tmp_path / "package").mkdir()
    for name, text in NODE_FILES.items():
        (tmp_path / "package" / name).write_text(text)
    with tarfile.open(bench.root / "acme.tgz", "w:gz") as tarball:
        tarball.add(tmp_path / "package", "package")
    (bench.root / "bench.toml").write_text(NODE_SUBJECT)
    trial = bench.trial("""
        npx acme make a
        node -e "require('acme/plain.js').make('b'); require('acme/bundled.js').make('c')"
        node --input-type=module -e "
            import { make, other } from 'acme/modern.mjs';
            import { make as plain } from 'acme/plain.js';
            plain('d'); await make('e' + other); await make('no/folder')"
    """)
    assert [(call.name, call.args[-1], call.outcome) for call in trial.calls] == [
        ("plain", "a", "ok"),
        ("plain", "b", "ok"),
        ("bundled", "c", "ok"),
        ("plain", "d", "ok"),
        ("modern", "e1", "ok"),
        ("modern", "no/folder", "failed"),
    ]
    assert trial.edits == ()
