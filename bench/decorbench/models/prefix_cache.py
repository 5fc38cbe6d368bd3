"""Keeps what a local model has read of a trial's first message, which every repeat shares.

Only the reading is kept. Each reply is sampled anew.
"""

import shutil
from functools import partial
from pathlib import Path

from decorbench.models.llama import LlamaServer
from decorbench.paths import cached, remove
from decorbench.records import digest, file_digest

#: A token costs the embedded model 200 KB, so only the latest few openings stay.
_KEPT = 6
_STATE = "state"


def begin_with(tokens: list[int], server: LlamaServer, model_digest: str) -> None:
    """Leave the model having read these tokens and nothing else.

    Rounding depends on how a prompt was batched. Every conversation starts from a saved state,
    so its seed reproduces it whatever the model did before.
    """
    key, read = digest(model_digest, tokens)[:24], partial(_read, tokens, server)
    folder = cached("openings", key, read)
    if not _is_whole(folder):
        remove(folder)
        cached("openings", key, read)
    folder.touch()
    (server.states / _STATE).symlink_to(folder / _STATE)
    try:
        server.call("/slots/0?action=restore", {"filename": _STATE})
    finally:
        (server.states / _STATE).unlink()
    kept = (path for path in folder.parent.iterdir() if not path.suffix)
    for stale in sorted(kept, key=lambda path: path.stat().st_mtime)[:-_KEPT]:
        remove(stale)


def _read(tokens: list[int], server: LlamaServer, folder: Path) -> None:
    server.call("/completion", {"prompt": tokens, "n_predict": 1, "cache_prompt": False})
    server.call("/slots/0?action=save", {"filename": _STATE})
    shutil.move(server.states / _STATE, folder)
    (folder / file_digest(folder / _STATE)).touch()


def _is_whole(folder: Path) -> bool:
    return (folder / _STATE).exists() and (folder / file_digest(folder / _STATE)).exists()
