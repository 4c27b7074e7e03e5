"""Finding the short-axis cine in a DICOM folder, without telling anything of the patient."""

import traceback
from dataclasses import replace

import numpy as np
import pydicom
import pytest
from hypothesis import given
from hypothesis import strategies as st

from myocohort.errors import InputError
from myocohort.inputs.images.conversion import cines_of_exam
from myocohort.inputs.images.files import find_image
from myocohort.inputs.images.image import Image
from myocohort.inputs.images.subject_images import short_axis
from myocohort.motion.cine.grid import Grid
from tests.inputs.images.scans import FRAME_MS, HEART, SECRETS, compress_dicom, scan, write_dicom, write_pair
from tests.inputs.images.scans import read as read_pair

VALUES = np.random.default_rng(0).integers(1, 1000, (3, 5, 16, 18)).astype(np.int16)
CINE = Image(VALUES, Grid((5, 16, 18), np.array([10.0, -20, 30]), HEART.rotation * [[8], [1.5], [-1.2]]))


def read(folder, series=None):
    return short_axis(find_image(str(folder)), CINE.grid, series, views=False)[0][0].stored_as(CINE.grid)


def refusal(folder, series=None):
    with pytest.raises(InputError) as caught:
        read(folder, series)
    assert_discreet("".join(traceback.format_exception(caught.value)[-1:]), folder)
    return str(caught.value)


def assert_discreet(text, folder):
    assert not [secret for secret in SECRETS if secret in text.replace(str(folder), "").lower()]


def slices(first, last, values=VALUES):
    return Image(values[:, first:last], CINE.grid.cropped(np.s_[first:last, 0:16, 0:18]))


@pytest.mark.parametrize("layout", [{}, {"per_slice": True}, {"enhanced": True, "per_slice": True}])
def test_the_cine_is_picked_from_a_whole_examination(tmp_path, layout):
    write_dicom(tmp_path / "a" / "b", CINE, **layout)
    write_dicom(tmp_path / "long axis", Image(VALUES, replace(CINE.grid, steps=np.diag([8.0, 1.5, 1.2]))), 2)
    write_dicom(tmp_path / "late enhancement", replace(CINE, values=VALUES[:1]), 30)
    trial = replace(slices(0, 1).grid, origin=CINE.grid.position([2.4, 0, 0]))
    write_dicom(tmp_path / "trial slice", Image(VALUES[:, :1], trial), 3)
    (tmp_path / "DICOMDIR").write_bytes(b"\0" * 200)
    (tmp_path / "readme.txt").write_text("Open with the viewer")
    found = read(tmp_path)
    assert np.array_equal(found.values, VALUES)
    assert found.frame_ms == pytest.approx(FRAME_MS)
    assert np.array_equal(cines_of_exam(str(tmp_path))[0].image.stored_as(CINE.grid).values, VALUES)


def test_compressed_rescaled_and_copied_files(tmp_path):
    def rescale(dataset, frame, index):
        if frame == 1:
            dataset.RescaleSlope, dataset.RescaleIntercept = 2, -5

    paths = write_dicom(tmp_path, CINE, change=rescale)
    for frame in (0, 1):
        compress_dicom(paths[frame, 2])
    assert pydicom.dcmread(paths[0, 2]).file_meta.TransferSyntaxUID.is_compressed
    (tmp_path / "copy").write_bytes(paths[2, 2].read_bytes())
    assert np.array_equal(read(tmp_path).values, [VALUES[0], 2 * VALUES[1] - 5, VALUES[2]])


def test_frames_follow_trigger_times_or_else_instance_numbers(tmp_path):
    write_dicom(tmp_path / "timed", CINE, change=lambda d, frame, _: setattr(d, "InstanceNumber", 9 - frame))
    write_dicom(tmp_path / "numbered", CINE, change=lambda d, *_: delattr(d, "TriggerTime"))
    assert np.array_equal(read(tmp_path / "timed").values, VALUES)
    assert np.array_equal(read(tmp_path / "numbered").values, VALUES)
    assert read(tmp_path / "numbered").frame_ms is None


def test_two_cines_are_listed_until_one_is_chosen(tmp_path):
    write_dicom(tmp_path, CINE, 7)
    write_dicom(tmp_path, replace(CINE, values=VALUES + 1), 12)
    assert "series 7 (5 slices of 18 x 16, 3 frames); series 12 (5 slices" in refusal(tmp_path)
    assert np.array_equal(read(tmp_path, "12").values, VALUES + 1)
    assert "in series 99. Candidates: series 7" in refusal(tmp_path, "99")
    assert "not a list of DICOM series" in refusal(tmp_path, "short axis")


def test_a_slice_acquired_twice_is_left_to_the_user(tmp_path):
    write_dicom(tmp_path, CINE, 7, per_slice=True)
    write_dicom(tmp_path, slices(2, 3, VALUES + 1), 20)
    assert "one slice is in series 9, 20" in refusal(tmp_path)
    assert np.array_equal(read(tmp_path, "7 to 8, 10-11; 20").values[:, 2], VALUES[:, 2] + 1)


def test_two_patients_are_never_mixed(tmp_path):
    write_dicom(tmp_path, slices(0, 3), 7)
    write_dicom(tmp_path, slices(3, 5), 8, change=lambda d, *_: setattr(d, "PatientID", "PRIVATE-2"))
    assert "there is no cine" in refusal(tmp_path)


def test_a_missing_frame_or_slice(tmp_path):
    paths = write_dicom(tmp_path, CINE)
    paths[1, 1].unlink()
    assert "has 2 readable ones, but another has 3" in refusal(tmp_path)
    for frame in (0, 2):
        paths[frame, 1].unlink()
    assert "missing between series 7 (image 7) and series 7 (image 1)" in refusal(tmp_path)


def test_the_gap_is_named_by_the_series_on_either_side(tmp_path):
    tall = Image(np.hstack([VALUES, VALUES + 1]), replace(CINE.grid, shape=(10, 16, 18)))
    paths = write_dicom(tmp_path, tall, 1, per_slice=True)
    for index, message in ((9, "missing at an end"), (7, r"missing between series 9 .* and series 7 ")):
        for frame in range(3):
            paths[frame, index].unlink()
        with pytest.raises(InputError, match=message):
            short_axis(find_image(str(tmp_path)), tall.grid, None, views=False)


def wave(times, period):
    """Every pixel follows one sine through the heartbeat."""
    curve = 500 + 400 * np.cos(2 * np.pi * np.asarray(times) / period)
    return (curve[:, None, None, None] + VALUES[:1] // 10).round().astype(np.int16)


@pytest.mark.parametrize(("frames", "frame_ms"), [(25, 32), (16, 50), (22, 40), (19, 40)])
def test_a_slice_with_another_number_of_frames(tmp_path, frames, frame_ms):
    usual, other = wave(np.arange(20) * 40, 800), wave(np.arange(frames) * frame_ms, 800)
    write_dicom(tmp_path, replace(slices(0, 4, usual), frame_ms=40), 7, per_slice=True)
    paths = write_dicom(tmp_path, replace(slices(4, 5, other), frame_ms=frame_ms), 11)
    found = read(tmp_path)
    assert found.values == pytest.approx(usual, abs=20)
    assert found.frame_ms == pytest.approx(40)
    paths[5, 0].unlink()
    assert "series 11 (image 1) lacks a frame" in refusal(tmp_path)


@pytest.mark.parametrize("again", ["renamed", "with a new identity", "compressed"])
def test_a_picture_exported_twice(tmp_path, again):
    dataset = pydicom.dcmread(write_dicom(tmp_path, CINE)[1, 2])
    dataset.PatientName = "Private^Other"
    if again == "with a new identity":
        dataset.SOPInstanceUID, dataset.InstanceNumber = "1.2.826.77.9", 99
    dataset.save_as(tmp_path / "again")
    if again == "compressed":
        compress_dicom(tmp_path / "again")
    assert np.array_equal(read(tmp_path).values, VALUES)


@pytest.mark.parametrize("implicit", [True, False])
def test_files_without_a_preamble(tmp_path, implicit):
    for path in write_dicom(tmp_path, CINE).values():
        pydicom.dcmwrite(path, pydicom.Dataset(dict(pydicom.dcmread(path).items())), implicit_vr=implicit)
        assert b"DICM" not in path.read_bytes()
    assert np.array_equal(read(tmp_path).values, VALUES)


def as_one_file(folder, change):
    """An enhanced file with the frames of all slices, in no order. `change(groups, frame)` alters each."""
    datasets = [pydicom.dcmread(path) for path in write_dicom(folder / "each", CINE, enhanced=True).values()]
    frames = [(each, frame) for frame in (2, 0, 1) for each in datasets]
    groups = [each.PerFrameFunctionalGroupsSequence[frame] for each, frame in frames]
    for each, (_, frame) in zip(groups, frames, strict=True):
        change(each, frame)
    whole = datasets[0]
    whole.PixelData = np.array([each.pixel_array[frame] for each, frame in frames]).tobytes()
    whole.PerFrameFunctionalGroupsSequence, whole.NumberOfFrames = groups, len(groups)
    whole.save_as(folder / "cine.dcm")
    return folder / "cine.dcm"


def test_one_enhanced_file_ordered_only_by_temporal_position(tmp_path):
    def untimed(groups, frame):
        del groups.CardiacSynchronizationSequence
        groups.FrameContentSequence = [pydicom.Dataset()]
        groups.FrameContentSequence[0].TemporalPositionIndex = frame + 1

    assert np.array_equal(read(as_one_file(tmp_path, untimed)).values, VALUES)


def test_compressed_frames_with_their_own_rescale_slopes(tmp_path):
    def rescale(groups, frame):
        groups.PixelValueTransformationSequence = [pydicom.Dataset()]
        groups.PixelValueTransformationSequence[0].update(
            {"RescaleSlope": frame + 0.5, "RescaleIntercept": 3}
        )

    compress_dicom(path := as_one_file(tmp_path, rescale))
    assert np.array_equal(read(path).values, VALUES * np.reshape([0.5, 1.5, 2.5], (3, 1, 1, 1)) + 3)


def test_compressed_pictures_in_which_white_is_least(tmp_path):
    inverted = replace(CINE, values=-VALUES)
    paths = write_dicom(
        tmp_path, inverted, change=lambda d, *_: d.update({"PhotometricInterpretation": "MONOCHROME1"})
    )
    for frame in range(3):
        compress_dicom(paths[frame, 1])
    assert np.array_equal(read(tmp_path).values, VALUES)


@pytest.mark.parametrize(("drawn_on", "later_ms"), [(0, 0), (1, 2.5), (1, 50)])
def test_of_two_passes_in_one_series_the_labelled_one_is_read(tmp_path, drawn_on, later_ms):
    cine, labels = scan()
    for number in (0, 1):

        def change(dataset, frame, index, number=number):
            dataset.InstanceNumber += 1000 * number
            dataset.TriggerTime += later_ms * number

        moved = np.roll(cine.values, 2 * (number != drawn_on), axis=-1)
        write_dicom(tmp_path / "dicom", replace(cine, values=moved), change=change)
    paths = write_pair(tmp_path, cine, labels)
    assert np.array_equal(read_pair(tmp_path / "dicom", paths[1]).stack.cine, read_pair(*paths).stack.cine)


def test_labels_cropped_within_a_dicom_cine(tmp_path):
    write_dicom(tmp_path, CINE, per_slice=True)
    (found,), _ = short_axis(
        find_image(str(tmp_path)), CINE.grid.cropped(np.s_[1:4, 3:9, 2:12]), None, views=False
    )
    assert np.array_equal(found.stored_as(CINE.grid).values, VALUES)


def test_a_header_that_claims_huge_pictures(tmp_path):
    write_dicom(tmp_path, CINE, change=lambda d, *_: d.update({"Rows": 60000, "Columns": 60000}))
    assert "past the limits" in refusal(tmp_path)


@pytest.fixture(scope="module", params=["plain", "compressed"])
def victim(tmp_path_factory, request):
    path = write_dicom(tmp_path_factory.mktemp("dicom"), CINE)[1, 2]
    if request.param == "compressed":
        compress_dicom(path)
    return path, path.read_bytes()


@given(share=st.floats(0, 0.999))
def test_a_file_cut_short_is_refused(victim, share):
    path, content = victim
    path.write_bytes(content[: int(share * len(content))])
    assert "damaged" in refusal(path.parent)


@given(changes=st.dictionaries(st.integers(128, 800), st.integers(0, 255), min_size=1, max_size=3))
def test_an_altered_header_tells_nothing_of_the_patient(victim, caplog, capfd, changes):
    path, content = victim[0], bytearray(victim[1])
    for place, value in changes.items():
        content[place] = value
    path.write_bytes(content)
    try:
        said = str(read(path.parent).grid)
    except InputError as fault:
        said = str(fault)
    assert_discreet(said + caplog.text + "".join(capfd.readouterr()), path.parent)
