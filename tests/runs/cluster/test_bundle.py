from pathlib import Path

import pytest

from decorbench.decor.archives import FetchedArchives
from decorbench.decor.build import BuildInputs
from decorbench.errors import InputError
from decorbench.plan.plan import RunOptions
from decorbench.runs.executors.cluster import bundle
from decorbench.runs.executors.cluster.bundle import AgentFlags, RunBundle, pack, unpack
from decorbench.runs.planning import LoadedProject


@pytest.fixture
def sent(bench):
    bench.edit('archives = ["dist/*.whl"]', 'source = "."')
    (bench.root / "tasks" / "shop" / "schema.sql").rename(bench.root.parent / "apart.sql")
    bench.edit('"schema.sql"', '"../../../apart.sql"', "tasks/shop/task.toml")
    session = LoadedProject.open(None, RunOptions())
    build_inputs = BuildInputs(FetchedArchives(tuple(bench.root.glob("dist/*.whl")), ()), (), ())
    return RunBundle(
        session.plan, build_inputs, session.judges, AgentFlags("codex", "openai:m"), None
    )


def test_a_worker_gets_all_that_defines_the_run_out_of_sight_but_no_checkout(sent, tmp_path):
    root = tmp_path / "worker"
    [got] = unpack(pack([sent]), root, Path("/srv/dask"))
    needed = [got.plan.tasks[0].answer, *got.build_inputs.own.files, got.judges[0].samples]
    needed.append(got.plan.decor_folders[0] / "agents" / "codex.toml")
    assert all(path.is_relative_to(root) and path.exists() for path in needed)
    assert not list(root.rglob("cli.py"))
    assert {root, Path("/srv/dask"), sent.plan.source} <= set(got.plan.secrets)
    assert (got.plan.source, got.plan.subject.hashed) == (None, sent.plan.subject.hashed)


def test_too_much_to_send_is_refused_with_the_largest_file(sent, monkeypatch):
    monkeypatch.setattr(bundle, "MOST_BYTES", 2**20)
    (sent.plan.tasks[0].folder / "dump.bin").write_bytes(bytes(2**20))
    with pytest.raises(InputError, match=r"at most 1 MB.*dump\.bin"):
        pack([sent])
