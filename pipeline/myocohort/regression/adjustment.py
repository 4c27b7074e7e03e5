"""Least squares on site and covariates, for a batch of resamples."""

from functools import cached_property

import numpy as np

from myocohort.arrays import FloatArray, IntArray

NEGLIGIBLE = 1e-12
"""A sum of squares that centring or projection leaves this share of is rounding error."""


def negligible(values: FloatArray) -> float:
    """The same, in the precision of these `values`."""
    return 1e-5 if values.dtype == np.float32 else NEGLIGIBLE


class Adjustment:
    """A mean for each site and one slope for each covariate, learnt in each resample from its own subjects.

    `counts` (batch, subject) says how often each subject is drawn; zero holds it out. `sites` are numbers
    from zero, and `covariates` is (subject, k) or (batch, subject, k). All `values` are (batch, subject, m).
    A site with nobody in a resample takes the mean over the other sites' subjects.
    """

    def __init__(
        self, counts: FloatArray, sites: IntArray | None = None, covariates: FloatArray | None = None
    ) -> None:
        subjects = counts.shape[1]
        self.counts = counts
        self.sites = np.zeros(subjects, dtype=np.int64) if sites is None else sites
        self._members = (np.arange(self.sites.max() + 1)[:, None] == self.sites).astype(float)
        self.sizes = counts @ self._members.T
        given = np.empty((subjects, 0)) if covariates is None else covariates
        self.covariates = np.broadcast_to(given, (*counts.shape, given.shape[-1]))

    def mean(self, values: FloatArray) -> FloatArray:
        """(batch, m), over all sites."""
        return (self.counts[:, None] @ values)[:, 0] / self.sizes.sum(axis=1, keepdims=True)

    def site_means(self, values: FloatArray) -> FloatArray:
        """(batch, site, m)."""
        sums, sizes = self._members @ (self.counts[..., None] * values), self.sizes[..., None]
        return np.where(sizes > 0, sums / np.maximum(sizes, 1), self.mean(values)[:, None])

    def centred(self, values: FloatArray) -> FloatArray:
        return values - self.site_means(values)[:, self.sites]

    @cached_property
    def centred_covariates(self) -> FloatArray:
        return self.centred(self.covariates)

    @cached_property
    def solver(self) -> FloatArray:
        """(batch, k, subject): the covariates' slopes are `solver @ values`.

        A covariate that is constant within sites gets no slope, and collinear ones share theirs.
        """
        centred, weights = self.centred_covariates, self.counts[..., None]
        if not centred.shape[2]:
            return centred.mT
        squares = (weights * centred**2).sum(axis=1)
        varies = squares > NEGLIGIBLE**2 * (weights * self.covariates**2).sum(axis=1)
        unit = (varies / np.sqrt(np.where(varies, squares, 1)))[:, None]
        standard = centred * unit
        inverse = np.linalg.pinv(standard.mT @ (weights * standard), rcond=1e-10, hermitian=True)
        return unit.mT * (inverse @ (weights * standard).mT)

    def residuals(self, values: FloatArray) -> FloatArray:
        """What site and covariates leave unexplained, for held-out subjects too."""
        centred = self.centred(values)
        if not self.covariates.shape[2]:
            return centred
        return centred - self.centred_covariates @ (self.solver @ centred)

    def fitted(self, values: FloatArray) -> FloatArray:
        """The prediction from site and covariates. It reads no value of a held-out subject."""
        slopes = self.solver @ values
        return self.site_means(values)[:, self.sites] + self.centred_covariates @ slopes

    def freedom(self) -> FloatArray:
        """(batch,): the degrees of freedom of the residuals."""
        rank = np.einsum("bkn,bnk->b", self.solver, self.centred_covariates).round()
        return self.sizes.sum(axis=1) - (self.sizes > 0).sum(axis=1) - rank
