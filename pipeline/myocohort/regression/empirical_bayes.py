"""ComBat's estimates from each site's sums, compiled."""

import numpy as np

from myocohort.arrays import FloatArray
from myocohort.compilation import compiled
from myocohort.regression.adjustment import NEGLIGIBLE


@compiled
def estimate(
    sizes: FloatArray,
    sums: FloatArray,
    squares: FloatArray,
    slopes: FloatArray,
    grams: FloatArray,
    apart: FloatArray,
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Least squares for each feature, standardised by the pooled SD, then shrunk site by site.

    `sizes` is (site, batch). `sums` (site, batch, 1 + k, feature) has the features' sums, then those times
    each kept variable, centred within sites; `squares` has those of their squares. `grams` (site, batch, k,
    k) are the kept variables' products, and `apart` (site, batch, k) their site means less their overall
    mean. Gives the mean, shift and gain of `combat.SiteEffects`.
    """
    sites, batch, features = squares.shape
    mean, shift, gain = np.zeros((batch, features)), np.zeros(squares.shape), np.ones(squares.shape)
    residual, sd, varies = np.empty((sites, features)), np.empty(features), np.empty(features, np.int64)
    location, scatter = np.empty(features), np.empty(features)
    for item in range(batch):
        total = 0.0
        for site in range(sites):
            total += sizes[site, item]
            share = 1 / max(sizes[site, item], 1.0)
            first, left = sums[site, item, 0], residual[site]
            for j in range(features):
                mean[item, j] += first[j]
                left[j] = squares[site, item, j] - first[j] * first[j] * share
            for k in range(slopes.shape[1]):
                for j in range(features):
                    left[j] -= 2 * slopes[item, k, j] * sums[site, item, k + 1, j]
                for other in range(slopes.shape[1]):
                    for j in range(features):
                        left[j] += slopes[item, k, j] * grams[site, item, k, other] * slopes[item, other, j]
        count = 0
        for j in range(features):
            mean[item, j] /= total
            pooled, magnitude = 0.0, 0.0
            for site in range(sites):
                pooled += residual[site, j]
                magnitude += squares[site, item, j]
            if pooled > NEGLIGIBLE * magnitude:
                varies[count], sd[count] = j, np.sqrt(pooled / total)
                count += 1
        for site in range(sites):
            size, spread, magnitude = sizes[site, item], 0.0, 0.0
            if size < 2 or count < 2:
                continue
            for i in range(count):
                j = varies[i]
                away = sums[site, item, 0, j] / size - mean[item, j]
                for k in range(slopes.shape[1]):
                    away -= apart[site, item, k] * slopes[item, k, j]
                location[i], scatter[i] = away / sd[i], max(residual[site, j], 0.0) / sd[i] ** 2
                spread += scatter[i]
                magnitude += squares[site, item, j] / sd[i] ** 2
            if spread <= NEGLIGIBLE * magnitude:
                # Copies of one subject, in a bootstrap, are a site of one.
                continue
            shrunk, variance = _shrink(location[:count], scatter[:count], size)
            for i in range(count):
                shift[site, item, varies[i]] = shrunk[i] * sd[i]
                gain[site, item, varies[i]] = 1 / np.sqrt(variance[i])
    return mean, shift, gain


@compiled
def _shrink(location: FloatArray, scatter: FloatArray, size: float) -> tuple[FloatArray, FloatArray]:
    """One site's posterior means and variances, from each feature's mean and residual sum of squares.

    The priors, normal and inverse gamma, have the moments of the site's features.
    """
    count, centre, typical, spread, unevenness = len(location), 0.0, 0.0, 0.0, 0.0
    variance, shrunk = np.empty(count), np.empty(count)
    for i in range(count):
        variance[i] = scatter[i] / (size - 1)
        centre += location[i] / count
        typical += variance[i] / count
    for i in range(count):
        spread += (location[i] - centre) ** 2 / (count - 1)
        unevenness += (variance[i] - typical) ** 2 / (count - 1)
    shape = 2 + typical**2 / max(unevenness, NEGLIGIBLE * typical**2)
    rate, weight = typical * (shape - 1), 1 / (size / 2 + shape - 1)
    for _ in range(1000):
        change = 0.0
        for i in range(count):
            pull = (location[i] - centre) * variance[i] / (size * spread + variance[i] + 1e-300)
            updated = (0.5 * (scatter[i] + size * pull * pull) + rate) * weight
            change += (updated - variance[i]) ** 2
            shrunk[i], variance[i] = location[i] - pull, updated
        if change < 1e-20 * count * typical**2:
            break
    return shrunk, variance
