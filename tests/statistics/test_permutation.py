import numpy as np
import pytest
from scipy import stats

from myocohort.statistics.contrast import Contrast, estimate, t_statistic
from myocohort.statistics.permutation import (
    holm,
    map_maxima,
    overall_maxima,
    p_values,
    shuffle_keys,
    step_down,
)


def corrected(values, patient, site, covariates, starts, seed, shuffles=99):
    contrast, rows = Contrast.of(patient, site, covariates), np.arange(len(site))
    residuals = contrast.residuals(values)
    maxima = map_maxima(contrast, residuals, starts, shuffle_keys(seed, shuffles, len(rows), rows))
    maps = np.searchsorted(starts, np.arange(values.shape[1]), "right") - 1
    return p_values(estimate(contrast, residuals).t, maps, overall_maxima(maxima))


def test_one_feature_has_the_p_value_of_all_permutations():
    values = np.array([0.1, 1.3, 0.4, 2.2, 1.0, 2.9, 1.8, 3.5, 1.1])

    def size(one, other, axis):
        return np.abs(stats.ttest_ind(one, other, axis=axis, equal_var=False).statistic)

    exact = stats.permutation_test((values[:5], values[5:]), size, alternative="greater").pvalue
    contrast = Contrast.of(np.arange(9) < 5, np.zeros(9), np.empty((9, 0)))
    residuals = contrast.residuals(values[:, None])
    t = estimate(contrast, residuals).t
    maxima = map_maxima(contrast, residuals, [0], shuffle_keys(0, 20_000, 9, np.arange(9)))
    assert p_values(t, np.zeros(len(t), int), maxima[:1]) == pytest.approx([exact], abs=0.006)
    assert p_values(t, np.zeros(len(t), int), maxima) >= p_values(t, np.zeros(len(t), int), maxima[:1])


def cohort(seed):
    """Patients gather at the noisier, biased sites and are older. Site and age both move all features."""
    random, site = np.random.default_rng(seed), np.arange(48) // 16
    patient = np.arange(48) % 16 < np.array([4, 8, 12])[site]
    age = random.normal(50 + 10 * patient, 10)
    noise = random.normal(size=(48, 60)) + random.normal(size=(48, 1))
    return noise * (1 + site[:, None] / 2) + (3 * site + age / 10)[:, None], patient, site, age[:, None]


def test_one_cohort_in_twenty_raises_a_false_alarm_over_maps_of_any_size():
    alarms = np.array([corrected(*cohort(seed), [0, 3, 10], seed) <= 0.05 for seed in range(600)])
    assert alarms.any(axis=1).mean() == pytest.approx(0.05, abs=0.025)
    assert alarms[:, :3].any(axis=1).mean() > alarms[:, 10:].any(axis=1).mean() / 3


def test_a_planted_difference_is_found_where_it_is_and_only_there():
    values, patient, site, age = cohort(0)
    values[patient, 20:25] += 6
    assert np.flatnonzero(corrected(values, patient, site, age, [0, 10], 0) <= 0.05).tolist() == [
        *range(20, 25)
    ]
    ignoring_site = corrected(cohort(0)[0], patient, 0 * site, age[:, :0], [0, 10], 0)
    assert (ignoring_site <= 0.05).mean() > 0.5


def test_a_few_patients_among_many_controls_can_still_be_found():
    patient = np.arange(100) < 8
    values = np.random.default_rng(0).normal(size=(100, 200))
    values[patient, 0] += 5
    assert corrected(values, patient, np.zeros(100), np.empty((100, 0)), [0], 0)[0] <= 0.05


def test_flipping_signs_holds_down_the_false_alarms_of_a_small_group_that_varies_more():
    contrast, alarms = Contrast.of(np.arange(40) < 8, np.zeros(40), np.empty((40, 0))), []
    for seed in range(400):
        values = (
            np.random.default_rng(seed).normal(size=(40, 100)) * np.where(np.arange(40) < 8, 3, 1)[:, None]
        )
        residuals = contrast.residuals(values)
        maxima = map_maxima(contrast, residuals, [0], shuffle_keys(seed, 99, 40, np.arange(40)))
        t = estimate(contrast, residuals).t
        alarms.append(
            [p_values(t, np.zeros(len(t), int), each).min() <= 0.05 for each in (maxima[:1], maxima)]
        )
    permuting_alone, both = np.mean(alarms, axis=0)
    assert permuting_alone > 0.25
    assert both < 0.11


def test_stepping_down_holds_the_false_alarms_beside_real_differences():
    found = []
    for seed in range(300):
        values, patient, site, age = cohort(seed)
        values[patient, :50] += 8
        contrast = Contrast.of(patient, site, age)
        keys = shuffle_keys(seed, 99, 48, np.arange(48))
        maxima = map_maxima(contrast, contrast.residuals(values), range(60), keys)
        found.append(step_down(maxima, contrast.freedom()) <= 0.05)
    assert np.array(found)[:, :50].all()
    assert np.array(found)[:, 50:].any(axis=1).mean() == pytest.approx(0.05, abs=0.025)


def test_another_seed_moves_a_corrected_p_value_only_as_counting_shuffles_must():
    values, patient, site, age = cohort(1)
    values[patient, :3] += 1.5
    contrast = Contrast.of(patient, site, age)
    residuals, rows = contrast.residuals(values), np.arange(48)
    p = np.array(
        [
            step_down(map_maxima(contrast, residuals, range(60), keys), contrast.freedom())
            for keys in (shuffle_keys(seed, 499, 48, rows) for seed in range(40))
        ]
    )
    p = p[:, (p.mean(axis=0) > 0.02) & (p.mean(axis=0) < 0.9)]
    binomial = np.sqrt(p.mean(axis=0) * (1 - p.mean(axis=0)) / 500)
    assert p.size
    assert (p.std(axis=0, ddof=1) < 1.3 * binomial).all()


def test_a_group_of_three_does_not_drown_the_maps_of_a_larger_group():
    values = np.random.default_rng(0).normal(size=(33, 17))
    values[20:30, 0] += 1.8
    maxima, t = [], []
    for rows in (np.arange(30), np.r_[:20, 30:33]):
        contrast = Contrast.of(rows >= 20, 0 * rows, np.empty((len(rows), 0)))
        residuals = contrast.residuals(values[rows])
        maxima.append(map_maxima(contrast, residuals, [0], shuffle_keys(0, 1999, 33, rows)))
        t.append(estimate(contrast, residuals).t)
    alone = p_values(t[0], np.zeros(17, int), maxima[0])[0]
    together = p_values(np.concatenate(t), np.arange(34) // 17, overall_maxima(np.dstack(maxima)))[0]
    assert alone <= together <= 2.5 * alone


def test_holms_correction_passes_over_what_was_not_tested():
    p = np.array([[0.04, np.nan], [0.01, 0.03]])
    np.testing.assert_allclose(holm(p), [[0.06, np.nan], [0.03, 0.06]])


@pytest.mark.parametrize(("unit", "effect"), [(1, 0), (1e-30, 0.5), (1e30, 1e4)])
def test_the_maxima_of_large_maps_are_those_of_every_feature(unit, effect):
    """With twins that single precision cannot tell apart, features that do not vary, and an exact fit."""
    random, rows = np.random.default_rng(0), np.arange(120)
    patient, values = rows % 5 < 2, random.normal(size=(120, 1200))
    values[:, 1::2] = values[:, ::2] + 1e-9 * random.normal(size=(120, 600))
    values[:, :50] += effect * patient[:, None]
    values[:, 700:800] = 3
    contrast, starts = Contrast.of(patient, rows % 3, random.normal(size=(120, 1))), np.array([0, 600])
    residuals, (keys,) = contrast.residuals(unit * values), shuffle_keys(0, 99, 120, rows)
    found = map_maxima(contrast, residuals, starts, [keys])
    for scheme, regressors in zip(found, (contrast.shuffled(keys), contrast.flipped(keys)), strict=True):
        t = np.abs(t_statistic(*contrast.fit(np.vstack([contrast.regressor, regressors]), residuals)))
        np.testing.assert_allclose(scheme[1:], t[1:].reshape(99, 2, 600).max(axis=2), rtol=1e-12)
        np.testing.assert_allclose(scheme[0], t[0].reshape(2, 600).max(axis=1), rtol=1e-6)
