"""Mutation testing: which small changes to the source do the tests fail to notice?

    python -m tools.mutate fracverify/checker/decay --tests tests/networks > survivors.txt
    python -m tools.mutate fracverify/checker/decay --tests tests/networks --retry survivors.txt

It works on a scratch copy of the project, and needs `fork`. The tests run once with probes, which note
the tests that reach each change, and those in which each check fails. Each mutant is then a forked process
that swaps the code of one function, and runs those tests until one fails. Removals of checks come first.
Code that runs at import, and compiled kernels, are not mutated. A cached result hides a line from later
tests, so a survivor may be a false alarm.
"""

import argparse
import ast
import builtins
import contextlib
import gc
import importlib
import math
import os
import pickle
import random
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType, FunctionType
from typing import TypeVar

import pytest

from tools.mutants import Mutant, compiled, mutants

_COPIED = ("fracverify", "tests", "proofs", "docs")
_SLOWDOWN, _SPARE_SECONDS = 3, 5
Answer = TypeVar("Answer")


@dataclass
class Baseline:
    """What the tests do with no mutant. A test is known by its position in the session."""

    seconds: dict[int, float] = field(default_factory=dict)
    events: dict[tuple[int, str], set[int]] = field(default_factory=lambda: defaultdict(set))
    """The tests in which a node, known by its `id`, does each thing."""
    failed: list[str] = field(default_factory=list)
    modules: list[str] = field(default_factory=list)

    def expression(self, node: int, value: Answer) -> Answer:
        truth = [("false", "true")[value]] if isinstance(value, bool) else ["false", "true"]
        for event in ("ran", *truth):
            self.events[node, event].add(len(self.seconds))
        return value

    @contextlib.contextmanager
    def statement(self, node: int) -> Iterator[None]:
        self.events[node, "ran"].add(len(self.seconds))
        try:
            yield
        except Exception:
            self.events[node, "raised"].add(len(self.seconds))
            raise


class Campaign:
    """A pytest plugin that takes the place of the loop over the tests."""

    def __init__(self, paths: Sequence[Path], retry: str | None, share: float, seconds: float) -> None:
        self.trees = {path: ast.parse(path.read_text(encoding="utf-8")) for path in paths}
        self.mutants = [
            mutant
            for path, tree in self.trees.items()
            for mutant in mutants(path, tree)
            if (retry is None or f" {mutant.change}\n" in retry)
            and (mutant.removes_a_check or random.Random(mutant.change).random() < share)
        ]
        self.seconds = seconds
        self.functions: dict[str, list[FunctionType]] = defaultdict(list)
        self.kills: Counter[tuple[ast.FunctionDef, int]] = Counter()
        self.output = os.fdopen(os.dup(sys.stdout.fileno()), "w", buffering=1, encoding="utf-8")

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        for item in gc.get_objects():
            if type(item) is FunctionType:
                self.functions[item.__code__.co_filename].append(item)
        baseline = None if session.testsfailed else forked(lambda: self.measure(session))
        if baseline is None or baseline.failed:
            pytest.exit(f"the tests must pass with no mutant: {baseline.failed if baseline else ''}", 2)
        # Whatever the tests import late is imported once here, and not once for each mutant.
        for name in baseline.modules:
            with contextlib.suppress(ImportError):
                importlib.import_module(name)
        gc.freeze()
        for removes, kind in ((True, "removals of checks"), (False, "other changes")):
            group = [mutant for mutant in self.mutants if mutant.removes_a_check == removes]
            survivors = 0
            for mutant in (mutant for mutant in group if self.survives(mutant, session, baseline)):
                survivors += 1
                print(mutant, file=self.output)
            print(
                f"{len(group)} {kind}: {len(group) - survivors} killed, {survivors} survived",
                file=self.output,
            )
        return True

    def pytest_internalerror(self, excrepr: object) -> None:
        print(excrepr, file=self.output)

    def swap(self, path: Path, change: Callable[[ast.AST], ast.AST]) -> None:
        filename = str(path.resolve())
        codes = {_place(code): code for code in _codes(compiled(self.trees[path], filename, change))}
        for function in self.functions[filename]:
            if "<" not in function.__code__.co_qualname:
                function.__code__ = codes[_place(function.__code__)]

    def measure(self, session: pytest.Session) -> Baseline:
        baseline, watched = Baseline(), {mutant.needs[0] for mutant in self.mutants}
        vars(builtins).update(_expression=baseline.expression, _statement=baseline.statement)
        for path in self.trees:
            self.swap(path, lambda node: _probed(node) if node in watched else node)
        start = time.process_time()
        for index, (item, passed) in enumerate(run(session, session.items)):
            baseline.seconds[index], start = time.process_time() - start, time.process_time()
            baseline.failed += [] if passed else [item.nodeid]
        baseline.modules = list(sys.modules)
        return baseline

    def survives(self, mutant: Mutant, session: pytest.Session, baseline: Baseline) -> bool:
        node, event = mutant.needs
        tests = sorted(
            baseline.events.get((id(node), event), ()),
            key=lambda test: baseline.seconds[test] / (1 + 10 * self.kills[mutant.function, test]),
        )

        def first_failure() -> list[int]:
            self.swap(mutant.path, lambda node: mutant.replacement if node is mutant.node else node)
            results = run(session, [session.items[test] for test in tests])
            for test in tests:
                # The timer counts processor time, and ends a mutant that loops.
                signal.setitimer(signal.ITIMER_PROF, _SLOWDOWN * baseline.seconds[test] + _SPARE_SECONDS)
                if not next(results)[1]:
                    return [test]
                if time.process_time() > self.seconds:
                    break
            return []

        failed = forked(first_failure) if tests else []
        self.kills.update((mutant.function, test) for test in failed or ())
        return failed == []


def _probed(node: ast.AST) -> ast.AST:
    if isinstance(node, ast.expr):
        return ast.Call(ast.Name("_expression", ast.Load()), [ast.Constant(id(node)), node], [])
    assert isinstance(node, ast.stmt)
    watch = ast.Call(ast.Name("_statement", ast.Load()), [ast.Constant(id(node))], [])
    return ast.With([ast.withitem(watch)], [node])


def run(session: pytest.Session, items: Sequence[pytest.Item]) -> Iterator[tuple[pytest.Item, bool]]:
    for item, following in zip(items, [*items[1:], None], strict=True):
        failures = session.testsfailed
        session.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
        yield item, session.testsfailed == failures


def forked(work: Callable[[], Answer]) -> Answer | None:
    """What `work` returns in a child process; None if a signal ends the child. Its error is raised here."""
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        with os.fdopen(writer, "wb") as pipe:
            try:
                pickle.dump(work(), pipe)
            except BaseException as error:
                pickle.dump(RuntimeError(repr(error)), pipe)
        os._exit(0)
    os.close(writer)
    with os.fdopen(reader, "rb") as pipe:
        sent = pipe.read()
    os.waitpid(child, 0)
    answer: Answer | RuntimeError | None = pickle.loads(sent) if sent else None
    if isinstance(answer, RuntimeError):
        raise answer
    return answer


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _place(code: CodeType) -> tuple[str, int]:
    return code.co_qualname, code.co_firstlineno


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sources", nargs="+", type=Path, help="files or folders, from the project's root")
    parser.add_argument("--tests", nargs="+", required=True, help="test files or folders, from the root")
    parser.add_argument("-k", default="", help="selects tests, as in pytest")
    parser.add_argument("--retry", type=Path, help="an earlier output: try only its survivors")
    parser.add_argument(
        "--share", type=float, default=1, help="a seeded sample of changes that remove no check"
    )
    parser.add_argument(
        "--seconds", type=float, default=math.inf, help="processor time, after which one survives"
    )
    arguments = parser.parse_args()
    retry = arguments.retry.read_text(encoding="utf-8") if arguments.retry else None
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with tempfile.TemporaryDirectory() as scratch:
        for folder in _COPIED:
            shutil.copytree(folder, Path(scratch, folder))
        shutil.copy("pyproject.toml", scratch)
        with contextlib.chdir(scratch):
            sys.path.insert(0, str(Path.cwd()))
            paths = [path for given in arguments.sources for path in sorted(given.rglob("*.py")) or [given]]
            for path in paths:
                importlib.import_module(".".join(path.with_suffix("").parts).removesuffix(".__init__"))
            options = [
                *arguments.tests,
                "-k",
                arguments.k,
                "-m",
                "not slow",
                "--tb=no",
                "--assert=plain",
                "-qq",
            ]
            campaign = Campaign(paths, retry, arguments.share, arguments.seconds)
            with Path(os.devnull).open("w") as silence, contextlib.redirect_stdout(silence):
                return pytest.main([*options, "--capture=sys", "-p", "no:cacheprovider"], plugins=[campaign])


if __name__ == "__main__":
    sys.exit(main())
