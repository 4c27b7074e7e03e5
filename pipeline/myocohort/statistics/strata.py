"""Who is compared with whom, where subjects differ in their site and in how they were measured."""

from dataclasses import dataclass

import numpy as np

from myocohort.arrays import BoolArray, FloatArray, IntArray
from myocohort.statistics.contrast import within_sites


@dataclass(frozen=True)
class Strata:
    """Subjects are compared within a site and a route of measurement. All arrays are (subject).

    A stratum in which the tested column does not vary, such as one of patients alone, would say nothing. Its
    subjects are `strays`, and join the largest stratum of their site in which it does vary. `route` is then
    that stratum's, and `own_route` their own. Those who find none to join are not `compared`.
    """

    stratum: IntArray
    route: IntArray
    own_route: IntArray
    compared: BoolArray

    @classmethod
    def of(cls, sites: IntArray, routes: IntArray, column: FloatArray) -> "Strata":
        cells, cell, sizes = np.unique(np.c_[sites, routes], axis=0, return_inverse=True, return_counts=True)
        spread = np.bincount(cell, within_sites(column[:, None], cell)[:, 0] ** 2)
        varies, joined = spread > 1e-20 * (column @ column), np.arange(len(cells))
        for idle in np.flatnonzero(~varies):
            if (hosts := sizes * (varies & (cells[:, 0] == cells[idle, 0]))).any():
                joined[idle] = hosts.argmax()
        cell = joined[cell]
        return cls(np.unique(cell, return_inverse=True)[1], cells[cell, 1], routes, varies[cell])

    @property
    def strays(self) -> BoolArray:
        return self.route != self.own_route

    @property
    def offsets(self) -> BoolArray:
        """(subject, k): the strays of each route, for `Contrast`. A lone one can tell no offset."""
        marks = self.strays[:, None] & (self.own_route[:, None] == np.unique(self.own_route))
        return marks[:, marks.sum(axis=0) > 1]


def without_route_offsets(values: FloatArray, routes: IntArray, groups: IntArray) -> FloatArray:
    """(subject, feature), less the offset of each route from the average one, as it shows within groups."""
    if len(known := np.unique(routes)) < 2:
        return values
    by_route = (routes[:, None] == known).astype(float)
    contrasted = within_sites(by_route, np.unique(groups, return_inverse=True)[1])
    return values - (by_route - by_route.mean(axis=0)) @ np.linalg.lstsq(contrasted, values, rcond=1e-10)[0]
