"""One column against many features, each of which has its own missing values and routes of measurement."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from myocohort.arrays import BoolArray, FloatArray, IntArray, Values
from myocohort.statistics.contrast import Contrast, NotComparable, estimate, within_sites
from myocohort.statistics.outcome_models import Outcome, associate, informative
from myocohort.statistics.permutation import map_maxima
from myocohort.statistics.strata import Strata, without_route_offsets
from myocohort.statistics.survival import log_rank_scores

TESTED = "tested"
NO_VALUES = "no subject has these values"

Method: TypeAlias = Literal["difference", "slope", "change", "slope within", "outcome", "correlation"]
"""What is estimated of each feature.

A `difference` is between the subjects whose column is 1 and those whose column is 0, and a `slope` is against
the column. A `change` is the mean of values that are changes, and a `slope within` is that within persons. An
`outcome` is the column, modelled by one SD of the feature, and a `correlation` is the partial one with it.
"""


@dataclass(frozen=True)
class Sample:
    """What is known of the subjects besides the features. All arrays are (subject), or (subject, k).

    For an outcome that is an event, `column` is 1 or 0 and `model` is not linear; a Cox model has `times`.
    For a slope within persons, there is a row for each visit, and `sites` numbers the persons.
    """

    column: FloatArray
    sites: IntArray
    covariates: FloatArray
    times: FloatArray
    model: Literal["linear", "logistic", "cox"] = field(default="linear", kw_only=True)

    def __getitem__(self, rows: BoolArray | IntArray) -> "Sample":
        arrays = (getattr(self, each.name)[rows] for each in fields(self) if not each.kw_only)
        return Sample(*arrays, model=self.model)

    @property
    def varying(self) -> FloatArray:
        """What must differ between subjects for them to be compared. In a Cox model, two events do too."""
        return self.column * (1 + np.arange(len(self.column))) if self.model == "cox" else self.column


@dataclass(frozen=True)
class FeatureFits:
    """`columns` are (feature), with NaN for what is not known; `verdict` is `TESTED`, or why not.

    A ratio's `estimate`, `low` and `high` are ratios, and its `error` is that of its `logarithm`. `maxima` is
    (scheme, 1 + shuffle, map), or None where the method has no test by shuffling.
    """

    columns: dict[str, NDArray[Any]]
    maxima: FloatArray | None


_Found: TypeAlias = tuple[Values, Contrast | None]
_LEAST_LEFT = 0.05
_NUMBERS = ("estimate", "low", "high", "p", "t", "error", "freedom", "logarithm")
# With fewer degrees of freedom, one side of a contrast has at most about nine subjects.
_FEWEST_FREEDOMS = 15
# A model that fits exactly leaves only rounding as its error.
_EXACT_T = 1e5
_SHUFFLED = ("difference", "slope", "correlation")


def fit(
    method: Method,
    values: FloatArray,
    routes: IntArray,
    sample: Sample,
    maps: IntArray | None = None,
    keys: Callable[[IntArray], Iterable[FloatArray]] | None = None,
) -> FeatureFits:
    """`values`, NaN where missing, and `routes` are (subject, feature). For a change, route 0 is for the same
    route at both visits.

    `keys` gives the random keys of some rows. With it, the largest statistic of each map is noted for each
    shuffle. `maps` is (feature), rises from zero, and by default makes each feature a map of its own.
    """
    count = values.shape[1]
    maps = np.arange(count) if maps is None else maps
    columns: dict[str, NDArray[Any]] = {name: np.full(count, np.nan) for name in _NUMBERS}
    columns |= {
        "verdict": np.full(count, NO_VALUES, object),
        "n": np.zeros(count),
        "few": np.zeros(count, bool),
    }
    maxima = None

    def put(at: IntArray, found: Values) -> None:
        for name, numbers in found.items():
            columns.setdefault(name, np.full(count, np.nan))[at] = numbers

    for rows, alike in _alike(values, routes, method == "outcome"):
        own, known, by = sample[rows], values[np.ix_(rows, alike)], routes[rows, alike[0]]
        strata = _strata(method, by, own)
        put(alike, _described(method, known, own, strata))
        try:
            found, contrast = _METHODS[method](known, own, strata)
        except NotComparable as reason:
            columns["verdict"][alike] = _naming_routes(str(reason), own.sites, by)
            continue
        varies = np.broadcast_to(np.greater(found["error"], 0) & (np.abs(found["t"]) < _EXACT_T), len(alike))
        put(alike, {name: np.where(varies, numbers, np.nan) for name, numbers in found.items()})
        columns["verdict"][alike] = np.where(varies, TESTED, "the values do not vary beyond the model")
        if keys and contrast and method in _SHUFFLED:
            columns["few"][alike] = len(np.unique(own.column)) == 2 and contrast.freedom() < _FEWEST_FREEDOMS
            met, starts = np.unique(maps[alike], return_index=True)
            largest = map_maxima(contrast, contrast.residuals(known), starts, keys(rows))
            maxima = np.zeros((*largest.shape[:2], maps[-1] + 1)) if maxima is None else maxima
            maxima[..., met] = np.maximum(maxima[..., met], largest)
    return FeatureFits(columns, maxima)


def _alike(values: FloatArray, routes: IntArray, singly: bool) -> list[tuple[IntArray, IntArray]]:
    """Rows, and the features that have values for just those rows by the same routes: these share a model."""
    shared = defaultdict(list)
    for feature, (known, route) in enumerate(zip(np.isfinite(values).T, routes.T, strict=True)):
        if known.any():
            shared[feature if singly else np.where(known, route, -1).tobytes()].append(feature)
    return [(np.flatnonzero(np.isfinite(values[:, each[0]])), np.array(each)) for each in shared.values()]


def _strata(method: Method, routes: IntArray, sample: Sample) -> Strata:
    if method in ("change", "slope within"):
        return Strata(sample.sites, 0 * routes, routes * (method == "change"), np.ones(len(routes), bool))
    return Strata.of(sample.sites, routes, sample.varying)


def _naming_routes(reason: str, sites: IntArray, routes: IntArray) -> str:
    if len(np.unique(routes)) < 2:
        return reason
    if len(np.unique(sites)) == 1:
        return re.sub(r"\bsite(s?)\b", r"route\1 of measurement", reason)
    return f"{reason} (each route of measurement counts as a site)" if "site" in reason else reason


def _described(method: Method, values: FloatArray, sample: Sample, strata: Strata) -> Values:
    """What can be said without a model."""
    found: dict[str, Any] = {"n": len(values), "routes": len(np.unique(strata.route))}
    found |= {"strays": strata.strays.sum(), "offset_strays": strata.offsets.sum()}
    parts = {"": values}
    if method == "difference":
        level, own = without_route_offsets(values, strata.route, sample.column == 1), sample.column == 1
        parts = {"": level[own], "_reference": level[~own]}
        found |= {"n_group": own.sum(), "n_reference": (~own).sum()}
    elif method == "slope within":
        return found | {"n": (_spread_within(sample)[2] > 0).sum()}
    for suffix, part in parts.items():
        found[f"mean{suffix}"] = part.mean(axis=0) if len(part) else np.nan
        found[f"sd{suffix}"] = part.std(axis=0, ddof=1) if len(part) > 1 else np.nan
    return found if sample.model == "linear" else found | {"events": sample.column.sum()}


def _least_squares(contrast: Contrast, values: FloatArray, compared: BoolArray, per: Any = 1.0) -> _Found:
    effect = estimate(contrast, contrast.residuals(values))
    found = {
        "estimate": per * effect.difference,
        "low": per * effect.interval[:, 0],
        "high": per * effect.interval[:, 1],
        "error": per * effect.error,
        "p": effect.p,
        "t": effect.t,
        "freedom": effect.freedom,
        "n_informative": (compared & contrast.has_weight).sum(),
    }
    return found, contrast


def _difference(values: FloatArray, sample: Sample, strata: Strata) -> _Found:
    contrast = Contrast.of(sample.column == 1, strata.stratum, sample.covariates, strata.offsets)
    effect = estimate(contrast, contrast.residuals(values))
    low, high = effect.effect_size_interval.T
    sizes = {"effect_size": effect.effect_size, "effect_size_low": low, "effect_size_high": high}
    return {**_least_squares(contrast, values, strata.compared)[0], **sizes}, contrast


def _slope(values: FloatArray, sample: Sample, strata: Strata) -> _Found:
    contrast = Contrast.along(sample.column, strata.stratum, sample.covariates, "the column", strata.offsets)
    # What little the covariates then leave of the column may be no more than their own errors of measurement.
    if (contrast.regressor**2).sum() < _LEAST_LEFT * (
        within_sites(sample.column[:, None], strata.stratum) ** 2
    ).sum():
        raise NotComparable("the column cannot be told apart from the covariates")
    return _least_squares(contrast, values, strata.compared)


def _change(values: FloatArray, sample: Sample, strata: Strata) -> _Found:
    contrast = Contrast.through_zero(np.ones(len(values)), strata.offsets)
    return _least_squares(contrast, values, strata.compared)


def _spread_within(sample: Sample) -> tuple[IntArray, FloatArray, FloatArray]:
    """Each visit's person and its column less that person's mean, and each person's root sum of squares."""
    person = np.unique(sample.sites, return_inverse=True)[1]
    centred = within_sites(sample.column[:, None], person)[:, 0]
    spread = np.sqrt(np.bincount(person, centred**2))
    return person, centred, spread * (spread > 1e-6)


def _slope_within(values: FloatArray, sample: Sample, _: Strata) -> _Found:
    """Least squares with a level for each person. Each person is reduced to one row, so the error allows for
    slopes that differ between people."""
    person, centred, spread = _spread_within(sample)
    products, used = np.zeros((len(spread), values.shape[1])), spread > 0
    np.add.at(products, person, centred[:, None] * values)
    return _least_squares(
        Contrast.through_zero(spread[used]), products[used] / spread[used, None], used[used]
    )


def _outcome(values: FloatArray, sample: Sample, strata: Strata) -> _Found:
    (measure,) = values.T
    if sample.model == "linear":
        along = partial(Contrast.along, sites=strata.stratum, covariates=sample.covariates)
        contrast = along(measure, name="the measure", offsets=strata.offsets)
        along(sample.column, name="the outcome")
        return _least_squares(contrast, sample.column[:, None], strata.compared, measure.std(ddof=1))
    outcome = Outcome(sample.model, sample.column, sample.times)
    found = associate(measure, outcome, strata.stratum, np.c_[sample.covariates, strata.offsets])
    ratios = np.exp(found.logarithm + ndtri(0.975) * found.error * np.array([0, -1, 1]))
    return {
        **dict(zip(("estimate", "low", "high"), ratios, strict=True)),
        "logarithm": found.logarithm,
        "error": found.error,
        "freedom": np.inf,
        "t": found.logarithm / found.error,
        "p": 2 * ndtr(-abs(found.logarithm) / found.error),
        "hazards_p": found.hazards_p,
        "n_informative": (found.informative & strata.compared).sum(),
    }, None


def _correlation(values: FloatArray, sample: Sample, strata: Strata) -> _Found:
    """A model at each of a thousand points, for each of a thousand shuffles, would take too long. So each
    feature is regressed on a score: the outcome itself, or for a time to an event its log-rank score."""
    scores = sample.column
    if sample.model != "linear":
        informative(Outcome(sample.model, scores, sample.times), strata.stratum, sample.covariates)
    if sample.model == "cox":
        scores = log_rank_scores(sample.times, scores, strata.stratum)
    contrast = Contrast.along(scores, strata.stratum, sample.covariates, "the outcome", strata.offsets)
    sizes = np.linalg.norm(contrast.residuals(values), axis=0)
    per = np.linalg.norm(contrast.regressor) / np.where(sizes > 0, sizes, np.inf)
    found, _ = _least_squares(contrast, values, strata.compared, per)
    return {**found, "low": np.maximum(found["low"], -1), "high": np.minimum(found["high"], 1)}, contrast


_METHODS: dict[Method, Callable[[FloatArray, Sample, Strata], _Found]] = {
    "difference": _difference,
    "slope": _slope,
    "change": _change,
    "slope within": _slope_within,
    "outcome": _outcome,
    "correlation": _correlation,
}
