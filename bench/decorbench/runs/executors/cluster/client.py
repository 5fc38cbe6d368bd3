"""The connection to a Dask scheduler. Every wait on it has a time limit."""

import logging
import operator
import pkgutil
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any
from uuid import uuid4

import dask
from dask.utils import parse_timedelta
from distributed import Client, Future

from decorbench.errors import DecorError

_WORKER = "decorbench.runs.executors.cluster.worker"


class SchedulerClient:
    def __init__(self, client: Client, address: str, timeout: float) -> None:
        self._client = client
        self._address = address
        #: How many seconds a scheduler, or a first worker, is waited for.
        self.timeout = timeout

    def workers(self) -> dict[str, int]:
        """The number of threads of each, by its address."""
        with self._answering():
            assert self._client.scheduler
            ask = self._client.scheduler.ncores
            return dict(self._client.sync(ask, callback_timeout=self.timeout))

    def call(self, worker: str, function: str, *args: str | bytes) -> Future[Any]:
        """The worker looks the function up by name, so the scheduler never has to import it."""
        with self._answering():
            there = {"workers": [worker], "pure": False}
            found = self._client.submit(pkgutil.resolve_name, f"{_WORKER}:{function}", **there)
            key = f"decorbench-{function}-{uuid4().hex}"
            future: Future[Any] = self._client.submit(operator.call, found, *args, key=key, **there)
            return future

    def result(self, future: Future[Any]) -> Any:
        """A finished call's value, or the error that it raised, or None if it was lost."""
        try:
            return future.result(timeout=self.timeout)
        except (CancelledError, TimeoutError):
            return None
        except Exception as error:
            return error if future.status == "error" else None

    @contextmanager
    def _answering(self) -> Iterator[None]:
        try:
            yield
        except Exception:  # what Dask raises depends on how far its own shutdown has come
            raise DecorError(
                f"the Dask scheduler at {self._address} stopped answering. The trials that had "
                "ended are kept, and --resume carries on."
            ) from None


@contextmanager
def connect_to_scheduler(address: str) -> Iterator[SchedulerClient]:
    timeout = parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
    # Each fault that Dask would log with a traceback is reported by the executor in a sentence.
    for name in ("distributed", "distributed.client", "tornado.application"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1GB"}):
        try:
            client = Client(address, timeout=timeout, set_as_default=False, direct_to_workers=False)
        except Exception as error:
            reason = error.__cause__ or error
            raise DecorError(
                f"no Dask scheduler answered at {address} within {timeout:g} s ({reason}). "
                "Start one with `dask scheduler`; --resume then carries on."
            ) from None
        try:
            yield SchedulerClient(client, address, timeout)
        finally:
            with suppress(Exception):
                client.close(timeout=timeout)
