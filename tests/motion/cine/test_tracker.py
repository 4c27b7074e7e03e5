"""The tracker's parts against mathematics, and the checks against trackings that must fail."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from myocohort.analyses.cine.settings import CineSettings
from myocohort.errors import InputError
from myocohort.inputs.images.cine import combine
from myocohort.inputs.images.image import Image
from myocohort.inputs.subject import CineChoices
from myocohort.motion.cine.checks import failed_checks
from myocohort.motion.cine.faces import polyaffine_of
from myocohort.motion.cine.guidance import guided
from myocohort.motion.cine.kernel import interpolate, look_up
from myocohort.motion.cine.long_axis import planes_of
from myocohort.motion.cine.quality import measure_quality
from myocohort.motion.cine.screening import require_one_ventricle
from myocohort.motion.cine.stack import Stack
from myocohort.motion.cine.tracker import track
from myocohort.motion.cine.ventricle import RAYS, along_rays
from myocohort.motion.summary import follow
from myocohort.simulate.cine.render import Scanner
from myocohort.simulate.cine.subjects import render_heart
from myocohort.simulate.surfaces import reference_surface
from myocohort.simulate.truth import volumes
from tests.inputs.images.scans import ED_FRAME, ES_FRAME, HEART, PHASES, scan


def failures_of(stack, **options):
    tracking, evidence = track(stack)
    wall = stack.myocardium(HEART.septum)
    quality = measure_quality(tracking, evidence, follow(wall, polyaffine_of(tracking, wall)))
    return failed_checks(quality, CineSettings().limits, **options)


@pytest.fixture(scope="module")
def stack():
    return combine(*scan(), CineChoices()).stack


@pytest.fixture(scope="module")
def exam():
    """With two long axes, and both phases labelled in all views."""
    scanner = Scanner(2, 10, slice_shift_mm=2, long_axes=2)
    made = render_heart(HEART, PHASES, scanner, np.random.default_rng(0), [ES_FRAME])

    def labels(view):
        values = np.zeros(view.cine.shape, np.uint8)
        values[[ED_FRAME, ES_FRAME]] = view.labels, view.other_labels[ES_FRAME]
        return Image(values, view.grid)

    views = [Image(view.cine, view.grid) for view in made.long_axes]
    drawn = list(map(labels, made.long_axes))
    return combine(
        Image(made.cine, made.grid), labels(made), CineChoices(), long_axes=views, long_axis_labels=drawn
    ).stack


def test_the_kernel_is_its_plain_twin():
    random, spacing = np.random.default_rng(0), np.array([8, 1.5, 1.2])
    image, distances = random.random((3, 40, 50), np.float32), random.uniform(0, 20, (1, len(RAYS), 5))
    centre = np.array([30.0, 28])
    found = look_up(image, np.array([2]), centre[None] / spacing[1:], RAYS / spacing[1:], distances)
    assert found[0] == pytest.approx(along_rays(image[2], centre, distances[0], spacing), abs=1e-6)


def test_an_error_in_proportion_to_the_contraction_is_corrected_in_every_frame():
    true = np.roll([100.0, 95, 70, 45, 40, 60, 80, 82, 83, 97], 3)
    tracked = 100 - 0.7 * (100 - true) + 4
    assert guided(tracked, {3: true[3], 7: true[7]}, tracked) == pytest.approx(true)


def test_the_wall_has_the_volume_and_the_cavity_the_size_of_the_heart(stack):
    inner, outer = (volumes(HEART, reference_surface(name))["edv"] for name in ("lv_endo", "lv_epi"))
    assert stack.blood().volume == pytest.approx(inner, rel=0.04)
    assert stack.ventricle.myocardium()[1].sum() / 1000 == pytest.approx(outer - inner, rel=0.06)


def test_slices_are_put_back_in_line():
    made = render_heart(HEART, np.array([0, 0.4]), Scanner(slice_shift_mm=3), np.random.default_rng(1))
    stack = combine(Image(made.cine, made.grid), Image(made.labels[None], made.grid), CineChoices()).stack
    held = np.flatnonzero(stack.cavity.any(axis=(1, 2)))

    def roughness(centres):
        local = (
            np.array([centres[k][stack.cavity[k]].mean(axis=0) for k in held]) - HEART.origin
        ) @ HEART.rotation
        return np.abs(np.diff(local[:, :2], 2, axis=0)).mean()

    assert roughness(stack.centres()) < 0.1 * roughness(stack.grid.centres())


def test_a_known_translation_is_recovered(stack):
    image, shift = stack.cine[ED_FRAME].astype(float), np.array([0, 1.5, -1.0])
    cine = np.array([image, ndimage.shift(image, shift, mode="nearest")])
    before, after = track(replace(stack, cine=cine, ed_frame=0, contours=()))[0].faces
    assert np.linalg.norm(after - before - shift * stack.grid.spacing, axis=-1).mean() < 0.3


def test_two_frames_are_enough_and_brightness_has_no_unit(stack):
    pair = replace(stack, cine=stack.cine[[ED_FRAME, ES_FRAME]], ed_frame=0, contours=())
    tracking = track(pair)[0]
    full, empty = tracking.volumes
    assert 1 - empty / full == pytest.approx(volumes(HEART, reference_surface("lv_endo"))["ef"], abs=0.08)
    assert track(replace(pair, cine=pair.cine / 1024 - 3))[0].faces == pytest.approx(tracking.faces, abs=0.01)


def test_the_faces_pass_through_the_contours_of_every_labelled_frame(exam):
    tracking = track(exam)[0]
    for contours in exam.contours:
        for ours, theirs in zip(
            tracking.masks(contours.frame), (contours.cavity, contours.wall), strict=True
        ):
            assert 2 * (ours & theirs).sum() / (ours.sum() + theirs.sum()) > 0.9
        assert tracking.volumes[contours.frame] == pytest.approx(exam.millilitres(contours.cavity))


def test_long_axes_show_where_the_cavity_ends(exam):
    true = exam.to_local(HEART.place(reference_surface("lv_endo").points))[:, 0].min()
    assert exam.seen_tip == pytest.approx(true, abs=3)


def test_a_stack_survives_the_store(exam):
    again = Stack.of({name: np.asarray(each) for name, each in exam.arrays().items()})
    assert np.array_equal(track(again)[0].faces, track(exam)[0].faces)


def _slower(view):
    return replace(view, cine=view.cine.repeat(2, axis=0), contours=())


def _breathed_in(view):
    return replace(
        view, grid=replace(view.grid, origin=view.grid.origin + 6 * HEART.rotation[:, 2]), contours=()
    )


@pytest.mark.parametrize("change", [lambda view: view, _slower, _breathed_in])
@pytest.mark.parametrize("frames", [slice(None), [ED_FRAME, ES_FRAME]], ids=["whole", "pair"])
def test_long_axes_have_their_own_clock_and_breath_hold(exam, change, frames):
    views, ed, es = tuple(map(change, exam.long_axes)), ED_FRAME, ES_FRAME
    if frames != slice(None):
        # Without a clock, a view is taken to start at end-diastole, as a scanner's does.
        views = tuple(
            replace(v, cine=np.roll(v.cine, -ed * len(v.cine) // 8, axis=0), contours=()) for v in views
        )
        ed, es = 0, 1
    tracking = track(replace(exam, cine=exam.cine[frames], ed_frame=ed, contours=(), long_axes=views))[0]
    heights = (
        HEART.place(reference_surface("lv_endo").points, PHASES[[ED_FRAME, ES_FRAME]]) @ HEART.rotation[:, 2]
    )
    found = np.diff(tracking.faces[[ed, es], 0, -1, :, 0].mean(axis=-1))
    assert found == pytest.approx(np.diff(heights.max(axis=1)), abs=2.5)


def test_a_long_axis_of_something_else_is_left_out(exam):
    first, second = exam.long_axes
    noise = replace(first, cine=np.random.default_rng(0).permuted(first.cine, axis=3))
    (plane,) = planes_of(replace(exam, long_axes=(noise, second)))
    assert plane.view is second


def test_shuffled_slices_and_misplaced_labels_are_refused(stack):
    require_one_ventricle(stack)
    held = np.array(stack.ventricle.slices)
    order = np.arange(len(stack.cavity))
    order[held[[0, 4]]] = held[[4, 0]]
    shuffled = replace(stack, cine=stack.cine[:, order], cavity=stack.cavity[order], wall=stack.wall[order])
    for spoilt, cause in (
        (shuffled, "slices out of order"),
        (replace(stack, cine=np.roll(stack.cine, 3, axis=2)), "labels do not fit"),
    ):
        with pytest.raises(InputError) as refusal:
            require_one_ventricle(spoilt)
        assert refusal.value.cause == cause


def _noise_in_one_frame(cine):
    cine[ES_FRAME] = np.random.default_rng(0).permuted(cine[ES_FRAME], axis=1)


def _heart_jumps_away(cine):
    cine[:3] = np.roll(cine[:3], 15, axis=2)


def _blank_frame(cine):
    cine[3] = 0


def _still(cine):
    cine[:] = cine[ED_FRAME] + np.random.default_rng(0).normal(0, 30, cine.shape)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda cine: None, ""),
        (_noise_in_one_frame, "differs from end-diastole"),
        (_heart_jumps_away, "from its start"),
        (_blank_frame, "differs from end-diastole"),
        (_still, "hardly shrinks"),
    ],
)
def test_a_spoilt_cine_fails_its_checks(stack, spoil, reason):
    spoilt = replace(stack, cine=stack.cine.copy())
    spoil(spoilt.cine)
    failures = failures_of(spoilt)
    assert reason in failures
    assert bool(failures) == bool(reason)


def test_labels_of_end_systole_fail():
    # The renderer labels the earliest phase.
    made = render_heart(HEART, np.linspace(3 / 8, 0.999, 6), Scanner(2), np.random.default_rng(0))
    cine = combine(Image(made.cine, made.grid), Image(made.labels[None], made.grid), CineChoices())
    assert "labels are not of end-diastole" in failures_of(cine.stack)
    assert "labels are not of end-diastole" not in failures_of(cine.stack, any_frame=True)


@pytest.mark.parametrize("shape", [(4, 5, 6), (1, 2, 3)])
def test_a_volume_is_interpolated_as_scipy_does_it(shape):
    random = np.random.default_rng(0)
    image, index = random.normal(size=shape), random.uniform(-2, 7, (3, 500))
    expected = ndimage.map_coordinates(image, index, order=1, mode="nearest")
    assert interpolate(image, index) == pytest.approx(expected, abs=1e-12)
