"""A backend as the stages see it: started when first needed, and showing its progress."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import Any, TypeAlias

import xarray as xr
from numpy.typing import NDArray

from myocohort.errors import RunError
from myocohort.inputs.settings.tasks import TasksSettings
from myocohort.stages.engine import Task
from myocohort_services.backends.interface import Backend, Choice, Lost
from myocohort_services.backends.memory import available_memory

Progress: TypeAlias = Callable[[str, int, int], None]
"""Told the label of the work in hand, how many of its tasks have ended, and how many there are."""


class LazyEngine(ExitStack):
    """Leaving its `with` block stops whatever it started."""

    def __init__(self, choice: Choice, settings: TasksSettings, progress: Progress) -> None:
        super().__init__()
        self._choice, self._settings, self._progress = choice, settings, progress
        self.started = False

    @cached_property
    def _backend(self) -> Backend:
        self.started = True
        return self.enter_context(self._choice.start(self._settings))

    def attempt(self, label: str, tasks: Sequence[Task]) -> Iterator[tuple[int, Any]]:
        """For tasks of one subject each: every task's index with its value, or with Lost, as they end."""
        return self._outcomes(label, tasks, self._settings.subject_timeout_seconds)

    def _outcomes(self, label: str, tasks: Sequence[Task], timeout: float) -> Iterator[tuple[int, Any]]:
        if not tasks:
            return
        self._progress(label, 0, len(tasks))
        for ended, outcome in enumerate(self._backend.run(tasks, timeout), start=1):
            self._progress(label, ended, len(tasks))
            yield outcome

    def run(self, label: str, tasks: Sequence[Task]) -> list[Any]:
        values: list[Any] = [None] * len(tasks)
        for index, value in self._outcomes(label, tasks, self._settings.cohort_timeout_seconds):
            if isinstance(value, Lost):
                raise RunError(f"{label}: {value.reason} Finished work is kept; run again to resume.")
            values[index] = value
        return values

    def share(self, array: NDArray[Any]) -> Any:
        return self._backend.share(array)

    def compute(self, lazy: xr.Dataset) -> xr.Dataset:
        return self._backend.compute(lazy)

    def memory(self) -> int:
        return available_memory()
