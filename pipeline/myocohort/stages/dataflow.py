"""Taking each stage as soon as those that it needs have given their output."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from threading import Lock
from typing import TypeAlias

from myocohort.inputs.study import Study
from myocohort.stages.stage import Run, Stage
from myocohort.stages.step import StageOutput

Visit: TypeAlias = Callable[[Stage, Run], StageOutput | None]
"""Deals with one stage. None stands for an output that is not known, as in a dry run."""


class Turns:
    """Lets the stages' threads run one at a time, each until it waits for its tasks.

    The work is the workers', so nothing is lost by it, and no stage has to be safe beside another.
    """

    def __init__(self) -> None:
        self._lock = Lock()

    @contextmanager
    def taken(self) -> Iterator[None]:
        with self._lock:
            yield

    @contextmanager
    def passed_on(self) -> Iterator[None]:
        """For the thread whose turn it is, if there are threads at all."""
        if held := self._lock.locked():
            self._lock.release()
        try:
            yield
        finally:
            if held:
                self._lock.acquire()


class Dataflow:
    """`stages` are in an order in which each follows those that it needs. `outputs` fills as they are taken.

    A stage is shown only the outputs of those that lead to it, so no result depends on which ends first.
    """

    def __init__(self, study: Study, stages: Sequence[Stage]) -> None:
        self.study, self.stages = study, {each.name: each for each in stages}
        self.outputs: dict[str, StageOutput | None] = {}
        self._ancestors: dict[str, set[str]] = {}
        for stage in stages:
            needs = self.needs(stage)
            self._ancestors[stage.name] = set(needs).union(*(self._ancestors[name] for name in needs))
        chain = dict.fromkeys(self.stages, 1)
        for stage in reversed(stages):
            for name in self.needs(stage):
                chain[name] = max(chain[name], 1 + chain[stage.name])
        behind = Counter(name for each in self._ancestors.values() for name in each)
        self.priority = {name: chain[name] * len(stages) + behind[name] for name in self.stages}
        """Highest for the stage that starts the longest chain, then for the one that most others wait for."""

    def needs(self, stage: Stage) -> list[str]:
        return [name for name in stage.needs if name in self.stages]

    def undecided_for(self, stage: Stage) -> list[str]:
        """The stages that it needs and whose output is not known."""
        return [name for name in self.needs(stage) if self.outputs[name] is None]

    def so_far(self) -> Run:
        """What all the stages have given."""
        return _merged(self.study, {name: self.outputs.get(name) for name in self.stages})

    def in_turn(self, stages: Iterable[Stage], visit: Visit) -> None:
        for stage in stages:
            self.outputs[stage.name] = visit(stage, self._seen_by(stage))

    def at_once(self, stages: Iterable[Stage], visit: Visit, turns: Turns, stop: Callable[[], None]) -> None:
        """Each ready stage gets a thread. After a failure, `stop` must end the waiting of the others."""
        waiting = sorted(stages, key=lambda stage: -self.priority[stage.name])
        running: set[Future[None]] = set()
        failed = False

        def take(stage: Stage) -> None:
            with turns.taken():
                if not failed:
                    self.in_turn([stage], visit)

        with ThreadPoolExecutor(max(1, len(waiting)), "stage") as threads:
            try:
                while waiting or running:
                    ready = [each for each in waiting if self.outputs.keys() >= set(self.needs(each))]
                    waiting = [each for each in waiting if each not in ready]
                    running |= {threads.submit(take, each) for each in ready}
                    ended, running = wait(running, return_when=FIRST_COMPLETED)
                    for each in ended:
                        each.result()
            except BaseException:
                failed = True
                stop()
                raise

    def _seen_by(self, stage: Stage) -> Run:
        before = self._ancestors[stage.name]
        return _merged(self.study, {name: self.outputs[name] for name in self.stages if name in before})


def _merged(study: Study, outputs: Mapping[str, StageOutput | None]) -> Run:
    known = {name: each for name, each in outputs.items() if each}
    return Run(
        study,
        {name: dict(each.results) for name, each in known.items() if each.results},
        {name: each.fingerprint for name, each in known.items() if each.fingerprint},
        [entry for each in known.values() for entry in each.set_aside],
        [entry for each in known.values() for entry in each.left_out],
    )
