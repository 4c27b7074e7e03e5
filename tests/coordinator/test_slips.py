"""An ordinary slip neither destroys a finished study nor passes one study's results off as another's."""

import json
import shutil

import numpy as np
import pytest
from typer.testing import CliRunner

from myocohort.inputs.share.key import ShareKey, key_file, write_key
from myocohort.store.runs import latest_record, write_record
from myocohort_services import run
from myocohort_services.cli.app import build
from tests.outputs import studies
from tests.outputs.pages import Page


@pytest.fixture(scope="module")
def six(tmp_path_factory):
    """Three sites of two subjects each."""

    def edit(rows):
        for index, row in enumerate(rows):
            row.update(group="", site=f"site-{index // 2}")

    folder = tmp_path_factory.mktemp("six") / "cohort"
    study = studies.simulated(folder, edit=edit, subjects=6, sites=1, frames=6, epicardium=False)
    assert run(study, backend="serial")["set_aside"] == []
    return folder


@pytest.fixture
def study(six, tmp_path):
    """It has been moved since its run."""
    return shutil.copytree(six, tmp_path / "cohort") / "study.toml"


def command(name, *arguments):
    options = ["--backend", "serial"] if name == "run" else []
    ended = CliRunner().invoke(
        build(), [name, *map(str, arguments), *options, "--json"], catch_exceptions=False
    )
    return ended.exit_code, json.loads(ended.stdout)


def contents(study):
    files = [*study.parent.glob("*.html"), *study.with_name("results.zarr").rglob("*")]
    return {path: path.read_bytes() for path in files if path.is_file()}


def remove(study, pattern):
    for file in list(study.parent.glob(f"meshes/*/{pattern}")):
        file.unlink()


@pytest.mark.parametrize("pattern", ["*/*", "*/rv_*", "*/lv_*", "sim-000[34]/*", "sim-000[13-5]/rv_*"])
def test_a_run_whose_inputs_are_gone_is_refused_and_touches_nothing(study, pattern):
    before = contents(study)
    remove(study, pattern)
    for arguments in ([], ["--prune"], ["--dry-run"]):
        assert command("run", study, *arguments)[0] == 2
    assert contents(study) == before


def test_files_that_have_all_been_emptied_leave_the_results_readable(study):
    before = contents(study)
    for file in study.parent.glob("meshes/*/*/*"):
        file.write_bytes(b"?")
    assert command("run", study)[0] == 2
    after = contents(study)
    assert all(after[path] == content for path, content in before.items() if path.parent.name != "inputs")
    status, found = command("check", study)
    assert (status, [each["cause"] for each in found["refused"]]) == (2, ["inputs lost"])


def test_a_first_run_without_inputs_makes_no_store(study):
    shutil.rmtree(study.with_name("results.zarr"))
    remove(study, "*/*")
    assert command("run", study)[0] == 2
    assert not study.with_name("results.zarr").exists()


def test_pruning_leaves_no_trace_of_a_withdrawn_participant(study):
    remove(study, "sim-0004/rv_002*")
    assert command("run", study)[0] == 3
    studies.edit_table(study, lambda rows: rows.pop(3))
    objects = study.with_name("results.zarr") / "bookkeeping/files/objects"
    (objects / "stage_of_another_release").mkdir()
    (objects / "stage_of_another_release/key.npz").write_text("sim-0004")
    assert command("run", study)[1]["kept"] == ["sim-0004"]
    assert len(list(objects.glob("rv_prepare/*"))) == 6

    assert command("run", study, "--prune")[1]["erased"] == ["sim-0004"]
    assert [path for path, content in contents(study).items() if b"sim-0004" in content] == []
    # That stage keeps the figures of many subjects together, in one object for each ventricle.
    assert [len(np.load(each)["figures"]) for each in objects.glob("quality/*")] == [5, 5]
    assert {len(list(cache.iterdir())) for cache in objects.iterdir() if cache.name != "quality"} <= {0, 5}


def test_pruning_prints_the_codes_that_the_centre_must_erase(study):
    key = ShareKey().extended(["sim-0003", "sim-0004"], [])
    write_key(key_file(str(study)), key)
    studies.edit_table(study, lambda rows: rows.pop(3))
    said = CliRunner().invoke(build(), ["run", str(study), "--backend", "serial", "--prune"]).stdout
    assert key.subjects["sim-0004"] in said
    assert key.subjects["sim-0003"] not in said


@pytest.mark.parametrize("text", [None, "", 'store = "results.zarr"'])
def test_a_second_table_with_the_same_names_does_not_take_the_store(study, text):
    before, other = contents(study), study.with_name("followup.csv")
    other.write_text(study.with_name("subjects.csv").read_text().replace("sim-0001/", "sim-0002/"))
    if text is not None:
        other = study.with_name("followup.toml")
        other.write_text(f'subjects = "followup.csv"\n{text}')
    for name in ("run", "status", "report"):
        status, said = command(name, other)
        assert (status, "results of the table subjects.csv" in said["error"]) == (2, True)
    assert contents(study) == before


def test_a_store_follows_a_table_that_is_renamed_or_given_another_study_file(study, tmp_path):
    study.with_name("subjects.csv").rename(study.with_name("all.csv"))
    above = tmp_path / "above.toml"
    places = 'subjects = "cohort/all.csv"\nstore = "cohort/results.zarr"'
    above.write_text(study.read_text().replace('subjects = "subjects.csv"', places) + "[tasks]\nretries = 5")
    assert command("export", above, tmp_path / "out", "--only", "tables")[0] == 0
    assert not run(above, backend="serial")["engine_started"]


def test_a_table_that_a_spreadsheet_has_saved_again_is_the_same_table(study):
    rows = studies.read_csv(table := study.with_name("subjects.csv"))
    for row in rows:
        row.update(age=f"{float(row['age']):.2f}".replace(".", ","), exclude="")
    lines = [";".join(reversed(cells)) for cells in (rows[0].keys(), *(row.values() for row in rows))]
    table.write_text("\r\n".join(lines), "utf-8-sig")
    assert command("status", study)[1]["changed"] == []


@pytest.mark.parametrize(
    ("cells", "settings", "named"),
    [
        ({"exclude": "yes"}, "", "exclude"),
        ({"rv_ed_frame": "1"}, "", "rv_ed_frame"),
        ({"rv": "elsewhere"}, "", "`rv`"),
        ({}, "[motion]\nalpha = 0.01", "motion.alpha"),
    ],
)
def test_results_of_another_table_or_other_settings_are_refused(study, tmp_path, cells, settings, named):
    studies.edit_table(study, lambda rows: rows[0].update(cells))
    study.write_text(study.read_text() + settings)
    out, table = tmp_path / "out", study.with_name("subjects.csv")
    for name, *arguments in (["report"], ["export", out], ["generate", out], ["predict", table]):
        status, said = command(name, study, *arguments)
        assert (status, named in said["error"]) == (2, True)
    assert not out.exists()
    assert named in command("status", study)[1]["changed"][0]


def test_neither_report_nor_export_holds_a_path_or_needs_the_inputs(study, tmp_path):
    store, reasons = (
        str(study.with_name("results.zarr")),
        [
            "rv: no file was found at /data/Doe, Jane (1950): echo/rv.",
            "rv: frame 3 (s3://scans/Doe Jane/3): it is cut short.",
            "number 3 is missing between Doe_02.vtk and Doe_04.vtk.",
            "The computation failed unexpectedly (OSError: '/Doe').",
        ],
    )
    record = latest_record(store)
    entry = {"subject": "sim-0001", "analysis": "rv", "cause": "missing files"}
    record["set_aside"] = [entry | {"reason": each, "remedy": f"Remove {each}"} for each in reasons]
    record["left_out"] = [{"analysis": "groups", "reason": each} for each in reasons]
    write_record(store, record)
    shutil.rmtree(study.with_name("meshes"))
    assert (
        command("report", study)[0] == command("export", study, tmp_path / "out", "--only", "tables")[0] == 0
    )
    assert "Missing files" in Page(study.with_name("report.html")).text("subjects")
    for file in (study.with_name("report.html"), *tmp_path.glob("out/tables/*")):
        assert not any(
            part in file.read_text("utf-8") for part in ("Doe, J", "Doe J", "Doe_", "/Doe'", "cohort/")
        )
    assert command("status", study)[1]["set_aside"][0]["reason"] == reasons[0]


def test_check_finds_wrong_landmarks_beside_every_other_problem(study):
    study.write_text(study.read_text() + "[strain]\napex = 99999\n[motion]\nalfa = 1")
    remove(study, "sim-0002/lv_endo_002*")
    status, found = command("check", study)
    assert status == 2
    assert ["alfa" in each["reason"] for each in found["refused"]] == [True, False]
    assert "[strain]" in found["refused"][1]["reason"]
    assert [each["subject"] for each in found["set_aside"]] == ["sim-0002"]


def test_a_run_remarks_on_an_impossible_height(study):
    studies.edit_table(study, lambda rows: rows[0].update(bsa="", height="1.8", weight="80"))
    remarks = [each["reason"] for each in run(study, dry_run=True)["left_out"] if "1.8" in each["reason"]]
    assert len(remarks) == 1
    assert "sim-0001" in remarks[0]
