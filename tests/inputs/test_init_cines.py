"""`init` on folders of cines, and `convert`."""

import csv
import gzip
import json
from dataclasses import replace
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
from typer.testing import CliRunner

from myocohort.analyses.study_file import load_study
from myocohort.inputs.images.exam import ImageInputs
from myocohort.inputs.images.files import find_image
from myocohort.inputs.images.formats import read_volume, write_volume
from myocohort.inputs.subject import CineChoices
from myocohort_services.cli.app import build
from tests.inputs.images.exams import VIEW_SERIES, real
from tests.inputs.images.scans import SECRETS, write_dicom
from tests.inputs.images.test_dicom import CINE

COLUMNS = ("cine", "labels", "es_labels", "long_axis", "long_axis_labels")


def command(*arguments):
    result = CliRunner().invoke(build(), [*map(str, arguments), "--json"])
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def subjects(folder, *options):
    return {each.name: each for each in load_study(command("init", folder, *options)["study"]).subjects}


def names(location):
    found = find_image(location, dicom=False)
    return sorted(part.files[0].name for part in found.parts or [found])


def touch(folder, *paths):
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(path)


def read(subject):
    timing, more = subject.lv_timing, {column: getattr(subject, column) for column in COLUMNS[2:]}
    return ImageInputs.find(
        subject.cine, subject.labels, CineChoices(), timing.ed_frame, es_frame=timing.es_frame, **more
    ).read()


@pytest.mark.parametrize("folder", ["acdc-ed-es", "sunnybrook-ed-es", "sunnybrook", "sunnybrook-2"])
def test_cines_beside_their_labels(shared, tmp_path, folder):
    data = shared / "data" / folder
    found = subjects(data, "--out", tmp_path)
    assert list(found) == [
        row["subject"] for row in csv.DictReader((data / "subjects.csv").read_text().splitlines())
    ]
    for name, subject in found.items():
        files = [Path(getattr(subject, column)) for column in COLUMNS[:3]]
        assert files == [data / f"{name}_{part}.nii.gz" for part in ("4d", "ED_seg", "ES_seg")]


def test_an_exam_with_long_axes(shared, tmp_path):
    subject = subjects(shared / "data" / "bivme-exam", "--out", tmp_path)["patient1"]
    assert names(subject.labels) == ["patient1_all_seg.nii.gz"]
    assert names(subject.long_axis) == [f"patient1_{view}_4d.nii.gz" for view in VIEW_SERIES]
    assert names(subject.long_axis_labels) == [f"patient1_{n}ch_all_seg.nii.gz" for n in (2, 3, 4)]


LAYOUTS = {
    "no labels": {"cine": ["{}_4d.nii.gz"], "long_axis": ["{}_4ch_4d.nii.gz"]},
    "side by side": {"cine": ["{}_4d.nii.gz"], "labels": ["{}_ED_seg.nii.gz"]},
    "a folder each": {"cine": ["{}/cine.nii.gz"], "labels": ["{}/labels.nii.gz"]},
    "any two names": {"cine": ["{}/trufi.mha"], "labels": ["{}/expert_mask.nrrd"]},
    "a folder for each kind": {"cine": ["images/{}.nii"], "labels": ["labels/{}.nii"]},
    "a segmenter's frames": {"cine": ["{}/sa.nii"], "labels": ["{}/seg/a_0.nii", "{}/seg/a_1.nii"]},
    "split by a converter": {"cine": ["{}/a.nii", "{}/a_t40.nii", "{}/a_t80.nii"], "labels": ["{}/seg.nii"]},
    "two frames": {
        "cine": ["{}_ED.nii", "{}_ES.nii"],
        "labels": ["{}_ED_gt.nii"],
        "es_labels": ["{}_ES_gt.nii"],
    },
    "UK Biobank": {
        "cine": ["{}/sa.nii.gz"],
        "labels": ["{}/seg_sa.nii.gz"],
        "long_axis": ["{}/la_2ch.nii.gz", "{}/la_4ch.nii.gz"],
        "long_axis_labels": ["{}/seg4_la_4ch.nii.gz"],
        None: [
            *(f"{{}}/seg_la_{n}ch{end}.nii.gz" for n in (2, 4) for end in ("", "_ED", "_ES")),
            *(
                f"{{}}/{name}_E{end}.nii.gz"
                for name in ("sa", "seg_sa", "la_4ch", "seg4_la_4ch")
                for end in "DS"
            ),
        ],
    },
    "M&Ms-2": {
        "cine": ["{0}/{0}_SA_CINE.nii.gz"],
        "labels": ["{0}/{0}_SA_ED_gt.nii.gz"],
        "es_labels": ["{0}/{0}_SA_ES_gt.nii.gz"],
        "long_axis": ["{0}/{0}_LA_CINE.nii.gz"],
        "long_axis_labels": ["{0}/{0}_LA_ED_gt.nii.gz", "{0}/{0}_LA_ES_gt.nii.gz"],
        None: [f"{{0}}/{{0}}_{view}_{end}.nii.gz" for view in ("SA", "LA") for end in ("ED", "ES")],
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_cell_leads_to_the_subjects_own_files(tmp_path, layout):
    people = ["ES1", "ES10", "ES1_b"]
    if layout not in ("a folder for each kind", "two frames"):
        people += ["ES_001", "ES_002", "LA_001", "SA_001"]
    touch(
        tmp_path,
        *(path.format(name) for name in people for paths in LAYOUTS[layout].values() for path in paths),
    )
    found = subjects(tmp_path)
    assert sorted(found) == people
    for name, subject in found.items():
        expected = {
            c: [Path(p.format(name)).name for p in paths] for c, paths in LAYOUTS[layout].items() if c
        }
        assert {column: names(cell) for column in COLUMNS if (cell := getattr(subject, column))} == expected


@pytest.mark.parametrize("data_set", ["ACDC", "M&Ms"])
def test_a_public_data_set_with_its_own_frames_and_numbers(shared, tmp_path, data_set):
    cine, labels = real(shared, "4d"), real(shared, "all_seg")
    (folder := tmp_path / "training" / "A01").mkdir(parents=True)
    if data_set == "ACDC":
        write_volume(cine, folder / "A01_4d.nii.gz")
        for frame in (24, 9):
            numbers = np.array([0, 3, 2, 1], np.uint8)[labels.values[[frame]]]
            write_volume(replace(labels, values=numbers), folder / f"A01_frame{frame + 1:02d}_gt.nii.gz")
            write_volume(
                replace(cine, values=cine.values[[frame]]), folder / f"A01_frame{frame + 1:02d}.nii.gz"
            )
        (folder / "Info.cfg").write_text(
            "ED: 25\nES: 10\nGroup: DCM\nHeight: 180.0\nNbFrame: 25\nWeight: 80.0\n"
        )
    else:
        write_volume(cine, folder / "A01_sa.nii.gz")
        ends = np.isin(np.arange(25), (9, 24))[:, None, None, None]
        write_volume(replace(labels, values=np.float32(labels.values * ends)), folder / "A01_sa_gt.nii.gz")
        (tmp_path / "211230_M&Ms_Dataset_information.csv").write_text(
            ",External code,VendorName,Vendor,Centre,ED,ES,Age,Pathology,Sex,Height,Weight\n"
            "0,A00,GE,C,4,0,0,20,NOR,F,,\n1,A01,Siemens,A,1,24,9,61,DCM,M,180.0,80.0\n"
        )
    subject = subjects(tmp_path)["A01"]
    assert (subject.group, subject.bsa) == ("DCM", pytest.approx(2))
    assert (subject.site, subject.age) == ((None, None) if data_set == "ACDC" else ("1", 61))
    stack = read(subject).stack
    found = {each.frame: each.cavity.sum() * stack.grid.spacing.prod() / 1000 for each in stack.contours}
    assert (stack.ed_frame, found) == (24, pytest.approx({9: 50.4, 24: 162.8}, abs=0.06))


def test_dicom_exams_are_told_apart_and_tell_of_the_patient_only_when_asked(tmp_path):
    for name, age in (("a", "047Y"), ("b", "047Y"), ("c", "018M")):
        header = {"PatientAge": age, "PatientSex": "F", "PatientSize": 1.68, "PatientWeight": 61.5}
        for series in (7, 8):
            folder = tmp_path / "in" / name / "DICOM" / f"S{series}"
            write_dicom(folder, CINE, series, change=lambda d, *_, header=header: d.update(header))
    touch(tmp_path / "in", "b/labels.nii.gz", "d/movie.avi")
    started = command("init", tmp_path / "in", "--out", tmp_path / "plain")
    assert ["movie.avi" in note for note in started["notes"]] == [True]
    plain = load_study(started["study"]).subjects
    assert [(each.name, each.age, each.sex, each.covariates) for each in plain] == [
        (n, None, None, {}) for n in "abc"
    ]
    assert [Path(each.cine) for each in plain] == [tmp_path / "in" / name / "DICOM" for name in "abc"]
    assert [bool(each.labels) for each in plain] == [False, True, False]
    asked = subjects(tmp_path / "in", "--out", tmp_path / "asked", "--demographics")
    assert [(each.age, each.sex) for each in asked.values()] == [
        (47, "female"),
        (47, "female"),
        (1.5, "female"),
    ]
    assert asked["a"].covariates == {"height": 168, "weight": 61.5}
    assert "private" not in (tmp_path / "asked" / "subjects.csv").read_text().lower()


def test_from_the_scanner_through_a_segmenter_to_a_study(shared, dicom_exam, tmp_path):
    folder, labels = tmp_path / "p1", real(shared, "all_seg")
    said = command("convert", dicom_exam, folder, "--frames")
    for name, part in zip(said["cines"], ["4d", *(f"{view}_4d" for view in VIEW_SERIES)], strict=True):
        expected, found = real(shared, part), read_volume(find_image(name["file"]))
        assert np.array_equal(found.stored_as(expected.grid).values, expected.values)
        assert found.frame_ms == pytest.approx(expected.frame_ms, abs=0.01)
    whole, frames = nib.load(folder / "short_axis.nii.gz"), sorted((folder / "frames").iterdir())
    assert [path.name for path in frames] == [f"frame_{n:03d}_0000.nii.gz" for n in range(25)]
    assert np.array_equal(nib.load(frames[9]).dataobj, whole.dataobj[..., 9])
    text = json.dumps(said) + "".join(
        gzip.decompress(Path(p).read_bytes())[:352].decode("latin-1") for p in said["written"]
    )
    assert not [secret for secret in SECRETS if secret in text.replace(str(tmp_path), "").lower()]
    assert CliRunner().invoke(build(), ["convert", str(dicom_exam), str(folder)]).exit_code == 2

    (folder / "labels").mkdir()
    turned = labels.stored_as(read_volume(find_image(str(frames[0]))).grid)
    for number, values in enumerate(turned.values):
        nib.save(nib.Nifti1Image(values.T, whole.affine), folder / "labels" / f"frame_{number:03d}.nii.gz")
    touch(folder, "labels/dataset.json")
    stack = read(subjects(tmp_path)["p1"]).stack
    assert [each.cavity.sum() for each in stack.contours] == (labels.values == 1).sum(axis=(1, 2, 3)).tolist()
    assert len(stack.long_axes) == 3
