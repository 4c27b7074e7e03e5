"""Tasks as Dask futures."""

import logging
import math
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from typing import Any
from weakref import WeakSet

import dask
import numpy as np
from distributed import Client, Future, KilledWorker, Security, get_worker
from numpy.typing import NDArray

from myocohort.errors import RunError
from myocohort.stages.engine import Task
from myocohort_services.backends.attempt import Outcome, attempt
from myocohort_services.backends.remote import RESUME, SECONDS_TO_ANSWER, Died, Machine, Shared, Workers

_LOST_CLUSTER = f"The Dask scheduler no longer answers. {RESUME}"
# A worker pauses at 80 % of its memory limit, and its own libraries count towards that.
_USABLE = 0.7

_room, _reserved = threading.Condition(), list[int]()


class DaskCluster(Workers):
    """An adaptive cluster adds workers, but all of one size."""

    def __init__(self, client: Client, this_machine: Machine | None = None) -> None:
        self._client, self.this_machine = client, this_machine
        # Only so can an autoscaler see it.
        self.takes_backlog = this_machine is None
        self._workers: dict[str, Machine] = {}
        self._shared: WeakSet[Future[Any]] = WeakSet()

    def share(self, array: NDArray[Any]) -> Shared:
        # Unlike scattered data, this stays with the scheduler, and so outlives any worker.
        future = self._client.submit(np.asarray, array, pure=False)
        self._shared.add(future)
        return Shared(future)

    def machines(self) -> list[Machine]:
        if self._client.status != "running" or not self._client.scheduler:
            raise RunError(_LOST_CLUSTER)
        try:
            identity = self._client.sync(
                self._client.scheduler.identity, n_workers=-1, callback_timeout=SECONDS_TO_ANSWER
            )
        except (OSError, CancelledError):
            raise RunError(_LOST_CLUSTER) from None
        self._workers = {
            address: Machine(facts["nthreads"], _usable(facts["memory_limit"]))
            for address, facts in identity["workers"].items()
        }
        return [self.this_machine] if self.this_machine and self._workers else list(self._workers.values())

    def submit(self, task: Task, priority: int, arguments: Sequence[Any], ended: Callable[[], None]) -> Any:
        fitting = [address for address, worker in self._workers.items() if worker.holds(task)]
        choosy = not self.this_machine and len(fitting) < len(self._workers)
        for future in list(self._shared):
            if future.status == "error":
                future.retry()
        future = self._client.submit(
            _within_memory,
            task.memory,
            *arguments,
            pure=False,
            priority=priority,
            workers=fitting if choosy else None,
            allow_other_workers=choosy,
        )
        future.add_done_callback(lambda _: ended())
        return future

    def outcome(self, future: Any) -> Outcome | Died:
        try:
            return future.result()
        except KilledWorker as error:
            # Dask blames a worker's death on every task that it held.
            return Died(by_itself=False, tries=error.allowed_failures + 1)
        except (CancelledError, OSError):
            raise RunError(_LOST_CLUSTER) from None

    def cancel(self, future: Any) -> None:
        future.release()


def _usable(memory_limit: int | None) -> float:
    return _USABLE * memory_limit if memory_limit else math.inf


def _within_memory(memory: int, *arguments: Any) -> Outcome:
    """On a worker with several threads, a task waits until those that run beside it leave it room."""
    usable = _usable(get_worker().memory_manager.memory_limit)
    with _room:
        _room.wait_for(lambda: not _reserved or sum(_reserved) + memory <= usable)
        _reserved.append(memory)
    try:
        return attempt(*arguments)
    finally:
        with _room:
            _reserved.remove(memory)
            _room.notify_all()


@contextmanager
def connected(address: str, certificates: Mapping[str, str] | None = None) -> Iterator[Client]:
    """Without `certificates`, Dask's own configuration names them."""
    with ExitStack() as undo:
        undo.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "1PB"}))
        # Whatever matters is raised; Dask's logs would repeat it with a traceback.
        for log in map(logging.getLogger, ("distributed", "distributed.client")):
            undo.callback(log.setLevel, log.level)
            log.setLevel(logging.CRITICAL)
        try:
            security = Security(require_encryption=True if certificates else None, **certificates or {})
            client = Client(address, security=security, timeout=SECONDS_TO_ANSWER, set_as_default=False)
        except (OSError, RuntimeError, ValueError, TypeError) as error:
            raise RunError(f"The Dask scheduler at {address} cannot be joined: {error}") from None
        try:
            yield client
        finally:
            with suppress(OSError):
                client.close(timeout=2)
