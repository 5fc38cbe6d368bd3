"""`--scheduler`: what the command line needs of a cluster. Dask is imported once it is known."""

import ipaddress
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import get_args
from urllib.parse import urlsplit

from decorbench.agents.agent import Agent
from decorbench.agents.choose import choose_agent
from decorbench.agents.script import ScriptAgent
from decorbench.errors import InputError
from decorbench.models.endpoint import Provider
from decorbench.plan.plan import Plan
from decorbench.progress import Progress, Silent
from decorbench.runs.cell import Cell
from decorbench.runs.executors.base import Executor
from decorbench.runs.executors.cluster.bundle import AgentFlags, RunBundle, pack
from decorbench.runs.executors.local import LocalExecutorFactory
from decorbench.trials.budget import Spending


class ClusterExecutorFactory:
    """Creates the executor that runs trials through a Dask scheduler."""

    def __init__(self, address: str, jobs: int | None, progress: Progress) -> None:
        if not find_spec("distributed"):
            raise InputError(
                "--scheduler needs Dask, here and on each worker. Install decorbench with its "
                "extra, as in `pip install '.[dask]'`."
            )
        self._address = _checked(address)
        self._jobs = jobs
        self._progress = progress

    @staticmethod
    def choose_agent(name: str, model: str | None, plan: Plan, progress: Progress) -> Agent:
        """The client's agent is only described in the report. Each worker makes its own."""
        if plan.decor.checkout == "readable":
            raise InputError(
                f'the decor "{plan.decor_name}" shows the checkout, which no worker is sent. '
                "Leave --scheduler out, or split the run with --shard."
            )
        # Only the workers need keys, so the client's own are not read.
        keys = {f"{provider.upper()}_API_KEY": "on-the-workers" for provider in get_args(Provider)}
        return choose_agent(name, model, plan, progress, {**os.environ, **keys})

    @contextmanager
    def __call__(self, cells: Sequence[Cell], spending: Spending, left: int) -> Iterator[Executor]:
        from decorbench.runs.executors.cluster.client import connect_to_scheduler
        from decorbench.runs.executors.cluster.executor import ClusterExecutor

        packed = pack([_bundle(cell) for cell in cells])
        each = LocalExecutorFactory(left, Silent()).size(
            [cell.agent.instrument for cell in cells], spending, cells[0].plan.budget.most_memory_mb
        )
        most = self._jobs or left
        with connect_to_scheduler(self._address) as link:
            yield ClusterExecutor(
                link, cells, packed, spending, self._progress, most=most, most_each=each
            )


def _bundle(cell: Cell) -> RunBundle:
    name, model = cell.agent_and_model
    if model and model.startswith("gguf:"):
        model = f"gguf:{Path(model.removeprefix('gguf:')).expanduser().absolute()}"
    agent = cell.agent if isinstance(cell.agent, ScriptAgent) else AgentFlags(name, model)
    return RunBundle(
        cell.plan, cell.decor.build_inputs, tuple(cell.judges), agent, cell.setting.fingerprint
    )


def _checked(address: str) -> str:
    address = address.strip()
    with suppress(ValueError):
        url = urlsplit(address if "://" in address else f"tcp://{address}")
        if url.scheme in ("tcp", "tls", "ws", "wss") and url.hostname and url.port:
            _require_encryption(url.scheme, url.hostname)
            return f"{url.scheme}://{url.netloc}"
    raise InputError(f'--scheduler takes an address such as tcp://10.0.0.5:8786, not "{address}".')


def _require_encryption(scheme: str, host: str) -> None:
    """Whoever can reach a scheduler can read the archives and the tasks, and run any program."""
    import dask
    import distributed  # noqa: F401  (it gives Dask's settings their defaults)

    is_loopback = host == "localhost"
    with suppress(ValueError):
        is_loopback = ipaddress.ip_address(host).is_loopback
    is_waived = dask.config.get("distributed.comm.require-encryption") is False
    if not (is_loopback or is_waived or scheme in ("tls", "wss")):
        raise InputError(
            f"the scheduler at {host} is on another machine, and {scheme}:// is not encrypted. "
            "Use tls://, with the certificates in Dask's `distributed.comm.tls` settings. On a "
            "network that you trust, set DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION=False."
        )
