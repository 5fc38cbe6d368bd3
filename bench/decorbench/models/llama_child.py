"""Runs llama.cpp's server. It reads its settings from stdin, and prints its address to stdout."""

import ctypes
import json
import os
import sys
import threading


def main() -> None:
    settings = json.loads(sys.stdin.readline())
    threading.Thread(target=_exit_with_parent).start()
    # Whatever llama.cpp prints belongs in the log.
    stdout = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)

    # By default a thread spins for long while it waits for another. On a machine with a busy
    # core, that made replies six times slower.
    os.environ["GOMP_SPINCOUNT"] = "1000"
    if settings["kernels"]:
        ctypes.CDLL(settings["kernels"])  # of two functions with one name, the first loaded is used
    import xllamacpp  # type: ignore[import-untyped]

    params = xllamacpp.CommonParams()
    params.model.path = settings["path"]
    params.api_keys = [settings["key"]]
    params.hostnames = ["127.0.0.1"]
    params.ui = params.endpoint_slots = params.warmup = params.fit_params = False
    params.verbosity = 2  # warnings and errors
    params.n_ctx = settings["context"]
    params.n_gpu_layers = 0
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = settings["threads"]
    # Weights are repacked for the CPU, so a mapped file would be in memory twice.
    params.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
    # By default, up to 8 GB of earlier conversations are kept.
    params.cache_ram_mib = 0
    # A rewritten file mostly repeats the old one, so its next tokens are guessed from the prompt.
    params.speculative.types = [
        xllamacpp.common_speculative_type.COMMON_SPECULATIVE_TYPE_NGRAM_SIMPLE
    ]
    params.speculative.ngram_simple.size_n, params.speculative.ngram_simple.size_m = 4, 7
    params.slot_save_path = settings["states"]
    server = xllamacpp.Server(params)
    print(server.listening_address, file=stdout, flush=True)
    threading.Event().wait()


def _exit_with_parent() -> None:
    """The pipe closes however the bench ends, kill -9 included."""
    sys.stdin.read()
    os._exit(0)


if __name__ == "__main__":
    try:
        main()
    except Exception as error:
        print(f"{type(error).__name__}: {error}", file=sys.stderr, flush=True)
        os._exit(1)
