"""One group's whole analysis on synthetic tensors: no leaks, honest errors, and the planted truth."""

from dataclasses import replace

import numpy as np
import pytest

from myocohort import NPLS
from myocohort.motion.timing import align
from myocohort.regression.analysis import validation
from myocohort.regression.analysis.cohort import Cohort
from myocohort.regression.analysis.slope_difference import comparable, compare_slopes
from myocohort.regression.variants import TERMS, stack
from tests.regression import cohorts
from tests.regression.cohorts import PLANTED_REGIONS, blind_to_sites, recipe, recovered, synthetic, whole

CONFOUNDED = {"sites": 3, "age_gap": 15, "bias": 1}


def test_a_planted_effect_is_found_where_it_is_despite_the_sites():
    found = whole(synthetic(0, subjects=90, **CONFOUNDED))
    assert found["beats_baseline"].all()
    assert found["error"] < 0.5 * found["baseline_error"]
    assert found["p_value"] == 1 / 40
    assert sorted(np.argsort(-found["region_effect"][0])[:2]) == PLANTED_REGIONS
    assert sorted(np.argsort(-np.abs(found["region_weight"][0]))[:2]) == PLANTED_REGIONS
    assert recovered(found["slope"]) == pytest.approx(1, abs=0.1)
    assert np.vdot(found["model_slope"], found["coefficient"]) == pytest.approx(1)
    assert found["method"] == ["npls", "tucker", "pls_cca", "pooled"]
    assert (found["method_error"][:3, -1] < 0.8 * found["baseline_error"]).all()
    assert np.not_equal(found["site_out_error"], found["site_out_baseline_error"]).all()


def test_sites_alone_fool_a_pooled_fit_and_not_the_default():
    made = synthetic(1, effect=0, **CONFOUNDED)
    assert whole(replace(made, cohort=blind_to_sites(made.cohort)))["beats_baseline"].all()
    found = whole(made)
    assert not found["beats_baseline"].any()
    assert found["error"] > found["baseline_error"]
    assert found["site_confounded"].all()
    ages, sites = made.cohort.responses[:, 0], made.cohort.sites
    fitted = np.array([ages[sites == site].mean() for site in sites])
    assert found["site_share"][0] == pytest.approx(fitted.var() / ages.var())


def test_harmonisation_lowers_the_error_and_keeps_the_slope():
    errors, slopes = [], []
    for seed in range(6):
        made = synthetic(seed, **CONFOUNDED)
        ways = [(made.tensor, made.cohort, recipe(harmonise=on, components=2)) for on in (True, False)]
        errors.append([cohorts.held_out(*way).errors(made.cohort)["error"] for way in ways])
        slopes.append([recovered(cohorts.line(*way)["slope"]) for way in ways])
    assert np.mean(errors, axis=0)[0] < 0.9 * np.mean(errors, axis=0)[1]
    assert np.mean(slopes, axis=0)[0] == pytest.approx(1, abs=0.07)
    assert np.mean(slopes, axis=0)[1] > 1.4


def test_what_a_covariate_explains_is_not_credited_to_age():
    made = synthetic(2, subjects=80, effect=0, covariate=1)
    assert not whole(made, comparisons=False)["beats_baseline"].any()
    unadjusted = replace(made, cohort=replace(made.cohort, covariates=np.empty((80, 0))))
    assert whole(unadjusted, comparisons=False)["beats_baseline"].all()


def test_with_shuffled_ages_the_nested_error_is_no_better_than_the_means():
    ratios = []
    for seed in range(12):
        made = synthetic(seed, subjects=25)
        shuffled = replace(
            made.cohort, responses=np.random.default_rng(seed).permutation(made.cohort.responses)
        )
        errors = cohorts.held_out(made.tensor, shuffled, recipe(seed)).errors(shuffled)
        ratios.append(errors["error"] / errors["baseline_error"])
    assert np.mean(ratios) > 1


def test_p_values_without_an_effect_are_uniform_at_confounded_sites():
    made = [synthetic(seed, subjects=24, effect=0, **CONFOUNDED) for seed in range(100)]
    how = [recipe(seed, permutations=19, most_components=2, inner_folds=3) for seed in range(100)]
    found = np.array(
        [cohorts.p_value(each.tensor, each.cohort, one) for each, one in zip(made, how, strict=True)]
    )
    assert found.mean() == pytest.approx(0.525, abs=0.08)
    assert (found <= 0.05).mean() <= 0.11


def test_intervals_of_the_trajectory_cover_95_per_cent():
    found = [
        cohorts.coverage(synthetic(seed, **CONFOUNDED), recipe(seed, bootstraps=200)) for seed in range(40)
    ]
    np.testing.assert_allclose(np.mean(found, axis=0), 0.95, atol=0.02)


def with_peaks(made):
    """The same subjects over 29 frames, each with its own time of peak contraction."""
    random = np.random.default_rng(0)
    peaks = random.uniform(0.3, 0.5, len(made.cohort))
    tensor = made.tensor[..., np.arange(29) * 7 // 29]
    return replace(
        made, tensor=tensor, cohort=replace(made.cohort, peaks=peaks, other_peaks=np.array([0.35]))
    )


@pytest.mark.parametrize("components", ["cross-validation", "variance"])
def test_a_held_out_subjects_age_never_changes_its_prediction(components):
    made = with_peaks(synthetic(3, subjects=16, covariate=1, **CONFOUNDED))
    how = recipe(folds=None, inner_folds=3, components=components, most_components=2)
    ages = made.cohort.responses.copy()
    ages[4] = 130
    before, after = (
        cohorts.held_out(made.tensor, replace(made.cohort, responses=each), how)
        for each in (made.cohort.responses, ages)
    )
    assert (before.predicted == after.predicted)[:, 0].tolist() == [each == 4 for each in range(16)]
    assert before.baseline[4] == after.baseline[4]


def test_a_folds_model_is_made_from_its_training_subjects_alone_alignment_included():
    made, how = with_peaks(synthetic(4, subjects=20)), recipe(components=2, variant="quadratic")
    found, ages = cohorts.held_out(made.tensor, made.cohort, how), made.cohort.responses
    for rows in validation.outer_folds(made.cohort, how):
        tensor = align(made.tensor, made.cohort.peaks, np.mean([*made.cohort.peaks[~rows], 0.35]))
        tensor = np.stack([tensor, tensor**2], axis=-1)
        expected = NPLS(2, scale=True).fit(tensor[~rows], ages[~rows]).predict(tensor[rows])
        np.testing.assert_allclose(found.predicted[rows], expected, atol=1e-6)
        np.testing.assert_allclose(found.baseline[rows], ages[~rows].mean())


def test_no_result_depends_on_the_batch_size():
    made = synthetic(5, subjects=24, covariate=1, **CONFOUNDED)
    one, other = (whole(made, batch=batch, folds=3, restarts=6) for batch in (1, 16))
    for name in one.keys() - {"method"}:
        np.testing.assert_allclose(np.float64(one[name]), np.float64(other[name]), 0, 1e-7, err_msg=name)


@pytest.mark.parametrize("variant", TERMS)
def test_every_variant_finds_the_effect_for_two_responses(variant):
    made = synthetic(6, subjects=40)
    responses = np.column_stack([made.cohort.responses, np.random.default_rng(0).normal(1.9, 0.2, 40)])
    made = replace(made, cohort=replace(made.cohort, responses=responses))
    found = whole(made, variant=variant, components=2, comparisons=False, folds=4)
    assert found["beats_baseline"].tolist() == [True, False]
    features = stack(made.tensor, variant).reshape(40, -1)
    fitted = found["intercept"] + features @ found["coefficient"].reshape(2, -1).T
    np.testing.assert_allclose(validation.rms(fitted - responses), found["training_error"][1])


def test_the_rules_for_components():
    losses = np.add.outer([5.0, 2.1, 2.0, 3.0], [-0.5, 0.5, -0.5, 0.5])
    assert validation.within_one_standard_error(losses) == 2
    found = whole(synthetic(7, subjects=20), components="variance", most_components=12, comparisons=False)
    size = found["components"]
    assert found["explained_response"][size - 2] < 0.98 <= found["explained_response"][size - 1]


@pytest.mark.parametrize("sites", [[0] * 7 + [1], [0, 0, 0, 1, 1, 2, 3, 3], [0] * 10 + [1, 2, 2]])
def test_the_smallest_cohorts_and_sites_of_one_are_ordinary(sites):
    made, sites = synthetic(8, subjects=len(sites)), np.array(sites)
    found = whole(replace(made, cohort=replace(made.cohort, sites=sites, strata=sites)), folds=None)
    for name in ("predicted", "p_value", "slope_se", "site_share", "method_error", "model_slope"):
        assert np.isfinite(found[name]).all(), name


def test_identical_motion_predicts_nothing():
    made = synthetic(9, subjects=12, sites=2)
    found = whole(replace(made, tensor=np.broadcast_to(made.tensor[0], made.tensor.shape)))
    np.testing.assert_allclose(found["predicted"], found["baseline"])
    assert found["p_value"] == 1


def test_what_cannot_be_modelled_says_why():
    sites, none = np.arange(9) % 3, np.empty((9, 0))
    assert "age does not vary" in Cohort(0.1 * sites[:, None] + 30, sites, sites, none).obstacle(["age"])
    assert "too few" in Cohort(np.arange(9.0)[:, None], np.arange(9), sites, none).obstacle(["age"])


def compared(first, second, seed=0):
    return compare_slopes(first.tensor, second.tensor, first.cohort, second.cohort, recipe(seed))


def test_slopes_are_compared_over_the_shared_ages_alone():
    young, old = synthetic(0, subjects=150), synthetic(1, subjects=150, effect=0)
    old = replace(old, cohort=replace(old.cohort, responses=old.cohort.responses + 15))
    ages = young.cohort.responses[:, 0]
    found = compared(young, old)
    assert found["shared_range"].tolist() == [old.cohort.responses.min(), ages.max()]
    assert found["slope_difference_p_value"] == 1 / 40
    shared = ages >= found["shared_range"][0]
    expected = np.polyfit(ages[shared], young.tensor[shared].reshape(shared.sum(), -1), 1)[0]
    np.testing.assert_allclose(found["shared_slope"][0].ravel(), expected, atol=1e-10)
    assert comparable(young.cohort, old.cohort)
    assert not comparable(young.cohort, replace(old.cohort, responses=old.cohort.responses + 24.5))


def test_unequal_spread_is_not_taken_for_unequal_slope():
    pairs = [(synthetic(2 * seed, 20, spread=2), synthetic(2 * seed + 1, 60), seed) for seed in range(80)]
    assert np.mean([compared(*each)["slope_difference_p_value"] for each in pairs]) == pytest.approx(
        0.5, abs=0.1
    )


def test_the_intervals_of_a_large_model_of_few_subjects_do_not_depend_on_the_batch():
    made = synthetic(0, 10)
    together, apart = (whole(made, components=8, comparisons=False, batch=batch) for batch in (50, 7))
    np.testing.assert_allclose(together["region_weight_interval"], apart["region_weight_interval"], atol=1e-7)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "design",
    [{"subjects": 45, **CONFOUNDED}, {"subjects": 8, "sites": 2}, {"spread": 0, "covariate": 1}],
    ids=["sites", "ties", "of rank one"],
)
def test_screening_leaves_the_p_value_of_double_precision(seed, design):
    made, changes = synthetic(seed, effect=0, **design), {"permutations": 199, "comparisons": False}
    exact = cohorts.p_value(made.tensor, made.cohort, recipe(**changes))
    assert whole(made, **changes)["p_value"] == exact
