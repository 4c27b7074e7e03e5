"""Feeding the tasks of all running stages to an engine: the most urgent first, and small ones in batches."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any
from uuid import uuid4

from myocohort import __version__
from myocohort.errors import RunError, Unreachable
from myocohort.inputs.settings.tasks import TasksSettings
from myocohort.stages.engine import Task
from myocohort_services.backends.attempt import Attempted, Made, pack, unpack
from myocohort_services.backends.interface import Lost, Usage
from myocohort_services.backends.remote import RESUME, Died, Machine, Shared, Workers, enough_for, reserved

_SECONDS_BETWEEN_LOOKS = 1
# A batch costs the engine some ten milliseconds, and all that it has done is repeated if it crashes.
_SECONDS_PER_BATCH, _MOST_IN_BATCH = 0.6, 32
# Batches shrink towards the end of a stage, so that no worker is left alone with a long one.
_BATCHES_LEFT_PER_CPU, _LEAST_SECONDS = 2, 0.1
_MOST_SENT = 2000


@dataclass(eq=False)
class _Request:
    """One call of `run`. `seconds` has the time that the latest task of each function took.

    `sent` counts its batches with the engine, and `unreached` those that could not reach S3 since one did.
    """

    tasks: Sequence[Task]
    timeout: float
    priority: int
    waiting: deque[int]
    outcomes: SimpleQueue[tuple[int, Any] | BaseException] = field(default_factory=SimpleQueue)
    tries: Counter[int] = field(default_factory=Counter)
    tries_alone: Counter[int] = field(default_factory=Counter)
    suspects: deque[int] = field(default_factory=deque)
    seconds: dict[object, float] = field(default_factory=dict)
    sent: int = 0
    unreached: int = 0


@dataclass(frozen=True, eq=False)
class _Batch:
    """Tasks that one worker does in turn. With `alone`, nothing else runs meanwhile."""

    request: _Request
    indices: Sequence[int]
    alone: bool = False

    @property
    def first(self) -> Task:
        return self.request.tasks[self.indices[0]]


class Dispatcher:
    """The `Backend` of a cluster. Its own thread keeps the workers fed while the stages are busy."""

    def __init__(self, cluster: Workers, settings: TasksSettings) -> None:
        self.cluster, self.settings, self.usage = cluster, settings, Usage()
        self._events: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._requests: list[_Request] = []
        self._sent: dict[_Batch, Any] = {}
        self._machines: Sequence[Machine] = ()
        self._looked = self._last_fitted = 0.0
        self._failure: BaseException | None = None
        self._closed = False
        self._thread = threading.Thread(target=self._serve, name="dispatcher", daemon=True)

    def __enter__(self) -> "Dispatcher":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._events.put(partial(setattr, self, "_closed", True))
        self._thread.join()

    def share(self, array: Any) -> Shared | Made:
        if isinstance(array, Task):
            return Made(uuid4().hex, pack([(array.function, [*array.args], {})]))
        return self.cluster.share(array)

    def run(self, tasks: Sequence[Task], timeout: float, priority: int = 0) -> Generator[tuple[int, Any]]:
        request = _Request(tasks, timeout, priority, deque(range(len(tasks))))
        self._events.put(partial(self._accept, request))
        try:
            for _ in tasks:
                if isinstance(outcome := request.outcomes.get(), BaseException):
                    raise outcome
                yield outcome
        finally:
            self._events.put(partial(self._drop, request))

    def stop(self) -> None:
        self._events.put(self._withdraw)

    def _withdraw(self) -> None:
        """An autoscaler keeps the workers that it was asked for, also when the run has gone."""
        cluster_answers = not self._failure
        self._give_up(RunError("The run has stopped."))
        if cluster_answers:
            self.cluster.ask_for([])

    def _serve(self) -> None:
        while not self._closed:
            try:
                with suppress(Empty):
                    self._events.get(timeout=_SECONDS_BETWEEN_LOOKS)()
                # Also while tasks keep ending: Ray's workers go on for a while after its head has died.
                if self._requests and time.monotonic() - self._looked >= _SECONDS_BETWEEN_LOOKS:
                    self._look()
                self._send()
            except BaseException as error:
                self._give_up(error)

    def _accept(self, request: _Request) -> None:
        if self._failure:
            request.outcomes.put(self._failure)
            return
        if not self._requests:
            self._last_fitted = time.monotonic()
        self._requests.append(request)
        self._requests.sort(key=lambda each: -each.priority)
        if not self._machines:
            self._look()
        if self._machines and not self.cluster.may_grow:
            self._refuse_oversized(request, request.tasks)

    def _drop(self, request: _Request, error: BaseException | None = None) -> None:
        if request in self._requests:
            self._requests.remove(request)
            if error:
                request.outcomes.put(error)
            for batch in [each for each in self._sent if each.request is request]:
                self.cluster.cancel(self._sent.pop(batch))
            if not self._requests and not self._failure:
                self.cluster.ask_for([])

    def _give_up(self, error: BaseException) -> None:
        self._failure = self._failure or error
        for request in list(self._requests):
            self._drop(request, self._failure)

    def _look(self) -> None:
        """Notice a cluster that has died, or that cannot hold what it was sent, and tell it the backlog."""
        self._machines, self._looked = self.cluster.machines(), time.monotonic()
        sent = [batch.first for batch in self._sent]
        self.cluster.ask_for(sent + [each.tasks[index] for each in self._requests for index in each.waiting])
        if not sent or any(machine.holds(task) for task in sent for machine in self._machines):
            self._last_fitted = self._looked
        elif self._looked - self._last_fitted > self.settings.worker_wait_seconds:
            for batch in list(self._sent):
                self._refuse_oversized(batch.request, [batch.first])

    def _send(self) -> None:
        if any(batch.alone for batch in self._sent):
            return
        for request in list(self._requests):
            while request.waiting and request in self._requests and self._has_room(request):
                self._submit(_Batch(request, self._next_batch(request)))
            if request.waiting and request in self._requests and not self.cluster.takes_backlog:
                # What is less urgent would keep a large task from ever finding room.
                return
        if not self._sent and (suspected := next((each for each in self._requests if each.suspects), None)):
            self._submit(_Batch(suspected, [suspected.suspects.popleft()], alone=True))

    def _has_room(self, request: _Request) -> bool:
        task = request.tasks[request.waiting[0]]
        if self.cluster.takes_backlog:
            # Until it is known how long such a task takes, the rest cannot be batched.
            timed = task.function in request.seconds
            return request.sent < (_MOST_SENT if timed else enough_for(self._machines))
        return not self._sent or self.cluster.has_room(
            task, [each.first for each in self._sent], self._machines
        )

    def _next_batch(self, request: _Request) -> list[int]:
        indices, waiting = [request.waiting.popleft()], request.waiting
        first, cpus = request.tasks[indices[0]], max(1, sum(each.cpus for each in self._machines))
        seconds = request.seconds.get(first.function, _SECONDS_PER_BATCH)
        share = max(len(waiting) / (_BATCHES_LEFT_PER_CPU * cpus), _LEAST_SECONDS / seconds)
        size = min(_SECONDS_PER_BATCH / seconds, _MOST_IN_BATCH, share)
        while waiting and len(indices) + 1 <= size:
            if request.tries[indices[0]] or request.tries[waiting[0]]:
                break
            task = request.tasks[waiting[0]]
            if task.function != first.function or task.cpus > first.cpus or reserved(task) > reserved(first):
                break
            indices.append(waiting.popleft())
        return indices

    def _submit(self, batch: _Batch) -> None:
        try:
            calls, shared = _packed([batch.request.tasks[index] for index in batch.indices])
        except Exception as error:
            self._drop(batch.request, error)
            return
        batch.request.sent += 1
        self._sent[batch] = self.cluster.submit(
            batch.first,
            batch.request.priority,
            (__version__, batch.request.timeout, calls, *shared),
            lambda: self._events.put(partial(self._ended, batch)),
        )

    def _ended(self, batch: _Batch) -> None:
        if batch not in self._sent:
            return
        request, self._last_fitted = batch.request, time.monotonic()
        request.sent -= 1
        if isinstance(outcome := self.cluster.outcome(self._sent.pop(batch)), Died):
            self._died(batch, outcome)
            return
        try:
            done: Attempted = unpack(outcome)
        except Unreachable as error:
            self._unreached(batch, error)
            return
        except Exception as error:
            self._drop(request, error)
            return
        request.unreached = 0
        self.usage = Usage(self.usage.seconds + done.seconds, max(self.usage.peak_bytes, done.peak_bytes))
        request.seconds[batch.first.function] = max(done.seconds / len(batch.indices), 1e-6)
        for each in zip(batch.indices, done.values, strict=True):
            request.outcomes.put(each)

    def _unreached(self, batch: _Batch, error: Unreachable) -> None:
        """One worker's link may have been down. S3 is given up when all have failed, again and again."""
        request = batch.request
        request.unreached += 1
        workers = min(1 + len(self._sent), max(1, sum(each.cpus for each in self._machines)))
        if request.unreached > self.settings.retries * workers:
            self._drop(request, error)
        else:
            (request.suspects if batch.alone else request.waiting).extend(batch.indices)

    def _died(self, batch: _Batch, death: Died) -> None:
        """A node that dies, or runs out of memory, takes blameless tasks with it, and so does a batch. A task
        is given up only after a try that it spoilt by itself, or that it made while nothing else ran."""
        request, retries = batch.request, self.settings.retries
        by_itself = death.by_itself and len(batch.indices) == 1
        for index in batch.indices:
            request.tries[index] += death.tries
            request.tries_alone[index] += death.tries if batch.alone else 0
            # It may never have run so far, so that one mishap of its own is not yet the end of it.
            if request.tries_alone[index] >= min(2, retries) or (
                by_itself and not batch.alone and request.tries[index] > retries
            ):
                request.outcomes.put((index, _lost(request.timeout)))
            elif not batch.alone and (by_itself or request.tries[index] < retries):
                request.waiting.append(index)
            else:
                request.suspects.append(index)

    def _refuse_oversized(self, request: _Request, tasks: Sequence[Task]) -> None:
        machines = self._machines
        if not machines:
            why = f"The cluster has had no worker for {self.settings.worker_wait_seconds:g} s. {RESUME}"
        elif task := next((task for task in tasks if not any(each.holds(task) for each in machines)), None):
            largest = max(machines, key=lambda machine: machine.memory)
            why = (
                f"A task needs {task.cpus} CPU and {task.memory / 2**30:.1f} GiB of memory, which no "
                f"worker has: the largest has {largest.cpus} CPU and {largest.memory / 2**30:.1f} GiB. "
                "Finished work is kept; run again with larger workers."
            )
        else:
            return
        self._drop(request, RunError(why))


def _lost(timeout: float) -> Lost:
    return Lost(
        f"The task crashed its worker or its node, ran out of memory or took more than {timeout:g} s, "
        "each time that it was tried. The [tasks] table of the study file sets that time."
    )


def _packed(tasks: Sequence[Task]) -> tuple[bytes, list[Any]]:
    """The calls, and the engine's references to the shared arrays that they take."""
    numbers: dict[Shared, int] = {}
    calls = [
        (
            task.function,
            [None if isinstance(each, Shared) else each for each in task.args],
            {
                at: numbers.setdefault(each, len(numbers))
                for at, each in enumerate(task.args)
                if isinstance(each, Shared)
            },
        )
        for task in tasks
    ]
    return pack(calls), [each.reference for each in numbers]
