"""`myocohort.track_cine`."""

import nibabel
import numpy as np
import pytest

from myocohort import track_cine
from myocohort.errors import InputError
from myocohort.simulate.cine.render import Scanner
from myocohort.simulate.cine.subjects import render_heart
from tests.inputs.images.scans import ED_FRAME, ES_FRAME, FRAMES, HEART, PHASES, es_labels, scan, write_pair


def test_files_images_and_arrays_give_the_same_heart(tmp_path):
    (cine, labels), empty = scan(), es_labels()
    paths = *write_pair(tmp_path, cine, labels), write_pair(tmp_path / "es", cine, empty)[1]
    arrays = cine.values, labels.values[0], empty.values[0]
    first, *others = (
        track_cine(*given[:2], es_labels=given[2], **more)
        for given, more in (
            (paths, {}),
            (list(map(nibabel.load, paths)), {}),
            (arrays, {"spacing": (10, 2, 2)}),
        )
    )
    assert first["lv_ef"].values == pytest.approx(
        100 * (1 - np.sum(arrays[2] == 1) / np.sum(arrays[1] == 1)), abs=0.5
    )
    assert first["affine"].values == pytest.approx(nibabel.load(paths[0]).affine, abs=1e-4)
    for other in others:
        assert other["lv_gcs"].values == pytest.approx(float(first["lv_gcs"]), abs=0.2)
        assert np.mean(other["labels"] != first["labels"]) < 1e-3
    # The tracking is the model's own, and no copy of the labels.
    assert not (first["labels"][ES_FRAME] == 3).any()


def test_labels_of_early_systole_guide_the_tracking_but_are_not_end_systole():
    early = (ED_FRAME + 1) % FRAMES
    made = render_heart(HEART, PHASES, Scanner(2, 10), np.random.default_rng(0), [early])
    labels = np.zeros(made.cine.shape, np.uint8)
    labels[[ED_FRAME, early]] = made.labels, made.other_labels[early]
    heart = track_cine(made.cine, labels, spacing=made.grid.spacing)
    assert (heart["es_frame"], heart["lv_ef"].attrs["route"]) == (ES_FRAME, "tracked")
    assert heart["volume"].values[early] == pytest.approx(0.04 * np.sum(labels[early] == 1), abs=1)
    assert heart["rv_ef"].isnull()


def test_a_cine_that_stops_in_systole_counts_only_if_it_is_accepted():
    cine, labels = scan()
    arguments = cine.values[np.arange(ED_FRAME, ED_FRAME + 3) % FRAMES], labels.values
    with pytest.raises(InputError) as refusal:
        track_cine(*arguments, spacing=(10, 2, 2))
    assert refusal.value.cause == "end-systole not shown"
    assert track_cine(*arguments, spacing=(10, 2, 2), accept=True)["es_frame"] == 2


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"spacing": None}, "spacing"),
        ({"labels": "labels.nii"}, "one way"),
        ({"labels": np.ones((4, 4))}, "shape"),
        ({"septum": (0, 0, 0)}, "direction"),
    ],
)
def test_unclear_arguments_are_named(change, named):
    given = {"cine": scan()[0].values, "labels": scan()[1].values, "spacing": (10, 2, 2)}
    with pytest.raises(InputError, match=named):
        track_cine(**given | change)


@pytest.fixture(scope="module")
def exam(shared):
    """The real exam as files: its short axis, its labels, and its long axes, whose frames last longer."""
    names = ("4d", "ED_seg", "2ch_4d", "3ch_4d", "4ch_4d")
    return [shared / f"data/bivme-exam/patient1_{name}.nii.gz" for name in names]


def test_images_keep_the_durations_of_their_frames(exam):
    of_files, of_images = (
        track_cine(*given[:2], long_axis=given[2:]) for given in (exam, list(map(nibabel.load, exam)))
    )
    for name in ("lv_gls", "lv_mapse", "lv_time_to_peak"):
        assert float(of_images[name]) == pytest.approx(float(of_files[name]), rel=1e-3)
    assert of_files["stratum"] == "cine, ED only, long axes"
    assert of_files["lv_dispersion"].isnull()


def test_long_axes_that_are_half_a_beat_out_of_step_are_refused(exam):
    cine, labels, *views = map(nibabel.load, exam)
    rolled = nibabel.Nifti1Image(np.roll(cine.dataobj, 12, axis=3), cine.affine, cine.header)
    with pytest.raises(InputError, match="out of step"):
        track_cine(rolled, labels, long_axis=views)


@pytest.fixture
def contoured(shared):
    """A healthy heart with the base in slice 0, and a function that tracks it with those labels."""
    cine, full, empty = (
        nibabel.load(shared / f"data/acdc-ed-es/patient061_{name}.nii.gz")
        for name in ("4d", "ED_seg", "ES_seg")
    )
    labels = np.asarray(empty.dataobj)
    return labels, lambda: track_cine(cine, full, es_labels=nibabel.Nifti1Image(labels, cine.affine))


@pytest.mark.parametrize("erased", [slice(4), slice(5, None)])
def test_labels_that_lack_an_end_of_the_ventricle_are_refused(contoured, erased):
    labels, tracked = contoured
    labels[..., erased] = 0
    with pytest.raises(InputError) as refusal:
        tracked()
    assert refusal.value.cause == "incomplete ventricle"


def test_a_right_ventricle_that_lacks_a_slice_has_no_volume(contoured):
    labels, tracked = contoured
    labels[..., 4][labels[..., 4] == 3] = 0
    heart = tracked()
    known = [name for name in ("rv_edv", "rv_esv", "rv_ef", "lv_ef") if heart[name].notnull()]
    assert known == ["rv_edv", "lv_ef"]
