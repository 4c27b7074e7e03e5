"""What is worked out from a cine and its labels, against what was simulated."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from myocohort.errors import InputError
from myocohort.inputs.images.cine import combine
from myocohort.inputs.images.image import Image
from myocohort.inputs.images.labels import Roles
from myocohort.inputs.subject import CineChoices
from myocohort.motion.cine.grid import Grid
from myocohort.simulate.surfaces import reference_surface
from tests.inputs.images.scans import ED_FRAME, ES_FRAME, FRAMES, HEART, read, renumbered, scan, write_pair

layouts = st.tuples(st.permutations(range(3)).map(tuple), st.tuples(*[st.booleans()] * 3))
RIGHT = HEART.place(reference_surface("rv", coarse=True).points)[None]


def combined(labels=None, cine=None, ed_frame=None, septum=None, right=None, **choices):
    return combine(cine or scan()[0], labels or scan()[1], CineChoices(**choices), ed_frame, septum, right)


def degrees_off(cine, heart=HEART):
    """Of the septum, the anterior wall and the base."""
    axes = cine.stack.myocardium(cine.septum).frame.axes
    return np.degrees(np.arccos(np.clip(np.diag(axes @ heart.rotation), -1, 1)))


def test_the_anatomical_frame_is_that_of_the_heart():
    cine = combined()
    frame = cine.stack.myocardium(cine.septum).frame
    assert degrees_off(cine).max() < 4
    assert np.linalg.norm(frame.origin - HEART.origin) < 3
    assert frame.length == pytest.approx(92, abs=5)
    assert cine.stack.ed_frame == ED_FRAME


@settings(max_examples=12)
@given(layouts, layouts)
def test_any_way_of_storing_gives_the_same_stack(of_cine, of_labels):
    cine, labels = scan()
    plain, turned = combined(), combined(labels.reordered(*of_labels), cine.reordered(*of_cine))
    for name, values in plain.stack.arrays().items():
        np.testing.assert_allclose(turned.stack.arrays()[name], values, atol=1e-9)
    assert turned.septum == pytest.approx(plain.septum)


@pytest.mark.parametrize("numbers", [*permutations((1, 2, 3)), (255, 0, 0), (9, 0, 4), (4, 0, 9), (2, 1, 0)])
def test_labels_are_told_by_their_shapes(numbers):
    assert combined(renumbered(scan()[1], *numbers)).roles == Roles(*numbers)


def test_papillary_muscles_and_stray_islands_change_nothing():
    labels, plain = scan()[1], combined()
    values = labels.values.copy()
    for index in range(4, 7):
        row, column = np.argwhere(values[0, index] == 1).mean(axis=0).astype(int) + 4
        values[0, index, row : row + 3, column : column + 3] = 4
    values[0, 5, 1, 1], values[0, 6, 1, 1] = 1, 2
    found = combined(replace(labels, values=values.astype(np.float32)))
    assert found.roles == plain.roles
    assert np.array_equal(found.stack.cavity, plain.stack.cavity)
    assert np.array_equal(found.stack.wall, plain.stack.wall)


def test_an_image_resampled_to_cubes_in_another_order():
    def cubes(image):
        grid = Grid((5 * image.grid.shape[0], *image.grid.shape[1:]), *cube_geometry)
        return Image(image.values.repeat(5, axis=1), grid).reordered((1, 2, 0), (False,) * 3)

    cine, labels = scan()
    cube_geometry = cine.grid.position([-0.4, 0, 0]), cine.grid.steps / [[5], [1], [1]]
    assert degrees_off(combined(cubes(labels), cubes(cine))).max() < 4


def test_labels_of_two_frames_in_one_image():
    labels = scan()[1]
    values = np.zeros((FRAMES, *labels.grid.shape), np.uint8)
    values[ED_FRAME], values[ES_FRAME, 4:] = labels.values[0], labels.values[0, 4:]
    assert np.array_equal(combined(replace(labels, values=values)).stack.cavity, combined().stack.cavity)


@pytest.mark.parametrize(
    ("given", "source", "within"),
    [
        ({}, "patient orientation", 10),
        ({"wall_label": 0}, "patient orientation", 10),
        ({"septum": tuple(HEART.septum)}, "direction", 2),
        ({"right": RIGHT}, "right ventricle", 8),
        ({"right": RIGHT * [-1, -1, 1]}, "right ventricle", 8),
    ],
)
def test_the_septum_without_a_right_ventricle_label(given, source, within):
    found = combined(rv_label=0, **given)
    assert found.septum_source == source
    assert degrees_off(found).max() < within


def test_an_enlarged_right_ventricle_does_not_turn_the_septum():
    heart = replace(HEART, rv_size=1.4, septal_flattening=1)
    cine, labels = scan(heart)
    assert degrees_off(combined(labels, cine), heart).max() < 5
    assert combined(renumbered(labels, 2, 0, 1), cine).roles == Roles(2, 0, 1)


def test_the_septum_is_not_guessed():
    cine, labels = scan()
    bare = replace(cine.grid, steps=np.diag(cine.grid.spacing)[:, ::-1])
    assert (
        combined(replace(labels, grid=bare), replace(cine, grid=bare), rv_label=0).septum_source == "nothing"
    )
    with pytest.raises(InputError, match="neither of the RAS and LPS"):
        combined(right=RIGHT + 200)


def test_the_apex_is_stated_by_the_label_files_own_order():
    labels = scan()[1]
    tube = replace(labels, values=labels.values.copy())
    tube.values[0] = 0
    tube.values[0, 2:11] = labels.values[0, 5]
    assert degrees_off(combined(tube))[2] < 4
    bare = replace(tube.grid, steps=np.diag(tube.grid.spacing))
    with pytest.raises(InputError, match="state `apex_slice`"):
        combined(replace(tube, grid=bare), replace(scan()[0], grid=bare))
    with pytest.raises(InputError, match="Correct `apex_slice`"):
        combined(apex_slice="first")
    assert degrees_off(combined(apex_slice="last"))[2] < 4
    assert degrees_off(combined(labels.reordered((0, 1, 2), (True, False, False)), apex_slice="first"))[2] < 4


def _without_slices(*slices):
    values = scan()[1].values.copy()
    values[0, list(slices)] = 0
    return replace(scan()[1], values=values)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (lambda: {"labels": renumbered(scan()[1], 0, 0, 0)}, "nothing is labelled"),
        (lambda: {"labels": renumbered(scan()[1], 0, 1, 0)}, "no label looks like"),
        (lambda: {"labels": replace(scan()[0], values=scan()[0].values[:1])}, "not a label image"),
        (lambda: {"labels": _without_slices(6)}, "a slice within the cavity has no label"),
        (lambda: {"labels": _without_slices(*range(8))}, "4 slices or more"),
        (lambda: {"cavity_label": 7}, "has the labels 1, 2, 3, but 7"),
        (lambda: {"cavity_label": 1, "wall_label": 1}, "a different one"),
        (lambda: {"cavity_label": 2}, "not a bright pool"),
        (lambda: {"ed_frame": ES_FRAME}, f"do not fit frame {ES_FRAME}.* but frame {ED_FRAME}"),
        (lambda: {"cine": replace(scan()[0], values=scan()[0].values[..., ::-1, ::-1])}, "not a bright pool"),
        (lambda: {"cine": replace(scan()[0], values=scan()[0].values * 0)}, "not a bright pool"),
        (lambda: {"cine": replace(scan()[0], values=scan()[0].values * np.nan)}, "NaN"),
    ],
)
def test_what_cannot_be_right_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        combined(**given())


def test_files_that_do_not_belong_together(tmp_path):
    cine, labels = scan()
    moved = replace(labels, grid=replace(labels.grid, origin=labels.grid.position([0, 1, 0])))
    with pytest.raises(InputError, match="headers put them in different places"):
        read(*write_pair(tmp_path / "moved", cine, moved))
    paths = write_pair(tmp_path, cine, labels)
    with pytest.raises(InputError, match=r"labels\.nii has one frame"):
        read(*paths[::-1])
    with pytest.raises(InputError, match="frames 0 to 7"):
        read(*paths, ed_frame=FRAMES)
