import numpy as np
import pytest
from scipy.linalg import expm

from myocohort.motion.fit import fit_tracks
from myocohort.motion.flow import flow, velocity
from myocohort.motion.projection import Projection, incompressibility, penalty, to_coefficients
from tests.motion import hearts

SURFACE, SOLID = hearts.wall(), hearts.wall(solid=True)


def cost(wall, penalties, matrices):
    coefficients = to_coefficients(wall, matrices).ravel()
    return coefficients @ penalties @ coefficients


def test_v_is_the_mean_squared_divergence():
    matrices = hearts.smooth_matrices(1)
    divergence = sum(
        (
            velocity(SOLID.weights, matrices, SOLID.points + step)
            - velocity(SOLID.weights, matrices, SOLID.points - step)
        )[:, axis]
        / 2e-4
        for axis, step in enumerate(1e-4 * np.eye(3))
    )
    expected = SOLID.measure @ (divergence * SOLID.frame.length / 2) ** 2
    assert cost(SOLID, incompressibility(SOLID, SOLID.points), matrices) == pytest.approx(expected)


def test_r_is_the_disagreement_between_overlapping_segments():
    matrices, weights = hearts.smooth_matrices(2), SOLID.weights.values(SOLID.points)
    each = np.einsum("rij,pj->pri", matrices[..., :3], SOLID.points) + matrices[..., 3]
    apart = np.sum((each[:, :, None] - each[:, None]) ** 2, axis=-1)
    expected = np.einsum("p,pi,pj,pij", SOLID.measure, weights, weights, apart) / 2
    assert cost(SOLID, penalty(SOLID, 0, 1, SOLID.points), matrices) == pytest.approx(expected)


def test_an_endocardium_is_free_to_shrink():
    np.testing.assert_array_equal(
        penalty(SURFACE, 100, 0.1, SURFACE.points), penalty(SURFACE, 0, 0.1, SURFACE.points)
    )


def test_the_projection_minimises_misfit_plus_penalty():
    random, penalties = np.random.default_rng(3), penalty(SOLID, 0.05, 0.05, SOLID.points)
    given = random.normal(size=SOLID.points.shape)

    def total(matrices):
        misfit = np.sum((velocity(SOLID.weights, matrices, SOLID.points) - given) ** 2, axis=1)
        return SOLID.measure @ misfit + cost(SOLID, penalties, matrices)

    project = Projection(SOLID, penalties, SOLID.points)
    best, start = project(given), hearts.smooth_matrices(4)
    for step in random.normal(0, 1e-3, (5, 17, 3, 4)):
        assert total(best + step) == pytest.approx(total(best - step), rel=1e-10)
        assert total(best + step) > total(best)
    rest = given - velocity(SOLID.weights, start, SOLID.points)
    np.testing.assert_allclose(project(rest, onto=start), best, atol=1e-8)


@pytest.mark.parametrize("wall", [SURFACE, SOLID], ids=["endocardium", "wall"])
def test_one_affine_motion_gives_seventeen_equal_matrices(wall):
    logarithm = hearts.smooth_matrices(0, spread=0)[0]
    if wall.solid:
        logarithm[0, 0] -= np.trace(logarithm)
    exact = expm(np.vstack([logarithm, np.zeros(4)]))
    ends = wall.points @ exact[:3, :3].T + exact[:3, 3]
    found = fit_tracks(wall, ends[None], hearts.DEFAULTS.alpha, hearts.DEFAULTS.beta)[0]
    # What is left is the integrator's error, and translations are in millimetres.
    assert (np.abs(found - logarithm) < (2e-5, 2e-5, 2e-5, 2e-4)).all()


def test_a_polyaffine_motion_is_recovered():
    planted = hearts.smooth_matrices(5)
    ends = flow(SOLID.weights, planted, SOLID.points)[None]
    assert (np.abs(fit_tracks(SOLID, ends, 0, 1e-9)[0] - planted) < (2e-4, 2e-4, 2e-4, 5e-3)).all()
    penalised = fit_tracks(SOLID, ends, 0, hearts.DEFAULTS.beta)
    assert np.sqrt(np.mean((flow(SOLID.weights, penalised, SOLID.points) - ends) ** 2)) < 0.1
