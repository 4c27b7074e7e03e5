"""How every command talks: results on standard output, progress and errors on standard error."""

import json
import math
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from typing import Annotated, Any

import typer
from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn
from rich.table import Table

from myocohort.errors import InputError, RunError

FAILED, WRONG_INPUT, SUBJECTS_SET_ASIDE = 1, 2, 3
_SECONDS_TO_FIRST_LINE, _SECONDS_BETWEEN_LINES = 2, 10

StudyArgument = Annotated[
    str, typer.Argument(metavar="STUDY", help="A study.toml, or just a subjects table.", show_default=False)
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object, and nothing else.")]
BackendOption = Annotated[str, typer.Option(metavar="ray|dask|processes|serial", help="What runs the tasks.")]
QuickBackendOption = Annotated[
    str | None,
    typer.Option(
        metavar="ray|dask|processes|serial", help="Default: processes from 50 subjects on, else serial."
    ),
]
WorkersOption = Annotated[
    int | None, typer.Option(min=1, help="Tasks at once, on this machine. Default: one to a core.")
]

# Without markup, a subject called "[red]" stays text.
out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)


def say(text: str) -> None:
    out.print(text, soft_wrap=True)


def print_json(value: object) -> None:
    """Strict JSON: what is not a finite number becomes null."""
    print(json.dumps(_finite(value), indent=1))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD)
    for title in header:
        table.add_column(title, overflow="fold")
    for row in rows:
        table.add_row(*map(str, row))
    out.print(table)


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


@dataclass
class _Piece:
    """`first` is when its first task ended. The pace counts from then, as it may have had to wait."""

    bar: TaskID
    due: float
    first: tuple[float, int] | None = None

    def time_left(self, now: float, ended: int, total: int) -> str:
        self.first = self.first if ended else None
        if ended and not self.first:
            self.first = now, ended
        if not self.first or not self.first[1] < ended < total:
            return ""
        return f"about {duration((now - self.first[0]) / (ended - self.first[1]) * (total - ended))} left"


@contextmanager
def progress_bars(clock: Callable[[], float] = time.monotonic) -> Iterator[Callable[[str, int, int], None]]:
    """In a log, a piece of work has a line when it starts, and soon one with the time left."""
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TextColumn("{task.fields[left]}"),
    )
    pieces: dict[str, _Piece] = {}
    with Progress(*columns, console=err, disable=not err.is_terminal, redirect_stdout=False) as progress:

        def show(label: str, ended: int, total: int) -> None:
            now, line = clock(), ""
            if label not in pieces:
                pieces[label] = _Piece(progress.add_task(label, left=""), now + _SECONDS_TO_FIRST_LINE)
                line = f"{total:,} to do"
            piece = pieces[label]
            left = piece.time_left(now, ended, total)
            if left and now >= piece.due:
                piece.due, line = now + _SECONDS_BETWEEN_LINES, f"{ended:,} of {total:,}, {left}"
            if line and not err.is_terminal:
                err.print(f"{label}: {line}", soft_wrap=True)
            progress.update(piece.bar, completed=ended, total=total, left=left)

        yield show


def explaining(command: Callable[..., None]) -> Callable[..., None]:
    """The command, ending with a message and an exit status where the trouble is not a bug."""

    @wraps(command)
    def explained(**arguments: Any) -> None:
        try:
            command(**arguments)
        except (InputError, RunError, OSError) as error:
            err.print(f"Error: {error}", soft_wrap=True)
            if arguments.get("as_json"):
                print_json({"error": str(error)})
            sys.exit(WRONG_INPUT if isinstance(error, InputError) else FAILED)
        except KeyboardInterrupt:
            err.print("Stopped.")
            sys.exit(FAILED)

    return explained


def _finite(value: object) -> object:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
