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
from importlib.machinery import ModuleSpec
from multiprocessing import forkserver
from multiprocessing.context import BaseContext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from myocohort.memory import available_memory
from myocohort_services.backends.attempt import ONE_THREAD
from myocohort_services.backends.embedded.launch import Launched, launch_ray

_OTHER_ENGINE = ("--backend", "--address", "--dry-run", "--help")
_DRAWING = ("myocohort.outputs.export.folder", "myocohort.outputs.figures.drawing", "zarr")
_OF_ALL = (f"{__package__}.warming", "myocohort.analyses.catalogue", "myocohort.analyses.cine.route")


@dataclass
class HeadStart:
    """`forking` makes processes that have the imports already. `ray` is a node that waits to be started."""

    forking: BaseContext | None = None
    ray: Launched | None = None


HEAD_START = HeadStart()


@contextmanager
def head_start(command: str, *arguments: str) -> Iterator[None]:
    """For `run`, `check` and `export` on the command line."""
    with ExitStack() as stack:
        usual = not any(each.startswith(_OTHER_ENGINE) for each in arguments)
        if usual and command == "run":
            HEAD_START.ray = stack.enter_context(launch_ray())
        elif usual and sys.platform == "linux":
            # It does without, where there is no /proc or no /tmp.
            with suppress(OSError):
                _start_fork_server([*_OF_ALL, *(_DRAWING if command == "export" else ())], stack)
                HEAD_START.forking = multiprocessing.get_context("forkserver")
        yield


def pool_variables(memory_each: float) -> dict[str, str]:
    """By default, loky takes a growth of 300 MB for a leak, warns of it and starts the worker anew."""
    return ONE_THREAD | {"LOKY_MAX_MEMORY_LEAK_SIZE": str(memory_each)}


def _start_fork_server(modules: list[str], stack: ExitStack) -> None:
    """Its socket loses its name at once, so that a killed command leaves nothing behind."""
    server: Any = forkserver._forkserver
    settings: dict[str, str] = multiprocessing.current_process()._config  # type: ignore[attr-defined]
    server.set_forkserver_preload(modules)
    # Each worker would run the script that started this program, unless that is a package's `__main__`.
    sys.modules["__main__"].__spec__ = ModuleSpec("myocohort_services.__main__", None)
    # Without the last two, it would import from the study's folder.
    path = os.pathsep.join(filter(None, sys.path))
    os.environ.update(pool_variables(available_memory()), PYTHONSAFEPATH="1", PYTHONPATH=path)
    with TemporaryDirectory(dir="/tmp") as folder, ExitStack() as undo:
        settings["tempdir"] = folder
        undo.callback(settings.pop, "tempdir")
        # It inherits this: Ctrl-C is for the coordinator alone.
        undo.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_IGN))
        server.ensure_running()
        # It would first finish its imports, and keep whoever reads the command's output waiting.
        stack.callback(os.kill, server._forkserver_pid, signal.SIGKILL)
        server._forkserver_address = f"/proc/self/fd/{os.open(server._forkserver_address, os.O_PATH)}"
    Path(server._forkserver_address).stat()
