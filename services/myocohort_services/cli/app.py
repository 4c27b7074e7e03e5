"""The `myocohort` command."""

import atexit
import gc
import os
import pkgutil
import sys
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from typing import Annotated

import typer

from myocohort import __version__
from myocohort.memory import reuse_freed_memory, with_room_for_frames
from myocohort_services.cli import commands
from myocohort_services.cli.lists import ListCommand
from myocohort_services.cli.signals import stopping_on_signals
from myocohort_services.cli.terminal import explaining


def _show_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Cardiac strain with its uncertainty, and motion against age.

    Research software, not a medical device.
    """


def build(asked: str = "") -> typer.Typer:
    """With every command, unless one of them is `asked` for."""
    app = typer.Typer(
        callback=_options, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
    )
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in [asked] if asked in names else names:
        command = import_module(f"{commands.__name__}.{name}")
        app.command(cls=ListCommand, rich_help_panel=command.PANEL)(explaining(getattr(command, name)))
    return app


def _head_start(arguments: list[str]) -> AbstractContextManager[None]:
    """Imported only now, since what multiprocessing registers for the exit must be done before `_leave`."""
    if arguments[:1] not in (["run"], ["check"], ["export"]):
        return nullcontext()
    from myocohort_services.backends.head_start import head_start

    return head_start(*arguments)


def _leave(status: list[int]) -> None:
    """The last thing done at exit. It spares the time of taking the libraries' objects apart."""
    if status:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(*status)


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # A command's start is mostly imports. Looking for cycles among their objects would be a large part of it.
    gc.set_threshold(1_000_000)
    gc.callbacks.append(lambda *_: gc.set_threshold(100_000))
    status: list[int] = []
    atexit.register(_leave, status)
    reuse_freed_memory()
    # Its matrices are small, and between two of them OpenBLAS's threads would spin on the workers' cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        with stopping_on_signals(), _head_start(sys.argv[1:]):
            with_room_for_frames(lambda: build(*sys.argv[1:2])(prog_name="myocohort"))
    except SystemExit as end:
        status += [end.code] if isinstance(end.code, int) else []
        raise
