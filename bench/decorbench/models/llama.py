"""A llama.cpp server on loopback, behind a key that only this run knows.

It has a process of its own, because llama.cpp takes over Ctrl-C, writes to the terminal,
and aborts on a model that it cannot load.
"""

import json
import os
import secrets
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

from decorbench.cache import Entry
from decorbench.errors import DecorError, last_lines
from decorbench.log import run_logged
from decorbench.models.kernels import processor_flags
from decorbench.paths import scratch

#: A full context takes far less than this on one slow core, so only a hung server reaches it.
_REPLY_SECONDS = 1800
#: Generating is limited by memory bandwidth, so more threads than this do not help.
_MOST_THREADS = 8

_STATE = "state"
WRONG_PROCESSOR = (
    "llama.cpp needs an instruction that this processor lacks (SIGILL). On x86-64 it needs AVX2. "
    "Use a remote model, such as --model openai:NAME."
)


@dataclass(frozen=True)
class LlamaServer:
    address: str
    key: str = field(repr=False)
    log: Path
    #: The folder in which the server saves and restores its state.
    states: Path

    def call(self, route: str, body: dict[str, Any] | None = None) -> Any:
        headers = {"Authorization": f"Bearer {self.key}", "Content-Type": "application/json"}
        try:
            # Unlike urllib, http.client never sends this through the user's proxy.
            with closing(HTTPConnection(self.address, timeout=_REPLY_SECONDS)) as connection:
                connection.request("POST" if body else "GET", route, json.dumps(body), headers)
                response = connection.getresponse()
                answer = response.read().decode(errors="replace")
        except (OSError, HTTPException) as error:
            raise DecorError(
                f"the model stopped answering ({error}). Did the machine run out of memory?\n"
                f"{_end_of(self.log)}"
            ) from None
        if response.status != 200:
            raise DecorError(f"llama.cpp answered {response.status}:\n{last_lines(answer)}")
        return json.loads(answer)


@contextmanager
def serve(path: Path, context: int, kernels: Path | None) -> Iterator[LlamaServer]:
    key = secrets.token_urlsafe()
    threads = min(len(os.sched_getaffinity(0)), _MOST_THREADS)
    settings = {"path": str(path), "key": key, "context": context, "threads": threads}
    settings["kernels"] = kernels and str(kernels)
    with (
        scratch() as folder,
        (folder / "log").open("wb") as log,
        subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("llama_child.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            start_new_session=True,
        ) as child,
    ):
        assert child.stdin and child.stdout
        try:
            print(json.dumps({**settings, "states": f"{folder}/"}), file=child.stdin, flush=True)
            address = child.stdout.readline().strip().removeprefix("http://")
            if not address and child.wait(_REPLY_SECONDS) == -signal.SIGILL:
                raise DecorError(WRONG_PROCESSOR)
            if not address:
                raise DecorError(
                    f"llama.cpp could not load {path}:\n{_end_of(folder / 'log')}\n"
                    "If it is damaged, fetch it again. For the embedded model, delete its folder."
                )
            yield LlamaServer(address, key, folder / "log", folder)
        finally:
            child.kill()
            child.wait()


def runs_on_this_processor() -> bool:
    """Tells without a model, so that nobody downloads one in vain."""
    if (flags := processor_flags()) and "avx2" not in flags:
        return False
    return run_logged([sys.executable, "-P", "-c", "import xllamacpp"]).returncode != -signal.SIGILL


def _end_of(log: Path) -> str:
    return last_lines(log.read_text(errors="replace"))


def restore_prefix(tokens: list[int], server: LlamaServer, model_digest: str) -> None:
    """Put the model in the state of having read these tokens and nothing else.

    Every repeat of a task shares its first message, so that state is cached. Replies never are.
    Rounding depends on how a prompt was batched, so even the first trial starts from the saved
    state. A seed then reproduces a conversation, whatever the model did before.
    """
    entry = Entry("openings", model_digest, tokens)
    folder = entry.fill(partial(_read_and_save, tokens, server))
    (server.states / _STATE).symlink_to(folder / _STATE)
    try:
        server.call("/slots/0?action=restore", {"filename": _STATE})
    finally:
        (server.states / _STATE).unlink()


def _read_and_save(tokens: list[int], server: LlamaServer, folder: Path) -> None:
    server.call("/completion", {"prompt": tokens, "n_predict": 1, "cache_prompt": False})
    server.call("/slots/0?action=save", {"filename": _STATE})
    shutil.move(server.states / _STATE, folder)
