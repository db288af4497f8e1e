"""Shared by every benchmark module: timing, and the row that a measurement becomes.

A module exposes `measure()`, which yields rows. `python -m benchmarks [MODULE...]` runs them.
"""

import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    work: str
    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    target: str = ""
    met: bool | None = None
    note: str = ""


def timed(work: Callable[[], object], repeats: int = 5, *, warm_up: bool = True) -> float:
    """The median wall time."""
    if warm_up:
        work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def cpu_timed(work: Callable[[], object], repeats: int = 3) -> float:
    """The least CPU time, with that of the processes that it runs."""

    def now() -> float:
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    times = []
    for _ in range(repeats):
        start = now()
        work()
        times.append(now() - start)
    return min(times)


def run_command(*arguments: object, env: dict[str, str] | None = None) -> subprocess.CompletedProcess[str]:
    """Run `fracverify` as a process of its own. Bad input or a fault is an error."""
    # An installed package has its bytecode, whatever this shell says.
    env = (env or dict(os.environ)) | {"PYTHONDONTWRITEBYTECODE": ""}
    command = [sys.executable, "-m", "fracverify", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=env, check=False)
    if done.returncode not in (0, 1, 3):
        raise RuntimeError(done.stderr)
    return done


def timed_command(*arguments: object, repeats: int = 3) -> float:
    return timed(lambda: run_command(*arguments), repeats)
