"""What a stage may ask of whatever runs its tasks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from numpy.typing import NDArray


@dataclass(frozen=True)
class Task:
    """A call of a module-level function that writes only what no other task touches, and can be run twice.

    `memory` is what it needs at its peak, in bytes, besides shared arrays.
    """

    function: Callable[..., Any]
    args: tuple[Any, ...] = ()
    memory: int = 256 * 2**20
    cpus: int = 1


class Engine(Protocol):
    """The backend is started by the first call that needs it."""

    def run(self, label: str, tasks: Sequence[Task]) -> list[Any]:
        """The tasks' values, in their order. `label` is shown beside the progress bar.

        An exception in a task is raised here; a task that keeps crashing or hanging raises RunError.
        Large arrays among the values travel with fewer copies if they are read-only.
        """

    def share(self, array: NDArray[Any] | Task) -> Any:
        """A handle on one read-only copy for all workers, kept for as long as the handle is.

        Given as one of a task's `args`, not nested in one, it arrives as the array. Where a task makes the
        array, it never passes through the coordinator: each worker makes its own, in the memory of the tasks
        that take it, and keeps it for as long as they follow each other.
        """

    def memory(self) -> int:
        """The bytes that the coordinator can still allocate."""
