"""ComBat: each site's location and scale by parametric empirical Bayes (Johnson, Li and Rabinovic, 2007).

The model is x = mean + kept @ slopes + shift[site] + noise / gain[site], for each feature. It is estimated
from weighted sums alone, so that many resamples share one copy of the data.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from myocohort.arrays import BoolArray, FloatArray, IntArray
from myocohort.regression.adjustment import Adjustment, negligible


class SiteBlocks:
    """A (subject, feature) matrix cut by site, less an `offset` that keeps sums of squares accurate.

    All that has a value for each feature is computed in the precision `dtype`.
    """

    def __init__(self, values: FloatArray, sites: IntArray, dtype: DTypeLike = float) -> None:
        self.sites = sites
        self.rows = [np.flatnonzero(sites == site) for site in range(sites.max() + 1)]
        self.offset = values.mean(axis=0)
        self.blocks = [
            np.subtract(values[rows], self.offset, out=np.empty((len(rows), len(self.offset)), dtype))
            for rows in self.rows
        ]
        self.dtype = np.dtype(dtype)

    @cached_property
    def squares(self) -> list[FloatArray]:
        return [block**2 for block in self.blocks]

    def sums(self, weights: FloatArray, blocks: Sequence[FloatArray] | None = None) -> FloatArray:
        """(site, ..., feature): each site's weighted sums, for `weights` (..., subject)."""
        flat = weights.reshape(-1, weights.shape[-1]).astype(self.dtype)
        sums = np.empty((len(self.rows), len(flat), len(self.offset)), self.dtype)
        for site, block in enumerate(blocks or self.blocks):
            np.matmul(flat[:, self.rows[site]], block, out=sums[site])
        return sums.reshape(len(self.rows), *weights.shape[:-1], len(self.offset))


@dataclass(frozen=True)
class SiteEffects:
    """`shift` and `gain` are (site, batch, feature), `slopes` (batch, k, feature), and `mean`, the value at
    the mean of what is kept, (batch, feature). Sites with fewer than two subjects have shift 0 and gain 1."""

    mean: FloatArray
    slopes: FloatArray
    shift: FloatArray
    gain: FloatArray


def site_effects(data: SiteBlocks, counts: FloatArray, kept: FloatArray) -> SiteEffects:
    """ComBat for each row of `counts` (batch, subject). `kept`, (batch, subject, k), is what must not be
    taken for an effect of the site."""
    from myocohort.regression.empirical_bayes import estimate

    design = Adjustment(counts, data.sites, kept)
    centred = design.centred_covariates
    weighted = counts[:, None] * centred.mT
    # Permutations all have the same subjects.
    distinct = counts[:1] if (counts == counts[0]).all() else counts
    totals, squares, crossed = data.sums(distinct), data.sums(distinct, data.squares), data.sums(weighted)
    # solver = inverse @ weighted, and this recovers that inverse.
    inverse = design.solver @ (design.solver / np.maximum(counts, 1)[:, None]).mT
    slopes = np.einsum("bkl,blf->bkf", inverse.astype(data.dtype), crossed.sum(axis=0))
    grams = np.stack([weighted[:, :, rows] @ centred[:, rows] for rows in data.rows])
    apart = (design.site_means(kept) - design.mean(kept)[:, None]).swapaxes(0, 1)
    small = (np.ascontiguousarray(each, data.dtype) for each in (design.sizes.T, grams, apart))
    mean, shift, gain = estimate(totals, squares, crossed, slopes, *small, negligible(totals))
    return SiteEffects(mean + data.offset.astype(data.dtype), slopes, shift, gain)


@dataclass(frozen=True)
class ComBat:
    """Site effects learnt from one set of subjects, to be removed from them or from others."""

    sites: NDArray[Any]
    kept_mean: FloatArray
    mean: FloatArray
    slopes: FloatArray
    shift: FloatArray
    gain: FloatArray

    @classmethod
    def fit(cls, values: ArrayLike, sites: ArrayLike, kept: ArrayLike | None = None) -> "ComBat":
        """`values` is (subject, feature) and `kept` (subject, k), without an intercept."""
        names, codes, sizes = np.unique(np.asarray(sites), return_inverse=True, return_counts=True)
        design = (
            np.empty((len(codes), 0)) if kept is None else np.asarray(kept, float).reshape(len(codes), -1)
        )
        data = SiteBlocks(np.asarray_chkfinite(values, dtype=float), codes)
        found = site_effects(data, np.ones((1, len(codes))), np.asarray_chkfinite(design)[None])
        known = (sizes > 1) & (len(names) > 1)
        shift, gain = found.shift[known, 0], found.gain[known, 0]
        return cls(names[known], design.mean(axis=0), found.mean[0], found.slopes[0], shift, gain)

    def corrects(self, sites: ArrayLike) -> BoolArray:
        """False for a site that was not met, or was met in one subject only."""
        return np.isin(np.asarray(sites), self.sites)

    def apply(self, values: ArrayLike, sites: ArrayLike, kept: ArrayLike | None = None) -> FloatArray:
        """The harmonised values. Without `kept`, its effects are scaled along with the rest."""
        result = np.array(values, dtype=float)
        for site, shift, gain in zip(self.sites, self.shift, self.gain, strict=True):
            rows, expected = np.asarray(sites) == site, self.mean
            if kept is not None:
                design = np.asarray(kept, float).reshape(len(result), -1)[rows]
                expected = self.mean + (design - self.kept_mean) @ self.slopes
            result[rows] += (result[rows] - expected - shift) * (gain - 1) - shift
        return result
