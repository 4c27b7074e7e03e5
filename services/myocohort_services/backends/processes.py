"""Plain processes of this machine. They start in a second, where Ray and Dask take several."""

import gc
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager
from typing import Any

from loky import ProcessPoolExecutor
from numpy.typing import NDArray

from myocohort.inputs.settings.tasks import TasksSettings
from myocohort.memory import available_memory
from myocohort.stages.engine import Task
from myocohort_services.backends.attempt import Outcome, attempt
from myocohort_services.backends.dispatch import Dispatcher
from myocohort_services.backends.head_start import HEAD_START, pool_variables
from myocohort_services.backends.interface import Backend, Choice
from myocohort_services.backends.remote import Died, Machine, Shared, Workers

# A worker whose coordinator has been killed ends when it has been idle for so long.
_IDLE_SECONDS = 10


class ProcessPool(Workers):
    this_machine: Machine

    def __init__(self, machine: Machine) -> None:
        self.this_machine, self._unfinished = machine, set[Future[Outcome]]()
        self._pool = self._new_pool()

    def _new_pool(self) -> ProcessPoolExecutor:
        return ProcessPoolExecutor(
            self.this_machine.cpus,
            timeout=_IDLE_SECONDS,
            context=HEAD_START.forking,
            initializer=_begin,
            env=pool_variables(self.this_machine.memory / self.this_machine.cpus),
        )

    def machines(self) -> list[Machine]:
        return [self.this_machine]

    def share(self, array: NDArray[Any]) -> Shared:
        """It is copied with each batch that takes it."""
        return Shared(array)

    def submit(self, task: Task, priority: int, arguments: Sequence[Any], ended: Callable[[], None]) -> Any:
        try:
            future = self._pool.submit(attempt, *arguments)
        except BrokenExecutor:
            self._pool = self._new_pool()
            future = self._pool.submit(attempt, *arguments)
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        future.add_done_callback(lambda _: ended())
        return future

    def outcome(self, future: Future[Outcome]) -> Outcome | Died:
        try:
            return future.result()
        except BrokenExecutor:
            # One worker's death ends the whole pool.
            return Died(by_itself=False)
        except SystemExit:
            # Some libraries give up in this way, which ends a worker of Ray's or Dask's.
            return Died(by_itself=True)

    def close(self) -> None:
        # An idle worker is let go, so that it frees its libraries' semaphores.
        self._pool.shutdown(kill_workers=bool(self._unfinished))


def _begin() -> None:
    # Ctrl-C is for the coordinator alone, which would otherwise take the workers' end for a crash.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Looking for cycles among a fork server's objects would copy every page that they are on.
    gc.freeze()


@contextmanager
def start(choice: Choice, settings: TasksSettings) -> Iterator[Backend]:
    pool = ProcessPool(Machine(choice.local_workers(), available_memory()))
    try:
        with Dispatcher(pool, settings) as backend:
            yield backend
    finally:
        pool.close()
