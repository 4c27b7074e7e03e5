"""A command's first second goes to its imports, on one core. Meanwhile its workers' are made on another.

No engine starts before it is needed: a process only imports, and then waits.
"""

import multiprocessing
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from multiprocessing import forkserver
from multiprocessing.context import BaseContext

from myocohort.memory import available_memory
from myocohort_services.backends.attempt import ONE_THREAD
from myocohort_services.backends.embedded.launch import Launched, launch_ray

_DRAWING = ("myocohort.outputs.export.folder", "myocohort.outputs.figures.drawing", "zarr")
_PRELOADED = {"check": (), "export": _DRAWING}
_OF_ALL = (f"{__package__}.warming", "myocohort.analyses.catalogue", "myocohort.analyses.cine.route")


@dataclass
class HeadStart:
    """`forking` makes processes that have the imports already. `ray` is a node that waits to be started."""

    forking: BaseContext | None = None
    ray: Launched | None = None


HEAD_START = HeadStart()


@contextmanager
def head_start(command: str = "", *arguments: str) -> Iterator[None]:
    """For the command line alone: Python's fork server would run a script of the user's again."""
    with ExitStack() as stack:
        # These options may ask for another engine, or for none.
        if not any(each.startswith("--") and each != "--json" for each in arguments if command != "export"):
            if command == "run":
                HEAD_START.ray = stack.enter_context(launch_ray())
            elif command in _PRELOADED:
                # Its socket may not fit in the temporary folder's name.
                with suppress(OSError):
                    stack.callback(_end, _fork_server([*_OF_ALL, *_PRELOADED[command]]))
                    HEAD_START.forking = multiprocessing.get_context("forkserver")
        yield


def pool_variables(memory_each: float) -> dict[str, str]:
    """By default, loky takes a growth of 300 MB for a leak, warns of it and starts the worker anew."""
    return ONE_THREAD | {"LOKY_MAX_MEMORY_LEAK_SIZE": str(memory_each)}


def _fork_server(modules: list[str]) -> int:
    forkserver.set_forkserver_preload(modules)
    os.environ.update(pool_variables(available_memory()))
    # It would import from the study's folder, and hear Ctrl-C before it can ignore that.
    os.environ.update(PYTHONSAFEPATH="1", PYTHONPATH=os.pathsep.join(filter(None, sys.path)))
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        forkserver.ensure_running()
    finally:
        signal.signal(signal.SIGINT, on_interrupt)
    return forkserver._forkserver._forkserver_pid  # type: ignore[attr-defined]


def _end(server: int) -> None:
    """It would first finish its imports, and keep whoever reads the command's output waiting."""
    with suppress(ProcessLookupError):
        os.kill(server, signal.SIGKILL)
