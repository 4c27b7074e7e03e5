"""The three definitions on a cone, where each is the line from the tip along the surface."""

from dataclasses import replace

import numpy as np
import pytest

from myocohort.errors import InputError
from myocohort.strain import potentials
from myocohort.strain.directions import circumferential_directions, longitudinal_directions, tangent_field
from myocohort.strain.measures import field_numbers
from myocohort.strain.rest import Rest
from myocohort.strain.wall import RightWall
from tests.strain.hearts import wall_strain

RADIUS, HEIGHT = 30, 80


def cone(rings):
    """Alternate rings are turned by half a step. Alternate points of the one rim stand for the two valves."""
    around = 3 * rings
    level, step = np.divmod(np.arange(rings * around), around)
    angle, share = 2 * np.pi * (step + level / 2) / around, (level + 1) / rings
    points = (
        share[:, None] * np.c_[RADIUS * np.cos(angle), RADIUS * np.sin(angle), np.full(len(angle), HEIGHT)]
    )
    grid = 1 + np.arange(len(points)).reshape(rings, around)
    after = np.roll(grid, -1, axis=1)
    bands = [
        (0 * grid[:1], after[:1], grid[:1]),
        (grid[:-1], after[:-1], grid[1:]),
        (after[:-1], after[1:], grid[1:]),
    ]
    triangles = np.concatenate([np.stack(corners, axis=-1).reshape(-1, 3) for corners in bands])
    wall = RightWall(np.arange(len(points) + 1), triangles, 0, grid[-1, ::2], grid[-1, 1::2])
    return np.r_[np.zeros((1, 3)), points], wall


def test_all_three_converge_to_the_strain_of_a_squeezed_cone():
    across, along = 0.7, 0.9
    slant = ((across * RADIUS) ** 2 + (along * HEIGHT) ** 2) / (RADIUS**2 + HEIGHT**2)
    exact = np.array([(slant - 1) / 2, (across**2 - 1) / 2, 0])[:, None, None]
    errors = []
    for rings in (6, 12, 24):
        points, wall = cone(rings)
        strain = wall_strain(wall, np.array([points, points * [across, across, along]]), 0)
        found = strain.fields[field_numbers(len(strain.fields))[:3], :, 1]
        errors.append(np.average(np.abs(found - exact).max(axis=0), axis=1, weights=strain.point_area))
    assert (np.array(errors[1:]) < 0.4 * np.array(errors[:-1])).all()
    assert errors[-1].max() < 2e-4


def test_the_directions_are_a_right_handed_frame_from_apex_to_base():
    points, wall = cone(8)
    rest = Rest.of(wall, points)
    longitudinal = longitudinal_directions(rest)
    circumferential = circumferential_directions(rest, longitudinal)
    centres = points[wall.triangles].mean(axis=1)
    anticlockwise = np.cross([0, 0, 1], centres)
    assert (longitudinal[..., 2] > 0.9).all()
    assert ((circumferential * anticlockwise).sum(axis=-1) < 0).all()
    assert np.linalg.norm(circumferential, axis=-1) == pytest.approx(1)


def test_the_geodesic_distance_is_exact_across_the_triangles_of_a_plane():
    points, wall = cone(8)
    flat = points * [1, 1, 0]
    distance = potentials.geodesic_distance(Rest.of(replace(wall, apex=100), flat))
    assert distance == pytest.approx(np.linalg.norm(flat - flat[100], axis=1), abs=1e-5)


@pytest.mark.parametrize("widest_band", [0, 200])
def test_the_temperature_solves_the_cotangent_equations(monkeypatch, widest_band):
    monkeypatch.setattr(potentials, "_WIDEST_BAND", widest_band)
    points, wall = cone(6)
    points += np.random.default_rng(0).normal(0, 0.2, points.shape)
    u, flow = potentials.temperature(Rest.of(wall, points)), np.zeros(len(points))
    for i, j, k in (np.roll(triangle, turn) for triangle in wall.triangles for turn in range(3)):
        one, other = points[i] - points[k], points[j] - points[k]
        flow[[i, j]] += one @ other / np.linalg.norm(np.cross(one, other)) * (u[[j, i]] - u[[i, j]])
    assert (u[0], *u[-18:]) == (1, *[0] * 18)
    assert flow[1:-18] == pytest.approx(0, abs=1e-12)


def test_an_undefined_direction_is_taken_from_the_neighbours():
    points, wall = cone(8)
    rest = Rest.of(wall, points * [1, 1, 0])
    vectors = np.tile([3.0, 0, 1], (len(wall.triangles), 1))
    vectors[100:260, 0] = 0
    assert tangent_field(rest, vectors) == pytest.approx(np.tile([1, 0, 0], (len(vectors), 1)))
    assert np.linalg.norm(tangent_field(rest, 0 * vectors), axis=1) == pytest.approx(1)


def test_pygeodesic_is_not_handed_a_flap_a_needle_or_a_point_that_is_not_a_number(monkeypatch):
    monkeypatch.setattr(potentials, "PyGeodesicAlgorithmExact", None)
    points, wall = cone(4)
    flap = replace(wall, triangles=np.r_[wall.triangles, [[*wall.triangles[0, :2], 40]]])
    needle, unknown = points.copy(), points.copy()
    needle[20], unknown[20] = points[21] + 1e-6, np.nan
    for surface in ((flap, points), (wall, needle), (wall, unknown)):
        with pytest.raises(InputError):
            potentials.geodesic_distance(Rest.of(*surface))
