"""P-values that are corrected for many comparisons by the maximum statistic (Westfall and Young, 1993).

A map is a set of features that are looked at together, such as one strain at every point. There are two
schemes of shuffling. Permuting within sites is right for any distribution, if the groups have the same
spread; flipping signs is right for any spreads, if the distribution is symmetric. The larger p-value counts.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy.special import stdtr

from myocohort.arrays import BoolArray, FloatArray, IntArray
from myocohort.seeds import generator
from myocohort.statistics.contrast import Contrast, t_statistic

_SHUFFLES_AT_ONCE = 125
# A shuffle that reproduces the groups must count as reaching their statistic, whatever the rounding.
_TIE = 1 - 1e-9
_LEAST_SPREAD = 1e-6
_WORTH_SCREENING = 100
# Single precision gives a t far more closely than this, until it is so large that its variance cancels.
_NEARLY, _SURE_T = 0.999, 30


def shuffle_keys(seed: int, shuffles: int, cohort: int, rows: IntArray) -> Iterator[FloatArray]:
    """Blocks of random keys, (shuffle, subject), for some `rows` of a cohort.

    Maps of the same subjects thus see the same shuffles, so their dependence is allowed for.
    """
    for start in range(0, shuffles, _SHUFFLES_AT_ONCE):
        block = min(_SHUFFLES_AT_ONCE, shuffles - start)
        yield generator(seed, "groups", start).random((block, cohort))[:, rows]


def map_maxima(
    contrast: Contrast, residuals: FloatArray, starts: IntArray, keys: Iterable[FloatArray]
) -> FloatArray:
    """The largest |t| of each map, (scheme, 1 + shuffle, map): for the true groups, then each shuffle.

    The maps lie side by side in `residuals`, (subject, feature), from the columns `starts`. Large ones are
    searched in single precision, and only the features that may be the largest are computed in double.
    """

    many = len(residuals) >= _WORTH_SCREENING and residuals.shape[1] >= 4 * _SHUFFLES_AT_ONCE * len(starts)
    rough = (residuals / np.abs(residuals).max(axis=0).clip(1e-300)).astype(np.float32) if many else None

    def largest(regressors: FloatArray) -> FloatArray:
        values, places = residuals, starts
        if rough is not None:
            kept = _contenders(contrast, regressors, rough, starts)
            values, places = residuals[:, kept], np.searchsorted(kept, starts)
        return np.maximum.reduceat(np.abs(t_statistic(*contrast.fit(regressors, values))), places, axis=1)

    blocks = [[largest(contrast.regressor[None])] * 2]
    blocks += [[largest(contrast.shuffled(block)), largest(contrast.flipped(block))] for block in keys]
    return np.concatenate(blocks, axis=1)


def _contenders(contrast: Contrast, regressors: FloatArray, rough: FloatArray, starts: IntArray) -> IntArray:
    """The features that may be the largest of their map in some shuffle, as single precision shows them."""
    t = np.abs(t_statistic(*contrast.fit(regressors / np.abs(contrast.regressor).max(), rough)))
    bar = np.minimum(_NEARLY * np.maximum.reduceat(t, starts, axis=1), _SURE_T)
    return np.flatnonzero(~(t < bar.repeat(np.diff(starts, append=t.shape[1]), axis=1)).all(axis=0))


def p_values(t: FloatArray, maps: IntArray, maxima: FloatArray) -> FloatArray:
    """How often the largest statistic of its map reaches each |t|. `maps` has the number of each one's."""
    below = np.empty(len(t))
    for index in np.unique(maps):
        reach, schemes = np.abs(t[maps == index]) * _TIE, np.sort(maxima[..., index])
        below[maps == index] = np.min([np.searchsorted(scheme, reach) for scheme in schemes], axis=0)
    return (maxima.shape[1] - below) / maxima.shape[1]


def overall_maxima(maxima: FloatArray) -> FloatArray:
    """What each map's |t| is compared with to correct for all maps at once, in the shape of `maxima`.

    A map of many points has larger maxima than one of a few zones, and would drown it. So each map's are
    standardised, the largest is taken over the maps, and that is put back on each map's own scale. It is done
    in logarithms, since the maxima of a very small group have a long tail.
    """
    logs = np.log1p(maxima)
    centre, scale = logs.mean(axis=1, keepdims=True), logs.std(axis=1, keepdims=True) + _LEAST_SPREAD
    return np.expm1(centre + scale * ((logs - centre) / scale).max(axis=2, keepdims=True))


def step_down(maxima: FloatArray, freedom: FloatArray | float) -> FloatArray:
    """The corrected p-value of each map, where a map is one feature with so many degrees of `freedom`.

    The strongest is compared with the strongest of all, the next with the strongest of the rest, and so on. A
    real difference in one feature thus does not raise the bar for the others. Strength is Student's p-value:
    a scale that was learnt from the shuffles would make the result depend far more on the seed.
    """
    freedom = np.broadcast_to(freedom, maxima.shape[2:])
    order = np.argsort(stdtr(freedom, -maxima[0, 0]), kind="stable")
    maxima, freedom = maxima[..., order], freedom[order]
    # Of features with the same freedom, only one that is the largest from there on can have the least tail.
    matters = np.zeros(maxima.shape, bool)
    for alike in (freedom == each for each in np.unique(freedom)):
        own = maxima[..., alike]
        matters[..., alike] = own >= np.maximum.accumulate(own[..., ::-1], axis=2)[..., ::-1]
    matters[:, 0] = True
    tails = np.ones(maxima.shape)
    tails[matters] = stdtr(np.broadcast_to(freedom, maxima.shape)[matters], -maxima[matters])
    rest = np.minimum.accumulate(tails[..., ::-1], axis=2)[..., ::-1]
    reached = (rest * _TIE <= tails[:, :1]).mean(axis=1).max(axis=0)
    return np.maximum.accumulate(reached)[np.argsort(order)]


def holm(p: FloatArray) -> FloatArray:
    """Holm's correction of p-values of any shape, as one family. NaN stands for no test, and stays."""
    flat = p.ravel()
    order = np.argsort(flat)
    corrected = np.maximum.accumulate(flat[order] * (np.isfinite(flat).sum() - np.arange(flat.size)))
    return np.minimum(corrected, 1)[np.argsort(order)].reshape(p.shape)


def corrected(
    p: FloatArray,
    t: FloatArray,
    freedom: FloatArray,
    few: BoolArray,
    maps: IntArray,
    maxima: FloatArray | None,
) -> FloatArray:
    """The p-values of one family of tests, all (test), corrected together. `maps` index the `maxima`.

    Without maxima it is Holm's correction. It is at least Holm's where a `few` subjects decide a test, since
    shuffles then understate its tail. It is never below the raw p-value, so that no finding stands beside an
    interval that holds zero.
    """
    if maxima is None:
        return holm(p)
    used, maps = np.unique(maps, return_inverse=True)
    if len(used) == len(p):
        shuffled = step_down(maxima[..., used[maps]], freedom)
    else:
        shuffled = p_values(t, maps, overall_maxima(maxima[..., used]))
    return np.maximum(shuffled, np.where(few, holm(p), p))
