"""Damage to the store and mistakes of the user give no wrong result, and cost no finished work."""

import os
import shutil
from dataclasses import replace

import numpy as np
import pytest

from myocohort.errors import InputError, RunError
from myocohort.simulate.design import Design
from myocohort.simulate.files import write_cohort
from myocohort.stages.arguments import Objects
from myocohort.stages.declaring import stage
from myocohort.stages.stage import StageNotes
from myocohort.store import groups
from myocohort.store.declaration import SUBJECT, Group
from myocohort.store.objects import ObjectCache
from myocohort.store.runs import latest_record
from myocohort.store.writing import GroupWriter
from myocohort_services import run
from myocohort_services.backends.interface import Choice
from myocohort_services.coordinator.run_stages import run_stages
from tests.coordinator.test_run_stages import STAGES, go, stored, study_of


def cut(file):
    file.write_bytes(file.read_bytes()[:-9])


def objects(folder, stage):
    return sorted(folder.glob(f"results.zarr/bookkeeping/files/objects/{stage}/*"))


@pytest.mark.parametrize(
    ("part", "damage"),
    [
        ("value/c/0/0", lambda file: file.unlink()),
        ("value/c/0/0", cut),
        ("value/zarr.json", cut),
        ("value", shutil.rmtree),
        ("zarr.json", cut),
    ],
)
def test_a_damaged_group_is_refused_and_made_again(tmp_path, part, damage):
    store = go(tmp_path, {"a": "1 2"}).run.study.store
    damage(tmp_path / "results.zarr/numbers" / part)
    with pytest.raises(InputError, match="Run the study"):
        groups.open_group(store, "numbers")
    stages = go(tmp_path, {"a": "1 2"}).stages
    assert [facts["to_do"] for facts in stages.values()] == [0, 1]
    np.testing.assert_array_equal(stored(tmp_path), [[1, 2]])


def test_an_altered_chunk_is_named_by_its_group_and_mended(tmp_path):
    store = go(tmp_path, {"a": "1 2"}).run.study.store
    chunk = tmp_path / "results.zarr/numbers/value/c/0/0"
    content, before = bytearray(chunk.read_bytes()), chunk.stat()
    content[-6] ^= 1
    chunk.write_bytes(content)
    os.utime(chunk, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(ValueError, match="checksum"):
        stored(tmp_path)
    with pytest.raises(InputError, match="group `numbers`"):
        groups.open_group(store, "numbers").load()
    assert go(tmp_path, {"a": "1 2"}).stages["numbers"]["to_do"] == 1
    np.testing.assert_array_equal(stored(tmp_path), [[1, 2]])


def test_a_file_managers_litter_is_no_damage(tmp_path):
    go(tmp_path, {"a": "1 2"})
    (tmp_path / "results.zarr/numbers/value/.DS_Store").write_text("x")
    assert not go(tmp_path, {"a": "1 2"}).engine_started


@pytest.mark.parametrize("content", ["1 2", ""])
def test_a_damaged_object_is_named(tmp_path, content):
    go(tmp_path, {"c": "4"})
    other = objects(tmp_path, "reading")
    go(tmp_path, {"a": content, "c": "4"})
    (file,) = set(objects(tmp_path, "reading")) - set(other)
    cut(file)
    with pytest.raises(RunError, match=f"{file.name} is damaged"):
        go(tmp_path, {"a": content, "b": "3"})
    file.unlink()
    assert latest_record(go(tmp_path, {"a": content, "b": "3"}).run.study.store)["state"] == "finished"


@stage(writes=Group("model", "", (SUBJECT,)), analysis="rv", version=1)
def model(reading: Objects, cache: ObjectCache, writer: GroupWriter):
    cache.put(key := "".join(reading), {})
    writer.write({"subject": list(reading)})
    return StageNotes(cached=[key])


def test_a_mistyped_path_costs_no_work_and_a_pruned_subject_leaves_nothing(tmp_path):
    stages = [*STAGES, model]
    study = study_of(tmp_path, {"a": "1", "b": "2"})
    a, b = study.subjects

    def to_do(*subjects, prune=False):
        outcome = run_stages(replace(study, subjects=subjects), stages, Choice("serial"), prune=prune)
        return outcome.stages["reading"]["to_do"], [each.stem for each in objects(tmp_path, "model")]

    assert to_do(a, b) == (2, ["ab"])
    for _ in range(2):
        assert to_do(a, replace(b, rv=f"{b.rv}x")) == (0, ["a", "ab"])
        np.testing.assert_array_equal(stored(tmp_path)[:, 0], [1, np.nan])
    assert to_do(a, b) == (0, ["ab"])
    for without in ([a], [a, replace(b, exclude=True)]):
        for _ in range(2):
            assert to_do(*without) == (0, ["a", "ab"])
        assert to_do(a, b) == (0, ["ab"])
    assert to_do(a, prune=True) == (0, ["a"])
    assert len(objects(tmp_path, "reading")) == 1


def test_a_table_cut_short_keeps_the_work_of_a_run_that_was_stopped(tmp_path):
    with pytest.raises(RunError, match="No space left"):
        go(tmp_path, {"a": "1", "b": "2", "c": "full"})
    assert go(tmp_path, {"a": "1"}).departed == ["b", "c"]
    assert go(tmp_path, {"a": "1", "b": "2"}).stages["reading"]["to_do"] == 0


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    design = Design(subjects=2, sites=1, coarse=True, frames=6, lv=False)
    study = write_cohort(tmp_path_factory.mktemp("pair") / "cohort", design)
    run(study, backend="serial")
    return study.parent


@pytest.fixture
def study(pair, tmp_path):
    return shutil.copytree(pair, tmp_path / "cohort") / "study.toml"


def test_a_dry_run_after_a_stopped_run_blames_nobody(study):
    groups.annotate(str(study.with_name("results.zarr")), "rv_template", complete=False)
    summary = run(study, dry_run=True)
    assert summary["set_aside"] == []
    assert summary["stages"]["rv_strain"]["state"] == "up to date"
