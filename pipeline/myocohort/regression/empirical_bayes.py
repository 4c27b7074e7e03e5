"""ComBat's estimates from each site's sums, compiled. It computes in the precision of its arguments."""

import numpy as np

from myocohort.arrays import FloatArray
from myocohort.compilation import compiled


@compiled
def estimate(
    totals: FloatArray,
    squares: FloatArray,
    crossed: FloatArray,
    slopes: FloatArray,
    sizes: FloatArray,
    grams: FloatArray,
    apart: FloatArray,
    negligible: float,
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Least squares for each feature, standardised by the pooled SD, then shrunk site by site.

    `totals` and `squares` (site, batch or 1, feature) are the sums of the features and of their squares, and
    `crossed` (site, batch, k, feature) those times each kept variable, centred within sites. `sizes` is
    (site, batch). `grams` (site, batch, k, k) are the kept variables' products, and `apart` (site, batch, k)
    their site means less their overall mean. Gives the mean, shift and gain of `combat.SiteEffects`.

    A feature that does not vary is carried along with the weight zero, so that no loop has a branch.
    """
    sites, batch, kept, features = crossed.shape
    real = totals.dtype.type
    zero, one = real(0), real(1)
    mean, residual = np.zeros((batch, features), real), np.empty((sites, features), real)
    shift, gain = np.empty((sites, batch, features), real), np.empty((sites, batch, features), real)
    # Unpacked from one array, numba would not know that they are contiguous, and would vectorise no loop.
    sd, per_sd, varies, magnitude, location, scatter = [np.empty(features, real) for _ in range(6)]
    for item in range(batch):
        at, everyone, centre = item % totals.shape[1], sizes[:, item].sum(), mean[item]
        for j in range(features):
            sd[j] = magnitude[j] = zero
        for site in range(sites):
            first, second, left = totals[site, at], squares[site, at], residual[site]
            share = one / max(sizes[site, item], one)
            for j in range(features):
                left[j] = second[j] - first[j] * first[j] * share
            for k in range(kept):
                slope, cross = slopes[item, k], crossed[site, item, k]
                for j in range(features):
                    left[j] -= real(2) * slope[j] * cross[j]
                for other in range(kept):
                    gram, beside = grams[site, item, k, other], slopes[item, other]
                    for j in range(features):
                        left[j] += slope[j] * gram * beside[j]
            for j in range(features):
                centre[j] += first[j] / everyone
                sd[j] += left[j]
                magnitude[j] += second[j]
        for j in range(features):
            varies[j] = one if sd[j] > real(negligible) * magnitude[j] else zero
            sd[j] = np.sqrt(sd[j] / everyone) if varies[j] else one
            per_sd[j] = varies[j] / sd[j]
        count = _dot(varies, varies)
        for site in range(sites):
            size, spread, whole = sizes[site, item], zero, zero
            first, second, left = totals[site, at], squares[site, at], residual[site]
            shrunk, variance = shift[site, item], gain[site, item]
            for j in range(features):
                scatter[j] = max(left[j], zero) * per_sd[j] * per_sd[j]
                spread += scatter[j]
                whole += second[j] * per_sd[j] * per_sd[j]
            # Copies of one subject, in a bootstrap, are a site of one.
            if size < 2 or count < 2 or spread <= negligible * whole:
                shrunk[:], variance[:] = zero, one
                continue
            for j in range(features):
                location[j] = (first[j] / size - centre[j]) * per_sd[j]
            for k in range(kept):
                away, slope = apart[site, item, k], slopes[item, k]
                for j in range(features):
                    location[j] -= away * slope[j] * per_sd[j]
            _shrink(location, scatter, varies, size, negligible, shrunk, variance)
            for j in range(features):
                shrunk[j] *= varies[j] * sd[j]
                variance[j] = one / np.sqrt(variance[j]) if varies[j] else one
    return mean, shift, gain


@compiled
def _shrink(
    location: FloatArray,
    scatter: FloatArray,
    varies: FloatArray,
    size: float,
    negligible: float,
    shrunk: FloatArray,
    variance: FloatArray,
) -> None:
    """One site's posterior means and variances, from each feature's mean and residual sum of squares.

    The priors, normal and inverse gamma, have the moments of the site's features.
    """
    real, count = location.dtype.type, _dot(varies, varies)
    centre, typical = _dot(location, varies) / count, _dot(scatter, varies) / count / real(size - 1)
    spread = unevenness = real(0)
    for j in range(len(location)):
        variance[j] = scatter[j] / real(size - 1)
        spread += varies[j] * (location[j] - centre) * (location[j] - centre)
        unevenness += varies[j] * (variance[j] - typical) * (variance[j] - typical)
    shape = 2 + typical**2 / max(unevenness / (count - 1), negligible * typical**2)
    rate, weight = real(typical * (shape - 1)), real(1 / (size / 2 + shape - 1))
    prior = real(size * spread / (count - 1) + np.finfo(real).tiny)
    tolerance = max(1e-10, 10 * np.finfo(real).eps)
    for _ in range(1000):
        change = real(0)
        for j in range(len(location)):
            pull = (location[j] - centre) * variance[j] / (prior + variance[j])
            updated = (real(0.5) * (scatter[j] + size * pull * pull) + rate) * weight
            change += varies[j] * (updated - variance[j]) * (updated - variance[j])
            shrunk[j], variance[j] = location[j] - pull, updated
        if change < count * (tolerance * typical) ** 2:
            break


@compiled
def _dot(first: FloatArray, second: FloatArray) -> float:
    total = first.dtype.type(0)
    for j in range(len(first)):
        total += first[j] * second[j]
    return total
