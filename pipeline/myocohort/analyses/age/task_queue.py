"""Tasks of many kinds and many groups in one round, so that no worker waits for the end of one of them."""

from collections.abc import Callable, Iterable
from itertools import product
from typing import TypeVar

from myocohort.stages.engine import Engine, Task

Value = TypeVar("Value")


class TaskQueue:
    def __init__(self, engine: Engine) -> None:
        self._engine, self._tasks, self._receivers = engine, list[Task](), list[Callable[..., None]]()

    def add(
        self,
        function: Callable[..., Value],
        given: tuple[object, ...],
        *choices: Iterable[object],
        memory: int,
    ) -> list[Value]:
        """A task `function(*given, *chosen)` for each combination of the `choices`, the last varying first.

        The list is empty until `run` has put their values in it.
        """
        values: list[Value] = []
        for chosen in product(*choices):
            self._tasks.append(Task(function, (*given, *chosen), memory))
            self._receivers.append(values.append)
        return values

    def run(self, label: str) -> None:
        for receive, value in zip(self._receivers, self._engine.run(label, self._tasks), strict=True):
            receive(value)
        self._tasks, self._receivers = [], []
