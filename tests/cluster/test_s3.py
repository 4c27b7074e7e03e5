"""Inputs and stores on a real SeaweedFS."""

import os
import pickle
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Barrier

import pytest

import myocohort_services
from myocohort import location
from myocohort.errors import InputError, RunError
from myocohort.inputs.file_digests import with_digests
from myocohort.store import groups, lease, root
from myocohort.store.claim import claim, is_claimed
from myocohort.store.layout import FILES, read_json
from tests.cluster.processes import myocohort, started, wait_for
from tests.cluster.servers import DASK_SCHEDULER, S3_ENVIRONMENT
from tests.cluster.studies import results, store_of, study_in
from tests.store.comparison import assert_same_store

pytestmark = [pytest.mark.cluster, pytest.mark.usefixtures("s3")]


@pytest.fixture
def store(folder):
    root.create(folder)
    return folder


@pytest.mark.parametrize("size", [0, 10, 12_000_000], ids=["empty", "small", "in parts"])
def test_a_file_is_listed_read_and_known_to_have_changed(folder, size):
    file, content = f"{folder}/José [1] #2 100%/a b.vtk", os.urandom(size)
    location.write_bytes(file, content)
    assert [(entry.name, entry.is_folder) for entry in location.list_folder(folder)] == [
        ("José [1] #2 100%", True)
    ]
    [entry] = location.list_folder(location.parent(file))
    assert (entry.location, entry.size) == (file, size)
    assert with_digests([entry])[0].read() == content
    location.write_bytes(file, b"other")
    with pytest.raises(RunError, match="changed during the run"):
        with_digests([entry])[0].read()
    location.delete(file)
    with pytest.raises(FileNotFoundError) as missing:
        location.read_bytes(file)
    assert (missing.value.filename, missing.value.strerror) == (file, "No such file or directory")


@pytest.mark.parametrize("ask", [location.read_bytes, location.list_folder, root.create])
def test_a_missing_bucket_is_named(ask):
    with pytest.raises(RunError, match="NoSuchBucket for s3://no-such-bucket/x"):
        ask("s3://no-such-bucket/x")


@pytest.mark.parametrize("name", ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"])
def test_wrong_keys_are_named_but_not_shown(name, table_on_s3, monkeypatch):
    monkeypatch.setenv(name, "wrong-7a31")
    with pytest.raises(RunError, match="Check AWS_ACCESS_KEY_ID") as failure:
        myocohort_services.run(table_on_s3, backend="serial")
    assert "wrong-7a31" not in str(failure.value)
    assert "dummy" not in str(failure.value)


def test_a_lease_is_renewed_and_then_given_up(store):
    assert not is_claimed(store)
    with claim(store, 2) as check:
        time.sleep(3.2)
        assert is_claimed(store)
        with pytest.raises(InputError, match="Another run is writing"), claim(store, 2):
            pass
        check()
    assert not is_claimed(store)
    with claim(store, 2, lambda *_: pytest.fail("a lease that was given up is not waited for")):
        pass


def test_of_several_runs_that_start_together_one_gets_the_lease(store):
    together = Barrier(6)
    with ExitStack() as held, ThreadPoolExecutor(6) as pool:

        def compete(_):
            together.wait()
            try:
                return bool(held.enter_context(claim(store, 12)))
            except InputError:
                return False

        assert sum(pool.map(compete, range(6))) == 1


def test_a_silent_run_is_waited_out_and_then_knows_that_it_lost(store, monkeypatch):
    waits = []
    with monkeypatch.context() as patch, ExitStack() as silent:
        patch.setattr(lease, "_RENEWALS_PER_TERM", 1e-3)
        check_silent = silent.enter_context(claim(store, 2))
        with claim(store, 60, lambda *wait: waits.append(wait)) as check:
            with pytest.raises(RunError, match="taken over"):
                check_silent()
            silent.close()
            check()
    assert waits


def test_s3_is_stopped_and_started_again(s3, folder, table_on_s3, undisturbed):
    study = study_in(folder, table_on_s3, "[tasks]\nlease_seconds = 6")
    with started("run", study, "--backend", "serial") as run:
        kept = wait_for(lambda: results(study), run)
        s3.kill()
        try:
            _, err = run.communicate()
        finally:
            s3.start()
    assert run.returncode == 1
    assert "cannot be reached" in err.splitlines()[-1]
    assert "Traceback" not in err

    summary = myocohort_services.run(study, backend="serial")
    assert summary["set_aside"] == []
    assert summary["stages"]["rv_prepare"]["to_do"] <= 12 - len(kept)
    assert_same_store(store_of(study), undisturbed, tolerance=1e-7)
    records = location.list_folder(f"{store_of(study)}/{FILES}/runs")
    assert [read_json(each.location)["set_aside"] for each in records] == [[], []]
    assert not myocohort_services.run(study)["engine_started"]


@pytest.mark.usefixtures("dask_cluster")
def test_a_dask_cluster_needs_no_shared_disk_and_is_sent_no_keys(folder, table_on_s3, undisturbed):
    study = study_in(folder, table_on_s3)
    myocohort("run", study, "--backend", "dask", "--address", DASK_SCHEDULER)
    assert_same_store(store_of(study), undisturbed, tolerance=1e-7)
    sent = pickle.dumps(groups.open_group(store_of(study), "rv"))
    assert S3_ENVIRONMENT["AWS_SECRET_ACCESS_KEY"].encode() not in sent


def test_a_lost_chunk_is_restored(folder, table_on_s3):
    study = study_in(folder, table_on_s3)
    first = myocohort_services.run(study, backend="serial")
    location.delete(f"{store_of(study)}/rv/mean_ejection_fraction/c")
    assert groups.is_damaged(store_of(study), "rv")
    second = myocohort_services.run(study, backend="serial")
    assert [name for name, facts in second["stages"].items() if facts["to_do"]] == ["rv"]
    assert second["results"] == first["results"]
