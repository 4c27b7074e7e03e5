"""Pairs of groups compared in several columns, each of which has its own missing values and strata."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from myocohort.arrays import BoolArray, FloatArray, IntArray
from myocohort.statistics.contrast import Contrast, NotComparable, estimate, within_sites
from myocohort.statistics.permutation import map_maxima, shuffle_keys, step_down

TESTED = "tested"
NO_VALUES = "no subject has these values"

_NUMBERS = ("difference", "low", "high", "effect_size", "effect_size_low", "effect_size_high", "p")


@dataclass(frozen=True)
class Columns:
    """`values`, NaN where missing, and `strata` are (subject, column). `primary` is (column)."""

    values: FloatArray
    strata: IntArray
    primary: BoolArray

    def memory(self, pairs: int, shuffles: int) -> int:
        """The bytes that `compare_columns` needs."""
        subjects, columns = self.values.shape
        return 256 * 2**20 + 8 * (subjects * (6 * columns + 1000) + 10 * shuffles * pairs * columns)


def compare_columns(
    columns: Columns,
    groups: NDArray[Any],
    pairs: Sequence[tuple[str, str]],
    covariates: FloatArray,
    seed: int,
    shuffles: int,
) -> xr.Dataset:
    """The first group of each pair less the second, as variables (pair, column).

    The primary columns of all pairs are one family, and the others another. `verdict` is `TESTED`, or why
    there are no numbers.
    """
    shape = len(pairs), len(columns.primary)
    numbers, verdict = np.full((len(_NUMBERS), *shape), np.nan), np.full(shape, TESTED, object)
    maxima, freedom = np.zeros((2, 1 + shuffles, *shape)), np.zeros(shape)
    informative = np.zeros(shape, np.int64)
    for pair, (group, reference) in enumerate(pairs):
        for rows, alike in _alike(columns.values, columns.strata, np.isin(groups, (group, reference))):
            try:
                if not len(rows):
                    raise NotComparable(NO_VALUES)
                contrast = Contrast.of(
                    groups[rows] == group, columns.strata[rows, alike[0]], covariates[rows]
                )
            except NotComparable as reason:
                verdict[pair, alike] = str(reason)
                continue
            residuals = contrast.residuals(columns.values[np.ix_(rows, alike)])
            varies = residuals.any(axis=0)
            verdict[pair, alike[~varies]] = "the values do not vary, other than with site and covariates"
            effect = estimate(contrast, residuals)
            found = (
                effect.difference,
                effect.interval,
                effect.effect_size,
                effect.effect_size_interval,
                effect.p,
            )
            numbers[:, pair, alike[varies]] = np.column_stack(found)[varies].T
            keys = shuffle_keys(seed, shuffles, len(groups), rows)
            maxima[:, :, pair, alike] = map_maxima(contrast, residuals, range(len(alike)), keys)
            freedom[pair, alike] = contrast.freedom()
            informative[pair, alike] = contrast.informative
    corrected = np.full(shape, np.nan)
    for family in (columns.primary, ~columns.primary):
        if (members := (verdict == TESTED) & family).any():
            corrected[members] = step_down(maxima[:, :, members], freedom[members])
    variables = dict(zip(_NUMBERS, numbers, strict=True))
    # Never below the raw p-value, so that no finding stands beside an interval that holds zero.
    variables |= {"corrected_p": np.maximum(corrected, variables["p"]), "verdict": verdict}
    variables["n_informative"] = informative
    return xr.Dataset({name: (("pair", "column"), values) for name, values in variables.items()})


def slopes_along(
    column: FloatArray, values: FloatArray, strata: IntArray, covariates: FloatArray
) -> FloatArray:
    """(4, column): the slope of `values` against one `column`, the ends of its interval, and its p-value.

    `values` and `strata` are as in `Columns`. NaN where there can be no test.
    """
    found = np.full((4, values.shape[1]), np.nan)
    for rows, alike in _alike(values, strata, np.isfinite(column)):
        try:
            contrast = Contrast.along(column[rows], strata[rows, alike[0]], covariates[rows], "the column")
        except NotComparable:
            continue
        effect = estimate(contrast, contrast.residuals(values[np.ix_(rows, alike)]))
        found[:, alike] = np.c_[effect.difference, effect.interval, effect.p].T
    return found


def _alike(values: FloatArray, strata: IntArray, among: BoolArray) -> list[tuple[IntArray, IntArray]]:
    """Rows, and the columns that have values for just those rows in the same strata: these share a model."""
    strata = np.where(np.isfinite(values) & among[:, None], strata, -1).T
    shared = defaultdict(list)
    for column, own in enumerate(strata):
        shared[own.tobytes()].append(column)
    return [(np.flatnonzero(strata[each[0]] >= 0), np.array(each)) for each in shared.values()]


def levelled(values: FloatArray, routes: NDArray[Any], groups: NDArray[Any]) -> FloatArray:
    """(subject), less the offset of each route from the average one, as it shows within groups."""
    if len(known := np.unique(routes)) < 2:
        return values
    by_route = (routes[:, None] == known).astype(float)
    contrasted = within_sites(by_route, np.unique(groups, return_inverse=True)[1])
    return values - (by_route - by_route.mean(axis=0)) @ np.linalg.lstsq(contrasted, values, rcond=1e-10)[0]
