import numpy as np
import pytest

from myocohort.statistics.agreement import intraclass_correlation, limits_of_agreement, measurement_error

# Shrout and Fleiss (1979), table 2: six targets and four judges.
RATINGS = np.array([[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]])
# Bland and Altman (1986): peak flow by the large and the mini Wright meter.
LARGE = np.array([494, 395, 516, 434, 476, 557, 413, 442, 650, 433, 417, 656, 267, 478, 178, 423, 427])
MINI = np.array([512, 430, 520, 428, 500, 600, 364, 380, 658, 445, 432, 626, 260, 477, 259, 350, 451])


def test_the_icc_is_the_published_one_and_its_interval_that_of_rs_psych():
    assert intraclass_correlation(RATINGS) == pytest.approx((0.290, 0.019, 0.761), abs=5e-4)


def test_the_limits_follow_from_the_published_mean_and_sd():
    limits = limits_of_agreement(LARGE - MINI)
    assert (limits.bias, limits.sd) == pytest.approx((-2.1, 38.8), abs=0.05)
    assert (limits.lower, limits.upper) == pytest.approx((-2.1 - 1.96 * 38.8, -2.1 + 1.96 * 38.8), abs=0.15)


def test_the_smallest_detectable_change_holds_95_differences_in_100():
    random = np.random.default_rng(0)
    readings = random.normal(-50, 5, (20_000, 1)) + random.normal(0, 2, (20_000, 2))
    variation, change = measurement_error(readings)
    assert variation == pytest.approx(2 / 50, rel=0.02)
    assert np.mean(np.abs(np.diff(readings)) < change) == pytest.approx(0.95, abs=0.005)
    assert np.isnan(measurement_error(readings + 50)[0])


def test_a_bias_alone_is_no_detectable_change():
    assert measurement_error(np.column_stack([LARGE, LARGE + 10]))[1] == pytest.approx(19.6)


def test_an_offset_between_readers_lowers_the_icc():
    variance = LARGE.var(ddof=1)
    icc, lower, upper = intraclass_correlation(np.column_stack([LARGE, LARGE + 100]))
    assert icc == pytest.approx(variance / (variance + 100**2 / 2))
    assert lower < icc < upper


def test_identical_readings_agree_fully_and_identical_subjects_say_nothing():
    assert intraclass_correlation(np.column_stack([MINI, MINI])) == (1, 1, 1)
    assert np.isnan(intraclass_correlation(np.full((5, 2), 0.1))).all()


def test_the_interval_covers_the_true_icc_95_times_in_100():
    random = np.random.default_rng(0)
    covered = []
    for _ in range(1000):
        _, lower, upper = intraclass_correlation(random.normal(0, 2, (15, 1)) + random.normal(0, 1, (15, 2)))
        covered.append(lower <= 0.8 <= upper)
    assert np.mean(covered) == pytest.approx(0.95, abs=0.02)
