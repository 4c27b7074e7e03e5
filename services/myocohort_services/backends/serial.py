"""Tasks one after the other, in this process, on one thread. Nothing guards against a crash or a hang."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from myocohort.inputs.settings.tasks import TasksSettings
from myocohort.stages.engine import Task
from myocohort.stages.in_process import read_only
from myocohort.threads import one_thread
from myocohort_services.backends.attempt import Waiting
from myocohort_services.backends.interface import Choice, Usage


class SerialBackend:
    usage = Usage()
    share = staticmethod(read_only)

    def run(self, tasks: Sequence[Task], timeout: float, priority: int = 0) -> Generator[tuple[int, Any]]:
        with one_thread():
            for index, task in enumerate(tasks):
                value = task.function(*task.args)
                yield index, value.rest() if isinstance(value, Waiting) else value

    def stop(self) -> None:
        """No other thread waits for it."""


@contextmanager
def start(choice: Choice, settings: TasksSettings) -> Iterator[SerialBackend]:
    yield SerialBackend()
