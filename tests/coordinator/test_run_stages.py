"""The coordinator's rules, on two small stages: one reads each subject's numbers, one assembles them."""

from pathlib import Path
from typing import Annotated

import numpy as np
import pytest
import xarray as xr

from myocohort.errors import InputError, RunError
from myocohort.inputs.file_digests import InputFile, with_digests
from myocohort.inputs.study import Settings, Study
from myocohort.inputs.subject import Subject
from myocohort.location import Entry
from myocohort.stages.arguments import Derived, Objects, Subjects
from myocohort.stages.assembly import assemble
from myocohort.stages.declaring import stage, subject_stage
from myocohort.stages.engine import Engine
from myocohort.stages.stage import CannotCompute, SubjectStage
from myocohort.store import groups
from myocohort.store.declaration import SUBJECT, Group, Variable
from myocohort.store.runs import latest_record
from myocohort.store.writing import GroupWriter
from myocohort_services.backends.interface import Choice
from myocohort_services.coordinator.run_stages import preview, run_stages

NUMBERS = Group(
    "numbers", "Each subject's numbers", (SUBJECT, Variable("value", ("subject", "frame"), "1", ""))
)


def file_of(subject: Subject):
    return with_digests([Entry(subject.rv, False)])[0]


def read_numbers(file):
    text = file.read().decode()
    if text == "bug":
        raise ZeroDivisionError("division by zero")
    if text == "full":
        raise OSError(28, "No space left on device")
    if not text:
        raise InputError(f"{file.location} is empty.", "Export it again.", "empty file")
    return {"value": np.array(text.split(), float)}


@subject_stage(analysis="rv", version=1, label="Reading")
def reading(files: Annotated[InputFile, Derived(file_of)]):
    return read_numbers(files)


def load(result):
    return result.load()


@stage(writes=NUMBERS, analysis="rv", version=1)
def numbers(reading: Objects, subjects: Subjects, engine: Engine, writer: GroupWriter):
    if len(subjects) > 300:
        raise CannotCompute("It needs 1 TiB.")
    writer.write({"subject": [each.name for each in subjects]})
    rows = [(reading[each.name],) if each.name in reading else None for each in subjects]
    assemble(engine, writer, load, rows, ["value"], {"frame": 2})


STAGES = [reading, numbers]


def study_of(folder, contents):
    for name, text in contents.items():
        (folder / name).write_text(text)
    subjects = tuple(Subject(name, rv=str(folder / name)) for name in contents)
    return Study(str(folder), str(folder / "results.zarr"), Settings(subjects="unused"), subjects)


def go(folder, contents):
    return run_stages(study_of(folder, contents), STAGES, Choice("serial"))


def stored(folder):
    return xr.open_zarr(folder / "results.zarr", group="numbers").value.values


def test_rows_are_in_table_order_and_padded_across_chunks(tmp_path):
    go(tmp_path, {f"s{index}": f"{index} 1" if index % 2 else f"{index}" for index in range(260)})
    np.testing.assert_array_equal(stored(tmp_path), [[i, 1 if i % 2 else np.nan] for i in range(260)])


def test_a_fault_is_remembered_until_the_file_is_mended(tmp_path):
    first, second = (go(tmp_path, {"a": "1 2", "b": ""}) for _ in range(2))
    assert [(entry.subject, entry.cause) for entry in first.run.set_aside] == [("b", "empty file")]
    assert second.run.set_aside == first.run.set_aside
    assert not second.engine_started

    mended = go(tmp_path, {"a": "1 2", "b": "3 4"})
    assert mended.run.set_aside == []
    assert mended.stages["reading"]["to_do"] == 1
    np.testing.assert_array_equal(stored(tmp_path), [[1, 2], [3, 4]])


def test_equal_faulty_files_are_each_reported_under_their_own_name(tmp_path):
    reasons = [entry.reason for entry in go(tmp_path, {"a": "", "b": "", "c": "1"}).run.set_aside]
    assert [Path(reason.split()[0]).name for reason in reasons] == ["a", "b"]


def test_a_first_run_that_can_read_nobody_is_refused(tmp_path):
    for _ in range(2):
        with pytest.raises(InputError, match="b is empty"):
            go(tmp_path, {"a": "", "b": ""})
    assert latest_record(str(tmp_path / "results.zarr")) is None


def test_an_unexpected_failure_sets_one_subject_aside_and_is_tried_again(tmp_path):
    for _ in range(2):
        outcome = go(tmp_path, {"a": "1 2", "b": "bug"})
        assert [entry.subject for entry in outcome.run.set_aside] == ["b"]
    assert outcome.stages["reading"]["to_do"] == 1
    np.testing.assert_array_equal(stored(tmp_path), [[1, 2], [np.nan, np.nan]])


def test_a_stopped_run_leaves_what_depends_on_it_unfinished(tmp_path):
    store = go(tmp_path, {"a": "1 2"}).run.study.store
    with pytest.raises(RunError, match="No space left"):
        go(tmp_path, {"a": "full"})
    assert not groups.is_complete(store, "numbers")
    assert latest_record(store)["state"] == "stopped"
    assert latest_record(store)["set_aside"] == []

    restored = go(tmp_path, {"a": "1 2"})
    assert not restored.engine_started
    assert groups.is_complete(store, "numbers")


def test_objects_that_nothing_needs_are_removed(tmp_path):
    go(tmp_path, {"a": "1", "c": ""})
    go(tmp_path, {"a": "5"})
    assert len(list(tmp_path.glob("results.zarr/bookkeeping/files/objects/reading/*"))) == 1


def test_a_workers_share_of_the_digests_names_the_same_objects(tmp_path):
    labels, contents = set(), {f"s{index}": f"{index}" for index in range(80)}
    study = study_of(tmp_path, contents)
    first = run_stages(study, STAGES, Choice("serial"), lambda label, *_: labels.add(label))
    assert any("finding the files" in label for label in labels)
    second = run_stages(study, STAGES, Choice("serial"))
    assert not second.engine_started
    assert second.run.results == first.run.results


def test_a_disk_that_only_the_coordinator_has_sets_nobody_aside(tmp_path):
    def plan(run):
        def blind(_):
            raise InputError("no file was found.", "", "missing files")

        return reading.plan(run) if len(run.study.subjects) == 80 else blind

    study = study_of(tmp_path, {f"s{index}": f"{index}" for index in range(80)})
    assert run_stages(study, [SubjectStage("reading", "rv", (), plan)], Choice("serial")).run.set_aside == []


def test_a_stage_that_does_not_fit_is_left_out(tmp_path):
    go(tmp_path, {"a": "1"})
    outcome = go(tmp_path, {f"s{index}": "1" for index in range(301)})
    assert [entry.reason for entry in outcome.run.left_out] == ["It needs 1 TiB."]
    assert not (tmp_path / "results.zarr/numbers").exists()


def test_a_preview_gives_reasons_and_writes_nothing(tmp_path):
    assert preview(study_of(tmp_path, {"a": "1"}), STAGES).stages["reading"]["to_do"] == 1
    assert not (tmp_path / "results.zarr").exists()

    go(tmp_path, {"a": "1", "b": "2"})
    stages = preview(study_of(tmp_path, {"a": "1", "b": "3", "c": "4"}), STAGES).stages
    assert stages["reading"]["why"] == "1 changed: files; 1 not computed yet"
    assert stages["numbers"]["why"] == "depends on reading"


def test_a_file_that_changes_after_planning_is_not_used(tmp_path):
    (tmp_path / "a").write_text("1")
    (file,) = with_digests([Entry(str(tmp_path / "a"), False)])
    (tmp_path / "a").write_text("2")
    with pytest.raises(RunError, match="changed during the run"):
        file.read()
