import csv
import json
import re
import tomllib

import pytest
from typer.testing import CliRunner

from myocohort.analyses.study_file import StudyFile, load_study
from myocohort.inputs.frame_files import find_frames
from myocohort_services.cli.app import build


def export(folder, *sequences):
    for pattern in sequences:
        for frame in range(5):
            path = folder / pattern.format(frame)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(pattern)


def init(*arguments):
    return CliRunner().invoke(build(), ["init", *map(str, arguments)])


def inputs(study):
    """Which of the exported sequences each cell leads to."""
    return {
        (subject.name, column): {file.read().decode() for file in find_frames(location)}
        for subject in load_study(str(study)).subjects
        for column in ("rv", "lv_endo", "lv_epi", "septum")
        if (location := getattr(subject, column))
    }


LAYOUTS = {
    "TomTec": {
        ("007", "rv"): "007/export/4DRV_Beutel_{:02d}.ucd",
        ("Zoë [2]", "rv"): "Zoë [2]/Beutel_{:02d}.obj",
    },
    "biv-me": {
        (name, column): f"default/{name}/vtk/{name}_{surface}_{{:03d}}.vtk"
        for name in ("patient1", "patient2")
        for column, surface in [
            ("rv", "RV_ENDOCARDIAL"),
            ("septum", "RV_ENDOCARDIAL"),
            ("lv_endo", "LV_ENDOCARDIAL"),
            ("lv_epi", "EPICARDIAL"),
        ]
    },
    "a folder each": {
        ("a", "rv"): "a/rv/frame{}.vtp",
        ("a", "lv_endo"): "a/LV/frame{}.vtp",
        ("=1+1", "lv_endo"): "=1+1/endo_{}.ply",
        ("=1+1", "lv_epi"): "=1+1/epi_{}.ply",
    },
    "flat": {(name, "rv"): name + "_{}.vtk" for name in ("p1", "p1_b", "p10", "p2", "Harvey")},
    "flat numbers": {(name, "rv"): name + "_{:02d}.vtk" for name in ("0001", "0002", "0003", "0004", "0005")},
    "a folder for each surface": {("a", "rv"): "rv/a_{}.vtk", ("a", "lv_endo"): "lv_endo/a_{}.vtk"},
    "one name at two sites": {("x-01", "rv"): "x/01/rv_{}.vtk", ("y-01", "rv"): "y/01/rv_{}.vtk"},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_table_leads_to_every_subjects_own_files(tmp_path, layout):
    export(tmp_path, *LAYOUTS[layout].values(), "__MACOSX/a/rv_{}.vtk", "x/a_MITRAL_VALVE_{}.vtk")
    assert init(tmp_path).exit_code == 0
    assert inputs(tmp_path / "study.toml") == {key: {pattern} for key, pattern in LAYOUTS[layout].items()}
    rows = csv.reader((tmp_path / "subjects.csv").read_text("utf-8").splitlines())
    assert not any(cell.startswith("=") for row in rows for cell in row)


@pytest.mark.parametrize(
    ("name", "frames"),
    [
        ("{subject}_{frame}.vtk", ["0", "1"]),
        ("{subject}_{frame}.vtk", ["5", "6", "7", "8", "9", "10"]),
        ("{subject}_{frame}.vtk", ["ED", "ES"]),
        ("{subject}/rv_{frame}.vtk", ["diastole", "systole"]),
        ("frame{frame}_{subject}.vtk", ["0", "1"]),
    ],
)
def test_subjects_counted_from_one_are_not_taken_for_frames(tmp_path, name, frames):
    subjects = [f"ES{number}" for number in range(1, 7)]
    expected = [[tmp_path / name.format(subject=each, frame=at) for at in frames] for each in subjects]
    for path in (path for paths in expected for path in paths):
        path.parent.mkdir(exist_ok=True)
        path.write_text("mesh")
    assert init(tmp_path).exit_code == 0
    found = [find_frames(subject.rv) for subject in load_study(str(tmp_path)).subjects]
    assert [[tmp_path / file.location for file in files] for files in found] == expected


@pytest.mark.parametrize(
    ("folders", "sites"),
    [
        (["site-a", "site-b"], ["site-a", "site-b"]),
        (["controls", "ill"], [None, None]),
        (["site-a/controls", "site-a/clinical", "site-b/controls"], ["site-a", "site-a", "site-b"]),
        (["hospital/controls", "hospital/ill"], [None, None]),
    ],
)
def test_a_folder_is_a_site_only_if_it_says_so(tmp_path, folders, sites):
    export(tmp_path, *(f"{folder}/s{n}/rv_{{}}.vtk" for n, folder in enumerate(folders)))
    init(tmp_path)
    assert [subject.site for subject in load_study(str(tmp_path)).subjects] == sites


def test_what_is_assumed_or_passed_over_is_said(tmp_path):
    export(tmp_path / "in", "a/mesh_{}.vtk", "b/mesh_{}.stl")
    found = json.loads(
        init(tmp_path / "in", "--out", tmp_path / "out", "--surface", "lv_endo", "--json").stdout
    )
    assert "`lv_endo`" in found["notes"][0]
    assert "mesh_0.stl" in found["notes"][1]
    assert inputs(found["study"]) == {("a", "lv_endo"): {"a/mesh_{}.vtk"}}


@pytest.mark.parametrize("name", ["subjects.csv", "study.toml"])
def test_nothing_is_overwritten(tmp_path, name):
    export(tmp_path, "a/rv_{}.vtk")
    (tmp_path / name).write_text("mine")
    assert init(tmp_path).exit_code == 2
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", name]
    assert (tmp_path / name).read_text() == "mine"


def test_a_folder_without_meshes_is_left_as_it_is(tmp_path):
    assert init(tmp_path).exit_code == 2
    assert not list(tmp_path.iterdir())


def test_the_commented_settings_are_the_defaults(tmp_path):
    export(tmp_path, "a/rv_{}.vtk")
    init(tmp_path)
    typed = tomllib.loads(re.sub(r"(?m)^# (\w+ = .)", r"\1", (tmp_path / "study.toml").read_text()))
    assert "alpha" in typed["motion"]
    assert StudyFile.model_validate(typed) == StudyFile(subjects="subjects.csv")


AFTER_EXCEL = {"0042": "42", "7-18": "18-Jul", "12e3": "1.20E+04", "202103011234567890": "2.02103E+17"}


def test_names_survive_a_spreadsheet_unless_the_user_changes_them(tmp_path):
    export(tmp_path, *(f"{name}/rv_{{}}.vtk" for name in (*AFTER_EXCEL, "0043")))
    init(tmp_path)
    rows = list(csv.reader((tmp_path / "subjects.csv").read_text().splitlines()))
    assert not any(row[rows[0].index("units")] for row in rows[1:])
    with (tmp_path / "subjects.csv").open("w", newline="") as table:
        csv.writer(table).writerows([(AFTER_EXCEL | {"0043": "5"}).get(c, c) for c in row] for row in rows)
    expected = {(name, "rv"): {f"{name}/rv_{{}}.vtk"} for name in AFTER_EXCEL}
    assert inputs(tmp_path / "study.toml") == expected | {("5", "rv"): {"0043/rv_{}.vtk"}}


def test_a_workbook_is_the_only_table(tmp_path):
    export(tmp_path, *(f"{name}/rv_{{}}.vtk" for name in (*AFTER_EXCEL, "=1+1")))
    init(tmp_path, "--xlsx")
    assert [path.name for path in tmp_path.glob("subjects.*")] == ["subjects.xlsx"]
    assert {name for name, _ in inputs(tmp_path / "study.toml")} == {*AFTER_EXCEL, "=1+1"}


def test_one_xdmf_file_is_a_sequence(tmp_path):
    export(tmp_path, "a/rv.xdmf", "b/rv_{}.vtk", "b/solver.msh")
    found = json.loads(init(tmp_path, "--json").stdout)
    assert (found["inputs"], found["notes"]) == ({"rv": 2}, [])
