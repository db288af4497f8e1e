"""Signs of life on standard error, once the work has proved long: a bar on a terminal, and else lines."""

import contextlib
import itertools
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

_SECONDS_BEFORE_SHOWING = 1.0
_FIRST_LINES = (2, 5, 10, 20)
_SECONDS_BETWEEN_LINES = 30


@dataclass(eq=False)
class _Task:
    label: str
    total: float
    done: float = 0.0
    show: Callable[[float], None] | None = None


_TASKS: list[_Task] = []


@contextlib.contextmanager
def progress(label: str, total: float) -> Iterator[Callable[[float], None]]:
    """Gives a function to call, as often as is convenient, with how much of `total` is done."""
    on_terminal = sys.stderr is not None and sys.stderr.isatty()
    task, due = _Task(label, total), time.monotonic() + _SECONDS_BEFORE_SHOWING
    with contextlib.ExitStack() as stack:
        _TASKS.append(task)
        stack.callback(_TASKS.remove, task)

        def report(done: float) -> None:
            task.done = done
            if on_terminal and task.show is None and time.monotonic() > due:
                task.show = stack.enter_context(_bar(label, total))
            if task.show is not None:
                task.show(done)

        yield report


@contextlib.contextmanager
def heartbeat() -> Iterator[None]:
    """A line at growing intervals for as long as the block runs, unless a bar is showing."""
    start, finished = time.monotonic(), threading.Event()

    def beat() -> None:
        for due in itertools.chain(
            _FIRST_LINES, itertools.count(_SECONDS_BETWEEN_LINES, _SECONDS_BETWEEN_LINES)
        ):
            left = start + due - time.monotonic()
            if finished.wait(max(left, 0)):
                return
            tasks = list(_TASKS)
            if left > 0 and not any(task.show for task in tasks):
                shares = [
                    f", {task.label.lower()} {task.done / task.total:.0%}" for task in tasks[:1] if task.total
                ]
                line = f"fracverify: working, {time.monotonic() - start:.0f} s{''.join(shares)}\n"
                # Not through sys.stderr, whose lock a forked worker could inherit while it is held.
                with contextlib.suppress(OSError):
                    os.write(2, line.encode())

    # With standard error closed, its number may have passed to a file.
    if sys.stderr is not None:
        threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        finished.set()


@contextlib.contextmanager
def _bar(label: str, total: float) -> Iterator[Callable[[float], None]]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as display:
        task = display.add_task(escape(label), total=total)
        yield lambda done: display.update(task, completed=done)
