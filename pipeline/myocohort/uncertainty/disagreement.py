"""Where descriptors disagree, and in which subjects they disagree far more than is usual."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from myocohort.arrays import BoolArray, FloatArray

FAR = 4
"""How many robust SDs above the median a subject must lie to stand out."""
EXCESS_WITH_THE_MANIFOLD, EXCESS_OF_DEFINITIONS, EXCESS_OF_READINGS = 0.01, 0.015, 0.035
"""The least excess of direct SD, as a fraction, that is a reason to look at a heart. Two sound readings
differ by several points in some zone, where definitions share one tracking and its noise."""


def disagreement(reference: FloatArray, others: Sequence[FloatArray], fitted: BoolArray) -> FloatArray:
    """The size of what a straight line from another descriptor leaves of the reference, in its units.

    All are (subject, feature). Each feature has its own line, by least squares over the `fitted` subjects.
    Of several others, each has its own line too, and the result is the root mean square of what they leave:
    in a joint regression, one that agrees would hide one that does not.
    """
    y, squares = reference - reference[fitted].mean(axis=0), np.zeros(reference.shape)
    for other in others:
        x = other - other[fitted].mean(axis=0)
        varies = np.ptp(other[fitted], axis=0) > 0
        slope = np.sum(x[fitted] * y[fitted], axis=0) / np.where(
            varies, np.sum(x[fitted] ** 2, axis=0), np.inf
        )
        squares += (y - slope * x) ** 2
    return np.sqrt(squares / len(others))


def standing_out(
    direct_sd: FloatArray, uncertainty: FloatArray | None, usual: BoolArray, least_excess: float
) -> BoolArray:
    """(subject, zone): at most one zone of each subject, that whose `direct_sd` is most above its median.

    In some zone, a heart's `direct_sd` (subject, zone) must be far above that of the `usual` subjects. If
    its mean manifold `uncertainty` (subject,) is far above theirs too, a slight excess is enough: this finds
    a mild disagreement that is spread widely. Otherwise it takes `least_excess`: this finds one whose area
    is too small to move the heart in the latent space.
    """
    excess, far = _above_the_median(direct_sd, usual)
    by_manifold = (
        np.zeros(len(excess), bool) if uncertainty is None else _above_the_median(uncertainty, usual)[1]
    )
    least = np.where(by_manifold, EXCESS_WITH_THE_MANIFOLD, least_excess)
    found = (far & (excess > least[:, None])).any(axis=1, keepdims=True)
    worst = np.nan_to_num(excess, nan=-np.inf).argmax(axis=1)
    return np.asarray(found & (np.arange(excess.shape[1]) == worst[:, None]))


def _above_the_median(values: FloatArray, usual: BoolArray) -> tuple[FloatArray, BoolArray]:
    """By how much, and whether that is far. The SD is from the median absolute deviation."""
    excess = values - np.median(values[usual], axis=0)
    return excess, excess > FAR * np.median(np.abs(excess[usual]), axis=0) / special.ndtri(0.75)
