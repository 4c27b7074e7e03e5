"""The real patient of biv-me, from frame 0 to end-systole in frame 9."""

import numpy as np
import pytest

from myocohort import lv_motion
from myocohort.geometry.cycle import is_partial
from myocohort.geometry.measures import triangle_areas, triangle_normals, unit
from myocohort.motion.flow import determinants, flow_with_jacobian
from myocohort.motion.meshes.ventricle import Tracked, fit_ventricle, prepare
from myocohort.motion.model import Anatomy, from_tensor
from myocohort.motion.segments import segment_numbers
from tests.motion import hearts
from tests.motion.hearts import DEFAULTS

ALONG = ("longitudinal", "circumferential")


@pytest.fixture(scope="module")
def surfaces(shared):
    return [Tracked(each.points[[0, 9]], each.triangles) for each in hearts.patient(shared)]


def test_the_whole_cycle(shared):
    fit = hearts.fitted(hearts.patient(shared)[0], septum=None)
    assert (fit["ed_frame"], fit["es_frame"], fit["partial_cycle"]) == (24, 9, False)
    np.testing.assert_allclose(fit["volume"][[0, 9, 24]], [174.5, 72.0, 179.0], atol=0.06)
    np.testing.assert_allclose(fit["model_volume"], fit["volume"], atol=1.5)
    assert fit["length"] == pytest.approx(94.9, abs=1)


def test_a_sequence_that_stops_before_the_atrial_kick_is_no_whole_cycle(shared):
    points = hearts.patient(shared)[0].points
    measure = np.full(points.shape[1], 1 / points.shape[1])
    assert all(is_partial(points[:frames], measure) for frames in range(10, 24))
    assert not any(is_partial(np.roll(points, start, axis=0), measure) for start in range(25))


@pytest.mark.parametrize(("count", "most"), [(1, 0.7), (2, 1.6), (3, 1.6)])
def test_the_error_at_end_systole_and_the_inverse(surfaces, count, most):
    prepared = prepare(*surfaces[:count])
    fit = fit_ventricle(prepared, DEFAULTS.alpha, DEFAULTS.beta)
    anatomy, matrices = Anatomy.of(fit), from_tensor(fit["frame_polyaffine"])[1]
    start, end = prepared["surface_points"]
    carried = anatomy.carry(matrices, start)
    assert fit["fit_error"] <= most
    assert np.sqrt(np.mean(np.sum((carried - end) ** 2, axis=1))) <= most
    assert np.linalg.norm(anatomy.carry(-matrices, carried) - start, axis=1).max() < 0.01
    heart = np.vstack([anatomy.frame.to_local(start) * (inward, inward, 1) for inward in (1, 0.6, 0.3, 0)])
    assert determinants(flow_with_jacobian(anatomy.weights, matrices, heart)[1]).min() > 0


def test_the_septum_and_the_left_part_of_the_epicardium(surfaces):
    by_aorta, by_right = prepare(*surfaces[:2]), prepare(*surfaces)
    assert np.degrees(np.arccos(by_aorta["axes"][0] @ by_right["axes"][0])) < 7
    assert 1000 < by_right["on_wall_1"].sum() < 1300
    # The file's first 1,408 triangles are the septum.
    rest = surfaces[2].points[0]
    septum, found = (
        set(map(tuple, rest[each])) for each in (surfaces[2].triangles[:1408].ravel(), by_right["on_wall_2"])
    )
    assert 2 * len(septum & found) / (len(septum) + len(found)) > 0.85
    assert np.isfinite(by_right["wall_thickness"]).all()


def stretches(rest, moved, triangles, axis):
    """Of each triangle, along the ventricle and around it."""
    before, after = (points[triangles[:, 1:]] - points[triangles[:, :1]] for points in (rest, moved))
    around = unit(np.cross(triangle_normals(rest, triangles), axis))
    directions = np.array([np.cross(around, triangle_normals(rest, triangles)), around])
    return np.linalg.norm(directions[:, :, None] @ np.linalg.pinv(before) @ after, axis=(2, 3))


def test_strain_agrees_with_the_mesh_s_own(surfaces):
    (rest, moved), triangles = surfaces[0].points, surfaces[0].triangles
    fit = hearts.fitted(surfaces[0], septum=None)
    frame, areas = Anatomy.of(fit).frame, triangle_areas(rest, triangles)
    segment = segment_numbers(frame.to_local(rest[triangles].mean(axis=1)), frame.length) - 1
    for name, stretch in zip(ALONG, stretches(rest, moved, triangles, frame.axes[2]), strict=True):
        strain = (stretch**2 - 1) / 2
        by_segment = np.bincount(segment, areas * strain) / np.bincount(segment, areas)
        assert fit[f"global_{name}_strain"] == pytest.approx(np.average(strain, weights=areas), abs=0.01)
        assert np.abs(fit[f"{name}_strain_es"] - by_segment).mean() < 0.015


def test_the_clinical_strain_is_the_triangles_own_and_the_models_differs_by_its_misfit(shared):
    points, triangles = hearts.patient(shared)[0].points[[24, 9]], hearts.patient(shared)[0].triangles
    heart = lv_motion((points, triangles))
    by_model = Anatomy.of(heart).carry(from_tensor(heart["frame_polyaffine"])[1], points[0])
    areas, axis = triangle_areas(points[0], triangles), heart["axes"].values[2]
    tracked, modelled = (
        100 * np.average(stretches(points[0], moved, triangles, axis) - 1, axis=1, weights=areas)
        for moved in (points[1], by_model)
    )
    of_model = [100 * float(heart[f"global_{along}_engineering_strain"]) for along in ALONG]
    assert tracked == pytest.approx([-23.2, -26.1], abs=0.05)
    assert [heart.lv_gls, heart.lv_gcs] == pytest.approx(tracked, abs=1e-3)
    assert of_model == pytest.approx([-23.8, -26.6], abs=0.05)
    assert of_model == pytest.approx(modelled, abs=0.05)


def test_noise_moves_the_parameters_far_less_than_hearts_differ(surfaces):
    points, triangles = surfaces[0].points, surfaces[0].triangles
    noisy = Tracked(points + np.random.default_rng(0).normal(0, 0.2, points.shape), triangles)
    exact, shifted = (hearts.fitted(each, septum=None)["frame_polyaffine"] for each in (surfaces[0], noisy))
    other = hearts.fitted(hearts.tracked())["frame_polyaffine"]
    ratios = np.linalg.norm(shifted - exact, axis=(1, 2)) / np.linalg.norm(other - exact, axis=(1, 2))
    assert ratios.max() < 0.25
