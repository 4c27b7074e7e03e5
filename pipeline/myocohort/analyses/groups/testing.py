"""The task that compares the groups in one quantity."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from myocohort.analyses.groups.roster import Roster
from myocohort.analyses.quantities import Quantity, strata, with_routes
from myocohort.arrays import BoolArray, FloatArray
from myocohort.statistics.comparison import NO_VALUES
from myocohort.statistics.contrast import Contrast, Effect, NotComparable, estimate
from myocohort.statistics.permutation import map_maxima, shuffle_keys


@dataclass(frozen=True)
class Tested:
    """`maxima` is (scheme, 1 + shuffle, map)."""

    effect: Effect
    maxima: FloatArray
    confounding: float


@dataclass(frozen=True)
class Compared:
    """The features are maps, side by side from the columns `starts`.

    `subjects`, `mean` and `sd` have a row for each group. `tests` has one for each but the reference: a
    test, or why there is none.
    """

    starts: range
    subjects: list[int]
    mean: FloatArray
    sd: FloatArray
    tests: list[Tested | str]


def compare(quantity: Quantity, roster: Roster, groups: Sequence[str], seed: int, shuffles: int) -> Compared:
    maps = quantity.read(roster.rows)
    sites, members = strata(roster.sites, maps.routes), [maps.present & (roster.groups == n) for n in groups]
    mean, sd = np.full((2, len(groups), maps.values.shape[1]), np.nan)
    for index, member in enumerate(members):
        if member.sum() > 0:
            mean[index] = maps.values[member].mean(axis=0) + maps.blank
        if member.sum() > 1:
            sd[index] = maps.values[member].std(axis=0, ddof=1) + maps.blank

    def test(member: BoolArray) -> Tested | str:
        rows = np.flatnonzero(member | members[0])
        try:
            contrast = Contrast.of(member[rows], sites[rows], roster.covariates[rows])
        except NotComparable as reason:
            return with_routes(str(reason), maps.routes[rows])
        residuals = contrast.residuals(maps.values[rows])
        maxima = map_maxima(contrast, residuals, maps.starts, shuffle_keys(seed, shuffles, len(sites), rows))
        return Tested(estimate(contrast, residuals + maps.blank), maxima, contrast.confounding)

    tests = [test(member) if maps.present.any() else NO_VALUES for member in members[1:]]
    return Compared(maps.starts, [int(member.sum()) for member in members], mean, sd, tests)
