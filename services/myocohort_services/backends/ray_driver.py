"""Tasks as Ray tasks."""

# Ray's internals are not all typed, or not rightly.
# mypy: disable-error-code="attr-defined"

import logging
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import ray
from numpy.typing import NDArray
from ray.core.generated.gcs_pb2 import GcsNodeInfo
from ray.exceptions import (
    AuthenticationError,
    NodeDiedError,
    ObjectLostError,
    OutOfMemoryError,
    RayError,
    RayTaskError,
    WorkerCrashedError,
)

from myocohort.errors import InputError, RunError
from myocohort.stages.engine import Task
from myocohort_services.backends.attempt import Outcome, attempt
from myocohort_services.backends.remote import (
    RESUME,
    SECONDS_TO_ANSWER,
    Died,
    Machine,
    Shared,
    Workers,
    reserved,
)

MOST_CPUS = "MYOCOHORT_MOST_CPUS"

# Ray lists what is asked of its autoscaler one CPU at a time.
_MOST_ASKED = 5000


class RayCluster(Workers):
    """A cluster reserves each task's memory. An embedded node is not asked to: Ray has a queue for each
    amount, and would keep an urgent task waiting for as long as those of another amount keep coming."""

    def __init__(self, embedded: bool) -> None:
        self.may_grow, self._asked = not embedded, 0
        self._most_cpus = 0 if embedded else _most_cpus()
        # Ray checks the options, and builds a class for them, each time that they are given. Its own retries
        # would put a task beside the one that killed its node again.
        self._asking_for = cache(ray.remote(max_retries=0)(attempt).options)
        self._own_node = ray.get_runtime_context().get_node_id()
        self.this_machine = self.machines()[0] if embedded else None

    def share(self, array: NDArray[Any]) -> Shared:
        with _cluster_failures():
            return Shared(ray.put(array))

    def machines(self) -> list[Machine]:
        with _cluster_failures():
            nodes = ray._private.worker.global_worker.gcs_client.get_all_node_info(
                timeout=SECONDS_TO_ANSWER, state_filter=GcsNodeInfo.GcsNodeState.ALIVE
            )
        if self._own_node not in {node.hex() for node in nodes}:
            raise RunError(f"The Ray node on this machine has died. {RESUME}")
        offers = [node.resources_total for node in nodes.values()]
        return [Machine(int(offer["CPU"]), offer["memory"]) for offer in offers if offer["CPU"] >= 1]

    def submit(self, task: Task, priority: int, arguments: Sequence[Any], ended: Callable[[], None]) -> Any:
        memory = 0 if self.this_machine else reserved(task)
        with _cluster_failures():
            reference = self._asking_for(num_cpus=task.cpus, memory=memory).remote(*arguments)
            reference.future().add_done_callback(lambda _: ended())
        return reference

    def outcome(self, future: Any) -> Outcome | Died:
        with _cluster_failures():
            try:
                return ray.get(future)
            except (WorkerCrashedError, OutOfMemoryError, NodeDiedError, ObjectLostError) as error:
                # A dying cluster takes its workers with it, which is not the task's fault.
                self.machines()
                return Died(by_itself=isinstance(error, WorkerCrashedError))

    def cancel(self, future: Any) -> None:
        """It ends when the run disconnects. `ray.cancel` on one that is just ending aborts the driver."""

    def ask_for(self, backlog: Sequence[Task]) -> None:
        """Ray has no priorities, so it is sent few tasks at a time, and would see no other demand."""
        asked = min(sum(task.cpus for task in backlog), self._most_cpus)
        if asked != self._asked:
            from ray.autoscaler.sdk import request_resources

            with _cluster_failures():
                request_resources(num_cpus=asked)
            self._asked = asked


def _most_cpus() -> int:
    """Ray's autoscaler ignores a request that it cannot meet in full, and does not tell us its limit."""
    given = os.environ.get(MOST_CPUS, str(_MOST_ASKED))
    if not given.isdecimal():
        raise InputError(
            f"{MOST_CPUS} is not a number.", "Set it to the most CPUs that the cluster can have."
        )
    return min(int(given), _MOST_ASKED)


@contextmanager
def connected(address: str) -> Iterator[None]:
    """This process as a driver of the cluster at `address`."""
    if ray.is_initialized():
        raise InputError("This process is already connected to Ray.", "Call ray.shutdown() first.")
    on_sigterm = signal.getsignal(signal.SIGTERM)
    try:
        try:
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
        except AuthenticationError:
            raise InputError(
                "The Ray cluster refuses this token, or there is none.",
                "Set RAY_AUTH_TOKEN to the cluster's.",
            ) from None
        except (ConnectionError, RuntimeError) as error:
            raise RunError(
                f"Ray at {address} cannot be joined: {_gist(error)} `run --address` works on a node of the "
                "cluster; from another machine, use `myocohort submit`."
            ) from None
        finally:
            if on_sigterm is not None and threading.current_thread() is threading.main_thread():
                signal.signal(signal.SIGTERM, on_sigterm)
        yield
    finally:
        ray.shutdown()


@contextmanager
def _cluster_failures() -> Iterator[None]:
    try:
        yield
    except RayError as error:
        raise RunError(f"The Ray cluster has failed: {_gist(error)} {RESUME}") from None


def _gist(error: Exception) -> str:
    lines = str(error).strip().splitlines() or [type(error).__name__]
    return lines[-1 if isinstance(error, RayTaskError) else 0].rstrip(".") + "."
