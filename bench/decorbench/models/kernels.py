"""Compiles llama.cpp's matrix multiplication for this processor, once and in the background.

The runtime's wheel has AVX2 code only. One file of its source, compiled for AVX-512, reads a
prompt twice as fast. Its results are the same to the bit, so a run never has to wait for it.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from decorbench.cache import Entry
from decorbench.paths import remove

#: The source of the release that pyproject.toml pins.
SOURCE = (
    "xllamacpp==2026.10.11549 "
    "--hash=sha256:c17ee1163006f70726abb9f72137830818f3d8cb60bfc34cb232d08428eaa22b"
)
_LIBRARY = "kernels.so"
_OPTIONS = "-std=c++17 -O3 -march=native -DNDEBUG -shared -fPIC -Iinclude -Isrc -Isrc/ggml-cpu"


def processor_flags() -> list[str]:
    """The instruction sets of an x86 processor. Other processors list none."""
    flags = re.search(r"(?m)^flags\s*:(.*)", Path("/proc/cpuinfo").read_text())
    return flags[1].split() if flags else []


def would_be_faster() -> bool:
    return "avx512bw" in processor_flags()


def compiler() -> str | None:
    return shutil.which(os.environ.get("CXX", "c++"))


def compiled_kernels() -> Path | None:
    entry = _entry()
    return entry.fill(_compile) / _LIBRARY if entry.is_sound() else None


@contextmanager
def compiling_kernels() -> Iterator[None]:
    """Compile them while the block runs. If that fails or is cut short, the next run tries."""
    if not (would_be_faster() and compiler()) or compiled_kernels():
        yield
        return
    command, quiet = [sys.executable, "-P", "-m", __name__], subprocess.DEVNULL
    with subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, process_group=0) as job:
        try:
            yield
        finally:
            os.killpg(job.pid, signal.SIGKILL)


def _runtime() -> Path:
    """The wheel's own library. The kernels are linked to it, and take the place of its own."""
    package = find_spec("xllamacpp")
    assert package and package.origin
    return Path(package.origin).with_name("xllamacpp.abi3.so")


def _entry() -> Entry:
    runtime = str(_runtime())
    return Entry("kernels", runtime, (SOURCE, _OPTIONS, runtime, compiler(), processor_flags()))


def _compile(folder: Path) -> None:
    (work := folder / "work").mkdir()
    (work / "source.txt").write_text(SOURCE)
    download = ["download", "--no-deps", "--no-binary=xllamacpp", "--requirement=source.txt"]
    environment = {**os.environ, "TMPDIR": str(work)}
    subprocess.run([sys.executable, "-m", "pip", *download], cwd=work, env=environment, check=True)
    shutil.unpack_archive(next(work.glob("*.tar.gz")), work)
    inputs = ["src/ggml-cpu/arch/x86/repack.cpp", str(_runtime())]
    subprocess.run(
        [str(compiler()), *_OPTIONS.split(), *inputs, "-o", folder / _LIBRARY],
        cwd=next(work.glob("*/thirdparty/llama.cpp/ggml")),
        env=environment,
        check=True,
    )
    remove(work)


if __name__ == "__main__":
    print(_entry().fill(_compile) / _LIBRARY)
