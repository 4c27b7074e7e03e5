"""What is measured between the wall's faces, against the simulator's analytic map and plain geometry."""

import numpy as np
import pytest

import myocohort
from benchmarks.validation import measures as validation
from myocohort.errors import InputError
from myocohort.geometry.measures import point_normals
from myocohort.measures.registry import leading
from myocohort.simulate import truth
from myocohort.simulate.anatomy import Tissue
from myocohort.simulate.cohort import simulate_subject
from myocohort.simulate.design import Design
from myocohort.simulate.surfaces import reference_surface
from tests.motion import hearts


@pytest.fixture(scope="module", params=[0, 1])
def noisy(request):
    subject = simulate_subject(Design(frames=20, noise_mm=0.2), request.param)
    return subject, validation.measured(subject)


def test_midwall_strain_is_that_of_the_tissue_that_starts_halfway(noisy):
    subject, found = noisy
    for name, planted in truth.midwall_strain(subject.measured).items():
        short = {"circumferential": "gcs", "longitudinal": "gls"}[name]
        assert found[f"lv_{short}_midwall"] == pytest.approx(100 * planted, abs=1)


def test_radial_strain_by_segment_is_within_four_points():
    _, *kinds = validation.radial()
    assert [float(row[1]) <= 4 for row in kinds] == [True, True]


def test_noise_alone_makes_little_dispersion(noisy):
    assert noisy[1].lv_dispersion < 8


def test_points_in_the_wall_go_where_the_tissue_goes(noisy):
    subject, found = noisy
    points = np.random.default_rng(0).uniform(-60, 60, (5000, 3)) + subject.heart.origin
    points = points[subject.measured.tissue(points) == Tissue.LV_WALL]
    moved = myocohort.move_points(found, points)
    errors = np.linalg.norm(moved - subject.measured.move(points, subject.phases), axis=-1)
    assert np.sqrt(np.mean(errors[subject.es_frame] ** 2)) < 0.8
    np.testing.assert_allclose(moved[int(found.ed_frame)], points, atol=1e-9)
    for name in ("lv_endo", "lv_epi"):
        face = subject.tracked(name)
        np.testing.assert_allclose(myocohort.move_points(found, face[int(found.ed_frame)]), face, atol=0.01)


def test_points_that_cannot_be_of_this_heart_are_refused(noisy):
    subject, found = noisy
    for points, cause in (([[0, 0, 2000]], "mm from"), ([1, 2, 3], "point, 3"), ([["a", 2, 3]], "point, 3")):
        with pytest.raises(InputError, match=cause):
            myocohort.move_points(found, points)
    with pytest.raises(InputError, match="no tracked wall"):
        myocohort.move_points(found.drop_vars("wall_points"), [subject.heart.origin])


@pytest.mark.parametrize(("inward", "within"), [(True, 1), (False, 1.5)])
def test_the_greatest_thickness_is_a_bulges_and_not_a_stray_points(inward, within):
    surface = reference_surface("lv_endo")
    rest, normals = surface.points, point_normals(surface.points, surface.triangles)
    top = np.argmin(np.linalg.norm(rest - (22, 13, 15), axis=1))
    bulge = 9 * np.exp(-np.sum((rest - rest[top]) ** 2, axis=1, keepdims=True) / (2 * 15**2))

    def thickened(by):
        faces = rest - inward * by * normals, rest + (9 + (not inward) * by) * normals
        moving = ((np.array([each, 0.9 * each]), surface.triangles) for each in faces)
        return myocohort.lv_motion(*moving, septum=hearts.SEPTUM, accept=True)

    found = thickened(bulge)
    assert found.lv_max_wall_thickness == pytest.approx(18, abs=within)
    assert found.lv_wall_thickness < found.lv_max_wall_thickness - 1
    assert thickened(4.0 * (bulge == 9)).lv_max_wall_thickness == pytest.approx(9, abs=0.2)


def test_the_wall_leads_where_there_is_one():
    endocardial = ["lv_ef", "lv_gls", "lv_gcs"]
    assert leading(endocardial) == endocardial
    assert leading([*endocardial, "lv_gcs_midwall"]) == ["lv_ef", "lv_gls", "lv_gcs_midwall"]
