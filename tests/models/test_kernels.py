"""The kernels that are compiled for this processor. The source, compiler and model are real."""

import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from decorbench.models import kernels
from decorbench.models.embedded import EmbeddedWeights
from decorbench.models.llama import serve
from decorbench.progress import Silent


def test_the_source_is_that_of_the_installed_runtime():
    assert kernels.SOURCE.split()[0] == f"xllamacpp=={version('xllamacpp')}"


@pytest.mark.slow
def test_they_take_the_place_of_the_wheels_and_give_the_same_odds_to_the_bit():
    subprocess.run([sys.executable, "-m", kernels.__name__], check=True)
    compiled, weights = kernels.compiled_kernels(), EmbeddedWeights().fetch(Silent())
    request = {"prompt": "A harbour has quays, and boats. " * 5, "n_predict": 2, "n_probs": 5}

    def odds(library):
        with serve(weights, 256, library) as server:
            answer = server.call("/completion", {**request, "temperature": 0})
        return answer["completion_probabilities"]

    assert odds(compiled) == odds(None)
    bindings = subprocess.run(
        [sys.executable, "-c", f"import ctypes; ctypes.CDLL({str(compiled)!r})"],
        env={"LD_DEBUG": "bindings"},
        capture_output=True,
        text=True,
    ).stderr.splitlines()
    (product,) = (line for line in bindings if line.endswith("`ggml_gemm_q4_0_8x8_q8_0'"))
    assert f"xllamacpp.abi3.so [0] to {compiled}" in product


def test_a_run_does_not_wait_for_the_compile_and_leaves_no_process(tmp_path, monkeypatch):
    monkeypatch.setenv("BENCH_CACHE", str(tmp_path))
    monkeypatch.setattr(kernels, "would_be_faster", lambda: True)
    children = Path("/proc/thread-self/children")
    before = set(children.read_text().split())
    with kernels.compiling_kernels():
        assert len(set(children.read_text().split()) - before) == 1
        assert kernels.compiled_kernels() is None
    assert set(children.read_text().split()) <= before
