"""Whole exams as scanners, archives, anonymisers and converters leave them. None may mix two patients."""

import json
from dataclasses import replace

import nibabel as nib
import numpy as np
import pydicom
import pytest
from pydicom.uid import SecondaryCaptureImageStorage, SegmentationStorage, generate_uid

from myocohort.errors import InputError
from myocohort.inputs.discovery.subjects import discover
from myocohort.inputs.images.files import find_image
from myocohort.inputs.images.formats import read_volume, write_volume
from myocohort.inputs.images.image import Image
from myocohort.inputs.images.subject_images import short_axis, short_axis_labels
from myocohort.motion.cine.grid import Grid
from tests.inputs.images.scans import HEART, write_dicom

AXES = HEART.rotation.T[::-1]
VALUES = np.random.default_rng(0).integers(400, 600, (3, 6, 16, 18)).astype(np.int16)
SHORT = Image(VALUES, Grid((6, 16, 18), np.array([10.0, -20, 30]), AXES * [[8], [1.5], [1.5]]), 100.0)
VIEWS = [
    Image(VALUES[:, [n]] + 1, Grid((1, 16, 18), SHORT.grid.origin, SHORT.grid.steps[order]), 100.0)
    for n, order in enumerate(([1, 2, 0], [2, 0, 1]))
]


def part(first, last):
    return Image(VALUES[:, first:last], SHORT.grid.cropped(np.s_[first:last, 0:16, 0:18]), 100.0)


def stating(**header):
    return lambda dataset, *_: dataset.update(header)


def write_exam(folder, change=None, first=1, brighter=0, per_slice=False):
    for number, image in enumerate([*VIEWS, SHORT], first):
        image = replace(image, values=image.values + brighter)
        write_dicom(folder / f"S{number}", image, number, per_slice, change=change)


def read(where, labels=None, series=None):
    (short,), views = short_axis(find_image(str(where)), labels, series, views=True)
    return short.stored_as(SHORT.grid), views


def assert_clean(where, labels=None, series=None):
    short, views = read(where, labels, series)
    assert np.array_equal(short.values, VALUES)
    assert [np.sort(each.values, None).tolist() for each in views] == [
        np.sort(each.values, None).tolist() for each in VIEWS
    ]


def exams(root):
    return {row["subject"]: row["cine"].removeprefix(f"{root}/") for row in discover(root, "rv").rows}


def as_dcm2niix(folder, image, series, **facts):
    folder.mkdir(exist_ok=True)
    write_volume(replace(image, frame_ms=64.16), folder / f"scan_{series}.nii")
    facts = {"ConversionSoftware": "dcm2niix", "SeriesNumber": series, "FlipAngle": 50} | facts
    (folder / f"scan_{series}.json").write_text(json.dumps(facts))


def wider(image):
    grid = Grid((image.grid.shape[0], 22, 18), image.grid.position([0, -2, 0]), image.grid.steps)
    return replace(image, values=np.pad(image.values, [(0, 0), (0, 0), (2, 4), (0, 0)]), grid=grid)


def finer(image):
    grid = Grid((image.grid.shape[0], 33, 37), image.grid.position([0, -0.5, -0.5]), image.grid.steps)
    values = np.pad(image.values.repeat(2, 2).repeat(2, 3), [(0, 0), (0, 0), (1, 0), (1, 0)])
    return replace(image, values=values, grid=replace(grid, steps=grid.steps / [[1], [2], [2]]))


OTHERWISE = {"wider": wider, "finer": finer, "turned": lambda i: i.reordered((0, 2, 1), (False, True, False))}


@pytest.mark.parametrize("form", ["DICOM", "DICOM with labels", "dcm2niix", "NIfTI"])
@pytest.mark.parametrize(("how", "which"), [("wider", (4, 5)), ("finer", (0,)), ("turned", (2, 5))])
def test_slices_with_another_matrix_are_part_of_the_stack(tmp_path, form, how, which):
    for index in range(6):
        image = OTHERWISE[how](part(index, index + 1)) if index in which else part(index, index + 1)
        (write_dicom if "DICOM" in form else as_dcm2niix)(tmp_path, image, 7 + index)
    for path in tmp_path.glob("*.json") if form == "NIfTI" else ():
        path.unlink()
    assert read(tmp_path, SHORT.grid if "labels" in form else None)[0].values == pytest.approx(VALUES)


def test_a_stack_that_a_later_series_overlaps_and_continues(tmp_path):
    write_dicom(tmp_path, part(0, 4), 7)
    write_dicom(tmp_path, part(3, 6), 8, change=stating(ImageType=["ORIGINAL", "NORM"]))
    assert np.array_equal(read(tmp_path)[0].values, VALUES)


def test_a_tilted_end_slice_is_not_dropped_in_silence(tmp_path):
    write_dicom(tmp_path, SHORT, 7)
    turn = np.array([[np.cos(0.04), np.sin(0.04), 0], [-np.sin(0.04), np.cos(0.04), 0], [0, 0, 1]])
    tilted = Grid((1, 16, 18), SHORT.grid.position([6, 0, 0]), turn @ AXES * [[8], [1.5], [1.5]])
    write_dicom(tmp_path, Image(VALUES[:, :1], tilted), 8)
    with pytest.raises(InputError, match=r"series 8 .* past the end of series 7"):
        read(tmp_path)
    assert np.array_equal(read(tmp_path, series="7")[0].values, VALUES)


@pytest.mark.parametrize("shown_by", ["sidecar", "description", None])
def test_dcm2niix_gives_no_time_from_frame_to_frame(tmp_path, shown_by):
    as_dcm2niix(tmp_path, SHORT, 7, **({} if shown_by == "sidecar" else {"ConversionSoftware": "another"}))
    image = nib.load(tmp_path / "scan_7.nii", mmap=False)
    image.header["descrip"] = "TE=1.5;Time=104513.955" if shown_by == "description" else ""
    nib.save(image, tmp_path / "scan_7.nii")
    assert read(tmp_path / "scan_7.nii")[0].frame_ms == (None if shown_by else pytest.approx(64.16))


def test_the_folder_that_dcm2niix_makes_of_an_exam(tmp_path):
    for number, image in enumerate([*VIEWS, SHORT], 1):
        as_dcm2niix(tmp_path / "p1", image, number)
    other = replace(VIEWS[0], values=VIEWS[0].values + 9)
    as_dcm2niix(tmp_path / "p1", other, 20, ScanningSequence="GR\\IR")
    as_dcm2niix(tmp_path / "p1", other, 21, FlipAngle=15)
    as_dcm2niix(tmp_path / "p1", other, 22, ImageType=["ORIGINAL", "PRIMARY", "P"])
    assert_clean(tmp_path / "p1")
    assert exams(tmp_path) == {"p1": "p1"}

    as_dcm2niix(tmp_path / "p1", replace(SHORT, values=VALUES + 1), 30)
    with pytest.raises(InputError, match="several"):
        read(tmp_path / "p1", SHORT.grid)
    assert exams(tmp_path) == {f"scan_{n}": f"p1/scan_{n}.nii" for n in (3, 30)}
    assert_clean(tmp_path / "p1", series="1 to 3")


def in_groups(sequence, **values):
    def change(dataset, *_):
        item = pydicom.Dataset()
        item.update(values)
        setattr(dataset.SharedFunctionalGroupsSequence[0], sequence, [item])

    return change


NO_CINES = {
    "classic": (stating(ScanningSequence=["GR", "IR"]), 1),
    "enhanced": (in_groups("MRModifierSequence", InversionRecovery="YES"), 1),
    "enhanced phase": (in_groups("MRImageFrameTypeSequence", ComplexImageComponent="PHASE"), 1),
    "only its pictures say so": (None, np.reshape([1, 0.3, 0.8], (3, 1, 1, 1))),
}


@pytest.mark.parametrize("kind", NO_CINES)
def test_a_later_scout_in_a_long_axis_is_no_cine(tmp_path, kind):
    write_exam(tmp_path)
    change, recovery = NO_CINES[kind]
    scout = replace(VIEWS[0], values=(VIEWS[0].values + 9) * recovery)
    write_dicom(tmp_path, scout, 40, enhanced="enhanced" in kind, change=change)
    assert_clean(tmp_path)


@pytest.mark.parametrize("further", ["00000001", "../DICOM2"])
def test_an_exam_that_continues_in_another_folder(tmp_path, further):
    for name in ("a", "b"):
        paths = write_dicom(tmp_path / name / "DICOM", SHORT)
        (folder := tmp_path / name / "DICOM" / further).mkdir()
        for path in list(paths.values())[10:]:
            path.rename(folder / path.name)
    found = exams(tmp_path)
    assert found == {name: f"{name}/DICOM" if further.isdigit() else name for name in "ab"}
    assert np.array_equal(read(tmp_path / found["b"])[0].values, VALUES)


@pytest.mark.parametrize("placed", [False, True])
def test_a_screen_capture_without_age_or_weight(tmp_path, placed):
    def capture(dataset, *_):
        dataset.SOPClassUID = SecondaryCaptureImageStorage
        if not placed:
            del dataset.ImageOrientationPatient, dataset.ImagePositionPatient

    write_exam(tmp_path / "a", stating(PatientAge="047Y", PatientWeight=61.5))
    write_dicom(tmp_path / "a" / "S99", replace(VIEWS[0], values=VALUES[:1, :1]), 99, change=capture)
    # The same identity, no age, and no series number in common.
    write_exam(tmp_path / "b", first=11)
    found = discover(tmp_path, "rv", demographics=True)
    assert [(row["subject"], row.get("age")) for row in found.rows] == [("a", "47"), ("b", None)]
    assert not found.notes


def new_uids(drawn_for, **header):
    known = {}

    def change(dataset, *_):
        key = dataset.SeriesNumber if drawn_for == "series" else dataset.SOPInstanceUID
        uids = known.setdefault(key, (generate_uid(), generate_uid()))
        dataset.SeriesInstanceUID = uids[0]
        dataset.StudyInstanceUID = dataset.StudyInstanceUID if drawn_for == "file, of series" else uids[1]
        dataset.update(header)

    return change


@pytest.mark.parametrize("per_slice", [False, True])
@pytest.mark.parametrize("drawn_for", ["file", "series", "file, of series"])
def test_uids_that_an_anonymiser_has_drawn_anew(tmp_path, drawn_for, per_slice):
    write_exam(tmp_path / "a", new_uids(drawn_for), per_slice=per_slice)
    write_exam(tmp_path / "b", new_uids(drawn_for), per_slice=per_slice, brighter=5)
    assert_clean(tmp_path / "a")
    assert exams(tmp_path) == {"a": "a", "b": "b"}


@pytest.mark.parametrize("drawn_for", ["file", "series"])
@pytest.mark.parametrize(("first", "header"), [(1, {}), (11, {}), (11, {"PatientID": "2"})])
def test_two_patients_with_new_uids_are_not_taken_for_one(tmp_path, drawn_for, first, header):
    write_exam(tmp_path / "a", new_uids(drawn_for))
    write_exam(tmp_path / "b", new_uids(drawn_for, **header), first, brighter=5)
    assert exams(tmp_path) == {"a": "a", "b": "b"}
    for labels in (None, SHORT.grid):
        with pytest.raises(InputError, match=r"several|exams|is in series"):
            read(tmp_path, labels)


@pytest.mark.parametrize("header", [{"StudyDate": "20200102"}, {"PatientAge": "060Y"}])
def test_another_exams_long_axis_is_not_adopted(tmp_path, header):
    own = {"StudyDate": "20200101", "PatientAge": "047Y"}
    write_dicom(tmp_path, SHORT, 7, change=new_uids("series", **own))
    for number, view in enumerate(VIEWS, 1):
        write_dicom(tmp_path, view, number, change=new_uids("series", **own | header))
    assert read(tmp_path)[1] == []


def test_two_ages_under_one_identity_are_two_people(tmp_path):
    write_dicom(tmp_path, SHORT, 7, change=stating(PatientAge="047Y"))
    write_dicom(tmp_path, VIEWS[0], 1, change=stating(PatientAge="060Y"))
    assert read(tmp_path)[1] == []


@pytest.mark.parametrize("path", ["bivme-exam/patient1", "sunnybrook/SCD0000101"])
def test_interleaved_slices_and_frames_are_blamed_on_the_cine(shared, tmp_path, path):
    cine = read_volume(find_image(str(shared / f"data/{path}_4d.nii.gz")))
    frames, slices, *size = cine.values.shape
    one_way = cine.values.reshape(slices, frames, *size).swapaxes(0, 1)
    for values in (one_way, cine.values.swapaxes(0, 1).reshape(cine.values.shape)):
        write_volume(replace(cine, values=values), tmp_path / "cine.nii")
        with pytest.raises(InputError, match="interleaved"):
            read(tmp_path / "cine.nii")


def write_segmentation(folder, masks, kind):
    import highdicom
    from pydicom.sr.codedict import codes

    blank = dict.fromkeys(["PatientSex", "AccessionNumber", "StudyID", "StudyDate", "StudyTime"], "")
    change = stating(FrameOfReferenceUID="1.2.3", SliceThickness=6, **blank)
    paths = write_dicom(folder / "DICOM", SHORT, change=change)
    segments = [
        highdicom.seg.SegmentDescription(n + 1, "part", codes.SCT.Tissue, codes.SCT.Heart, "MANUAL")
        for n in range(masks.shape[-1])
    ]
    sources = [pydicom.dcmread(paths[0, index]) for index in range(6)]
    made = generate_uid(), 99, generate_uid(), 1, "maker", "model", "1", "1"
    highdicom.seg.Segmentation(sources, masks, kind, segments, *made).save_as(folder / "seg.dcm")


@pytest.mark.parametrize("kind", ["BINARY", "FRACTIONAL", "LABELMAP"])
def test_labels_as_a_dicom_segmentation(tmp_path, kind):
    numbers = np.zeros(SHORT.grid.shape, np.uint8)
    numbers[1:5, 2:12, 3:16], numbers[1:4, 4:9, 5:12] = 2, 1
    outer = numbers == 2 if kind == "LABELMAP" else numbers > 0
    write_segmentation(tmp_path / "p1", np.stack([numbers == 1, outer], axis=-1), kind)
    (row,) = discover(tmp_path, "rv").rows
    (found,) = short_axis_labels(find_image(row["labels"], dicom=False)).values()
    assert np.array_equal(found.spread_over(SHORT.grid).stored_as(SHORT.grid).values[0], numbers)
    assert np.array_equal(read(tmp_path / "p1", found.grid)[0].values, VALUES)


def test_a_segmentation_without_its_geometry(tmp_path):
    path = write_dicom(tmp_path, SHORT, change=stating(SOPClassUID=SegmentationStorage, Modality="SEG"))[0, 0]
    with pytest.raises(InputError, match="DICOM SEG that is damaged"):
        short_axis_labels(find_image(str(path), dicom=False))


def nrrd(folder, space, directions, origin):
    header = (
        f"NRRD0004\ntype: uchar\ndimension: 4\nsizes: 6 5 4 3\nencoding: raw\nspace: {space}\n"
        f"space directions: {directions}\nkinds: domain domain domain time\nspace origin: {origin}\n\n"
    )
    (folder / "cine.nrrd").write_bytes(header.encode() + bytes(360))
    return read_volume(find_image(str(folder / "cine.nrrd")))


def test_a_sound_nrrd_that_itk_does_not_support(tmp_path):
    with pytest.raises(InputError, match="ITK does not support"):
        nrrd(tmp_path, "left-posterior-superior", "(1,0,0) (0,1,0) (0,0,8) none", "(0,0,0)")


@pytest.mark.parametrize(
    ("space", "origin"), [("RAST", [5, 6]), ("left-anterior-superior-time", [-5, 6]), ("LPST", [-5, -6])]
)
def test_a_nrrd_with_time_among_its_axes_of_space(tmp_path, space, origin):
    found = nrrd(tmp_path, space, "(1,0,0,0) (0,1,0,0) (0,0,8,0) (0,0,0,30)", "(5,6,7,0)")
    assert found.grid.origin.tolist() == [*origin, 7]
