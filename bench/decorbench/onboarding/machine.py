"""Checks the machine. Each function describes what it found, or raises an error with the fix."""

import shutil
import tempfile

from decorbench.databases.base import DatabaseServer
from decorbench.errors import DecorError
from decorbench.log import run_logged
from decorbench.models.embedded import GGUF, EmbeddedWeights
from decorbench.models.kernels import compiler, would_be_faster
from decorbench.models.llama import WRONG_PROCESSOR, runs_on_this_processor
from decorbench.paths import cache_root
from decorbench.sandbox.programs import bubblewrap, install_hint
from decorbench.sandbox.sandbox import open_sandbox
from decorbench.sandbox.spec import SandboxSpec


def cache() -> str:
    try:
        cache_root().mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=cache_root()).close()
    except OSError as error:
        raise DecorError(
            f"cannot write in {cache_root()}: {error.strerror}.\nSet BENCH_CACHE to another folder."
        ) from None
    return f"{cache_root()}, with {shutil.disk_usage(cache_root()).free / 1e9:.0f} GB free"


def sandbox() -> str:
    with open_sandbox(SandboxSpec()):
        return f"{_version(bubblewrap())}, with every process followed by ptrace"


def database_server(server: DatabaseServer) -> str:
    with server.open_empty(SandboxSpec()):
        return f"{server.version()} starts in the sandbox"


def git() -> str:
    if not shutil.which("git"):
        raise DecorError(f"git is not installed.\n{install_hint('git')}")
    return _version("git")


def embedded_model() -> str:
    weights = EmbeddedWeights()
    if not runs_on_this_processor():
        return f"{weights.name} cannot run here: {WRONG_PROCESSOR}"
    is_slow = would_be_faster() and not compiler()
    advice = ". It needs a C++ compiler to use this processor's AVX-512" if is_slow else ""
    if any((cache_root() / "models").glob(f"*-{weights.digest[:12]}/{GGUF}")):
        return f"{weights.name} is cached{advice}"
    size = f"{sum(pin.size for pin in weights.pins) / 1e9:.1f} GB"
    return f"{weights.name} is not cached: the first run that uses it downloads {size}{advice}"


def _version(program: object) -> str:
    return run_logged([str(program), "--version"]).stdout.strip()
