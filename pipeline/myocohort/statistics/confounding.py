"""How far a subject's site tells its age or its group."""

import numpy as np
from scipy.special import fdtrc

from myocohort.arrays import FloatArray, IntArray

_TABLES = 1999


def variance_by_site(values: FloatArray, sites: IntArray) -> tuple[float, float]:
    """The share of the variance that lies between sites, and the p-value of that analysis of variance.

    Both are NaN where there is one site or one value, and the p-value where every site has one subject.
    """
    _, sites, sizes = np.unique(sites, return_inverse=True, return_counts=True)
    if len(sizes) < 2 or np.ptp(values) == 0:
        return np.nan, np.nan
    within = np.mean((values - (np.bincount(sites, values) / sizes)[sites]) ** 2) / values.var()
    share, between, left = max(1 - within, 0.0), len(sizes) - 1, len(values) - len(sizes)
    ratio = share * left / (within * between) if within > 0 else np.inf
    return float(share), float(fdtrc(between, left, ratio)) if left else np.nan


def association(counts: IntArray, random: np.random.Generator) -> tuple[float, float]:
    """Cramér's V of a (site, group) table, from 0 to 1, and its p-value among tables with the same margins.

    Both are NaN where there is one site or one group.
    """
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if min(counts.shape) < 2:
        return np.nan, np.nan
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    observed = ((counts - expected) ** 2 / expected).sum()
    # Site after site draws its subjects from those who are left, a group at a time.
    left, by_chance = np.tile(counts.sum(axis=0), (_TABLES, 1)).T, np.zeros(_TABLES)
    for wanted, row in zip(counts.sum(axis=1), expected, strict=True):
        others = left.sum(axis=0)
        for group, usual in zip(left, row, strict=True):
            others -= group
            drawn = random.hypergeometric(group, others, wanted)
            by_chance += (drawn - usual) ** 2 / usual
            group -= drawn
            wanted = wanted - drawn
    strength = np.sqrt(observed / (counts.sum() * (min(counts.shape) - 1)))
    return float(strength), float(1 + np.sum(by_chance >= observed * (1 - 1e-9))) / (1 + _TABLES)
