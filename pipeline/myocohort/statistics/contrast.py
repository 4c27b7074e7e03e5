"""The difference between two groups in many features, adjusted for site and covariates.

The model is y = site + covariates + difference x group. With x the group's 0/1 column and r the values,
both less what site and covariates explain, difference = x.r / x.x. Its standard error is the HC2 one, which
lets the groups, and the sites, differ in spread. With nothing to adjust for, this is Welch's t. Any other
column, such as age or an outcome, can take the place of the group: the difference is then a slope.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from myocohort.arrays import BoolArray, FloatArray, IntArray

FEWEST = 3
"""Subjects of each group, at sites that have both. With fewer, a group's spread is next to unknown."""

_ROUNDING = 1e-10
_LEAST_SHARE = 1e-6


class NotComparable(Exception):
    """The message is the verdict that stands in place of a p-value."""


@dataclass(frozen=True)
class Contrast:
    """`regressor` is x, and `nuisance` an orthonormal basis of what is adjusted for. `site` is (subject).

    `offsets` is (subject, k): it marks those who may read higher or lower by an amount that the data cannot
    tell well. Each offset is a covariate, with one more row in the model that shows it to be zero. That is a
    prior whose SD is that of the residuals. The row has a residual too, so a large offset adds to the error.
    """

    site: IntArray
    nuisance: FloatArray
    regressor: FloatArray

    @classmethod
    def of(
        cls,
        in_group: BoolArray,
        sites: NDArray[Any],
        covariates: FloatArray,
        offsets: BoolArray | None = None,
    ) -> "Contrast":
        """`in_group` is false for the reference group, and `covariates` is (subject, k)."""
        if min(in_group.sum(), (~in_group).sum()) < FEWEST:
            raise NotComparable(f"too few subjects: each group needs {FEWEST}")
        site = np.unique(sites, return_inverse=True)[1]
        plain = True if offsets is None else ~offsets.any(axis=1)
        counts = np.array([np.bincount(site, members & plain) for members in (in_group, ~in_group)])
        counts = counts[:, counts.all(axis=0)]
        if counts.sum(axis=1).min() < FEWEST:
            raise NotComparable(
                f"group and site cannot be told apart: a group has fewer than {FEWEST} subjects who share a "
                "site with the other"
            )
        found = cls._with_offsets(in_group.astype(float), site, _nuisance(site, covariates), offsets)
        # Covariates that fix the group of all subjects but one leave it a sum of squares below 1.
        at_best = (counts.prod(axis=0) / counts.sum(axis=0)).sum()
        if found.regressor @ found.regressor < min(1, at_best / 10) or found._rests_on_one():
            raise NotComparable("group and covariates cannot be told apart: they all but fix the group")
        return found

    @classmethod
    def along(
        cls,
        column: FloatArray,
        sites: NDArray[Any],
        covariates: FloatArray,
        name: str,
        offsets: BoolArray | None = None,
    ) -> "Contrast":
        """For a column of numbers, (subject), which a verdict calls `name`."""
        if len(column) < 2 * FEWEST:
            raise NotComparable(f"too few subjects: a model needs {2 * FEWEST}")
        centred = column - column.mean()
        if np.abs(centred).max() <= _ROUNDING * np.abs(column).max():
            raise NotComparable(f"{name} is the same in every subject")
        site = np.unique(sites, return_inverse=True)[1]
        found = cls._with_offsets(centred, site, _nuisance(site, covariates), offsets)
        for other, left in (
            ("site", within_sites(centred[:, None], site)),
            ("the covariates", found.regressor),
        ):
            if (left**2).sum() < _LEAST_SHARE * centred @ centred:
                raise NotComparable(f"{name} cannot be told apart from {other}")
        if found._rests_on_one():
            raise NotComparable(f"a single subject would decide the slope against {name}")
        return found

    @classmethod
    def through_zero(cls, column: FloatArray, offsets: BoolArray | None = None) -> "Contrast":
        """With a row for each person and no intercept. With a column of ones, it is Student's paired test."""
        if len(column) - (0 if offsets is None else offsets.sum()) < FEWEST:
            raise NotComparable(f"too few people were measured twice, and alike: a test needs {FEWEST}")
        return cls._with_offsets(column, np.zeros(len(column), np.int64), np.empty((len(column), 0)), offsets)

    @classmethod
    def _with_offsets(
        cls, column: FloatArray, site: IntArray, nuisance: FloatArray, offsets: BoolArray | None
    ) -> "Contrast":
        if offsets is not None and (count := offsets.shape[1]):
            nuisance, marks = np.pad(nuisance, ((0, count), (0, 0))), np.r_[offsets, np.eye(count)]
            nuisance = np.c_[nuisance, np.linalg.qr(marks - nuisance @ (nuisance.T @ marks))[0]]
            column = np.pad(column, (0, count))
        return cls(site, nuisance, column - nuisance @ (column @ nuisance))

    def _rests_on_one(self) -> bool:
        """Whether the estimate fits some subject exactly, who then leaves no residual to tell its error."""
        share = self.regressor**2 / (self.regressor @ self.regressor)
        return bool(((share > _LEAST_SHARE) & (share + (self.nuisance**2).sum(axis=1) > 1 - 1e-8)).any())

    @property
    def has_weight(self) -> BoolArray:
        """(subject): false for one who is alone at a site or in a category, and so is fitted exactly."""
        return (self.nuisance**2).sum(axis=1)[: len(self.site)] < 1 - 1e-8

    def residuals(self, values: FloatArray) -> FloatArray:
        """(subject, feature) less what site and covariates explain: exactly zero where that is everything."""
        values = np.pad(values, ((0, len(self.regressor) - len(values)), (0, 0)))
        left = values - self.nuisance @ (self.nuisance.T @ values)
        return left * (np.abs(left).max(axis=0) > _ROUNDING * np.abs(values).max(axis=0))

    def shuffled(self, keys: FloatArray) -> FloatArray:
        """The regressor permuted within each site, (shuffle, row), by the order of random `keys`."""
        regressors = np.tile(self.regressor, (len(keys), 1))
        for site in range(self.site.max() + 1):
            rows = np.flatnonzero(self.site == site)
            regressors[:, rows] = self.regressor[rows][keys[:, rows].argsort(axis=1)]
        return self._adjusted(regressors)

    def flipped(self, keys: FloatArray) -> FloatArray:
        """The regressor with random signs, which is as if the residuals had them: each keeps its size."""
        # The offsets' rows take the second binary digit of a key, which is independent of the first.
        keys = np.c_[keys, 2 * keys[:, : len(self.regressor) - len(self.site)] % 1]
        return self._adjusted(np.where(keys < 0.5, -self.regressor, self.regressor))

    def _adjusted(self, regressors: FloatArray) -> FloatArray:
        return regressors - (regressors @ self.nuisance) @ self.nuisance.T

    def fit(self, regressors: FloatArray, residuals: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The difference and its standard error, each (regressor, feature), for rows of `regressors`.

        The variance is sum(w (r - difference x)^2). Multiplied out, it is two products of matrices.
        They are made in the precision of the `residuals`.
        """
        scaled, weights = self._weights(regressors)
        at_regressor = np.einsum("bn,bn,bn->b", weights, regressors, regressors)[:, None]
        scaled, crossed, weights, at_regressor = (
            each.astype(residuals.dtype, copy=False)
            for each in (scaled, 2 * weights * regressors, weights, at_regressor)
        )
        difference = scaled @ residuals
        variance = difference * at_regressor
        variance -= crossed @ residuals
        variance *= difference
        squares = weights @ residuals**2
        variance += squares
        squares *= _ROUNDING
        return difference, np.sqrt(np.maximum(variance, squares, out=variance), out=variance)

    def freedom(self) -> float:
        """Bell and McCaffrey's degrees of freedom for the standard error: tr(WM)^2 / tr(WMWM)."""
        weights = self._weights(self.regressor[None])[1][0]
        model = np.c_[self.nuisance, self.regressor / np.linalg.norm(self.regressor)]
        leverage = (model**2).sum(axis=1)
        squared = weights**2 @ (1 - 2 * leverage) + (((model.T * weights) @ model) ** 2).sum()
        return float((weights @ (1 - leverage)) ** 2 / squared)

    def _weights(self, regressors: FloatArray) -> tuple[FloatArray, FloatArray]:
        """x / x.x, and w = (x / x.x)^2 / (1 - leverage)."""
        scaled = regressors / np.maximum((regressors**2).sum(axis=1, keepdims=True), _ROUNDING)
        room = 1 - (self.nuisance**2).sum(axis=1) - scaled * regressors
        return scaled, scaled**2 / np.where(room > _ROUNDING, room, np.inf)


def within_sites(values: FloatArray, site: IntArray) -> FloatArray:
    """(subject, k) less the mean of each subject's site. Sites are numbered from zero, without a gap."""
    sums = np.zeros((site.max() + 1, values.shape[1]))
    np.add.at(sums, site, values)
    return values - (sums / np.bincount(site)[:, None])[site]


def covariate_basis(site: IntArray, covariates: FloatArray) -> FloatArray:
    """Orthonormal columns for all that the covariates add to the sites."""
    varying = covariates[:, np.ptp(covariates, axis=0) > 0]
    standard = within_sites((varying - varying.mean(axis=0)) / varying.std(axis=0), site)
    basis, sizes, _ = np.linalg.svd(standard, full_matrices=False)
    return basis[:, sizes > _ROUNDING * np.sqrt(len(site))]


def _nuisance(site: IntArray, covariates: FloatArray) -> FloatArray:
    by_site = (site[:, None] == np.arange(site.max() + 1)) / np.sqrt(np.bincount(site))
    nuisance = np.c_[by_site, covariate_basis(site, covariates)]
    if len(site) - nuisance.shape[1] <= FEWEST:
        raise NotComparable("too few subjects for so many sites and covariates")
    return nuisance


@dataclass(frozen=True)
class Effect:
    """For each feature. The intervals, (feature, 2), are 95 % ones for that feature alone, as is `p`.

    `effect_size` is Hedges' g: the difference over the SD that the whole model leaves. `error` is the
    difference's standard error, which has so many degrees of `freedom`.
    """

    difference: FloatArray
    interval: FloatArray
    effect_size: FloatArray
    effect_size_interval: FloatArray
    t: FloatArray
    p: FloatArray
    error: FloatArray
    freedom: float


def estimate(contrast: Contrast, residuals: FloatArray) -> Effect:
    (difference,), (error,) = contrast.fit(contrast.regressor[None], residuals)
    t, effective = t_statistic(difference, error), contrast.freedom()
    reach = stdtrit(effective, 0.975) * np.array([-1, 1])
    freedom = len(residuals) - contrast.nuisance.shape[1] - 1
    sd = np.sqrt(((residuals - np.outer(contrast.regressor, difference)) ** 2).sum(axis=0) / freedom)
    per_sd = (1 - 3 / (4 * freedom - 1)) / np.where(sd > 0, sd, np.nan)
    size = difference * per_sd
    size_error = np.sqrt((error * per_sd) ** 2 + size**2 / (2 * freedom))
    return Effect(
        difference,
        difference[:, None] + error[:, None] * reach,
        size,
        size[:, None] + size_error[:, None] * reach,
        t,
        np.where(np.isnan(difference), np.nan, 2 * stdtr(effective, -np.abs(t))),
        error,
        effective,
    )


def t_statistic(difference: FloatArray, error: FloatArray) -> FloatArray:
    """Zero for a feature that does not vary."""
    return np.divide(difference, error, out=np.zeros_like(difference), where=error > 0)
