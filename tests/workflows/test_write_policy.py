from types import SimpleNamespace

import pytest

from decorbench.ledger.files import Store
from decorbench.ledger.restoring import undo
from decorbench.ledger.snapshots import Snapshotter
from decorbench.plan.subject import USUAL_TEST_FILES
from decorbench.sandbox.sandbox import open_sandbox
from decorbench.sandbox.spec import APP, Mount, SandboxSpec
from decorbench.workflows.write_policy import WritePolicy


@pytest.fixture
def stage(tmp_path):
    """Runs bash under a write policy. Returns what had to be undone, and what is left changed."""
    app, store = tmp_path / "app", Store(tmp_path / "store")
    for path in ("main.js", "src/a.js", "src/a.test.js", "lib/b.js", "node_modules/c/index.js"):
        (app / path).parent.mkdir(parents=True, exist_ok=True)
        (app / path).write_text("old\n")
    copy = SimpleNamespace(
        app=app,
        folder=tmp_path,
        sandbox_spec=SandboxSpec((Mount(app, APP, writable=True),), cwd=APP),
        decor=SimpleNamespace(ecosystem=SimpleNamespace(dependencies="app/node_modules")),
    )

    def snapshot():
        snapshotter = Snapshotter(app, store)
        snapshotter.scan()
        return snapshotter.tree

    def run(writes, command):
        policy, before = WritePolicy.of(writes, USUAL_TEST_FILES), snapshot()
        with open_sandbox(policy.sandbox_spec(copy, before)) as sandbox:
            sandbox.run(command, seconds=60)
        undone = policy.forbidden_changes(before, snapshot())
        undo(undone, before, app, store)
        after = snapshot()
        changed = {p for p in {*before, *after} if before.get(p) != after.get(p)}
        return undone, {path for path in changed if not (app / path).is_dir()}

    return run


def test_a_writer_of_tests_may_put_one_anywhere_and_change_nothing_else(stage, tmp_path):
    command = """
        echo | tee main.js src/a.js src/a.test.js lib/b.test.js lib/new.js node_modules/c/index.js
        mv lib gone; mv node_modules gone; rm main.js"""
    assert stage("tests", command) == (("lib/new.js",), {"src/a.test.js", "lib/b.test.js"})
    assert (tmp_path / "app/node_modules/c/index.js").read_text() == "old\n"


def test_in_a_large_app_a_folder_with_no_test_is_locked_whole(stage):
    stage("anything", "touch lib/{1..300}.js")
    command = "echo | tee lib/1.js lib/new.js src/a.js src/b.test.js; mkdir test; touch test/a.js"
    assert stage("tests", command) == ((), {"src/b.test.js", "test/a.js"})


def test_a_link_is_never_mounted_and_never_written_through(stage, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "x.test.js").write_text("of the host")
    stage("anything", f"ln -s {outside}/x.test.js y.test.js; mkdir d; ln -s none d/x.test.js")
    command = f"cp y.test.js stolen; rm -r d; ln -s {outside} d"
    assert stage("code", command) == (("d/x.test.js",), set())
    assert (outside / "x.test.js").read_text() == "of the host"


def test_a_file_that_takes_a_folders_place_is_undone(stage):
    stage("anything", "mkdir empty")
    assert stage("tests", "rmdir empty; echo >empty") == (("empty",), set())
