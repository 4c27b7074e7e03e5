"""Tasks as Dask futures."""

import logging
import math
import queue
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from typing import Any
from weakref import WeakSet

import numpy as np
import xarray as xr
from distributed import Client, Future, KilledWorker, Security
from numpy.typing import NDArray

from myocohort.errors import RunError
from myocohort.inputs.settings.tasks import TasksSettings
from myocohort.stages.engine import Task
from myocohort_services.backends.attempt import attempt, unpack
from myocohort_services.backends.remote import RESUME, SECONDS_TO_ANSWER, Died, Machine, RemoteBackend, Shared

_LOST_CLUSTER = f"The Dask scheduler no longer answers. {RESUME}"


class DaskBackend(RemoteBackend):
    """`embedded` is the machine whose memory the workers share, where they were started for this run."""

    def __init__(self, client: Client, settings: TasksSettings, embedded: Machine | None = None) -> None:
        # An adaptive cluster adds workers, but all of one size.
        super().__init__(settings, may_grow=False)
        self._client, self._this_machine = client, embedded
        self._workers: dict[str, Machine] = {}
        self._ended: queue.SimpleQueue[Future[bytes]] = queue.SimpleQueue()
        self._shared: WeakSet[Future[Any]] = WeakSet()

    def share(self, array: NDArray[Any]) -> Shared:
        # Unlike scattered data, this stays with the scheduler, and so outlives any worker.
        with _large_graphs():
            future = self._client.submit(np.asarray, array, pure=False)
        self._shared.add(future)
        return Shared(future)

    def compute(self, lazy: xr.Dataset) -> xr.Dataset:
        for _ in range(1 + self._settings.retries):
            self._await_workers()
            try:
                with _large_graphs(), suppress(KilledWorker):
                    return lazy.compute(scheduler=self._client.get)
            except CancelledError:
                raise RunError(_LOST_CLUSTER) from None
        raise RunError(f"Workers kept dying during a computation over the cohort. {RESUME}")

    def _machines(self) -> list[Machine]:
        if self._client.status != "running" or not self._client.scheduler:
            raise RunError(_LOST_CLUSTER)
        try:
            identity = self._client.sync(
                self._client.scheduler.identity, n_workers=-1, callback_timeout=SECONDS_TO_ANSWER
            )
        except (OSError, CancelledError):
            raise RunError(_LOST_CLUSTER) from None
        self._workers = {
            address: Machine(facts["nthreads"], facts["memory_limit"] or math.inf)
            for address, facts in identity["workers"].items()
        }
        return [self._this_machine] if self._this_machine and self._workers else list(self._workers.values())

    def _window(self, task: Task, machines: Sequence[Machine]) -> int:
        """Dask reserves nothing, so no more are sent than fit, where that is fewer than one to a thread."""
        fitting = sum(
            min(each.cpus // task.cpus, each.memory / max(task.memory, 1)) // 1 for each in machines
        )
        crowded = fitting < sum(each.cpus for each in machines)
        return int(fitting) if crowded else super()._window(task, machines)

    def _submit(self, task: Task, *arguments: Any) -> Any:
        fitting = [address for address, worker in self._workers.items() if worker.holds(task)]
        choosy = not self._this_machine and len(fitting) < len(self._workers)
        for future in self._shared:
            if future.status == "error":
                future.retry()
        with _large_graphs():
            future = self._client.submit(
                attempt,
                *arguments,
                pure=False,
                workers=fitting if choosy else None,
                allow_other_workers=choosy,
            )
        future.add_done_callback(self._ended.put)
        return future

    def _wait(self, futures: Collection[Any], seconds: float) -> Collection[Any]:
        with suppress(queue.Empty):
            if (future := self._ended.get(timeout=seconds)) in futures:
                return [future]
        return []

    def _value(self, future: Any) -> Any:
        try:
            outcome = future.result()
        except KilledWorker as error:
            # Dask blames a worker's death on every task that it held.
            return Died(by_itself=False, tries=error.allowed_failures + 1)
        except (CancelledError, OSError):
            raise RunError(_LOST_CLUSTER) from None
        return unpack(outcome)

    def _cancel(self, futures: Collection[Any]) -> None:
        for future in futures:
            future.release()


@contextmanager
def connected(address: str, certificates: Mapping[str, str] | None = None) -> Iterator[Client]:
    """Without `certificates`, Dask's own configuration names them."""
    with ExitStack() as undo:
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


@contextmanager
def _large_graphs() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        yield
