"""The table of commands, and what all of them do about errors and interruptions."""

import atexit
import gc
import logging
import pkgutil
import sys
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer
from pydantic import ValidationError

from mapmatch.cli.interruptions import INTERRUPTED, repeat_if_dropped, unwinding_on_signals
from mapmatch.validation import explain
from roadnets.errors import InputError

# `--help` imports every one of these modules, so they import anything heavy inside their functions.
COMMANDS = {
    "run": "mapmatch.cli.run:run",
    "simulate": "mapmatch.cli.simulate:simulate",
    "sweep": "mapmatch.cli.sweep:sweep",
    "match": "mapmatch.cli.match:match",
    "evaluate": "mapmatch.cli.evaluate:evaluate",
    "train": "mapmatch.cli.train:train",
    "plot": "mapmatch.cli.plot:plot",
    "fit-gnss": "mapmatch.cli.fit_gnss:fit_gnss",
    "list": "mapmatch.cli.listing:list_all",
}


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run a command, and exit with its status."""
    if arguments is None:  # the process is ours, and collecting garbage takes a fifth of its start
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        sys.unraisablehook = repeat_if_dropped
    app = build_app(sys.argv[1:] if arguments is None else arguments)
    # dask would log a traceback for a lost connection, which the command reports in a line.
    logging.getLogger("distributed.client").disabled = True
    try:
        with unwinding_on_signals():
            app(arguments, prog_name="mapmatch")
    except SystemExit as ending:
        if ending.code == INTERRUPTED:
            print("Interrupted.", file=sys.stderr)
        raise
    except InputError as error:
        _fail(str(error))
    except ValidationError as error:
        _fail(explain(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except MemoryError:
        _fail("Out of memory. Try a smaller map, fewer drives or fewer workers.")
    sys.exit(0)


def build_app(arguments: Sequence[str] = ()) -> typer.Typer:
    """The application; with only the command that the arguments name, if they name one."""
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_overview)
    for name in [name for name in arguments[:1] if name in COMMANDS] or COMMANDS:
        app.command(name)(pkgutil.resolve_name(COMMANDS[name]))
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"mapmatch {version('mapmatch')}")
        raise typer.Exit


def _overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Match GPS and dead-reckoning traces to roads, and test matchers on simulated drives.

    Start with `mapmatch run paper`.
    """


def _fail(message: str) -> NoReturn:
    from mapmatch.cli.console import printable

    print(f"Error: {printable(message)}", file=sys.stderr)
    sys.exit(1)
