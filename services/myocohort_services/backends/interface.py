"""What every backend does."""

from collections.abc import Generator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Protocol

from numpy.typing import NDArray

from myocohort.errors import InputError
from myocohort.inputs.settings.tasks import TasksSettings
from myocohort.stages.engine import Task

BACKENDS = ("ray", "dask", "processes", "serial")
_WORTH_WORKERS = 50


@dataclass(frozen=True)
class Lost:
    """Stands for the value of a task that crashed its worker, or hung, every time that it was tried."""

    reason: str


@dataclass(frozen=True)
class Usage:
    """The seconds for which tasks have held a worker, and the most memory that one worker has had."""

    seconds: float = 0
    peak_bytes: int = 0


class Backend(Protocol):
    """Several threads may call one that has workers."""

    usage: Usage

    def run(self, tasks: Sequence[Task], timeout: float, priority: int = 0) -> Generator[tuple[int, Any]]:
        """Each task's index with its value, or with Lost, as they end. A task's exception is raised as is.

        A task that has run on a worker for `timeout` seconds is taken to hang.
        """

    def share(self, array: NDArray[Any] | Task) -> Any: ...

    def stop(self) -> None:
        """Have every call of `run` raise RunError, now and from now on."""


@dataclass(frozen=True)
class Choice:
    """Which backend, and where. Without an address it is started on this machine."""

    backend: str = "ray"
    address: str | None = None
    workers: int | None = None

    def __post_init__(self) -> None:
        if self.backend not in BACKENDS:
            raise InputError(f"There is no backend {self.backend!r}.", f"Choose from {', '.join(BACKENDS)}.")
        if self.backend in ("processes", "serial") and self.address:
            raise InputError(
                f"The backend {self.backend} has no address.", "Choose the ray or the dask backend."
            )
        if self.address and self.workers:
            raise InputError("A running cluster has its own workers.", "Give either an address or workers.")
        if self.workers is not None and self.workers < 1:
            raise InputError(f"{self.workers} workers can do nothing.", "Ask for one or more.")

    @classmethod
    def for_size(cls, subjects: int, backend: str | None = None, workers: int | None = None) -> "Choice":
        """For a short piece of work: unless a backend is named, workers only where they repay their start."""
        return cls(
            backend or ("processes" if workers or subjects >= _WORTH_WORKERS else "serial"), None, workers
        )

    def local_workers(self) -> int:
        """As many as were asked for; else one to each core that this process is allowed."""
        from loky import cpu_count

        return self.workers or cpu_count()

    def start(self, settings: TasksSettings) -> AbstractContextManager[Backend]:
        return import_module(f"{__package__}.{self.backend}").start(self, settings)
