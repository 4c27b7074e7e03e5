"""Real hearts with their labels and frames as users bring them, against the same hearts given cleanly."""

from functools import cache

import nibabel as nib
import numpy as np
import pandas as pd
import pytest

from myocohort import track_cine
from myocohort.errors import InputError
from myocohort.inputs.images.exam import ImageInputs
from myocohort.inputs.subject import CineChoices


@cache
def acdc(shared, subject):
    """The cine, its labels at both phases and its spacing, as arrays."""
    images = [nib.load(shared / f"data/acdc-ed-es/{subject}_{n}.nii.gz") for n in ("4d", "ED_seg", "ES_seg")]
    return *(np.asarray(each.dataobj).T for each in images), images[0].header.get_zooms()[2::-1]


def exam(shared, **given):
    start = f"{shared}/data/bivme-exam/patient1"
    return track_cine(
        f"{start}_4d.nii.gz", f"{start}_ED_seg.nii.gz", long_axis=f"{start}_?ch_4d.nii.gz", **given
    )


def test_the_anterior_wall_faces_the_chest_although_the_header_mirrors_it(shared):
    """ACDC's pictures have the chest toward their first rows."""
    folder, toward_the_chest = shared / "data/acdc-ed-es", []
    for subject in pd.read_csv(folder / "subjects.csv")["subject"]:
        files = (f"{folder}/{subject}_{part}.nii.gz" for part in ("4d", "ED_seg"))
        cine = ImageInputs.find(*files, CineChoices()).read()
        if cine.mirrored is not None:
            anterior = cine.stack.myocardium(cine.septum, mirrored=cine.mirrored).frame.axes[1]
            toward_the_chest.append(anterior @ cine.stored.directions[1] < 0)
    assert sum(toward_the_chest) >= 44
    assert len(toward_the_chest) - sum(toward_the_chest) <= 1


@pytest.mark.parametrize("axis", [-1, -2, -3])
def test_a_mirrored_copy_has_the_same_segments(shared, axis):
    cine, labels, _, spacing = acdc(shared, "patient043")
    plain = track_cine(cine, labels, spacing=spacing)
    copy = track_cine(np.flip(cine, axis), np.flip(labels, axis), spacing=spacing)
    assert copy["cine_mirrored"] == 1 - plain["cine_mirrored"]
    for name in ("circumferential_strain_es", "radial_engineering_strain_es", "wall_thickness"):
        assert copy[name].values == pytest.approx(plain[name].values, rel=0.02, abs=0.005)


def test_a_stated_mirror_overrules_the_anatomy(shared):
    cine, labels, _, spacing = acdc(shared, "patient043")
    found, stated = (track_cine(cine, labels, spacing=spacing, mirrored=each) for each in (None, False))
    swapped = np.array([4, 3, 2, 1, 6, 5, 10, 9, 8, 7, 12, 11, 15, 14, 13, 16, 17])
    assert stated["circumferential_strain_es"].sel(region=swapped).values == pytest.approx(
        found["circumferential_strain_es"].values, abs=0.005
    )


@pytest.mark.parametrize(("septum", "named"), [((-1, -0.3, 0), [14, 16, 17]), (None, [17])])
def test_without_a_right_ventricle_the_volumes_stay_and_no_wall_is_guessed(shared, septum, named):
    cine, full, empty, spacing = acdc(shared, "patient043")
    heart = track_cine(cine, full == 1, es_labels=empty == 1, spacing=spacing, septum=septum)
    assert heart["lv_ef"] == pytest.approx(100 * (1 - np.sum(empty == 1) / np.sum(full == 1)))
    assert np.isfinite(heart["lv_gcs"])
    assert heart["circumferential_strain_es"].dropna("region")["region"].values.tolist() == named


def test_end_systole_is_found_where_its_frame_is_not_stated_or_is_some_frames_off(shared):
    labels = f"{shared}/data/bivme-exam/patient1_ES_seg.nii.gz"
    true = exam(shared, es_labels=labels, es_frame=9)
    for stated in (None, 6, 11):
        heart = exam(shared, es_labels=labels, es_frame=stated)
        assert heart["lv_gls"] == pytest.approx(float(true["lv_gls"]), abs=1)
        assert heart["lv_ef"] == pytest.approx(float(true["lv_ef"]))


@pytest.mark.parametrize("subject", ["patient023", "patient037", "patient045", "patient071", "patient091"])
def test_an_unlabelled_apex_does_not_weaken_the_strain(shared, subject):
    """Three of these have lost an apical slice at end-systole as they are, and here lose another."""
    cine, full, empty, spacing = acdc(shared, subject)
    shorter = empty.copy()
    shorter[np.flatnonzero((empty == 1).any(axis=(1, 2)))[-1]] = 0
    whole, cut = (track_cine(cine, full, es_labels=each, spacing=spacing) for each in (empty, shorter))
    assert cut["lv_esv"] < whole["lv_esv"]
    assert cut["lv_gcs"] == pytest.approx(float(whole["lv_gcs"]), abs=1)


def test_long_axes_that_are_out_of_step_are_brought_into_step(shared):
    cine, labels, *views = (
        nib.load(shared / f"data/bivme-exam/patient1_{name}.nii.gz")
        for name in ("4d", "ED_seg", "2ch_4d", "3ch_4d", "4ch_4d")
    )
    late = [
        nib.Nifti1Image(np.roll(view.dataobj, lag, axis=3), view.affine, view.header)
        for view, lag in zip(views, (3, -2, 1), strict=True)
    ]
    true, found = exam(shared), track_cine(cine, labels, long_axis=late)
    for name in ("lv_gls", "lv_mapse"):
        assert found[name] == pytest.approx(float(true[name]), abs=0.5)


def test_long_axes_find_their_start_beside_a_stack_of_two_frames(shared):
    cine, full, empty, *views = (
        nib.load(shared / f"data/bivme-exam/patient1_{name}.nii.gz")
        for name in ("4d", "ED_seg", "ES_seg", "2ch_4d", "3ch_4d", "4ch_4d")
    )
    two = nib.Nifti1Image(np.asarray(cine.dataobj)[..., [24, 9]], cine.affine)
    strains = []
    for lags in ((0, 0, 0), (3, -1, 2), (-3, -3, 11)):
        late = [
            nib.Nifti1Image(np.roll(view.dataobj, lag, axis=3), view.affine)
            for view, lag in zip(views, lags, strict=True)
        ]
        strains.append(float(track_cine(two, full, es_labels=empty, long_axis=late)["lv_gls"]))
    assert np.ptp(strains) < 0.1
    whole = track_cine(cine, full, es_labels=empty, long_axis=views)
    assert strains[0] == pytest.approx(float(whole["lv_gls"]), abs=1)


@pytest.mark.parametrize(("frames", "in_doubt"), [(slice(4, 16), True), (slice(None, None, 2), False)])
def test_contours_from_mid_beat_are_in_doubt_although_they_lose_a_slice_at_once(shared, frames, in_doubt):
    images = (nib.load(shared / f"data/bivme-exam/patient1_{name}.nii.gz") for name in ("4d", "all_seg"))
    cut = (nib.Nifti1Image(each.dataobj[..., frames], each.affine) for each in images)
    heart = track_cine(*cut, accept=True)
    assert ("caution" in heart["lv_ef"].attrs) == in_doubt


@pytest.mark.parametrize("subject", ["sunnybrook-2/SCD0000401", "acdc-ed-es/patient061"])
def test_our_own_labels_given_back_measure_the_same(shared, subject):
    cine, labels = (nib.load(shared / f"data/{subject}_{name}.nii.gz") for name in ("4d", "ED_seg"))
    first = track_cine(cine, labels)
    again = track_cine(cine, nib.Nifti1Image(first["labels"].values.T, first["affine"].values))
    for name, within in (("lv_ef", 0.1), ("lv_gcs", 1), ("lv_grs", 3)):
        assert again[name] == pytest.approx(float(first[name]), abs=within)


@pytest.mark.parametrize(("subject", "left_out"), [("patient073", 1), ("patient001", 2), ("patient021", 1)])
def test_end_systolic_labels_that_stop_short_of_the_base_are_refused(shared, subject, left_out):
    cine, full, empty, spacing = acdc(shared, subject)
    shorter = empty.copy()
    shorter[: np.flatnonzero((empty == 1).any(axis=(1, 2)))[left_out]] = 0
    with pytest.raises(InputError) as refusal:
        track_cine(cine, full, es_labels=shorter, spacing=spacing)
    assert refusal.value.cause == "incomplete ventricle"


@pytest.mark.parametrize("subject", ["patient051", "patient077", "patient099"])
def test_a_slice_that_the_base_has_left_needs_no_label(shared, subject):
    """Of ACDC's hearts, these look most like ventricle above their last label."""
    cine, full, empty, spacing = acdc(shared, subject)
    assert np.sum((empty == 1).any(axis=(1, 2))) < np.sum((full == 1).any(axis=(1, 2)))
    heart = track_cine(cine, full, es_labels=empty, spacing=spacing)
    assert heart["lv_ef"] == pytest.approx(100 * (1 - np.sum(empty == 1) / np.sum(full == 1)), abs=0.1)
    assert "interval" not in heart["lv_ef"].attrs
