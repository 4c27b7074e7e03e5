"""A backend as the stages see it: started when first needed, and showing its progress."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, nullcontext
from contextvars import ContextVar
from typing import Any, TypeAlias

from numpy.typing import NDArray

from myocohort.errors import RunError
from myocohort.inputs.settings.tasks import TasksSettings
from myocohort.memory import available_memory
from myocohort.stages.dataflow import Turns
from myocohort.stages.engine import Task
from myocohort_services.backends.interface import Backend, Choice, Lost, Usage

Progress: TypeAlias = Callable[[str, int, int], None]
"""Told the label of the work in hand, how many of its tasks have ended, and how many there are."""

PRIORITY = ContextVar("priority", default=0)
"""That of the stage whose thread this is. Tasks of a higher one are sent first."""


class LazyEngine(ExitStack):
    """Leaving its `with` block stops whatever it started."""

    def __init__(self, choice: Choice, settings: TasksSettings, progress: Progress | None = None) -> None:
        super().__init__()
        self._choice, self._settings, self._progress = choice, settings, progress or (lambda *_: None)
        self._backend: Future[Backend] | None = None
        self._stopped, self._running = False, ExitStack()
        self.turns, self.has_workers = Turns(), choice.backend != "serial"

    @property
    def started(self) -> bool:
        return self._backend is not None

    @property
    def is_ready(self) -> bool:
        return self._backend is not None and self._backend.done()

    @property
    def usage(self) -> Usage:
        """The workers' so far."""
        return self._backend.result().usage if self._backend and not self._backend.exception() else Usage()

    def start(self) -> Future[Backend]:
        """On a thread of its own, so that the caller can go on with its inputs meanwhile."""
        if self._backend is None:
            stack = self.enter_context(self._running)
            starting = self._choice.start(self._settings)
            self._backend = self.enter_context(ThreadPoolExecutor(1)).submit(stack.enter_context, starting)
        if not self.has_workers:
            wait([self._backend])
        return self._backend

    def backend(self) -> Backend:
        # Started before the turn is passed on, or two stages would each start an engine. It is passed on only
        # if need be, since the workers would wait while it comes round again.
        starting = self.start()
        with nullcontext() if starting.done() else self.turns.passed_on():
            backend = starting.result()
        if self._stopped:
            raise RunError("The run has stopped.")
        return backend

    def stop(self) -> None:
        """Make every stage that waits for its tasks, or comes to, give up."""
        self._stopped = True
        if self._backend and wait([self._backend]) and not self._backend.exception():
            self._backend.result().stop()

    def attempt(self, label: str, tasks: Sequence[Task]) -> Iterator[tuple[int, Any]]:
        """For tasks of one subject each: every task's index with its value, or with Lost, as they end."""
        return self._outcomes(label, tasks, self._settings.subject_timeout_seconds)

    def _outcomes(self, label: str, tasks: Sequence[Task], timeout: float) -> Iterator[tuple[int, Any]]:
        if not tasks:
            return
        self._progress(label, 0, len(tasks))
        with closing(self.backend().run(tasks, timeout, PRIORITY.get())) as running:
            for ended in range(1, len(tasks) + 1):
                with self.turns.passed_on():
                    outcome = next(running)
                self._progress(label, ended, len(tasks))
                yield outcome

    def run(self, label: str, tasks: Sequence[Task]) -> list[Any]:
        values: list[Any] = [None] * len(tasks)
        for index, value in self._outcomes(label, tasks, self._settings.cohort_timeout_seconds):
            if isinstance(value, Lost):
                raise RunError(f"{label}: {value.reason} Finished work is kept; run again to resume.")
            values[index] = value
        return values

    def side_by_side(self, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        """As `map`. The calls take turns, each until it waits for its tasks."""

        def in_turn(item: Any) -> Any:
            with self.turns.taken():
                return function(item)

        with ThreadPoolExecutor(max(1, len(items))) as threads:
            try:
                return list(threads.map(in_turn, items))
            except KeyboardInterrupt:
                self.stop()
                raise

    def begin_to_close(self) -> None:
        """Stop the workers on another thread. Leaving the `with` block still waits for their end."""
        self._stopped = True
        self.callback(self.enter_context(ThreadPoolExecutor(1)).submit(self._running.close).result)

    def share(self, array: NDArray[Any] | Task) -> Any:
        return self.backend().share(array)

    def memory(self) -> int:
        return available_memory()
