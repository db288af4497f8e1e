"""Where the tiles of a sweep run: in this process, on this machine's cores, or on a dask cluster."""

import contextlib
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, as_completed
from typing import TypeVar

from fracverify.cores import usable_cores
from fracverify.errors import FracverifyError, InputError

Task = TypeVar("Task")
Answer = TypeVar("Answer")
MOST_JOBS = 256
_MOST_ON_WINDOWS = 61
_WORTH_PROCESSES = 200
"""With fewer points, starting the processes costs more than they save."""
_KILLED = (
    "a worker of the sweep was killed, perhaps for lack of memory. Run it again, with fewer --jobs; "
    "with --out it resumes where it stopped"
)


@contextlib.contextmanager
def executor_for(jobs: int | None, scheduler: str | None, points: int) -> Iterator[Executor | None]:
    """None means this process."""
    if jobs is not None and not 1 <= jobs <= MOST_JOBS:
        raise InputError("is out of range", key="jobs", value=jobs, remedy=f"Give 1 to {MOST_JOBS}.")
    workers = jobs or (min(usable_cores(), MOST_JOBS) if points >= _WORTH_PROCESSES else 1)
    if sys.platform == "win32":
        workers = min(workers, _MOST_ON_WINDOWS)
    if scheduler is not None:
        with _cluster(scheduler) as executor:
            yield executor
    elif workers == 1:
        yield None
    else:
        with _processes(workers) as executor:
            yield executor


def results(
    executor: Executor | None, work: Callable[[Task], Answer], tasks: Mapping[int, Task]
) -> Iterator[tuple[int, Answer]]:
    """In the order in which they finish."""
    if executor is None:
        return ((index, work(task)) for index, task in tasks.items())
    futures = {executor.submit(work, task): index for index, task in tasks.items()}
    return ((futures[future], future.result()) for future in as_completed(futures))


@contextlib.contextmanager
def _processes(workers: int) -> Iterator[Executor]:
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(workers, initializer=_serve_parent) as executor:
        try:
            yield executor
        except BrokenExecutor:
            raise FracverifyError(_KILLED) from None
        except BaseException:
            # Otherwise Ctrl-C would wait for the running tiles.
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()
            raise


def _serve_parent() -> None:
    """A worker leaves Ctrl-C to its parent, and does not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = multiprocessing.parent_process()

    def watch() -> None:
        if parent is not None:
            parent.join()
            os._exit(0)

    threading.Thread(target=watch, daemon=True).start()


@contextlib.contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError(
            "needs dask.distributed", key="scheduler", remedy="Install fracverify's `cluster` extra."
        ) from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot be reached ({error})", key="scheduler", value=address, remedy="Check the address."
        ) from None
    with client:
        try:
            yield client.get_executor(pure=False)
        except KilledWorker:
            raise FracverifyError(_KILLED) from None
