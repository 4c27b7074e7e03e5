"""Holding a store that is on a disk, and noticing that it is not there."""

import fcntl
import threading

import pytest

from myocohort.errors import InputError, RunError
from myocohort.store import groups, root
from myocohort.store.claim import claim, is_claimed
from myocohort.store.declaration import Group, Variable
from myocohort.store.layout import FILES
from myocohort.store.writing import GroupWriter

GROUP = Group("numbers", "Some numbers", (Variable("value", ("point",), "1", ""),))


@pytest.fixture
def store(tmp_path):
    root.create(f"{tmp_path}/store")
    return f"{tmp_path}/store"


def test_one_run_holds_a_store_at_a_time(store):
    assert not is_claimed(store)
    with claim(store, 60):
        assert is_claimed(store)
        with pytest.raises(InputError, match="Another run is writing"), claim(store, 60):
            pass
        assert is_claimed(store)
    assert not is_claimed(store)


def test_a_reader_that_is_asking_does_not_turn_a_run_away(store, tmp_path):
    with (tmp_path / "store" / FILES / "lock").open("a+") as asking:
        fcntl.flock(asking, fcntl.LOCK_SH)
        answered = threading.Timer(0.1, fcntl.flock, (asking, fcntl.LOCK_UN))
        answered.start()
        with claim(store, 60):
            answered.join()
            assert is_claimed(store)


def test_a_writer_that_has_been_overtaken_writes_nothing(store):
    overtaken = GroupWriter.begin(store, GROUP)
    GroupWriter.begin(store, GROUP)
    with pytest.raises(RunError, match="taken over"):
        overtaken.write({"value": [1.0]})


def test_a_store_that_a_worker_cannot_see_does_not_read_as_missing_values(store, tmp_path):
    GroupWriter.begin(store, GROUP).write({"value": [1.0]})
    groups.annotate(store, GROUP.name, complete=True)
    lazy = groups.open_group(store, GROUP.name)
    (tmp_path / "store").rename(tmp_path / "elsewhere")
    with pytest.raises(RunError, match="every worker sees"):
        lazy.compute()
