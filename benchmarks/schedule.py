"""What the schedule leaves of many workers: `python -m benchmarks.schedule [RECORDED [PROJECTED]]`.

A study runs on the serial backend, which records the processor time of each task and of the coordinator
between them. Those times are then slept through by the real dataflow and dispatcher, on threads that stand
for workers. Starting an engine and sending to it cost nothing here, so no cluster does better.

For a cohort larger than the recorded one, each stage's times and number of tasks go on along the straight
line from a quarter of the recorded cohort to the whole.
"""

import shutil
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

from myocohort.analyses.catalogue import all_stages
from myocohort.analyses.study_file import load_study
from myocohort.simulate.design import Design
from myocohort.simulate.files import write_cohort
from myocohort.stages.dataflow import Dataflow
from myocohort.stages.engine import Task
from myocohort.stages.step import StageOutput
from myocohort_services import run
from myocohort_services.backends.attempt import attempt
from myocohort_services.backends.dispatch import Dispatcher
from myocohort_services.backends.interface import Choice
from myocohort_services.backends.remote import Machine, Workers
from myocohort_services.backends.serial import SerialBackend
from myocohort_services.coordinator.run_stages import take_through
from myocohort_services.engine import LazyEngine

WORKERS, AIM = 64, 0.6
REPORT = "the report"


def record(study):
    """By stage, in order: the coordinator's own seconds, and lists of those of tasks that run together."""
    parts, current, clock = defaultdict(list), [REPORT], [time.process_time()]
    run_tasks, in_turn = SerialBackend.run, Dataflow.in_turn

    def lap():
        clock[0], before = time.process_time(), clock[0]
        return clock[0] - before

    def timed_tasks(*arguments):
        parts[current[0]] += [lap(), together := []]
        for outcome in run_tasks(*arguments):
            together.append(lap())
            yield outcome

    def timed_stages(flow, stages, visit):
        for stage in stages:
            parts[current[0]].append(lap())
            current[0] = stage.name
            in_turn(flow, [stage], visit)
        parts[current[0]].append(lap())
        current[0] = REPORT

    with patch.object(SerialBackend, "run", timed_tasks), patch.object(Dataflow, "in_turn", timed_stages):
        run(study, backend="serial")
    parts[REPORT].append(lap())
    return parts


def totals(parts):
    """Of one stage: the coordinator's own seconds, those of its tasks, and their number."""
    tasks = [seconds for part in parts if isinstance(part, list) for seconds in part]
    return np.array([sum(part for part in parts if not isinstance(part, list)), sum(tasks), len(tasks)])


def extrapolated(small, large, steps):
    """One stage's parts, so many `steps` of the size of that from `small` to `large` beyond the latter."""
    known = totals(large)
    alone, together, count = 1 + steps * np.maximum(known - totals(small), 0) / np.maximum(known, 1e-9)
    return [
        (np.resize(part, round(len(part) * count)) * together / count).tolist()
        if isinstance(part, list)
        else part * alone
        for part in large
    ]


class Sleepers(Workers):
    def __init__(self, threads, workers):
        self._threads, self._workers = threads, workers

    def machines(self):
        return [Machine(1, 2**40)] * self._workers

    def share(self, array):
        raise NotImplementedError("a replayed task takes only its duration")

    def submit(self, task, priority, arguments, ended):
        future = self._threads.submit(attempt, *arguments)
        future.add_done_callback(lambda _: ended())
        return future

    def outcome(self, future):
        return future.result()


@dataclass(frozen=True)
class OnSleepers(Choice):
    @contextmanager
    def start(self, settings):
        with (
            ThreadPoolExecutor(self.workers) as threads,
            Dispatcher(Sleepers(threads, self.workers), settings) as backend,
        ):
            yield backend


def replay(study, parts, workers):
    """The seconds that it takes, and the chain of stages that each ended last before the next began."""
    flow, spans, started = Dataflow(study, all_stages()), {}, time.monotonic()

    def sleep_through(name):
        for part in parts[name]:
            if isinstance(part, list):
                engine.run(name, [Task(time.sleep, (seconds,)) for seconds in part])
            else:
                time.sleep(part)

    def visit(stage, _):
        began = time.monotonic()
        sleep_through(stage.name)
        spans[stage.name] = began, time.monotonic()
        return StageOutput()

    with LazyEngine(OnSleepers(workers=workers), study.settings.tasks) as engine:
        take_through(flow, engine, visit, lambda: None)
        sleep_through(REPORT)
    chain = [max(spans, key=lambda name: spans[name][1])]
    while needs := flow.needs(flow.stages[chain[0]]):
        chain.insert(0, max(needs, key=lambda name: spans[name][1]))
    return time.monotonic() - started, {name: spans[name][1] - spans[name][0] for name in chain}


def record_first(file, subjects):
    """`record`, of so many of a simulated cohort's subjects, and from an empty store."""
    table = file.with_name("subjects.csv")
    whole = table.read_text()
    table.write_text("".join(whole.splitlines(keepends=True)[: 1 + subjects]))
    parts = record(file)
    table.write_text(whole)
    shutil.rmtree(file.with_name("results.zarr"))
    file.with_name("report.html").unlink()
    return parts


def project(study, parts, subjects):
    seconds, chain = replay(study, parts, WORKERS)
    alone, tasks, _ = sum(map(totals, parts.values()))
    print(f"{subjects:,} subjects: {tasks:.0f} s of tasks, and {alone:.1f} s of the coordinator alone")
    used = tasks / seconds / WORKERS
    print(f"{WORKERS} workers: {seconds:.1f} s, {used:.0%} of their capacity (aim {AIM:.0%})")
    print("the longest chain:", ", ".join(f"{name} {each:.1f} s" for name, each in chain.items()), flush=True)


def main(recorded=1000, projected=10_000):
    with TemporaryDirectory() as folder:
        file, quarter = write_cohort(Path(folder, "cohort"), Design(subjects=recorded)), recorded // 4
        # The first run pays for the imports.
        _, small, large = (record_first(file, subjects) for subjects in (24, quarter, recorded))
        project(study := load_study(str(file)), large, recorded)
        steps = (projected - recorded) / (recorded - quarter)
        grown = {name: extrapolated(small[name], parts, steps) for name, parts in large.items()}
        project(study, defaultdict(list, grown), projected)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
