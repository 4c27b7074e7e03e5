"""Mapping one wall to another, against planted points and real hearts."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from myocohort.errors import InputError
from myocohort.geometry.measures import point_areas
from myocohort.simulate.anatomy import is_septal
from myocohort.simulate.cohort import simulate_subject
from myocohort.simulate.design import Design
from myocohort.strain.mapping.correspondence import correspond
from myocohort.strain.mapping.form import Form
from myocohort.strain.mapping.template import carrier
from tests.strain import hearts
from tests.strain.hearts import TURN, mesh_of, on_template, remeshed, template_of


def form(template):
    return Form.of(template.wall, template.shape)


def mean_by_area(template, values):
    return np.average(values, weights=point_areas(template.shape, template.wall.triangles))


def test_one_heart_under_two_triangulations_has_the_same_maps_and_zones():
    template = template_of(*remeshed(822, 2))
    fine, coarse = (on_template(*remeshed(n, 1), template) for n in (900, 380))
    for measure in ("longitudinal", "circumferential", "area"):
        for maps in zip(
            *(each.strain_es.sel(measure=measure).values for each in (fine, coarse)), strict=True
        ):
            assert np.corrcoef(maps)[0, 1] > 0.9
    np.testing.assert_allclose(fine.regional_strain_es[5], coarse.regional_strain_es[5], atol=0.015)

    # The zone that the coarse mesh gives to each place at which the fine one has a point.
    ours, theirs = template_of(*remeshed(900, 1)), template_of(*remeshed(380, 1))
    zones = np.eye(8)[template.zones.point_zone]
    shares = [correspond(form(each), form(template)).back.carry(zones) for each in (ours, theirs)]
    same_place = hearts.nearest_places(theirs, ours.shape)
    assert mean_by_area(ours, shares[0].argmax(axis=1) == same_place.carry(shares[1]).argmax(axis=1)) > 0.9


def test_material_points_land_near_their_own_place_on_other_hearts_and_meshes():
    misses = []
    for (count, index), other in zip(
        [(822, 0), (380, 2), (260, 4), (822, 6)], (380, 822, 900, 260), strict=True
    ):
        template = template_of(*remeshed(count, index, patient_spread=2))
        wall = template_of(*remeshed(other, index + 1, patient_spread=2))
        heart = simulate_subject(Design(lv=False, sites=1, patient_spread=2), index + 1).heart
        landed = carrier(wall, template) @ wall.shape
        misses.append(
            mean_by_area(template, np.linalg.norm(landed - heart.place(mesh_of(count).points), axis=1))
        )
    assert max(misses) < 3


def test_tomtec_and_both_real_patients_map_to_each_other_without_a_fold(shared):
    real = [template_of(*each(shared)) for each in (hearts.patient, hearts.second_patient, hearts.tomtec)]
    forms = [form(each) for each in real]
    for wall, template in permutations(forms, 2):
        found = correspond(wall, template)
        assert (found.folded, found.fault) == (0, "")
        assert found.gap < 0.5
    # biv-me's own model says which point of the one patient is which of the other.
    landed = correspond(forms[1], forms[0]).places.carry(real[1].shape)
    assert mean_by_area(real[1], np.linalg.norm(landed - real[1].shape, axis=1)) < 3


@pytest.mark.parametrize("overload", [0, 1], ids=["concave", "flat"])
def test_a_mirror_image_is_noticed_and_an_overloaded_heart_is_none(overload):
    template, (points, triangles) = template_of(*remeshed(260)), remeshed(380, 7, patient_overload=overload)
    septal = carrier(template_of(points, triangles), template) @ is_septal(mesh_of(380).points).astype(float)
    assert mean_by_area(template, (septal > 0.5) == is_septal(mesh_of(260).points)) > 0.9
    for mirrored in ((-points, triangles), (-remeshed(260)[0], remeshed(260)[1])):
        with pytest.raises(InputError) as raised:
            carrier(template_of(*mirrored), template)
        assert raised.value.cause == "mirrored heart"


def test_a_pulmonary_rim_that_was_taken_for_the_tricuspid_is_put_right():
    template, heart = template_of(*remeshed(260)), template_of(*remeshed(380, 1))
    wall = replace(heart.wall, tricuspid_rim=heart.wall.pulmonary_rim, pulmonary_rim=heart.wall.tricuspid_rim)
    found = correspond(Form.of(wall, heart.shape), form(template))
    assert not found.fault
    assert set(found.wall.tricuspid_rim) == set(mesh_of(380).rims[0])


def test_pose_size_and_numbering_change_no_mapping():
    template, (points, triangles) = template_of(*remeshed(260)), remeshed(380, 1)
    moved, renumbered, new = hearts.renumbered(0.7 * points @ TURN + 40, triangles, np.random.default_rng(0))
    values = mesh_of(380).points
    expected = carrier(template_of(points, triangles), template) @ values
    found = carrier(template_of(moved, renumbered), template) @ values[np.argsort(new)]
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_a_renumbered_template_is_only_reordered(shared):
    points, triangles = hearts.patient(shared)
    one, other = (
        template_of(*each[:2])
        for each in (
            (points[[0, 9]], triangles),
            hearts.renumbered(points[[0, 9]], triangles, np.random.default_rng(0)),
        )
    )
    assert np.array_equal(carrier(other, one) @ other.shape, one.shape)


def test_a_shape_that_is_far_off_is_refused():
    with pytest.raises(InputError) as raised:
        carrier(template_of(*hearts.buckled(380)), template_of(*remeshed(260)))
    assert raised.value.cause == "no mapping"
