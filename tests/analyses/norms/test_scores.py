"""The rules by which a region is called abnormal, on planted numbers."""

from dataclasses import replace

import numpy as np
import pytest
import xarray as xr

from myocohort.analyses.norms.adjustment import Person, Terms
from myocohort.analyses.norms.cohort import reference_design
from myocohort.analyses.norms.quantities import LV_STRAINS, ScoredQuantity
from myocohort.analyses.norms.reference import Reference, norms_of
from myocohort.analyses.norms.scores import limit_for, scores
from myocohort.analyses.norms.wording import _by_direction, verdicts
from myocohort.inputs.subject import Subject
from myocohort.stages.stage import CannotCompute

SUBJECTS, REFERENCE = 420, 20
SOURCES = {
    "rv": xr.Dataset({"point_zone": ("point", np.arange(40) // 20), "zone": ["a", "b"]}),
    "motion": None,
    "measures": xr.Dataset(
        dict.fromkeys(("low", "high"), (("subject", "measure"), np.full((SUBJECTS, 1), np.nan))),
        {"measure": ["rv_ef"]},
    ),
}


def scored(change=lambda quantities: None, site="", sources=SOURCES):
    """Independent normal values, the same under each definition, for which Bonferroni's bound is tight."""
    random, route = np.random.default_rng(0), np.full(SUBJECTS, "meshes", object)

    def noise(*shape):
        return np.repeat(random.normal(size=(SUBJECTS, shape[0], 1, *shape[1:])), 3, axis=2)

    found = [
        ScoredQuantity("rv_ef", random.normal(size=SUBJECTS), route),
        ScoredQuantity("rv_map", maps := noise(2, 40), route),
    ]
    found += [ScoredQuantity("rv_focal", maps, route, random.normal(size=SUBJECTS))]
    found += [ScoredQuantity(f"rv_zone/{at}", noise(3), route) for at in range(2)]
    found += [
        ScoredQuantity(f"lv_{name}/{at}", random.normal(size=SUBJECTS), route)
        for name in LV_STRAINS
        for at in range(17)
    ]
    quantities = {each.name: each for each in found}
    change(quantities)
    people = [
        Person((random.uniform(20, 80), np.nan), "mf"[row % 2], "" if row < REFERENCE else site, "")
        for row in range(SUBJECTS)
    ]
    terms, members = Terms.of(people[:REFERENCE]), np.arange(SUBJECTS) < REFERENCE
    matrix = terms.matrix(people)
    reference = Reference.of(terms, [norms_of(quantities.values(), matrix, members)])
    return scores(
        {name: reference.expect(each, matrix, members) for name, each in quantities.items()}, sources
    )


def test_few_healthy_subjects_have_an_abnormal_region():
    found = scored()
    least = np.hstack([found["zone_p_value"], found["segment_p_value"]])[REFERENCE:].min(axis=1)
    assert 0.01 < np.mean(least < 0.05) < 0.07


def test_a_zone_is_abnormal_only_under_every_definition():
    def plant(quantities):
        quantities["rv_focal"].values[-1, 0, :, 30] += 15
        quantities["rv_focal"].values[-2, 0, :2, 30] += 15
        quantities["rv_zone/0"].values[-3, 1] -= 15
        quantities["rv_zone/0"].values[-4, 1] += (15, 15, -15)

    abnormal = scored(plant)["zone_p_value"][-4:] < 0.05
    assert abnormal.tolist() == [[False, False], [True, False], [False, False], [False, True]]


def test_another_route_is_scored_but_not_judged():
    def by_cine(quantities):
        route = np.where(np.arange(SUBJECTS) == SUBJECTS - 1, "cine", "meshes").astype(object)
        quantities |= {
            name: replace(each, route=route)
            for name, each in quantities.items()
            if name[:2] == "lv" or name == "rv_ef"
        }

    found, usual = scored(by_cine), scored()
    np.testing.assert_allclose(found["segment_z"], usual["segment_z"])
    assert np.flatnonzero(np.isnan(found["segment_p_value"]).all(axis=1)).tolist() == [SUBJECTS - 1]
    assert np.flatnonzero(~found["same_route"]).tolist() == [SUBJECTS - 1]


def test_a_new_site_with_a_bias_of_its_own_raises_few_false_alarms():
    def biased(quantities):
        for name, each in quantities.items():
            each.values[REFERENCE:] += 0.8 * (name != "rv_map")

    def alarms(found):
        return np.mean(
            np.hstack([found["zone_p_value"], found["segment_p_value"]])[REFERENCE:].min(axis=1) < 0.05
        )

    assert alarms(scored(biased, "new")) < 0.07 < alarms(scored(biased))


def test_a_value_is_outside_its_range_only_if_its_whole_interval_is():
    def plant(quantities):
        quantities["rv_ef"].values[-3:] = -20

    measures = SOURCES["measures"].copy(deep=True)
    measures["low"][-2:], measures["high"][-2:, 0] = -40, [-10, 0]
    found = scored(plant, sources=SOURCES | {"measures": measures})
    assert found["outside"][-3:, 0].tolist() == [True, True, False]
    own = {name: found[name][-1] for name in ("z", "outside")} | {"measure": np.array(["rv_ef"])}
    abnormal, (doubt, unjudged) = verdicts(own, {"rv_ef": 35.0})
    assert "left ventricle was not assessed" in unjudged
    assert (abnormal, "error of measurement: low" in doubt) == ([], True)


@pytest.mark.parametrize(("sites", "spread"), [(1, 0.5**0.5), (2, 0), (2, 0.5), (3, 0.7), (6, 1)])
def test_the_range_of_a_patient_from_a_new_site_covers_95_per_cent(sites, spread):
    random, covered = np.random.default_rng(0), []
    site = np.r_[np.arange(60) % sites, [sites] * 100]
    people, members = [Person((50.0, np.nan), "", str(each), "") for each in site], site < sites
    terms = Terms.of(people[:60])
    matrix, route = terms.matrix(people), np.full(len(site), "meshes", object)
    for _ in range(200):
        bias = spread * np.r_[random.normal(size=sites)[site[:60]], random.normal(size=100)]
        quantity = ScoredQuantity("lv_ef", random.normal(size=len(site)) + bias, route)
        reference = Reference.of(terms, [norms_of([quantity], matrix, members)])
        low, high = reference.expect(quantity, matrix, members).prediction.range()
        covered.append(((low < quantity.features) & (quantity.features < high))[~members])
    assert 0.93 <= np.mean(covered) <= 0.97


@pytest.mark.parametrize(
    ("size", "lacking", "members", "adjusted"),
    [(20, 0, 20, True), (20, 4, 16, True), (20, 5, 20, False), (10, 1, 10, False)],
)
def test_one_without_an_age_is_left_out_unless_too_many_are(size, lacking, members, adjusted):
    subjects = [Subject(str(at), group="well", age=None if at < lacking else 20 + at) for at in range(size)]
    design = reference_design(subjects, "well")
    assert (design.members.sum(), design.subjects[-1].age is not None) == (members, adjusted)
    assert len(design.notes) == (lacking > 0)


def test_a_reference_of_nine_says_why_there_are_no_z_scores():
    subjects = [Subject(str(at), group="well", exclude=not at) for at in range(10)]
    with pytest.raises(CannotCompute, match=r"z-score.* well, has 9"):
        reference_design(subjects, "well")


def test_a_large_reference_with_long_tails_lowers_the_limit():
    least = np.linspace(0, 1, 201)[1:] ** 3
    assert np.mean(least < limit_for(least)) == pytest.approx(0.04, abs=0.006)
    assert limit_for(least[::10]) == limit_for(np.sqrt(np.sqrt(least))) == 0.05


@pytest.mark.parametrize(("outside", "first"), [([1, 0], "RV strain"), ([1, 1], "Left ventricle")])
def test_a_lesion_comes_before_as_many_measures_as_chance_gives(outside, first):
    own = {"measure": ["lv_twist", "lv_ef"], "z": [2.2, -2.2], "outside": outside, "zone": ["lateral_wall"]}
    own |= {"zone_z": [[4.0]], "zone_p_value": [0.001], "zone_abnormal": [1]}
    abnormal, _ = verdicts({name: np.array(each) for name, each in own.items()}, {"lv_twist": 9, "lv_ef": 50})
    assert len(abnormal) == 2
    assert abnormal[0].startswith(first)


@pytest.mark.parametrize(("count", "end"), [(5, "d and e segments"), (6, "d and 2 more segments")])
def test_one_more_segment_is_named_and_several_are_counted(count, end):
    weakness = np.linspace(9, 4, count)[None]
    assert _by_direction(list("abcdef"), weakness, np.ones(count), "segment").endswith(end)
