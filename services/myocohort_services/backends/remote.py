"""What Ray and Dask have in common: what the dispatcher asks of a cluster, and whether one is there."""

import socket
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from numpy.typing import NDArray

from myocohort.errors import InputError, RunError
from myocohort.stages.engine import Task
from myocohort_services.backends.attempt import Outcome

RESUME = "Finished work is kept; run again to resume."
SECONDS_TO_ANSWER = 20

# One runs and one waits: no worker is idle, and what is more urgent soon gets its turn.
_SENT_PER_CPU = 2
_MEMORY_STEP = 64 * 2**20


@dataclass(frozen=True)
class Machine:
    """What one node or worker offers to tasks; memory in bytes."""

    cpus: int
    memory: float

    def holds(self, task: Task) -> bool:
        return task.cpus <= self.cpus and task.memory <= self.memory

    def holds_any(self, tasks: Sequence[Task]) -> bool:
        """Whether there is memory for whichever of these run together, where the engine reserves none."""
        return sum(sorted((each.memory for each in tasks), reverse=True)[: self.cpus]) <= self.memory


@dataclass(frozen=True, eq=False)
class Shared:
    """An engine's reference to an array."""

    reference: Any


@dataclass(frozen=True)
class Died:
    """A task's worker ended under it, `tries` times over. With `by_itself`, no other task was the cause."""

    by_itself: bool
    tries: int = 1


class Workers(ABC):
    """The engine places, queues and moves the tasks. `may_grow` means that larger machines can come.

    With `takes_backlog`, it is sent all the tasks, and heeds their priorities itself. Workers that were
    started for this run share the memory of `this_machine`, and are sent only what fits in it together.
    """

    may_grow = takes_backlog = False
    this_machine: Machine | None = None

    @abstractmethod
    def machines(self) -> list[Machine]:
        """Those that are alive now. RunError if the cluster does not answer."""

    @abstractmethod
    def share(self, array: NDArray[Any]) -> Shared: ...

    @abstractmethod
    def submit(self, task: Task, priority: int, arguments: Sequence[Any], ended: Callable[[], None]) -> Any:
        """A future for `attempt(*arguments)`, with the task's resources. It calls `ended` from any thread."""

    @abstractmethod
    def outcome(self, future: Any) -> Outcome | Died: ...

    def cancel(self, future: Any) -> None:  # noqa: B027
        """Withdraw a task that nobody waits for, if the engine can."""

    def ask_for(self, backlog: Sequence[Task]) -> None:  # noqa: B027
        """Tell an autoscaler of all the tasks that have not ended, if it cannot see them."""

    def has_room(self, task: Task, sent: Sequence[Task], machines: Sequence[Machine]) -> bool:
        """Whether one more may be sent, to an engine that does not take the whole backlog."""
        fits = not self.this_machine or self.this_machine.holds_any([task, *sent])
        return fits and len(sent) < enough_for(machines)


def reserved(task: Task) -> int:
    """Its memory in coarse steps, so that like tasks share a batch, and Ray keeps one worker on them."""
    return task.memory // _MEMORY_STEP * _MEMORY_STEP


def enough_for(machines: Sequence[Machine]) -> int:
    """The number of batches that keeps them busy."""
    return _SENT_PER_CPU * max(2, sum(machine.cpus for machine in machines))


def check_reachable(address: str, example: str) -> None:
    """Fail at once where nothing listens: left to themselves, the engines keep trying for minutes."""
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not host or not port or "@" in address:
        raise InputError("The cluster's address is not a host and a port.", f"Write it like {example}.")
    try:
        socket.create_connection((host, port), SECONDS_TO_ANSWER).close()
    except OSError as error:
        raise RunError(f"No cluster answers at {host}:{port}: {error.strerror or error}.") from None
