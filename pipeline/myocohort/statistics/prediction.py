"""What a reference group predicts for one more subject, by least squares and from sums alone.

With k terms fitted to n subjects, (y - x'b) / (s sqrt(1 + x'(X'X)^-1 x)) has Student's distribution with
n - k degrees of freedom. Its centiles are therefore right for a reference of any size.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from myocohort.arrays import BoolArray, FloatArray

_FEWEST_DEGREES = 3
_PRIOR_DEGREES = np.geomspace(20, 0.05, 200)
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Sums:
    """X'X (term, term), X'Y (term, feature) and each feature's sum of squares. The first term is constant."""

    gram: FloatArray
    cross: FloatArray
    squares: FloatArray

    @classmethod
    def of(cls, terms: FloatArray, values: FloatArray) -> "Sums":
        return cls(terms.T @ terms, terms.T @ values, np.sum(values**2, axis=0))

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(self.gram + other.gram, self.cross + other.cross, self.squares + other.squares)

    @property
    def subjects(self) -> int:
        return round(self.gram[0, 0])


@dataclass(frozen=True)
class Prediction:
    """Student's distribution for each subject and feature. `degrees` is (subject, 1)."""

    expected: FloatArray
    scale: FloatArray
    degrees: FloatArray

    def t(self, values: FloatArray) -> FloatArray:
        """NaN for a feature that does not vary in the reference."""
        return (values - self.expected) / np.where(self.scale > 0, self.scale, np.nan)

    def range(self) -> tuple[FloatArray, FloatArray]:
        """In which 95 % of subjects lie."""
        half = special.stdtrit(self.degrees, 0.975) * self.scale
        return self.expected - half, self.expected + half


def predict(
    sums: Sums,
    terms: FloatArray,
    used: BoolArray,
    values: FloatArray,
    inside: BoolArray,
    moderate: bool = False,
    sites: BoolArray | None = None,
) -> Prediction:
    """For subjects with `terms` (subject, term), of which each is adjusted for those that are `used`.

    A subject that is `inside` the sums, with its `values` (subject, feature), is predicted from the others.
    With `moderate`, the features' variances borrow strength from each other.

    `sites` (term,) marks the indicators of two or more sites, if the subjects are from none of them. They are
    then expected at the mean of those sites, and their own site may be as far from it as those are.
    """
    expected, residual, between = np.zeros((3, *values.shape))
    inflation, degrees, by_chance = np.zeros((3, len(values), 1))
    if sites is not None:
        terms, used = np.where(sites, 1 / sites.sum(), terms), used | sites
    patterns, pattern_of = np.unique(used, axis=0, return_inverse=True)
    for number, pattern in enumerate(patterns):
        rows = pattern_of == number
        root = _inverse_root(sums.gram[np.ix_(pattern, pattern)])
        fitted, whitened = root @ sums.cross[pattern], terms[np.ix_(rows, pattern)] @ root.T
        expected[rows], residual[rows] = whitened @ fitted, sums.squares - np.sum(fitted**2, axis=0)
        inflation[rows], degrees[rows] = (
            1 + np.sum(whitened**2, axis=1, keepdims=True),
            sums.subjects - len(root),
        )
        if sites is not None:
            of_sites = root[:, sites[pattern]].T
            between[rows], by_chance[rows] = (
                (of_sites @ fitted).var(axis=0, ddof=1),
                of_sites.var(axis=0, ddof=1).sum(),
            )

    free = 2 - inflation[inside]
    inflation[inside] = 1 / np.where(free > _ROUNDING, free, np.nan)
    error = values[inside] - expected[inside]
    expected[inside] = values[inside] - error * inflation[inside]
    residual[inside] -= error**2 * inflation[inside]
    degrees[inside] -= 1

    degrees[degrees < _FEWEST_DEGREES] = np.nan
    variance = np.where(residual <= _ROUNDING**1.5 * sums.squares, 0, residual) / degrees
    if moderate:
        variance, degrees = _moderated(variance, degrees)
    if sites is not None:
        return _widened(expected, variance * inflation, degrees, between, variance * by_chance, sites.sum())
    return Prediction(expected, np.sqrt(variance * inflation), degrees)


def _widened(
    expected: FloatArray,
    within: FloatArray,
    degrees: FloatArray,
    between: FloatArray,
    by_chance: FloatArray,
    sites: int,
) -> Prediction:
    """Adds tau^2 (1 + 1 / sites), where tau^2 is the variance `between` the sites' means beyond chance.

    Few sites tell it poorly. Satterthwaite's degrees of freedom allow for that.
    """
    added = np.maximum(between - by_chance, 0) * (1 + 1 / sites)
    total = within + added
    share = np.mean(added / np.where(total > 0, total, 1), axis=1, keepdims=True)
    return Prediction(expected, np.sqrt(total), 1 / ((1 - share) ** 2 / degrees + share**2 / (sites - 1)))


def z_score(t: FloatArray, degrees: FloatArray) -> FloatArray:
    """The normal deviate with the same centile."""
    return -np.sign(t) * special.ndtri(np.maximum(special.stdtr(degrees, -np.abs(t)), 1e-300))


def _inverse_root(gram: FloatArray) -> FloatArray:
    """R, (rank, term), such that R'R is an inverse of the matrix. Terms may be empty or repeat others."""
    sizes = np.sqrt(np.where(gram.diagonal() > _ROUNDING, gram.diagonal(), np.inf))
    values, vectors = np.linalg.eigh(gram / np.outer(sizes, sizes))
    kept = values > _ROUNDING
    return (vectors[:, kept] / np.sqrt(values[kept])).T / sizes


def _moderated(variance: FloatArray, degrees: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Empirical Bayes (Smyth, Stat Appl Genet Mol Biol 2004). The more the features' variances differ beyond
    chance, the fewer degrees of freedom their prior has; it never has more than 20."""
    logs = np.log(np.where(variance > 0, variance, np.nan))
    known = np.isfinite(logs)
    count = np.maximum(known.sum(axis=1, keepdims=True), 1)
    mean = np.sum(logs, axis=1, where=known, keepdims=True) / count
    excess = np.sum((logs - mean) ** 2, axis=1, where=known, keepdims=True) / count - special.polygamma(
        1, degrees / 2
    )
    prior = np.interp(excess, special.polygamma(1, _PRIOR_DEGREES / 2), _PRIOR_DEGREES)
    typical = np.exp(mean - _log_bias(degrees) + _log_bias(prior))
    return known * (prior * typical + degrees * variance) / (prior + degrees), degrees + prior


def _log_bias(degrees: FloatArray) -> FloatArray:
    """The mean logarithm of a chi-squared over its degrees of freedom."""
    return special.digamma(degrees / 2) - np.log(degrees / 2)
