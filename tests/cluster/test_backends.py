"""One suite for every backend."""

import errno
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest

from myocohort.errors import InputError, RunError
from myocohort.inputs.settings.tasks import TasksSettings
from myocohort.stages.engine import Task
from myocohort_services.backends.attempt import attempt, pack, unpack
from myocohort_services.backends.embedded import launch
from myocohort_services.backends.interface import Choice, Lost
from myocohort_services.engine import LazyEngine
from tests.cluster import tasks
from tests.cluster.processes import wait_for
from tests.cluster.servers import DASK_SCHEDULER, RAY_HEAD

ENGINES = [
    pytest.param(Choice("ray", workers=2), id="ray"),
    pytest.param(Choice("dask", workers=2), id="dask"),
    pytest.param(Choice("processes", workers=2), id="processes"),
    pytest.param(Choice("ray", RAY_HEAD), id="ray at an address", marks=pytest.mark.cluster),
    pytest.param(Choice("dask", DASK_SCHEDULER), id="dask at an address", marks=pytest.mark.cluster),
]


@pytest.fixture(scope="class")
def backend(request):
    choice = request.param
    if choice.address:
        request.getfixturevalue(f"{choice.backend}_cluster")
    with choice.start(TasksSettings()) as started:
        yield started


def values(backend, given, timeout=120):
    outcomes = list(backend.run(given, timeout))
    assert sorted(index for index, _ in outcomes) == list(range(len(given)))
    return [value for _, value in sorted(outcomes, key=lambda outcome: outcome[0])]


class Contract:
    def test_every_task_gives_its_value_once(self, backend):
        assert values(backend, [Task(pow, (n, 2)) for n in range(50)]) == [n * n for n in range(50)]
        assert values(backend, []) == []

    def test_arguments_are_not_interpreted(self, backend):
        looks_like_a_dask_task = (abs, -1)
        assert values(backend, [Task(tasks.nap, (0, looks_like_a_dask_task))]) == [looks_like_a_dask_task]

    def test_arrays_arrive_and_return_writable(self, backend):
        [doubled] = values(backend, [Task(tasks.doubled_in_place, (np.ones(50_000),))])
        assert doubled.sum() == 100_000
        assert doubled.flags.writeable

    def test_a_shared_array_arrives_read_only_in_its_place(self, backend):
        shared = backend.share(np.ones((1500, 1000)))
        given = [Task(tasks.describe, (n, shared, "after")) for n in range(4)]
        assert values(backend, given) == [(n, 1.5e6, False, "after") for n in range(4)]

    def test_an_array_that_a_task_makes_is_made_once_by_each_who_takes_it(self, backend, tmp_path):
        for size in (10, 20):
            made = backend.share(Task(tasks.ones, (notes := tmp_path / str(size), size)))
            given = [Task(tasks.describe, (n, made, "after")) for n in range(40)]
            assert values(backend, given) == [(n, size, False, "after") for n in range(40)]
            for n in range(20):
                given = [Task(tasks.describe, (n, made, "after")), Task(abs, (-1,)), Task(abs, (-2,))]
                assert values(backend, given) == [(n, size, False, "after"), 1, 2]
            assert 1 <= len(notes.read_text()) <= 8

    def test_exceptions_are_raised_as_they_are(self, backend):
        with pytest.raises(InputError) as refusal:
            values(backend, [Task(tasks.refuse), *[Task(abs, (1,))] * 20])
        assert type(refusal.value) is InputError
        assert (refusal.value.remedy, refusal.value.cause) == ("Export it again.", "torn mesh")

    @pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
    def test_a_full_disk_stays_an_os_error(self, backend):
        with pytest.raises(OSError, match="No space") as failure:
            values(backend, [Task(tasks.fill_the_disk)])
        assert failure.value.errno == errno.ENOSPC


@pytest.mark.parametrize("backend", [Choice("serial")], indirect=True, ids=["serial"])
class TestSerial(Contract):
    pass


@pytest.mark.parametrize("backend", ENGINES, indirect=True)
class TestEngines(Contract):
    def test_there_are_two_workers_with_one_thread_each(self, backend):
        assert sum(machine.cpus for machine in backend.cluster.machines()) == 2
        assert values(backend, [Task(tasks.threads)]) == [{1}]

    def test_tasks_that_nobody_waits_for_are_dropped(self, backend, tmp_path):
        outcomes = backend.run([Task(tasks.note, (tmp_path / "begun", 0.2))] * 200, 60)
        next(outcomes)
        outcomes.close()
        values(backend, [Task(tasks.nap, (0.5,))] * 4)
        assert len((tmp_path / "begun").read_text()) <= 8

    def test_the_more_urgent_of_two_stages_goes_first(self, backend):
        with ThreadPoolExecutor() as stages:
            slow = stages.submit(values, backend, [Task(tasks.interval, (0.15,))] * 24)
            tasks.nap(0.2)
            urgent = [span for _, span in backend.run([Task(tasks.interval, (0.15,))] * 4, 60, priority=1)]
        assert sum(start > max(urgent)[0] for start, _ in slow.result()) >= 8

    def test_a_crash_in_a_batch_costs_the_others_nothing(self, backend, tmp_path):
        given = [Task(tasks.crash, (tmp_path / str(n), 99 if n == 150 else 0)) for n in range(300)]
        assert [n for n, value in enumerate(values(backend, given)) if value != "survived"] == [150]

    def test_short_tasks_of_slightly_different_memory_share_batches(self, backend, monkeypatch):
        sent, submit = [], backend.cluster.submit
        monkeypatch.setattr(backend.cluster, "submit", lambda *given: sent.append(given) or submit(*given))
        assert values(backend, [Task(abs, (-n,), 2**28 + n) for n in range(600)]) == list(range(600))
        assert len(sent) < 150

    def test_a_task_that_calls_exit_is_lost(self, backend):
        assert [type(each) for each in values(backend, [Task(sys.exit, (1,)), Task(abs, (1,))])] == [
            Lost,
            int,
        ]

    def test_a_worker_that_misses_s3_for_a_while_stops_nothing(self, backend, tmp_path):
        given = [Task(tasks.miss_s3, (tmp_path / str(n), 2 if n == 3 else 0)) for n in range(6)]
        assert values(backend, given) == ["reached"] * 6

    def test_s3_that_no_worker_reaches_soon_stops_the_run(self, backend, tmp_path):
        with pytest.raises(RunError, match="cannot be reached"):
            values(backend, [Task(tasks.miss_s3, (tmp_path / "tries", 999))] * 200)
        assert len((tmp_path / "tries").read_text()) < 20

    def test_time_in_the_queue_is_not_hanging(self, backend):
        assert values(backend, [Task(tasks.nap, (0.4, n)) for n in range(8)], timeout=1.2) == list(range(8))

    @pytest.mark.parametrize("need", [{"memory": 2**44}, {"cpus": 64}], ids=["memory", "cpus"])
    def test_a_task_that_fits_nowhere_is_an_error(self, backend, need, monkeypatch):
        if backend.cluster.may_grow:
            monkeypatch.setattr(backend, "settings", TasksSettings(worker_wait_seconds=0.5))
        with pytest.raises(RunError, match="which no worker has"):
            values(backend, [Task(abs, (1,)), Task(abs, (1,), **need)])

    def test_tasks_that_would_not_fit_together_take_turns(self, backend):
        memory = int(0.6 * backend.cluster.machines()[0].memory)
        spans = sorted(values(backend, [Task(tasks.interval, (0.3,), memory)] * 3))
        at_once = max(sum(start <= moment < end for start, end in spans) for moment, _ in spans)
        assert at_once <= len(backend.cluster.machines())

    def test_only_tasks_that_always_crash_or_hang_are_lost(self, backend, tmp_path, capfd):
        shared = backend.share(np.ones(10))
        given = [
            Task(tasks.crash, (tmp_path / "always", 99)),
            Task(tasks.hang_holding_the_interpreter, (tmp_path / "hang",)),
            Task(tasks.crash, (tmp_path / "once", 1)),
            *[Task(tasks.describe, (n, shared, n)) for n in range(6)],
        ]
        crashed, hung, recovered, *innocent = values(backend, given, timeout=1)
        assert type(crashed) is type(hung) is Lost
        assert recovered == "survived"
        assert innocent == [(n, 10, False, n) for n in range(6)]
        assert 1 <= len((tmp_path / "hang").read_text()) <= 4
        assert 1 <= len((tmp_path / "always").read_text()) <= 4
        assert capfd.readouterr().out == ""


@pytest.mark.cluster
def test_a_dask_scheduler_holds_the_whole_backlog(dask_cluster):
    with Choice("dask", DASK_SCHEDULER).start(TasksSettings()) as backend:
        outcomes = backend.run([Task(tasks.nap, (0.3,))] * 300, 60)
        next(outcomes)
        client = backend.cluster._client
        wait_for(lambda: client.sync(client.scheduler.adaptive_target, target_duration="1s") > 50, seconds=30)
        outcomes.close()


def test_a_task_that_always_runs_out_of_memory_is_lost(tmp_path, monkeypatch):
    """With such a threshold, Ray's memory monitor kills whatever runs for a moment."""
    monkeypatch.setitem(launch._QUIET, "RAY_memory_usage_threshold", "0.0001")
    with Choice("ray", workers=1).start(TasksSettings(retries=1)) as backend:
        [outcome] = values(backend, [Task(tasks.nap, (600,))], timeout=900)
        assert type(outcome) is Lost


def test_an_embedded_ray_keeps_the_order_of_tasks_whatever_their_memory():
    sizes = {2: 2**30, 8: 2**29, 14: 2**27}
    with Choice("ray", workers=1).start(TasksSettings()) as backend:
        spans = values(backend, [Task(tasks.interval, (0.1,), sizes.get(n, 2**28)) for n in range(20)])
    assert spans == sorted(spans)


def test_stages_that_need_the_engine_at_once_start_one(monkeypatch):
    starts = []

    def start(choice, settings):
        starts.append(choice)
        tasks.nap(0.1)
        return nullcontext()

    def stage(_):
        with engine.turns.taken():
            engine.backend()

    monkeypatch.setattr(Choice, "start", start)
    with LazyEngine(Choice("processes"), TasksSettings()) as engine, ThreadPoolExecutor(2) as stages:
        list(stages.map(stage, range(2)))
    assert len(starts) == 1


def test_a_process_that_grows_is_not_started_anew():
    with Choice("processes", workers=1).start(TasksSettings()) as backend:
        workers = [values(backend, [Task(tasks.keep, each)]) for each in ((0, 0), (350, 1.1), (0, 0))]
    assert workers[0] == workers[2]


def test_a_worker_with_another_version_computes_nothing(tmp_path):
    with pytest.raises(RunError, match=r"this is 0\.0\.0"):
        unpack(attempt("0.0.0", 60, pack([(tasks.note, [tmp_path / "ran"], {})])))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("backend", "address", "words"),
    [
        ("ray", "http://head:8265", "myocohort submit"),
        ("ray", "head", "head:6379"),
        ("ray", "head:port", "head:6379"),
        ("dask", "tcp://me:hunter2@scheduler:8786", "tcp://scheduler:8786"),
    ],
)
def test_a_malformed_address_is_refused_without_being_quoted(backend, address, words):
    with pytest.raises(InputError, match=words) as refusal, Choice(backend, address).start(TasksSettings()):
        pass
    assert "hunter2" not in str(refusal.value)


def test_a_coordinator_may_take_its_time_to_stop_on_ray():
    program = """
import os, signal, time
from myocohort.inputs.settings.tasks import TasksSettings
from myocohort_services.backends.interface import Choice
from myocohort_services.engine import LazyEngine
signal.signal(signal.SIGTERM, lambda *_: None)
with LazyEngine(Choice("ray", workers=1), TasksSettings()) as engine:
    engine.backend()
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(4)
"""
    stopped = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (stopped.returncode, stopped.stderr) == (0, "")
