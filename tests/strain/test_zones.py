import numpy as np
import pytest

from myocohort.errors import InputError
from myocohort.geometry.measures import rim_centre
from myocohort.geometry.topology import pieces
from myocohort.simulate.anatomy import is_septal
from myocohort.simulate.heart import Heart
from myocohort.simulate.surfaces import reference_surface
from myocohort.strain.labels import labelled_zones
from myocohort.strain.measures import MEASURES
from myocohort.strain.regions import PHASES, ZONES, by_phase, peaks, region_weights
from myocohort.strain.zones import construct_zones
from tests.strain import hearts
from tests.strain.hearts import analyse


def agreement(analysis, truth):
    found = analysis.placed.template.zones.septal[analysis.placed.template.zones.point_zone]
    return np.average(found == truth, weights=analysis.strain.point_area)


@pytest.mark.parametrize(
    "heart",
    [Heart(), *(Heart(rv_size=1.3, septal_flattening=flat) for flat in (1, 1.1))],
    ids=["concave", "flat", "bulging"],
)
@pytest.mark.parametrize("mirror", [1, -1])
def test_the_zones_lie_where_their_names_say(heart, mirror):
    surface = reference_surface("rv")
    points = heart.place(surface.points, np.array([0, 0.3]))
    found = analyse(mirror * points @ hearts.TURN, surface.triangles)
    assert agreement(found, is_septal(surface.points)) > 0.85
    assert (
        found.placed.template.zones.septal[found.placed.template.zones.point_zone][
            is_septal(surface.points)
        ].mean()
        > 0.95
    )

    # In the simulator's axes, y is anterior and z points to the base.
    zone = found.placed.template.zones.point_zone
    at = {name: points[0, zone == index].mean(axis=0) for index, name in enumerate(ZONES)}
    assert at["anterior_wall"][1] > at["lateral_wall"][1] > at["inferior_wall"][1]
    assert at["membranous_septum"][2] > at["inlet_septum"][2] > at["trabecular_septum"][2]
    pulmonary = rim_centre(points[0], surface.rims[1])
    nearest = sorted(at, key=lambda name: np.linalg.norm(at[name] - pulmonary))
    assert set(nearest[:2]) == {"outflow_tract", "infundibular_septum"}


def test_the_septum_is_the_real_patients_own(shared):
    points, triangles = hearts.patient(shared)
    found = analyse(points[[0, 9]], triangles)
    septum = found.prepared["point_of"][triangles[:1408]]
    assert agreement(found, np.isin(np.arange(1876), septum)) > 0.88


def test_tomtecs_map_is_the_construction_on_its_template_whatever_the_hearts_shape(shared):
    points, triangles = hearts.tomtec(shared)
    found = analyse(points, triangles)
    zone, wall = found.placed.template.zones.point_zone, found.placed.template.wall
    assert np.array_equal(zone, construct_zones(points[0, wall.kept], wall).point_zone)
    assert np.array_equal(zone, analyse(points * [1, 1.5, 0.7], triangles).placed.template.zones.point_zone)
    for index in range(len(ZONES)):
        assert len(set(pieces(wall.triangles[(zone[wall.triangles] == index).any(axis=1)]))) == 1


def test_regions_weigh_points_by_area():
    weights = region_weights(np.array([0, 0, 1, 1]), np.array([False, True, True]), np.array([1, 3, 2, 2.0]))
    assert weights @ [4, 8, 1, 3] == pytest.approx([4.5, 7, 2, 7, 2, np.nan], nan_ok=True)


def test_a_peak_is_the_greatest_shortening_but_shear_may_have_either_sign():
    peak, frame = peaks(np.tile([0, 0.3, -0.2, -0.1], (len(MEASURES), 1)))
    found = dict(zip(MEASURES, zip(peak, frame, strict=True), strict=True))
    assert found["longitudinal"] == found["area"] == (-0.2, 2)
    assert found["shear"] == found["max_principal"] == (0.3, 1)


def test_phases_run_from_end_diastole_round_the_cycle():
    curve = np.roll([0, -3, -6, -5, -4, -3, -2, -1.0], 7)
    assert by_phase(curve, 7, 1) == pytest.approx(np.interp(PHASES, [0, 0.4, 1], [0, -6, 0]))


# Point 0 is unused, point 4 is a copy of point 2, and point 5 is cut off with a valve.
POINT_OF, KEPT = np.array([-1, 0, 1, 2, 1, 3]), np.arange(3)


def test_labels_are_numbered_as_in_the_files():
    zones = labelled_zones({"roof": [0, 3, 4], "septum": [1, 2]}, None, POINT_OF, KEPT)
    assert zones.point_zone.tolist() == [1, 1, 0]
    assert zones.septal.tolist() == [False, True]
    assert len(set(zones.regions)) == 5


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({"a": [1, 2]}, "in no zone, such as point 3"),
        ({"a": [1, 2], "b": [2, 3]}, "point 2 is in both"),
        ({"a": [1, 2, 3, 6]}, "the last is 5"),
        ({"a": [1, 2, 3], "b": [5]}, "'b' has no point on the wall"),
    ],
)
def test_unusable_labels(labels, message):
    with pytest.raises(InputError, match=message):
        labelled_zones(labels, None, POINT_OF, KEPT)
