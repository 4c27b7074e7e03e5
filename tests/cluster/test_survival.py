"""Whatever stops a run, resuming it gives the store of an undisturbed one."""

import os
import random
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import myocohort_services
from myocohort.analyses.catalogue import ANALYSES
from myocohort.analyses.study_file import load_study
from myocohort.outputs.report.writing import on_request
from myocohort.simulate.design import Design
from myocohort.simulate.files import write_cohort
from myocohort.stages.engine import Task
from myocohort.stages.stage import Job, SubjectStage
from myocohort.store import groups
from myocohort.store.runs import latest_record
from myocohort_services.backends.interface import Choice
from myocohort_services.coordinator.run_stages import preview, run_stages
from tests.cluster.processes import MYOCOHORT, alive, descendants, myocohort, started, wait_for
from tests.cluster.studies import QUICK_AGE, results, store_of, study_in
from tests.store.comparison import assert_same_group, assert_same_store

WORKERS = {"ray": "ray::", "dask": "spawn_main"}


def resume(study):
    """It finishes, and does not compute again any subject's result that was stored."""
    stored = {
        file: Path(file).stat().st_ino
        for stage in ("rv_prepare", "rv_strain")
        for file in results(study, stage)
    }
    assert myocohort_services.run(study, backend="serial")["set_aside"] == []
    assert {file: Path(file).stat().st_ino for file in stored} == stored
    return store_of(study)


@pytest.fixture(scope="module")
def both_ventricles(tmp_path_factory):
    """A table that calls for every analysis of meshes, and its store from the serial backend."""
    folder = tmp_path_factory.mktemp("both")
    table = write_cohort(folder / "cohort", Design(subjects=12, coarse=True, frames=6)).with_name(
        "subjects.csv"
    )
    study = study_in(folder, table, QUICK_AGE)
    myocohort_services.run(study, backend="serial")
    return table, store_of(study)


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("backend", ["ray", "dask"])
def test_every_backend_gives_the_same_numbers(backend, workers, both_ventricles, tmp_path):
    table, expected = both_ventricles
    study, labels = study_in(tmp_path, table, QUICK_AGE), set()
    summary = myocohort_services.run(
        study, backend=backend, workers=workers, progress=lambda label, *_: labels.add(label)
    )
    assert {summary["stages"][name]["state"] for name in ("rv", "uncertainty", "motion")} == {"computed"}
    assert_same_store(summary["store"], expected, tolerance=1e-7)

    # The workers helped to draw the report, which is the one that is written without them.
    assert "Drawing hearts" in labels
    assert latest_record(summary["store"])["progress"] is None
    alone = on_request(load_study(study), study, ANALYSES, str(tmp_path / "alone.html"))
    helped, unhelped = (
        Path(file).read_text().partition("<!-- myocohort:")[0] for file in (summary["report"], alone)
    )
    assert helped == unhelped


@pytest.mark.parametrize("backend", WORKERS)
def test_killed_workers_cost_no_subject(backend, study, undisturbed):
    with started("run", study, "--backend", backend, "--workers", 2) as run:
        wait_for(lambda: results(study), run)
        run.send_signal(signal.SIGSTOP)
        workers = descendants(run, WORKERS[backend])
        assert workers
        for worker in workers:
            worker.kill()
        run.send_signal(signal.SIGCONT)
        assert run.wait() == 0, run.communicate()
    assert_same_store(store_of(study), undisturbed, tolerance=1e-7)


def test_a_subject_that_always_crashes_its_worker_is_set_aside(study):
    def job(subject):
        task = Task(os._exit, (1,)) if subject.name == "sim-0003" else Task(dict, ([("value", 1)],))
        return Job({"subject": subject.name}, task)

    stages = [SubjectStage("trial", "trial", (), lambda _: job)]
    run = run_stages(load_study(study), stages, Choice("ray", workers=2)).run
    assert [(entry.subject, entry.cause) for entry in run.set_aside] == [("sim-0003", "computation failed")]
    assert len(run.results["trial"]) == 11
    assert preview(load_study(study), stages).stages["trial"]["to_do"] == 1


@pytest.mark.parametrize("moment", range(10))
def test_the_coordinator_is_killed(moment, study, undisturbed, tmp_path):
    """The moment is when the store has so many files, drawn from each tenth of the run in turn."""
    backend = {1: "ray", 4: "dask", 6: "ray"}.get(moment, "serial")
    files = (moment + random.Random(moment).random()) / 10 * 0.95 * _count_files(undisturbed)
    (scratch := tmp_path / "scratch").mkdir()
    with started("run", study, "--backend", backend, TMPDIR=str(scratch)) as run:
        wait_for(lambda: _count_files(store_of(study)) > files, run, pause=0.002)
        run.send_signal(signal.SIGSTOP)
        children = descendants(run)
        run.kill()
        assert run.wait() == -signal.SIGKILL
    wait_for(lambda: not alive(children))
    assert list(scratch.iterdir()) == []
    _assert_finished_groups_are_right(store_of(study), undisturbed)
    assert_same_store(resume(study), undisturbed, tolerance=1e-7)
    assert list(Path(store_of(study)).rglob("*.partial")) == []


@pytest.mark.parametrize(("backend", "sign"), [("ray", "SIGINT"), ("ray", "SIGTERM"), ("dask", "SIGINT")])
def test_a_signal_stops_the_run_and_all_that_it_started(backend, sign, study):
    # A shell starts a background job with SIGINT ignored, and the run would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with started("run", study, "--backend", backend) as run:
        wait_for(lambda: results(study), run)
        children = descendants(run)
        os.killpg(run.pid, getattr(signal, sign))
        out, err = run.communicate()
    assert (run.returncode, out, err.splitlines()[-1]) == (1, "", "Stopped.")
    assert "Traceback" not in err, err
    assert children
    assert not alive(children)
    record = latest_record(store_of(study))
    assert (record["state"], record["failure"], record["set_aside"]) == ("stopped", "Interrupted.", [])


def test_a_lost_cluster_is_no_subject_s_fault(table, tmp_path):
    """The cases run side by side, since they mostly wait for an answer that does not come."""
    cases = [("ray", "gcs_server"), ("ray", "raylet/raylet"), ("dask", "dask_node")]
    with ThreadPoolExecutor(len(cases)) as pool:
        studies = [study_in(tmp_path / str(number), table) for number in range(len(cases))]
        list(pool.map(_lose_the_cluster, studies, *zip(*cases, strict=True)))


def _lose_the_cluster(study, backend, part):
    with started("run", study, "--backend", backend) as run:
        wait_for(lambda: results(study), run)
        children = descendants(run)
        next(each for each in descendants(run, part) if "supervisor" not in str(each.cmdline())).kill()
        _, err = run.communicate()
    assert run.returncode == 1
    assert err.splitlines()[-1].endswith("run again to resume."), err
    assert "Traceback" not in err, err
    wait_for(lambda: not alive(children))
    record = latest_record(store_of(study))
    assert (record["state"], record["set_aside"]) == ("stopped", [])


def test_a_second_run_is_refused_and_status_answers(study, undisturbed):
    with started("run", study, "--backend", "serial") as run:
        wait_for(lambda: results(study), run)
        run.send_signal(signal.SIGSTOP)
        assert "Another run is writing" in myocohort("run", study, status=2)["error"]
        assert myocohort("status", study)["state"] == "running"
        run.send_signal(signal.SIGCONT)
        assert run.wait() == 0
    assert_same_store(store_of(study), undisturbed)


@pytest.mark.system
def test_a_full_disk_stops_the_run(table, undisturbed, tmp_path):
    (small := tmp_path / "small").mkdir()
    study = study_in(tmp_path, table)
    script = """
        mount -t tmpfs -o size=600k none small && cp study.toml small
        "$0" run small/study.toml --backend serial
        status=$?; cp -r small/results.zarr .; exit $status
    """
    command = ["unshare", "--mount", "--map-root-user", "sh", "-c", script, MYOCOHORT]
    done = subprocess.run(command, cwd=small.parent, capture_output=True, text=True)
    assert done.returncode == 1
    assert "No space left on device" in done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    assert results(study)
    assert latest_record(store_of(study))["set_aside"] == []
    assert_same_store(resume(study), undisturbed)


def _count_files(store):
    return sum(len(names) for _, _, names in os.walk(store))


def _assert_finished_groups_are_right(store, expected):
    for name in (each.name for each in Path(expected).iterdir() if each.is_dir()):
        if groups.is_complete(store, name):
            assert_same_group(store, expected, name, tolerance=1e-7)
