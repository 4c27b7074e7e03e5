"""The stored models, one outcome at a time."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from myocohort.analyses.quantities import under_all_definitions
from myocohort.analyses.wording import by_importance
from myocohort.arrays import BoolArray
from myocohort.measures.declaration import Measure
from myocohort.measures.registry import MEASURES
from myocohort.outputs import words
from myocohort.outputs.results import Results
from myocohort.outputs.stored import Stored
from myocohort.statistics.comparison import TESTED

ESTIMATES = {"linear": "slope", "logistic": "odds ratio", "cox": "hazard ratio"}


@dataclass(frozen=True)
class StoredOutcome:
    """Calling it reads a variable at that outcome. Measures are named by their position."""

    group: Stored
    position: int

    def __call__(self, name: str) -> NDArray[Any]:
        return self.group(name, outcome=self.position)

    def text(self, name: str) -> str:
        return str(self.group.labels(name)[self.position])

    def measure(self, at: int) -> Measure:
        return MEASURES[self.group.labels("measure")[at]]

    @property
    def name(self) -> str:
        return words.spaced(self.text("outcome"))

    @property
    def model(self) -> str:
        return self.text("model")

    @property
    def per_sd(self) -> str:
        return f"{words.capital(ESTIMATES[self.model])} per SD"

    @property
    def suffix(self) -> str:
        return f"-{self.position + 1}" if self.position else ""

    @property
    def tested(self) -> list[int]:
        return np.flatnonzero(self("verdict") == TESTED).tolist()

    @property
    def found(self) -> list[int]:
        """The measures with a finding, the most important first."""
        return self._ranked(self("finding"))

    @property
    def shown(self) -> list[int]:
        """The measures that get curves: the findings, or without any the main measures."""
        return (self.found or self._ranked(self("verdict") == TESTED))[:3]

    @property
    def digits(self) -> int:
        sizes = np.abs(self("estimate")[self.tested])
        return words.digits_for(sizes.max()) if self.model == "linear" else 2

    def definitions_with_finding(self, at: int) -> BoolArray | None:
        """Of the same direction. None for a measure that depends on no definition."""
        if "p_by_definition" not in self.group or np.isnan(self("p_by_definition")[at]).all():
            return None
        none = 0 if self.model == "linear" else 1
        alike = (self("estimate_by_definition")[at] > none) == (self("estimate")[at] > none)
        return alike & (self("corrected_p_by_definition")[at] <= self.group.attrs["alpha"])

    def found_at(self, level: str) -> BoolArray:
        """(strain or direction, place): the findings; in the right ventricle, under every definition."""
        found = self(f"{level}_corrected_p") <= self.group.attrs["alpha"]
        return found if level == "segment" else under_all_definitions(found, self(f"{level}_correlation"))

    def _ranked(self, among: BoolArray) -> list[int]:
        return by_importance(self.group, among, -np.log(self("p").clip(1e-300)))


def outcomes_of(results: Results) -> list[StoredOutcome]:
    group = results["outcomes"]
    return [StoredOutcome(group, position) for position in range(len(group.labels("outcome")))]
