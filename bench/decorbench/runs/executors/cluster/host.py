"""The process that runs one client's trials on a worker: prepared once, and forked for each."""

import os
import signal
import socket
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NoReturn

from decorbench.agents.agent import Agent
from decorbench.agents.choose import choose_agent
from decorbench.errors import BenchError, RefusalError
from decorbench.forks import die_with
from decorbench.paths import remove, scratch
from decorbench.progress import Silent
from decorbench.runs.cell import Cell, CellSpec
from decorbench.runs.executors.cluster.bundle import AgentFlags, RunBundle, unpack
from decorbench.runs.executors.cluster.evidence import deliver
from decorbench.runs.executors.cluster.messages import HostReady, TrialRequest, read, write
from decorbench.runs.folder import RunFolder
from decorbench.trials.budget import Spending


def main(door: socket.socket, dask_folder: Path) -> None:
    signal.signal(signal.SIGTERM, _interrupt_once)
    threading.Thread(target=_leave_with_the_worker, daemon=True).start()
    lines = _lines(door)
    with suppress(KeyboardInterrupt), scratch() as root, ExitStack() as loaded:
        with next(lines) as line:
            try:
                bundles = unpack(line.recv_bytes(), root / "sent", dask_folder)
                runs = _prepare(bundles, root, loaded)
            except (BenchError, OSError) as fault:
                line.send_bytes(write(HostReady(refusal=str(fault))))
                return
            line.send_bytes(write(HostReady(decors=tuple(run.report.decor for run in runs))))
        _serve(lines, partial(_attempt, runs, root), door)


def _prepare(bundles: Sequence[RunBundle], root: Path, loaded: ExitStack) -> list[Cell]:
    runs: list[Cell] = []
    for arm, bundle in enumerate(bundles):
        plan, named = bundle.plan, bundle.agent
        agent: Agent = (
            choose_agent(named.agent, named.model, plan, Silent())
            if isinstance(named, AgentFlags)
            else named
        )
        # Arms with one instrument share it, so that its model is loaded once.
        agent = next((r.agent for r in runs if r.agent.instrument == agent.instrument), agent)
        folder = RunFolder.create(root / f"arm-{arm}")
        runs.append(run := Cell(CellSpec(plan, agent, bundle.judges), folder, Silent()))
        run.prepare(bundle.build_inputs)
        assert run.report.fingerprint
        own, wanted = asdict(run.report.fingerprint), asdict(bundle.fingerprint)
        if parts := [part for part in wanted if own[part] != wanted[part]]:
            raise RefusalError(f"its fingerprint differs in: {', '.join(parts)}.")
    for agent in {id(run.agent): run.agent for run in runs}.values():
        loaded.enter_context(agent.ready())
    return runs


def _attempt(runs: Sequence[Cell], root: Path, line: Connection) -> None:
    order = read(line.recv_bytes(), TrialRequest)
    run = runs[order.trial_id.arm]
    spending = Spending(runs[0].plan.budget.run)
    spending.add(order.spent)
    # A store of its own, so that what it holds at the end is what to send.
    run.folder = RunFolder.create(root / f"trial-{os.getpid()}")
    try:
        fault = run.attempt(order.trial_id, spending).fault
        line.send_bytes(
            write(deliver(run.folder_of(order.trial_id), str(fault) if fault else None))
        )
    finally:
        remove(run.folder.path)


def _serve(
    lines: Iterator[Connection], attempt: Callable[[Connection], None], door: socket.socket
) -> None:
    host, forks = os.getpid(), set[int]()
    try:
        for line in lines:
            with line:
                if (pid := os.fork()) == 0:
                    door.close()
                    _be_a_fork(host, partial(attempt, line))
            forks = {fork for fork in (*forks, pid) if not os.waitpid(fork, os.WNOHANG)[0]}
    finally:
        for fork in forks:
            os.kill(fork, signal.SIGTERM)
        for fork in forks:
            os.waitpid(fork, 0)


def _be_a_fork(host: int, work: Callable[[], None]) -> NoReturn:
    try:
        die_with(host)
        work()
    except Exception:
        traceback.print_exc()  # into the worker's log
    finally:
        os._exit(0)


def _lines(door: socket.socket) -> Iterator[Connection]:
    while descriptors := socket.recv_fds(door, 1, 1)[1]:
        os.set_inheritable(descriptors[0], False)
        yield Connection(descriptors[0])
    signal.pause()  # the worker is gone, and the signal that says so must not cut the cleaning


def _leave_with_the_worker() -> None:
    os.read(0, 1)
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)


def _interrupt_once(*_: object) -> NoReturn:
    signal.signal(signal.SIGTERM, lambda *_: None)
    raise KeyboardInterrupt


if __name__ == "__main__":
    os.set_inheritable(int(sys.argv[1]), False)
    main(socket.socket(fileno=int(sys.argv[1])), Path(sys.argv[2]))
