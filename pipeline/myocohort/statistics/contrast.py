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
    """`column` is the group's, or the other; `nuisance` is an orthonormal basis of site and covariates;
    `regressor` is x."""

    column: FloatArray
    site: IntArray
    nuisance: FloatArray
    regressor: FloatArray

    @classmethod
    def of(cls, in_group: BoolArray, sites: NDArray[Any], covariates: FloatArray) -> "Contrast":
        """`in_group` is false for the reference group, and `covariates` is (subject, k)."""
        if min(in_group.sum(), (~in_group).sum()) < FEWEST:
            raise NotComparable(f"too few subjects: each group needs {FEWEST}")
        site = np.unique(sites, return_inverse=True)[1]
        counts = np.array([np.bincount(site, members) for members in (in_group, ~in_group)])
        if counts[:, counts.all(axis=0)].sum(axis=1).min() < FEWEST:
            raise NotComparable(
                f"group and site cannot be told apart: a group has fewer than {FEWEST} subjects at sites "
                "that also have the other"
            )
        nuisance = _nuisance(site, covariates)
        regressor = in_group - nuisance @ (in_group @ nuisance)
        # Covariates that fix the group of all subjects but one leave it a sum of squares below 1.
        at_best = (counts.prod(axis=0) / counts.sum(axis=0)).sum()
        if regressor @ regressor < min(1, at_best / 10):
            raise NotComparable("group and covariates cannot be told apart: they all but fix the group")
        return cls(in_group.astype(float), site, nuisance, regressor)

    @classmethod
    def along(cls, column: FloatArray, sites: NDArray[Any], covariates: FloatArray, name: str) -> "Contrast":
        """For a column of numbers, (subject), which a verdict calls `name`."""
        if len(column) < 2 * FEWEST:
            raise NotComparable(f"too few subjects: a model needs {2 * FEWEST}")
        centred = column - column.mean()
        if np.abs(centred).max() <= _ROUNDING * np.abs(column).max():
            raise NotComparable(f"{name} is the same in every subject")
        site = np.unique(sites, return_inverse=True)[1]
        nuisance = _nuisance(site, covariates)
        regressor = centred - nuisance @ (centred @ nuisance)
        for other, left in (("site", within_sites(centred[:, None], site)), ("the covariates", regressor)):
            if (left**2).sum() < _LEAST_SHARE * centred @ centred:
                raise NotComparable(f"{name} cannot be told apart from {other}")
        return cls(column, site, nuisance, regressor)

    @property
    def confounding(self) -> float:
        """The share of the variance of the column that site and covariates explain."""
        return max(0.0, 1 - float(self.regressor @ self.regressor / (len(self.site) * self.column.var())))

    @property
    def informative(self) -> int:
        """How many subjects are at sites where the column varies. Others say nothing of the difference."""
        return int(
            np.isin(self.site, self.site[within_sites(self.column[:, None], self.site)[:, 0] != 0]).sum()
        )

    def residuals(self, values: FloatArray) -> FloatArray:
        """(subject, feature) less what site and covariates explain: exactly zero where that is everything."""
        left = values - self.nuisance @ (self.nuisance.T @ values)
        return left * (np.abs(left).max(axis=0) > _ROUNDING * np.abs(values).max(axis=0))

    def shuffled(self, keys: FloatArray) -> FloatArray:
        """The regressor permuted within each site, (shuffle, subject), by the order of random `keys`."""
        regressors = np.empty_like(keys)
        for site in range(self.site.max() + 1):
            rows = np.flatnonzero(self.site == site)
            regressors[:, rows] = self.regressor[rows][keys[:, rows].argsort(axis=1)]
        return self._adjusted(regressors)

    def flipped(self, keys: FloatArray) -> FloatArray:
        """The regressor with random signs, which is as if the residuals had them: each keeps its size."""
        return self._adjusted(np.where(keys < 0.5, -self.regressor, self.regressor))

    def _adjusted(self, regressors: FloatArray) -> FloatArray:
        return regressors - (regressors @ self.nuisance) @ self.nuisance.T

    def fit(self, regressors: FloatArray, residuals: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The difference and its standard error, each (regressor, feature), for rows of `regressors`.

        The variance is sum(w (r - difference x)^2). Multiplied out, it is two products of matrices.
        """
        scaled, weights = self._weights(regressors)
        difference = scaled @ residuals
        variance = difference * np.einsum("bn,bn,bn->b", weights, regressors, regressors)[:, None]
        variance -= (2 * weights * regressors) @ residuals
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

    `effect_size` is Hedges' g: the difference over the SD that the whole model leaves.
    """

    difference: FloatArray
    interval: FloatArray
    effect_size: FloatArray
    effect_size_interval: FloatArray
    t: FloatArray
    p: FloatArray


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
    )


def t_statistic(difference: FloatArray, error: FloatArray) -> FloatArray:
    """Zero for a feature that does not vary."""
    return np.divide(difference, error, out=np.zeros_like(difference), where=error > 0)
