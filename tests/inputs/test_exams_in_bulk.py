"""`init --update`, and `convert` on many exams."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from typer.testing import CliRunner

from myocohort.analyses.study_file import load_study
from myocohort.inputs.discovery.subjects import discover
from myocohort.inputs.images.files import find_image
from myocohort.inputs.images.formats import read_volume, write_volume
from myocohort_services.cli.app import build
from tests.inputs.images.scans import write_dicom
from tests.inputs.images.test_whole_exams import SHORT, VALUES, part
from tests.inputs.test_init import export
from tests.inputs.test_init_cines import command


def listed(folder):
    return {each.name: each for each in load_study(str(folder / "study.toml")).subjects}


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("subject,group,cine\nrenamed,ill,old/p1\n", "ascii"),
        ('Our list\r\nSubject;Age;Cine;Note\r\nrenamed; 4,5;old\\p1;"caf\xe9;\r\nx"\r\n# to do', "cp1252"),
        ("subject\tcine\r\nrenamed\told/p1", "utf-16"),
    ],
)
@pytest.mark.parametrize("new", ["Zo\xeb", "0042"])
def test_an_update_adds_rows_and_changes_no_other_cell(tmp_path, text, encoding, new):
    write_dicom(tmp_path / "old" / "p1", SHORT)
    command("init", tmp_path)
    (table := tmp_path / "subjects.csv").write_bytes(before := text.encode(encoding))
    assert command("init", tmp_path, "--update")["subjects"] == 0
    assert table.read_bytes() == before

    old = listed(tmp_path)["renamed"]
    write_dicom(tmp_path / "new" / new, SHORT)
    assert command("init", tmp_path, "--update")["subjects"] == 1
    assert listed(tmp_path)["renamed"] == old
    assert listed(tmp_path)[new].cine == str(tmp_path / "new" / new)
    assert new.isdigit() or encoding == "ascii" or table.read_bytes().startswith(before)
    assert command("init", tmp_path, "--update")["subjects"] == 0


def test_an_update_keeps_a_workbooks_formulas_and_their_values(tmp_path):
    export(tmp_path, "a/rv_{}.vtk")
    command("init", tmp_path, "--xlsx")
    book, saved = openpyxl.load_workbook(table := tmp_path / "subjects.xlsx"), io.BytesIO()
    book.active["D2"], book.active["B9"].number_format = "=40+7", "@"
    book.save(saved)
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(table, "w") as new:
        for name in old.namelist():
            new.writestr(
                name, old.read(name).replace(b"</f><v />", b"</f><v>47</v>").replace(b"<v></v>", b"<v>47</v>")
            )
    before = listed(tmp_path)["a"]
    write_dicom(tmp_path / "007 <&>", SHORT)
    command("init", tmp_path, "--update")
    assert (listed(tmp_path)["a"], before.age) == (before, 47)
    assert listed(tmp_path)["007 <&>"].cine == str(tmp_path / "007 <&>")
    sheet = openpyxl.load_workbook(table).active
    assert (sheet["D2"].value, sheet["A3"].value) == ("=40+7", "007 <&>")


def test_a_new_exam_never_takes_the_name_of_a_listed_one(tmp_path):
    write_dicom(tmp_path / "p1", SHORT)
    command("init", tmp_path)
    (table := tmp_path / "subjects.csv").write_text("subject,cine\np2,p1\n")
    write_dicom(tmp_path / "p2", SHORT)
    assert "subject p2 has other files" in command("init", tmp_path, "--update")["notes"][0]
    assert table.read_text() == "subject,cine\np2,p1\n"


@pytest.mark.parametrize(
    ("exam", "others"), [("p1", ["p2"]), ("p1", ["p2", "p3"]), ("dicom", ["p2", "p3"]), ("p1/Se1", ["p2"])]
)
def test_a_lone_exam_takes_neither_the_labels_nor_the_place_of_the_cines_beside_it(tmp_path, exam, others):
    write_dicom(tmp_path / exam, SHORT)
    for name in others:
        write_volume(SHORT, tmp_path / f"{name}_4d.nii.gz")
    (tmp_path / "p2_seg.nii.gz").write_text("labels")
    found = {Path(row["cine"]): row.get("labels") for row in discover(tmp_path, "rv").rows}
    assert len(found) == 1 + len(others)
    assert {cine.name: Path(labels).name for cine, labels in found.items() if labels} == {
        "p2_4d.nii.gz": "p2_seg.nii.gz"
    }


def test_many_exams_are_converted_once_and_a_bad_one_stops_no_other(tmp_path):
    for name, image in (("a", SHORT), ("b", part(0, 2)), ("c", part(1, 6))):
        write_dicom(tmp_path / "exams" / name / "DICOM", image)
    result = CliRunner().invoke(
        build(), ["convert", str(tmp_path / "exams"), str(tmp_path / "out"), "--json"]
    )
    assert (result.exit_code, list(json.loads(result.stdout)["set_aside"])) == (3, ["b"])
    files = sorted(path for path in (tmp_path / "out").rglob("*") if path.is_file())
    assert files == [tmp_path / "out" / name / "short_axis.nii.gz" for name in "ac"]
    assert np.array_equal(read_volume(find_image(str(files[0]))).stored_as(SHORT.grid).values, VALUES)
    write_dicom(tmp_path / "exams" / "d", SHORT)
    again = command("convert", *(tmp_path / "exams" / name for name in "acd"), tmp_path / "out")
    assert (again["kept"], len(again["written"])) == (["a", "c"], 1)
    command("init", tmp_path / "out")
    assert list(listed(tmp_path / "out")) == ["a", "c", "d"]
