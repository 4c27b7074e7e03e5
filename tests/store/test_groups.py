"""Opening a group gives what is in the store now, in one order."""

import subprocess
import sys

import numpy as np

from myocohort.store import groups, root
from myocohort.store.declaration import Group, Variable
from myocohort.store.writing import GroupWriter

NAMES = [f"v{number:02d}" for number in range(20)]
GROUP = Group("numbers", "Some numbers", tuple(Variable(name, ("point",), "1", "") for name in NAMES))


def finish(store, values, made_from):
    root.create(store)
    GroupWriter.begin(store, GROUP).write(values)
    groups.annotate(store, GROUP.name, complete=True, attempt=None, fingerprint=made_from)
    return groups.open_group(store, GROUP.name, chunks=None)


def test_variables_come_in_the_order_of_their_names(tmp_path):
    shuffled = np.random.default_rng(0).permutation(NAMES).tolist()
    assert list(finish(f"{tmp_path}/store", {name: [1.0] for name in shuffled}, "one")) == NAMES


def test_a_group_that_was_made_again_is_read_again(tmp_path):
    assert finish(f"{tmp_path}/store", {"v00": [1.0]}, "one")["v00"].values.tolist() == [1]
    again = finish(f"{tmp_path}/store", {"v00": [2.0, 3.0], "v01": [4.0, 5.0]}, "two")
    assert again.to_array().values.tolist() == [[2, 3], [4, 5]]


def test_readers_do_not_share_their_values(tmp_path):
    finish(f"{tmp_path}/store", {"v00": [1.0]}, "one").load()["v00"][0] = 9
    assert groups.open_group(f"{tmp_path}/store", GROUP.name)["v00"].values.tolist() == [1]


def test_an_unfinished_group_shows_what_has_been_added(tmp_path):
    root.create(store := f"{tmp_path}/store")
    writer = GroupWriter.begin(store, GROUP)
    for count, name in enumerate(NAMES[:2], start=1):
        writer.write({name: [1.0]})
        assert len(groups.open_unchecked(store, GROUP.name)) == count


def test_dask_is_imported_only_when_its_arrays_are_asked_for(tmp_path):
    finish(store := f"{tmp_path}/store", {"v00": [1.0, 2.0]}, "one")
    program = f"""
import sys
from myocohort.store.groups import open_group
assert open_group({store!r}, "numbers", chunks=None)["v00"].values.mean() == 1.5
assert "dask" not in sys.modules
sys.modules["dask"] = type(sys)("half imported by another thread")
assert open_group({store!r}, "numbers", chunks=None)["v00"].mean() == 1.5
del sys.modules["dask"]
lazy = open_group({store!r}, "numbers", chunks={{}})["v00"]
assert "dask.array<" in repr(lazy) and lazy.mean().compute() == 1.5
"""
    subprocess.run([sys.executable, "-W", "error", "-c", program], check=True)
