"""The stored comparisons, one pair of groups at a time."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from myocohort.analyses.groups.variables import SOURCES
from myocohort.analyses.quantities import under_all_definitions
from myocohort.analyses.wording import measures_in
from myocohort.arrays import BoolArray, FloatArray
from myocohort.measures.declaration import Measure
from myocohort.outputs import words
from myocohort.outputs.results import Results
from myocohort.outputs.stored import Stored
from myocohort.uncertainty.floor import above_floor


@dataclass(frozen=True)
class _Pair:
    results: Results
    group: Stored
    position: int
    name: str
    reference: str

    @property
    def title(self) -> str:
        return f"{self.name} against {self.reference}"

    @property
    def suffix(self) -> str:
        """What keeps the names of its tables and figures apart from those of other pairs."""
        return f"-{self.position + 1}" if self.position else ""

    def __call__(self, variable: str, **picked: Any) -> NDArray[Any]:
        own = {
            dim: self.position for dim in ("pair", "contrast") if dim in self.group.declared[variable].dims
        }
        return self.group(variable, **own, **picked)


class PairByMeasure(_Pair):
    """Of the group `comparisons`."""

    @property
    def measures(self) -> list[Measure]:
        return measures_in(self.group)

    @property
    def verdicts(self) -> list[str]:
        return self("verdict").tolist()


class PairByPlace(_Pair):
    """Of the group `groups`. A store of 0.2.0 has no families, and only Green-Lagrange strain of the LV."""

    @property
    def verdicts(self) -> list[str]:
        names = [f"{source}_verdict" for source in SOURCES]
        return [verdict for name in names if name in self.group for verdict in self(name).tolist()]

    @property
    def lv_source(self) -> str:
        return "motion_engineering" if "motion_engineering_verdict" in self.group else "motion"

    @property
    def lv_strain(self) -> str:
        return "strain" if self.lv_source == "motion_engineering" else "Green-Lagrange strain"

    @property
    def has_points(self) -> bool:
        return bool(np.isfinite(self("strain_point_difference")).any())

    def rv_strain(self, kind: int) -> str:
        return words.MEASURES[self.group.labels("measure")[kind]].replace(" engineering", "")

    def p(self, stem: str) -> FloatArray:
        return self(f"{stem}_family_p_value" if f"{stem}_family_p_value" in self.group else f"{stem}_p_value")

    def found(self, stem: str) -> BoolArray:
        return self.p(stem) <= self.group.attrs["alpha"]

    def under_all_definitions(self, level: str) -> BoolArray:
        """(kind of strain, place): a finding of one sign under every definition."""
        return under_all_definitions(self.found(f"strain_{level}"), self(f"strain_{level}_difference"))


def pairs_of(results: Results) -> list[tuple[PairByMeasure | None, PairByPlace | None]]:
    """Each pair, as far as it is in either group of the store."""
    by_measure, by_place = {}, {}
    if stored := results.get("comparisons"):
        names = zip(stored.labels("pair_group"), stored.labels("pair_reference"), strict=True)
        by_measure = {pair: PairByMeasure(results, stored, at, *pair) for at, pair in enumerate(names)}
    if stored := results.get("groups"):
        pairs = [(name, stored.attrs["reference"]) for name in stored.labels("contrast")]
        by_place = {pair: PairByPlace(results, stored, at, *pair) for at, pair in enumerate(pairs)}
    return [(by_measure.get(pair), by_place.get(pair)) for pair in dict.fromkeys([*by_measure, *by_place])]


def meaningful_uncertainties(results: Results) -> list[str]:
    """A store of 0.2.0 has tests of the others too."""
    return above_floor(stored.dataset) if (stored := results.get("uncertainty")) else []
