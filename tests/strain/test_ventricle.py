"""What must hold of one ventricle's strain."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from myocohort.errors import InputError
from myocohort.geometry.cycle import Stated
from myocohort.geometry.measures import triangle_areas
from myocohort.strain.measures import MEASURES, field_numbers
from myocohort.strain.plain import triangle_strain
from myocohort.strain.ventricle import Landmarks
from tests.strain import hearts
from tests.strain.hearts import TURN, analyse, closed, regional, renumbered, rewound, simulated

POINTS, TRIANGLES = simulated()
PLAIN = analyse(POINTS, TRIANGLES)
RIMS = PLAIN.placed.template.wall.tricuspid_rim, PLAIN.placed.template.wall.pulmonary_rim


def fields(analysis):
    """By measure: (definition, point, frame)."""
    stack = analysis.strain.fields
    return dict(zip(MEASURES, stack[field_numbers(len(stack))], strict=True))


def test_rigid_motion_gives_no_strain():
    moved = POINTS[0] @ Rotation.random(4, rng=1).as_matrix() + np.arange(4)[:, None, None] * 30
    assert np.abs(analyse(moved, TRIANGLES, Stated(accept=True)).strain.fields).max() < 1e-6


@given(st.floats(0.3, 1.5))
def test_uniform_scaling(s):
    found = fields(analyse(np.array([POINTS[0], s * POINTS[0] @ TURN]), TRIANGLES, Stated(0, accept=True)))
    for name, values in found.items():
        expected = (
            s - 1 if "engineering" in name else {"shear": 0, "area": s * s - 1}.get(name, (s * s - 1) / 2)
        )
        np.testing.assert_allclose(values[..., 1], expected, atol=2e-6, err_msg=name)


def test_longitudinal_plus_circumferential_is_the_same_under_every_definition():
    found = fields(PLAIN)
    assert np.ptp(found["longitudinal"], axis=0).max() > 0.01
    trace = found["min_principal"] + found["max_principal"]
    np.testing.assert_allclose(found["longitudinal"] + found["circumferential"], trace, atol=1e-6)


def test_every_measure_is_that_of_the_plain_formulae():
    triangles, strain = PLAIN.placed.template.wall.triangles, PLAIN.strain
    rest, moved = POINTS[list(PLAIN.ends)]
    directions = strain.longitudinal_direction, strain.circumferential_direction
    expected, areas = triangle_strain(rest, moved, triangles, *directions), triangle_areas(rest, triangles)
    weights = (triangles == np.arange(len(rest))[:, None, None]).any(axis=-1) * areas
    for index, (name, found) in enumerate(fields(PLAIN).items()):
        at_points = expected[name] @ weights.T / weights.sum(axis=1)
        np.testing.assert_allclose(found[..., PLAIN.ends[1]], at_points, atol=1e-6, err_msg=name)
        whole = regional(PLAIN)[index, :, 0, PLAIN.ends[1]]
        np.testing.assert_allclose(whole, expected[name] @ areas / areas.sum(), atol=1e-6)


@settings(max_examples=10)
@given(st.integers(0, 2**32), st.sampled_from([1e-3, 0.1, 1]), st.integers(0, 4))
def test_numbering_winding_pose_unit_and_first_frame_change_nothing(seed, unit, first):
    random = np.random.default_rng(seed)
    points, triangles, new = renumbered(POINTS, TRIANGLES, random)
    points = unit * (np.roll(points, first, axis=0) @ Rotation.random(rng=random).as_matrix() + 200)
    found = analyse(points, rewound(triangles, random), Stated(accept=unit < 0.1))
    assert found.placed.template.wall.apex == new[PLAIN.placed.template.wall.apex]
    np.testing.assert_allclose(
        np.roll(found.strain.fields[:, new], -first, -1), PLAIN.strain.fields, atol=1e-5
    )
    np.testing.assert_allclose(np.roll(regional(found), -first, -1), regional(PLAIN), atol=1e-5)


def test_end_diastole_and_end_systole_alone_give_the_same_strain():
    ends = [PLAIN.ends[1], PLAIN.ends[0]]
    found = analyse(POINTS[ends], TRIANGLES)
    assert found.ends == (1, 0)
    np.testing.assert_allclose(regional(found), regional(PLAIN)[..., ends], atol=1e-6)


def test_a_closed_surface_is_opened_at_the_given_valves():
    points, triangles = closed(POINTS, TRIANGLES, RIMS)
    centre = POINTS.shape[1]
    found = analyse(points, triangles, landmarks=Landmarks(tricuspid=[centre], pulmonary=[centre + 1]))
    np.testing.assert_allclose(found.strain.fields, PLAIN.strain.fields, atol=1e-6)
    assert found.prepared["volume"] == pytest.approx(PLAIN.prepared["volume"])

    rings = analyse(points, triangles, landmarks=Landmarks(None, *(rim.tolist() for rim in RIMS)))
    assert not np.isin(rings.placed.template.wall.kept, [*RIMS[0], *RIMS[1], centre, centre + 1]).any()


def test_given_landmarks_overrule_those_that_would_be_found():
    other = int(np.linalg.norm(POINTS[0] - POINTS[0, PLAIN.placed.template.wall.apex], axis=1).argsort()[1])
    wall = analyse(
        POINTS, TRIANGLES, landmarks=Landmarks(other, [RIMS[1][2]], [RIMS[0][0]])
    ).placed.template.wall
    assert (wall.apex, set(wall.tricuspid_rim)) == (other, set(RIMS[1]))


def collapsed():
    points, (a, b, c) = POINTS.copy(), TRIANGLES[50]
    points[0, c] = (points[0, a] + points[0, b]) / 2
    return points


@pytest.mark.parametrize(
    ("cause", "arguments"),
    [
        ("too few frames", (POINTS[:1], TRIANGLES)),
        ("no such frame", (POINTS, TRIANGLES, Stated(5))),
        ("no such frame", (POINTS, TRIANGLES, Stated(2, 2))),
        ("swapped frames", (POINTS, TRIANGLES, Stated(PLAIN.ends[1], PLAIN.ends[0]))),
        ("inside-out frame", (POINTS * np.array([1, 1, 1, -1, 1])[:, None, None], TRIANGLES)),
        ("collapsed triangle", (collapsed(), TRIANGLES, Stated(0, accept=True))),
        ("no landmarks", closed(POINTS, TRIANGLES, RIMS)),
        ("no landmarks", closed(POINTS, TRIANGLES, RIMS[:1])),
        ("no landmarks", (POINTS, TRIANGLES, None, Landmarks(RIMS[0][0]))),
        ("no landmarks", (POINTS, TRIANGLES, None, Landmarks(None, [RIMS[0][0]], [RIMS[0][1]]))),
        ("no such point", (POINTS, TRIANGLES, None, Landmarks(10**30))),
    ],
)
def test_refusals(cause, arguments):
    with pytest.raises(InputError) as refusal:
        analyse(*arguments)
    assert refusal.value.cause == cause


def test_tomtecs_surface_gives_its_stated_figures(shared):
    found = analyse(*hearts.tomtec(shared))
    wall, stated = (
        found.placed.template.wall,
        json.loads((shared / "data/tomtec-template/landmarks.json").read_text()),
    )
    assert [len(each) for each in (wall.kept, wall.triangles)] == [822, 1587]
    assert [len(each) for each in (wall.tricuspid_rim, wall.pulmonary_rim)] == [30, 27]
    assert sorted({*range(938)} - {*wall.kept}) == stated["valve_points"]
    assert wall.kept[wall.apex] == stated["apex"]
    assert found.prepared["volume"] == pytest.approx([51.1, 23.8], abs=0.05)
    assert regional(found)[0, :, 0, 1] == pytest.approx([-0.13951, -0.14508, -0.14589], abs=1e-5)
    assert regional(found)[MEASURES.index("area"), 0, 0, 1] == pytest.approx(-0.35200, abs=1e-5)


def test_tomtecs_surface_is_known_however_it_is_numbered_and_wound(shared):
    random = np.random.default_rng(0)
    points, triangles, new = renumbered(*hearts.tomtec(shared), random)
    plain, found = analyse(*hearts.tomtec(shared)), analyse(points, rewound(triangles, random))
    assert np.array_equal(found.prepared["file_point"], new)
    assert np.array_equal(found.strain.fields, plain.strain.fields)
    assert found.placed.template.zones.source == "tomtec"


def test_another_surface_with_tomtecs_counts_is_not_taken_for_it(shared):
    points, triangles = hearts.tomtec(shared)
    a, b, c = triangles[700]
    beside = next(t for t in np.flatnonzero(np.isin(triangles, [a, b]).sum(axis=1) == 2) if t != 700)
    d, flipped = triangles[beside].sum() - a - b, triangles.copy()
    flipped[[700, beside]] = [a, d, c], [b, c, d]
    with pytest.raises(InputError, match="closed, and its topology is not TomTec's"):
        analyse(points, flipped)
