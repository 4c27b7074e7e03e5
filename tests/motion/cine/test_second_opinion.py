"""The tracker beside networks whose answers are planted."""

from dataclasses import replace

import nibabel
import numpy as np
import pytest
from scipy import ndimage

from myocohort import track_cine
from myocohort.inputs.images.cine import combine
from myocohort.inputs.subject import CineChoices
from myocohort.motion.cine.tracker import track
from tests.inputs.images.scans import ED_FRAME, ES_FRAME, scan


@pytest.fixture(scope="module")
def alone():
    stack = combine(*scan(), CineChoices()).stack
    return track(replace(stack, cine=stack.cine[[ED_FRAME, ES_FRAME]], ed_frame=0, contours=()))[0]


def seeing(tracking, scales):
    """A network that sees the tracked cavities in each frame with their areas scaled, within a whole wall."""
    stack, answers = tracking.stack, {}
    points = stack.to_local(stack.centres())
    for frame, scale in enumerate(scales):
        beyond = tracking.deformation.beyond(tracking.poses[frame], points, 0)
        for picture, depths in zip(stack.cine[frame] - stack.cine[0].min(), beyond, strict=True):
            cavity = depths < np.quantile(depths, scale * np.mean(depths < 0))
            wall = ndimage.binary_dilation(cavity, iterations=2) & ~cavity
            classes = np.array([~cavity & ~wall, cavity, wall], np.float32)
            for shown, answer in ((picture, classes), (picture.T, classes.mT)):
                for axes in ((), (-1,), (-2,), (-2, -1)):
                    answers[np.flip(shown, axes).astype(np.float32).tobytes()] = np.flip(answer, axes)
    return lambda pictures, _: np.array([answers[each.tobytes()] for each in pictures])


@pytest.mark.parametrize(("scales", "expected"), [((1, 1), 1), ((1, 1.3), 1.15), ((1.1, 1.1), 1)])
def test_the_cavity_goes_halfway_to_what_the_network_sees_beyond_its_bias(alone, scales, expected):
    before, after = alone.poses[1], track(alone.stack, seeing(alone, scales))[0].poses[1]
    size = alone.deformation.cavity_size
    assert size(replace(after, valve=before.valve)) / size(before) == pytest.approx(expected, abs=0.02)
    # The images show that the basal slice has emptied, which this network misses.
    assert after.valve == pytest.approx(before.valve, abs=1)


def test_a_network_that_sees_nothing_moves_nothing_but_raises_the_doubt(alone):
    tracking, evidence = track(alone.stack, lambda pictures, _: np.zeros_like(pictures)[:, None].repeat(3, 1))
    assert tracking.volumes == pytest.approx(alone.volumes, rel=1e-3)
    agreed = track(alone.stack, seeing(alone, (1, 1)))[1]
    assert agreed.comparison.doubt < 0.1 < 0.5 < evidence.comparison.doubt


def _tracked_and_drawn(shared, patient):
    """Cavity voxels in each slice from the base: tracked and drawn at end-systole, and drawn at rest."""
    cine, full, empty = (
        nibabel.load(shared / f"data/acdc-uncropped/patient{patient}_{part}.nii.gz")
        for part in ("4d", "ED_seg", "ES_seg")
    )
    tracked = track_cine(cine, full)["labels"].values
    return [(each == 1).sum(axis=(1, 2)) for each in (tracked[1], np.asarray(empty.dataobj).T, tracked[0])]


def test_a_basal_slice_that_only_the_network_sees_open_is_emptied(shared):
    tracked, drawn, full = _tracked_and_drawn(shared, "091")
    assert full[0] > 0 == drawn[0] == tracked[0]


def test_the_blurred_cap_of_the_apex_is_not_taken_for_a_cavity(shared):
    tracked, drawn, full = _tracked_and_drawn(shared, "041")
    assert abs(tracked[-1] - drawn[-1]) < full[-1] / 2
