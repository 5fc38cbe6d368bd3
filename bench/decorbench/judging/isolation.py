"""Runs a judge's code in a child process, so that nothing it does can end or stall a run.

This guards against mistakes, not malice: a judge is its author's own code.
"""

import io
import os
import signal
import sys
import traceback
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection
from typing import TypeVar

from decorbench.errors import BenchError
from decorbench.faults import DisturbedError
from decorbench.forks import Fork, first_to_answer, stop
from decorbench.log import keep_logging_to_stderr

T = TypeVar("T")
#: Judges are compiled under this name, by which their lines are found in a traceback.
JUDGE_FILE = "<judge>"


@dataclass(frozen=True)
class JobFailure:
    """Why a job gave no result, worded to follow its name: "crashed at line 3: ..."."""

    cause: str


def isolated(
    jobs: Sequence[Callable[[], T]], *, seconds: float, grace: float = 0
) -> Generator[T | JobFailure, None, None]:
    """Yields each job's result.

    A job that takes longer than `seconds` is interrupted, and has `grace` seconds to clean up. The
    jobs after it run in a new process.
    """
    done = disturbed = 0
    while done < len(jobs):
        try:
            for result in _run_in_one_fork(jobs[done:], seconds, grace):
                done, disturbed = done + 1, 0
                yield result
        except DisturbedError as error:
            disturbed += 1
            error.raise_if_last_try(disturbed)


def attempt(job: Callable[[], T]) -> T | JobFailure:
    """Run a job in this process, and turn whatever it raises into a JobFailure."""
    try:
        return job()
    except DisturbedError:
        raise
    except BenchError as error:
        return JobFailure(f"could not run: {error}")
    except SystemExit as error:
        return JobFailure(f"exited{_at_line(error)} with {error.code!r}")
    except Exception as error:
        text = error.msg if isinstance(error, SyntaxError) else error
        return JobFailure(f"crashed{_at_line(error)}: {type(error).__name__}: {text}")


def _at_line(error: BaseException) -> str:
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_code.co_filename == JUDGE_FILE]
    if isinstance(error, SyntaxError) and error.filename == JUDGE_FILE and error.lineno:
        lines.append(error.lineno)
    return f" at line {lines[-1]}" if lines else ""


def _run_in_one_fork(
    jobs: Sequence[Callable[[], T]], seconds: float, grace: float
) -> Iterator[T | JobFailure]:
    """Yields results until the jobs are done, or until one hangs or ends the process."""
    fork = Fork.start(partial(_run_jobs, jobs, seconds + grace))
    try:
        for _ in jobs:
            if not first_to_answer([fork], seconds):
                yield JobFailure(f"did not answer within {seconds:g} s")
                return
            if isinstance(result := fork.connection.recv(), DisturbedError):
                raise result
            yield result
    except EOFError:
        if fork.was_killed():
            raise DisturbedError("a judge's process was killed from outside the bench.") from None
        yield JobFailure("ended its process without an answer")
    finally:
        stop([fork], grace)


def _run_jobs(jobs: Sequence[Callable[[], T]], seconds: float, results: Connection) -> None:
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    # If these were freed, what the parent had not flushed would be taken for the judge's output.
    _inherited = sys.stdout, sys.stderr
    keep_logging_to_stderr()
    printed = _capture_output()
    for job in jobs:
        signal.alarm(int(seconds) + 2)  # in case the parent is suspended and cannot end the job
        try:
            result = attempt(job)
        except DisturbedError as disturbed:
            results.send(disturbed)
            return
        with suppress(BlockingIOError):
            text = os.read(printed, 2**20).decode(errors="replace")
            result = JobFailure(f"printed {text[:80]!r}, and a judge must be silent")
        results.send(result)


def _capture_output() -> int:
    """Send all output to a pipe that drops what it cannot hold, and return its reading end."""
    printed, into = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(into, 1)
    os.dup2(into, 2)
    sys.stdin = io.StringIO()
    raw = io.FileIO(into, "w")
    sys.stdout = sys.stderr = io.TextIOWrapper(raw, errors="replace", write_through=True)
    warnings.simplefilter("ignore")
    return printed
