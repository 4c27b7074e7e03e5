"""A whole study is changed in the ways that users change one. Just what depends on the change is computed,
and the store equals that of a fresh run."""

import json
import os
import shutil

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from myocohort import open_results
from myocohort.measures.registry import MEASURES
from myocohort.store import groups
from myocohort_services import run
from myocohort_services.checking import check_study
from myocohort_services.cli.app import build
from tests.store.comparison import assert_same_store

PER_SUBJECT = ("rv_prepare", "rv_strain", "lv_prepare", "lv_fit")


@pytest.fixture
def study(finished_study):
    return finished_study


def computed(study, **options):
    stages = run(study, backend="serial", **options)["stages"]
    return {name: facts["to_do"] for name, facts in stages.items() if facts.get("to_do")}


def edit_table(study, change):
    path = study.with_name("subjects.csv")
    change(pd.read_csv(path, dtype=str)).to_csv(path, index=False)


def assert_as_fresh(study):
    resumed = study.with_name("results.zarr").rename(study.with_name("resumed.zarr"))
    run(study, backend="serial")
    assert_same_store(resumed, study.with_name("results.zarr"))
    objects = [
        sorted(path.name for path in study.parent.glob(f"{name}.zarr/bookkeeping/files/objects/*/*"))
        for name in ("resumed", "results")
    ]
    assert objects[0] == objects[1]


def test_nothing_changed_starts_no_engine(study):
    summary = run(study, backend="ray")
    assert not summary["engine_started"]
    states = {name: facts["state"] for name, facts in summary["stages"].items()}
    # Its nine controls are too few for a reference.
    assert states.pop("norms") == "left out"
    assert set(states.values()) == {"up to date", "not called for"}


def test_a_file_changed_with_its_old_date_and_size(study):
    first, second = sorted(study.parent.glob("meshes/*/sim-0003/rv_*.vtp"))[2:4]
    before, contents = first.stat(), (first.read_bytes(), second.read_bytes())
    for file, content in zip((second, first), contents, strict=True):
        file.write_bytes(content)
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert first.stat().st_size == before.st_size

    assert computed(study, dry_run=True) == {"rv_prepare": 1}
    done = computed(study)
    assert [done.get(name) for name in PER_SUBJECT] == [1, 1, None, None]
    assert "rv" in done
    # The maps at end-systole are as they were.
    assert not {"uncertainty", "motion", "age"} & done.keys()
    assert_as_fresh(study)


@pytest.mark.parametrize(
    ("column", "value", "affected", "unaffected"),
    [("age", "33.3", "age", {"rv", "uncertainty", "motion"}), ("bsa", "1.11", "rv", {"uncertainty", "age"})],
)
def test_a_changed_cell(study, column, value, affected, unaffected):
    edit_table(study, lambda table: table.assign(**{column: [value, *table[column][1:]]}))
    done = computed(study)
    assert affected in done
    assert not done.keys() & {*PER_SUBJECT, *unaffected}
    assert_as_fresh(study)


def test_a_changed_setting(study):
    study.write_text(study.read_text().replace("draws = 20", "draws = 30"))
    assert computed(study).keys() == {"uncertainty", "effects"}
    assert_as_fresh(study)


def test_reordered_subjects(study):
    edit_table(study, lambda table: table[::-1])
    assert not computed(study).keys() & set(PER_SUBJECT)
    assert_as_fresh(study)


def test_subjects_removed_and_added_again(study, small_study):
    edit_table(study, lambda table: table[7:])
    fewer = run(study, backend="serial")
    assert not any(fewer["stages"][name]["to_do"] for name in PER_SUBJECT)
    assert not study.with_name("results.zarr").joinpath("uncertainty").exists()

    shutil.copy(small_study / "subjects.csv", study.parent)
    again = run(study, backend="serial")
    assert not any(again["stages"][name]["to_do"] for name in PER_SUBJECT)
    assert fewer["changes"]["new_subjects"] == again["changes"]["changed_subjects"] == []
    assert again["changes"]["new_subjects"] == [f"sim-000{number}" for number in range(1, 8)]
    assert again["changes"]["new_findings"] == fewer["changes"]["lost_findings"]
    assert_same_store(small_study / "results.zarr", study.with_name("results.zarr"))


def test_a_stopped_run_leaves_no_group_of_the_earlier_table_complete(study):
    def interrupt(*_):
        raise KeyboardInterrupt

    edit_table(study, lambda table: table[::-1])
    with pytest.raises(KeyboardInterrupt):
        run(study, backend="serial", progress=interrupt)
    store = str(study.with_name("results.zarr"))
    assert not any(groups.is_complete(store, name) for name in ("rv", "uncertainty", "motion", "age"))


def test_status_and_a_dry_run_from_the_command_line(study):
    def command(*arguments):
        return CliRunner().invoke(build(), [*arguments, str(study)])

    next(study.parent.glob("meshes/*/sim-0002/rv_002.vtp")).write_bytes(b"<VTKFile")
    assert "1 changed: files" in command("run", "--dry-run").stdout
    assert json.loads(command("status", "--json").stdout)["set_aside"] == []

    ended = command("run", "--backend", "serial", "--json")
    assert ended.exit_code == 3
    status = json.loads(command("status", "--json").stdout)
    assert status["state"] == "finished"
    assert status["set_aside"] == json.loads(ended.stdout)["set_aside"]
    assert [(entry["subject"], entry["analysis"]) for entry in status["set_aside"]] == [("sim-0002", "rv")]
    assert status["settings"]["uncertainty"]["draws"] == 20
    shown = command("status").stdout
    assert "rv_002.vtp" in shown
    assert "Set aside from right ventricle: subject sim-0002" in shown
    assert "Read again: sim-0002." in shown
    assert status["changes"]["changed_subjects"] == json.loads(ended.stdout)["changes"]["changed_subjects"]
    assert "Right ventricle" in shown
    assert not any(word in shown.lower() for word in ("rv_prepare", "cine", "sweep", "pool"))

    study.write_text(study.read_text().replace("draws = 20", "draws = 21"))
    assert json.loads(command("status", "--json").stdout)["changed"] == ["the setting `uncertainty.draws`"]


def test_a_finding_that_comes_and_goes_is_named(study, small_study):
    """Those with the largest left ventricles are called patients."""
    volumes = open_results(study.with_name("results.zarr"))["measures"]["lv_edv"].load()
    edit_table(
        study, lambda table: table.assign(group=np.where(volumes > volumes.median(), "patient", "control"))
    )
    came = run(study, backend="serial")["changes"]
    assert f"{MEASURES['lv_edv'].label} (patient against control)" in came["new_findings"]
    shutil.copy(small_study / "subjects.csv", study.parent)
    assert run(study, backend="serial")["changes"]["lost_findings"] == came["new_findings"]


def test_a_check_reads_only_what_the_store_lacks(study):
    next(study.parent.glob("meshes/*/sim-0002/rv_002.vtp")).write_bytes(b"<VTKFile")
    totals = {}
    found = check_study(str(study), None, None, lambda label, _, total: totals.update({label: total}))
    assert [entry["subject"] for entry in found["set_aside"]] == ["sim-0002"]
    assert totals["Reading right ventricles"] == 1
    assert "Reading left ventricles" not in totals
