"""One fit as an equation on the raw tensor, and how much of that tensor it describes."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import orth

from myocohort.arrays import FloatArray
from myocohort.regression.batched import Fits
from myocohort.regression.rank_one import outer


@dataclass(frozen=True)
class LinearModel:
    """response = intercept + coefficient @ features + covariate_coefficient @ covariates.

    `coefficient` is (m, feature) and `intercept` (m,), for a site that the fit has not met. Those of the
    sites that it has met have a first dimension more, and include their harmonisation.
    """

    coefficient: FloatArray
    intercept: FloatArray
    site_coefficient: FloatArray
    site_intercept: FloatArray
    covariate_coefficient: FloatArray


def linear_model(fits: Fits, tensor: FloatArray, responses: FloatArray, components: int) -> LinearModel:
    """The first fit of a batch, with so many components."""
    adjustment, matrix = fits.preprocessed.adjustment, tensor.reshape(len(tensor), -1)
    on_preprocessed = fits.inner[0, components - 1].T @ outer([each[0] for each in fits.weights])
    at_sites, elsewhere = fits.preprocessed.factors, fits.preprocessed.common
    site_coefficient, coefficient = on_preprocessed * at_sites[:, :1], on_preprocessed * elsewhere[0]

    rest = responses[None].copy()
    for site, each in enumerate(site_coefficient):
        rest[0, adjustment.sites == site] -= matrix[adjustment.sites == site] @ each.T
    slopes = adjustment.solver @ rest
    by_covariates = adjustment.covariates @ slopes
    site_intercept = adjustment.site_means(rest - by_covariates)[0]
    intercept = adjustment.mean(responses - matrix @ coefficient.T - by_covariates)[0]
    return LinearModel(coefficient, intercept, site_coefficient, site_intercept, slopes[0].T)


def explained_tensor(fits: Fits) -> FloatArray:
    """(component,): the share of the preprocessed tensor's sum of squares that lies in the span of the scores
    and of each mode's weights so far, for a fit to all subjects."""
    matrix, weights = fits.preprocessed.matrix(), [each[0] for each in fits.weights]
    total, shares = np.einsum("np,np->", matrix, matrix), []
    for count in range(1, fits.scores.shape[1] + 1):
        core = orth(fits.scores[0, :count].T).T @ matrix
        core = core.reshape(len(core), *(each.shape[1] for each in weights))
        for each in weights:
            core = np.tensordot(core, orth(each[:count].T), axes=(1, 0))
        shares.append((core**2).sum() / total if total > 0 else 0.0)
    return np.array(shares)
