"""Tasks one after the other, in this process, on one thread. Nothing guards against a crash or a hang."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import xarray as xr
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from myocohort.inputs.settings.tasks import TasksSettings
from myocohort.stages.engine import Task
from myocohort_services.backends.interface import Choice


class SerialBackend:
    def run(self, tasks: Sequence[Task], timeout: float) -> Iterator[tuple[int, Any]]:
        with threadpool_limits(1):
            for index, task in enumerate(tasks):
                yield index, task.function(*task.args)

    def share(self, array: NDArray[Any]) -> Any:
        view = array.view()
        view.flags.writeable = False
        return view

    def compute(self, lazy: xr.Dataset) -> xr.Dataset:
        return lazy.compute(scheduler="synchronous")


@contextmanager
def start(choice: Choice, settings: TasksSettings) -> Iterator[SerialBackend]:
    yield SerialBackend()
