"""The one way that hot loops are compiled: by numba, cached on disk, with a word on the first run."""

import contextlib
import functools
import hashlib
import inspect
import logging
import pickle
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, event, serialize
from numba.core.runtime import rtsys

from fracverify.errors import InputError
from fracverify.files import replacing

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(*, fastmath: bool | set[str] = False, **options: Any) -> Callable[[Function], Function]:
    """`numba.njit` with a cache, and with infinities and NaN in place of exceptions.

    `fastmath` is always passed on: left unset, numba would take it from the kernel's first caller.
    """

    def compiled(function: Function) -> Function:
        dispatcher = numba.njit(error_model="numpy", fastmath=fastmath, no_cfunc_wrapper=True, **options)(
            function
        )
        # numba raises this if it can write neither beside the source nor in the user's cache folder.
        with contextlib.suppress(RuntimeError):
            dispatcher._cache = _Cache(function)
        return cast(Function, dispatcher)

    return compiled


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """numba's own cache outlives a change to a callee in another file, and fails if the disk does."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        sources = _sources_in(Path(inspect.getfile(function)).parent)
        self._cache_file = _SealedFiles(Path(self._cache_path, self._impl.filename_base), sources)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """numba would first import all that it can compile, and SciPy, which finished code does not need."""
        rtsys.initialize(target_context)
        with contextlib.suppress(OSError):
            return self._load_overload(sig, target_context)
        return None

    def _guard_against_spurious_io_errors(self) -> contextlib.suppress:
        return contextlib.suppress(OSError)


class _Sources:
    """All that a kernel is built from, as it was when the first kernel of its folder was imported.

    A kernel may use only code and constants from its own folder.
    """

    def __init__(self, folder: Path) -> None:
        self._paths = [Path(__file__), *sorted(folder.glob("*.py"))]
        self._times = self._modified()
        self.digest = self._contents()

    def unchanged(self) -> bool:
        """After an edit or an upgrade, this process may hold old code and new."""
        return self._modified() == self._times or self._contents() == self.digest

    def _contents(self) -> bytes:
        versions = f"{numba.__version__} {np.__version__}".encode()
        return hashlib.sha256(b"".join([versions, *map(Path.read_bytes, self._paths)])).digest()

    def _modified(self) -> list[int]:
        return [path.stat().st_mtime_ns for path in self._paths]


_sources_in = functools.cache(_Sources)


class _SealedFiles:
    """One file for each signature, under a checksum of its contents and of the sources.

    numba writes an index first and the code after it, so that a full disk or a second process can leave
    the index naming other code.
    """

    def __init__(self, stem: Path, sources: _Sources) -> None:
        self._stem, self._sources = stem, sources

    def load(self, key: Any) -> Any:
        data = self._path(key).read_bytes()
        seal, contents = data[:32], data[32:]
        if seal != self._seal(contents) or not self._sources.unchanged():
            return None
        saved_key, code = pickle.loads(contents)
        return code if saved_key == key else None

    def save(self, key: Any, code: Any) -> None:
        if self._sources.unchanged():
            contents = serialize.dumps((key, code))
            with contextlib.suppress(InputError), replacing(self._path(key)) as scratch:
                scratch.write_bytes(self._seal(contents) + contents)

    def flush(self) -> None:
        for path in self._stem.parent.glob(f"{self._stem.name}.*.kernel"):
            path.unlink(missing_ok=True)

    def _path(self, key: Any) -> Path:
        signature, machine, _ = key
        name = re.sub("0x[0-9a-fA-F]+", "", f"{signature} {machine}")
        return Path(f"{self._stem}.{hashlib.sha256(name.encode()).hexdigest()[:16]}.kernel")

    def _seal(self, contents: bytes) -> bytes:
        return hashlib.sha256(self._sources.digest + contents).digest()


class _FirstRunNotice(event.Listener):  # type: ignore[misc]
    given = False

    def on_start(self, compilation: Any) -> None:
        dispatcher = compilation.data["dispatcher"]
        if not self.given and dispatcher.py_func.__module__.startswith("fracverify"):
            self.given = True
            logging.getLogger("fracverify").warning(
                "fracverify: compiling numerical kernels. %s",
                "This happens once and takes a few seconds."
                if isinstance(dispatcher._cache, _Cache)
                else "To keep them for the next run, set NUMBA_CACHE_DIR to a folder that you can write.",
            )

    def on_end(self, compilation: Any) -> None:
        pass


_NOTICE = _FirstRunNotice()
event.register("numba:compile", _NOTICE)
