"""The `fracverify` program. Each module in `cli.commands` is a command, and returns its exit status."""

import contextlib
import gc
import os
import sys
from collections.abc import Sequence

import typer

from fracverify import plugins
from fracverify.cli.options import print_json
from fracverify.errors import FracverifyError, InputError, InternalError, SimulationError
from fracverify.files import protecting_inputs
from fracverify.progress import heartbeat

BAD_INPUT, INTERNAL_FAULT, INTERRUPTED = 2, 4, 130

_HELP = """Prove or refute stability claims about fractional-order and impulsive neural networks.

To start: fracverify new hopfield --out net.toml, then fracverify certify net.toml

Exit status: 0 proved, 1 refuted, 2 bad input or output, 3 unknown, 4 internal fault.
"""


def application() -> typer.Typer:
    app = typer.Typer(help=_HELP, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    for name in plugins.names("cli.commands"):
        module = plugins.load("cli.commands", name)
        if isinstance(module.command, typer.Typer):
            app.add_typer(module.command, name=name)
        else:
            app.command(name, context_settings=getattr(module, "CONTEXT", None))(module.command)
    return app


def run(arguments: Sequence[str]) -> int:
    """Run one command line and give its exit status. No exception leaves, so 1 always means `refuted`."""
    as_json = "--json" in arguments
    try:
        if sys.stdout is None:
            return _fail(BAD_INPUT, "standard output is closed", False)
        with protecting_inputs():
            return _dispatch(list(arguments) or ["--help"])
    except InputError as error:
        details = {key: getattr(error, key) for key in ("file", "key", "value", "remedy")}
        return _fail(BAD_INPUT, str(error), as_json, **details)
    except SimulationError as error:
        return _fail(BAD_INPUT, str(error), as_json, time=error.time)
    except KeyboardInterrupt:
        return _fail(INTERRUPTED, "interrupted", as_json)
    except OSError as error:
        place = error.filename or "the output cannot be written"
        return _fail(BAD_INPUT, f"{place}: {error.strerror or error}", as_json)
    except MemoryError:
        return _fail(BAD_INPUT, "the machine is out of memory", as_json)
    except Exception as error:
        if type(error) is FracverifyError:
            return _fail(BAD_INPUT, str(error), as_json)
        if hasattr(error, "format_message"):
            return _fail(BAD_INPUT, f"{error.format_message()} See --help.", as_json)
        cause = str(error) if isinstance(error, InternalError) else f"{type(error).__name__}: {error}"
        return _fail(INTERNAL_FAULT, f"internal fault, please report it: {cause}", as_json)


def _dispatch(arguments: list[str]) -> int:
    if arguments == ["--version"]:
        from fracverify import __version__

        print(f"fracverify {__version__}")
        return 0
    # Typer's own entry point turns a closed pipe or Ctrl-C into exit status 1.
    command = typer.main.get_command(application())
    try:
        with command.make_context("fracverify", arguments) as context:
            status = command.invoke(context)
    except typer.Exit as early_end:
        status = early_end.exit_code
    sys.stdout.flush()
    return int(status or 0)


def _fail(status: int, message: str, as_json: bool, **details: object) -> int:
    if sys.stderr is not None:
        with contextlib.suppress(OSError):
            print(f"fracverify: {message}", file=sys.stderr)
    if as_json:
        with contextlib.suppress(OSError):
            print_json({"error": message, "exit": status, **details})
    return status


def _let_go_of_broken_streams() -> None:
    """Python would try them again as it ends, and change the exit status."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def main() -> None:
    # The matrices are small, and NumPy's and SciPy's thread pools would spend longer waiting for each other.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Collecting among the libraries' long-lived objects, while loading and at exit, took a fifth of a run.
    gc.set_threshold(200_000)
    with heartbeat():
        status = run(sys.argv[1:])
    _let_go_of_broken_streams()
    gc.freeze()
    sys.exit(status)
