"""The reference group as sums, from which any subject's expected values follow without the group itself."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import xarray as xr

from myocohort.analyses.norms.adjustment import NUMBERS, Terms
from myocohort.analyses.norms.quantities import ScoredQuantity
from myocohort.arrays import BoolArray, FloatArray, Values
from myocohort.statistics.prediction import Prediction, Sums, predict

FEWEST_SUBJECTS = 10
_FEWEST_FOR_EACH_SITE = 3
AT_A_NEW_SITE = np.sqrt(2)
"""Where nothing tells how far sites differ, a new site's bias is taken to double the variance."""

Norms = dict[tuple[str, str], Sums]
"""By the name of a quantity and a route. Routes are never pooled."""


@dataclass(frozen=True)
class Expectation:
    """One quantity's `prediction`, which is NaN for a subject without the values or without a reference.

    All else is (subject,): whether the reference was measured by the `same_route`, how many `others` it has,
    and whether the subject was `adjusted` for each covariate.
    """

    quantity: ScoredQuantity
    prediction: Prediction
    same_route: BoolArray
    others: FloatArray
    adjusted: dict[str, BoolArray]


def norms_of(quantities: Iterable[ScoredQuantity], matrix: FloatArray, members: BoolArray) -> Norms:
    """The part of the sums that comes from some subjects, of whom the `members` are of the reference."""
    norms = {}
    for each in quantities:
        routes, terms = np.where(members, each.routes, ""), _with_whole(matrix, each)
        for route in set(routes) - {""}:
            norms[each.name, route] = Sums.of(terms[routes == route], each.features[routes == route])
    return norms


def _with_whole(matrix: FloatArray, quantity: ScoredQuantity) -> FloatArray:
    return matrix if quantity.whole is None else np.c_[matrix[:, 0], quantity.whole, matrix[:, 2:]]


@dataclass(frozen=True)
class Reference:
    terms: Terms
    norms: Norms

    @classmethod
    def of(cls, terms: Terms, parts: Iterable[Norms]) -> "Reference":
        total: Norms = {}
        for part in parts:
            total |= {key: total[key] + sums if key in total else sums for key, sums in part.items()}
        return cls(
            terms, {key: total[key] for key in sorted(total) if total[key].subjects >= FEWEST_SUBJECTS}
        )

    def expect(self, quantity: ScoredQuantity, matrix: FloatArray, members: BoolArray) -> Expectation:
        """A route that the reference lacks is compared with its commonest."""
        values, routes, terms = quantity.features, quantity.routes, _with_whole(matrix, quantity)
        known = {route: sums for (name, route), sums in self.norms.items() if name == quantity.name}
        expected, scale = np.full((2, *values.shape), np.nan)
        degrees, moderate = np.full((len(values), 1), np.nan), quantity.whole is not None
        same, others, adjusted = np.zeros(len(values), bool), np.zeros(len(values)), dict[str, BoolArray]()
        for route in set(routes) - {""} if known else ():
            rows = routes == route
            sums = known.get(route) or max(known.values(), key=lambda each: each.subjects)
            inside = members[rows] & (route in known)
            usable = self.terms.usable(terms[rows], sums.gram[0], inside, quantity.ventricle)
            used, sites = self.terms.used(usable), self.terms.sites(sums.gram[0], quantity.ventricle)
            # A model without sites has their spread in its residual, which serves if each has few subjects.
            apart = not quantity.is_regional and 1 < sites.sum() <= sums.subjects / _FEWEST_FOR_EACH_SITE
            elsewhere = ~usable[f"{quantity.ventricle}_site"] & ~inside
            new = elsewhere & apart
            for own, among in ((~new, None), (new, sites)):
                if len(at := np.flatnonzero(rows)[own]):
                    part = predict(sums, terms[at], used[own], values[at], inside[own], moderate, among)
                    expected[at], scale[at], degrees[at] = part.expected, part.scale, part.degrees
            if sites.sum() == 1 and not quantity.is_regional:
                scale[np.flatnonzero(rows)[elsewhere]] *= AT_A_NEW_SITE
            same[rows], others[rows] = route in known, sums.subjects - inside
            for name, whose in usable.items():
                adjusted.setdefault(name, np.zeros(len(values), bool))[rows] = whose
        return Expectation(quantity, Prediction(expected, scale, degrees), same, others, adjusted)

    def variables(self) -> Values:
        """As the group `norms` holds them."""
        names, routes = zip(*self.norms, strict=True)
        sums = list(self.norms.values())
        return {
            "term": self.terms.labels,
            "covariate": NUMBERS,
            "covariate_range": self.terms.ranges,
            "norm_quantity": names,
            "norm_route": routes,
            "norm_features": [len(each.squares) for each in sums],
            "term_products": np.array([each.gram for each in sums]),
            "feature_products": np.hstack([each.cross for each in sums]),
            "feature_squares": np.hstack([each.squares for each in sums]),
        }

    @classmethod
    def stored(cls, group: xr.Dataset) -> "Reference":
        levels = tuple(label for label in group["term"].values.tolist() if "=" in label)
        ends = np.cumsum(group["norm_features"].values)[:-1]
        parts = (
            np.split(group[name].values, ends, axis=-1) for name in ("feature_products", "feature_squares")
        )
        keys = zip(group["norm_quantity"].values.tolist(), group["norm_route"].values.tolist(), strict=True)
        sums = map(Sums, group["term_products"].values, *parts)
        return cls(Terms(levels, group["covariate_range"].values), dict(zip(keys, sums, strict=True)))
