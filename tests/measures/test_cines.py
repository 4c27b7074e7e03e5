"""The wall's measures from cine MRI, in real hearts and rendered ones."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.validation.cine_rendered import SCANNERS
from benchmarks.validation.walls import errors_of_a_simulated_heart
from myocohort import move_points, track_cine
from myocohort.simulate.heart import Heart
from tests.inputs.images.scans import ED_FRAME, FRAMES, scan


def test_hypertrophic_walls_are_thick_and_no_stronger_than_normal_ones(shared):
    folder = shared / "data/acdc-ed-es"
    table, means = pd.read_csv(folder / "subjects.csv"), {}
    for group in ("Normal", "Hypertrophic cardiomyopathy"):
        files = (
            [folder / f"{name}_{part}.nii.gz" for part in ("4d", "ED_seg")]
            for name in table.subject[table.group == group]
        )
        hearts = [track_cine(*each, accept_tracking=True) for each in files]
        thick = sum(bool(each.lv_max_wall_thickness >= 15) for each in hearts)
        assert thick == 0 if group == "Normal" else thick >= 9
        means[group] = np.mean([each.lv_gcs_midwall for each in hearts])
    assert -26 < means["Normal"] < -17
    assert means["Hypertrophic cardiomyopathy"] > means["Normal"] - 1


def test_a_rendered_hearts_midwall_strain_is_within_two_points():
    around, _, _ = errors_of_a_simulated_heart(Heart(), SCANNERS[0], np.random.default_rng(0))
    assert abs(around) < 2


def test_long_axes_give_longitudinal_strain_of_the_endocardium_alone(shared):
    start = f"{shared}/data/bivme-exam/patient1"
    heart = track_cine(f"{start}_4d.nii.gz", f"{start}_ED_seg.nii.gz", long_axis=f"{start}_?ch_4d.nii.gz")
    # That of the same patient's biv-me meshes.
    assert heart["lv_gls"] == pytest.approx(-23.2, abs=2.5)
    assert np.isnan(heart["lv_gls_midwall"])
    assert np.isnan(heart["global_midwall_longitudinal_strain_curve"]).all()


@pytest.fixture(scope="module")
def plain():
    cine, labels = scan()
    return track_cine(cine.values, labels.values[0], spacing=(10, 2, 2))


def test_a_cines_closing_copy_is_dropped_and_its_labels_go_to_the_first_frame(plain):
    cine, labels = scan()
    closed = cine.values[(ED_FRAME + np.arange(FRAMES + 1)) % FRAMES]
    drawn = np.zeros(closed.shape, np.uint8)
    drawn[-1] = labels.values[0]
    found = track_cine(closed, drawn, spacing=(10, 2, 2), ed_frame=FRAMES)
    assert (found["frames"], found["ed_frame"]) == (FRAMES, 0)
    for name in ("peak_phase", "lv_gcs_midwall", "unaligned_polyaffine"):
        np.testing.assert_allclose(found[name], plain[name], rtol=1e-3, atol=1e-3)


def test_the_labelled_wall_moves_into_the_tracked_one(plain):
    labels, es = plain["labels"].values, int(plain["es_frame"])
    voxels = np.argwhere(labels[ED_FRAME] == 2)[:, ::-1]
    affine = plain["affine"].values
    moved = move_points(plain, voxels @ affine[:3, :3].T + affine[:3, 3])[es]
    index = np.rint(np.linalg.solve(affine[:3, :3], (moved - affine[:3, 3]).T)).astype(int)
    before, after = (np.mean(labels[es][tuple(each[::-1])] == 2) for each in (voxels.T, index))
    assert before < 0.6
    assert after > 0.8
