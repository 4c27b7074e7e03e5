"""Resamples as rows of counts, against the plain fit on copies of the data."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from myocohort import NPLS, bootstrap, leave_one_out
from myocohort.regression import draws
from myocohort.regression.batched import Predictors, fit_batch
from myocohort.regression.combat import ComBat
from myocohort.regression.linear_model import linear_model
from myocohort.regression.plain import plain_predictions
from tests.regression.cohorts import PLANTED_REGIONS, synthetic

MADE = synthetic(3, subjects=24)
X, AGE = MADE.tensor, MADE.cohort.responses[:, 0]


@given(
    st.lists(st.integers(2, 6), min_size=1, max_size=4), st.integers(1, 3), st.booleans(), st.integers(0, 999)
)
def test_any_resample_of_any_order_is_the_plain_fit_to_its_subjects(dims, responses, scale, seed):
    random = np.random.default_rng(seed)
    tensor, y = 5 + random.standard_normal((14, *dims)), random.standard_normal((14, responses))
    counts = draws.bootstrap_counts(np.zeros(14, int), seed, range(3))
    # Two components that stand out, so that there is one optimum to find.
    for strength in (20, 6):
        score = random.standard_normal(14)
        factors = [score, *(random.uniform(0.5, 1, size) * random.choice([-1, 1], size) for size in dims)]
        tensor += strength * np.prod(np.meshgrid(*factors, indexing="ij"), axis=0)
        y += 3 * np.outer(score, random.uniform(0.5, 1, responses))
    fits = fit_batch(Predictors(tensor, scale=scale), y, counts, 2)
    for row, predictions in zip(counts, fits.predictions, strict=True):
        drawn = np.repeat(np.arange(14), row.astype(int))
        expected = plain_predictions(tensor[drawn], y[drawn], tensor, 2, scale)
        np.testing.assert_allclose(predictions, expected, atol=1e-6 * y.std())


def test_a_resample_with_sites_and_covariates_is_harmonised_adjusted_and_fitted_in_turn():
    made = synthetic(5, subjects=36, sites=3, age_gap=10, bias=1, covariate=1)
    tensor, y, sites, size = made.tensor, made.cohort.responses, made.cohort.sites, made.cohort.covariates
    counts = draws.bootstrap_counts(sites, 0, range(2))
    counts[1, sites == 2] = 0
    predictors = Predictors(tensor, scale=True, sites=sites, covariates=size)
    fits = fit_batch(predictors, y, counts, 3)
    for item, row in enumerate(counts):
        drawn, flat = np.repeat(np.arange(36), row.astype(int)), tensor.reshape(36, -1)
        harmonised = ComBat.fit(flat[drawn], sites[drawn], np.hstack([y, size])[drawn]).apply(flat, sites)
        design = np.hstack([np.eye(3)[sites], size])
        x_part, y_part = (np.linalg.lstsq(design[drawn], each[drawn])[0] for each in (harmonised, y))
        x_rest, y_fit = harmonised - design @ x_part, design @ y_part
        unseen = ~np.isin(sites, sites[drawn])
        away = size[unseen] - size[drawn].mean()
        x_rest[unseen] = flat[unseen] - flat[drawn].mean(axis=0) - away * x_part[3]
        y_fit[unseen] = y[drawn].mean() + away * y_part[3]
        x_rest = x_rest.reshape(tensor.shape) / tensor[drawn].std(axis=(0, 2, 3), ddof=1, keepdims=True)
        expected = y_fit + plain_predictions(x_rest[drawn], (y - y_fit)[drawn], x_rest, 3)
        np.testing.assert_allclose(fits.predictions[item], expected, atol=1e-6)
        alone = fit_batch(predictors, y, row[None], 1).preprocessed
        np.testing.assert_allclose(alone.matrix(), x_rest.reshape(36, -1), atol=1e-9)


def test_the_stored_equation_predicts_as_the_fit_does_also_at_an_unseen_site():
    made = synthetic(6, sites=3, age_gap=10, bias=1, covariate=1)
    tensor, y, sites, size = made.tensor, made.cohort.responses, made.cohort.sites, made.cohort.covariates
    seen, flat = sites < 2, tensor.reshape(len(tensor), -1)
    expected = fit_batch(Predictors(tensor, scale=True, sites=sites, covariates=size), y, 1.0 * seen[None], 3)
    predictors = Predictors(tensor[seen], scale=True, sites=sites[seen], covariates=size[seen])
    model = linear_model(fit_batch(predictors, y[seen], np.ones((1, 30)), 3), tensor[seen], y[seen], 2)
    coefficients = np.concatenate([model.site_coefficient, model.coefficient[None]])[sites]
    intercepts = np.concatenate([model.site_intercept, model.intercept[None]])[sites]
    predicted = (
        intercepts + np.einsum("nmp,np->nm", coefficients, flat) + size @ model.covariate_coefficient.T
    )
    np.testing.assert_allclose(predicted, expected.predictions[0, 1], atol=1e-6)


def test_leave_one_out_is_a_loop_over_fits():
    model = NPLS(2, scale=True, restarts=2)
    others = [np.arange(24) != each for each in range(24)]
    expected = [model.fit(X[rows], AGE[rows]).predict(X[~rows])[0] for rows in others]
    np.testing.assert_allclose(leave_one_out(model, X, AGE, batch=5), expected, atol=1e-7)


def test_the_bootstrap_is_a_loop_over_fits_with_matched_signs_whatever_the_batch():
    model = NPLS(2, scale=True)
    result, other = (bootstrap(model, X, AGE, resamples=60, seed=4, batch=batch) for batch in (60, 7))
    assert not hasattr(model, "n_features_in_")
    np.testing.assert_allclose(result.coef, other.coef, atol=1e-7)
    drawn = np.repeat(np.arange(24), result.counts[9].astype(int))
    np.testing.assert_allclose(result.coef[9], model.fit(X[drawn], AGE[drawn]).coef_, atol=1e-7)
    for resampled, whole in zip(result.weights, model.fit(X, AGE).weights_, strict=True):
        assert ((resampled * whole).sum(axis=1) >= 0).all()
    assert (bootstrap(model, X, AGE, resamples=60, seed=5).counts != result.counts).any()


def test_intervals_of_the_weights_leave_out_zero_where_the_effect_is():
    made = synthetic(2, subjects=120)
    lower, upper = (
        bootstrap(NPLS(1), made.tensor, made.cohort.responses, resamples=200).intervals(0.99)[1][:, 0].T
    )
    assert np.flatnonzero(lower * upper > 0).tolist() == PLANTED_REGIONS


def test_each_resample_can_have_responses_of_its_own():
    shuffled = AGE[draws.permutations(np.zeros(24, int), 3, range(4))]
    fits = fit_batch(Predictors(X), shuffled[..., None], np.ones(shuffled.shape), 2)
    np.testing.assert_allclose(fits.explained[2], NPLS(2).fit(X, shuffled[2]).explained_y_)


@given(st.lists(st.integers(0, 3), min_size=2, max_size=30), st.integers(2, 8))
def test_draws_stay_within_their_strata(strata, count):
    strata = np.array(strata)
    orders = draws.permutations(strata, 1, range(4))
    assert (orders[0] == np.arange(len(strata))).all()
    assert (np.sort(orders) == orders[0]).all()
    assert (strata[orders] == strata).all()
    for counts in draws.bootstrap_counts(strata, 1, range(3)):
        assert (np.bincount(strata, counts) == np.bincount(strata)).all()
    held_out = draws.folds(strata, strata >= 0, count, 1, "outer")
    assert (held_out.sum(axis=0) == 1).all()
    assert all(np.ptp(held_out[:, strata == each].sum(axis=1)) <= 1 for each in strata)


def test_resampling_refuses_what_it_cannot_do():
    with pytest.raises(TypeError, match="NPLS"):
        leave_one_out(object(), X, AGE)
    with pytest.raises(ValueError, match="at least one"):
        bootstrap(NPLS(), X, AGE, resamples=0)


def test_a_resample_has_weights_for_no_more_components_than_its_subjects_determine():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(8, 4, 5, 6)), random.normal(size=8)
    together, apart = (bootstrap(NPLS(6), X, y, resamples=40, batch=batch) for batch in (40, 7))
    # Centring takes one from the rank of the different subjects that were drawn.
    rank = (together.counts > 0).sum(axis=1) - 1
    assert rank.min() < 4
    for ours, again in zip(together.weights, apart.weights, strict=True):
        np.testing.assert_allclose(np.linalg.norm(ours, axis=1), np.arange(6) < rank[:, None], atol=1e-12)
        np.testing.assert_allclose(ours, again, atol=1e-7)
