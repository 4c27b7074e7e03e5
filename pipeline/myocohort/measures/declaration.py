"""What is declared of a measure."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, TypeAlias

import xarray as xr

Route: TypeAlias = Literal["meshes", "labels", "tracked", "automatic"]
ROUTES: dict[Route, str] = {
    "meshes": "meshes",
    "labels": "contours",
    "tracked": "tracking in cine MRI",
    "automatic": "automatic contours",
}
"""Each as it is named in a sentence, after "from"."""
BY_TRACKING = ("tracked", "automatic")
"""The routes whose values compare only within a stratum of the group `motion`."""
FOUND_RV_LABEL = 103
"""Marks a right ventricle that the segmenter found, in labels that a reader may give back.

It shows the septum, but is too inexact to measure. A number survives any editor, which a header does not.
"""

Formula: TypeAlias = Callable[[xr.Dataset], xr.DataArray]
"""From ventricles, named as in the store's `rv` or `motion` group and with `bsa`, to a value for each."""


@dataclass(frozen=True)
class Need:
    """Where `met` is false, a measure is missing for this `reason`."""

    met: Formula
    reason: str

    @classmethod
    def known(cls, variable: str, reason: str) -> "Need":
        return cls(lambda hearts: hearts[variable].notnull(), reason)


@dataclass(frozen=True)
class Measure:
    """`name` starts with the ventricle, `rv_` or `lv_`. `compute` gives values in `unit`, for each subject or
    for each subject and definition of strain.

    A value outside `plausible` raises a quality flag. `routes` are those that can give it. A `main` measure
    is in a run's summary, unless the subjects also have the one that it `yields_to`. Its `curve` has it in
    every frame. A `still` one is of end-diastole alone, so a cine's is its contours' own. Raise `version`
    whenever the formula changes, so that stores compute it again.
    """

    name: str
    label: str
    unit: str
    compute: Formula
    _: KW_ONLY
    meaning: str
    plausible: tuple[float, float]
    routes: Sequence[Route] = ("meshes", "tracked")
    needs: Sequence[Need] = ()
    digits: int = 1
    main: bool = False
    yields_to: str = ""
    curve: Formula | None = None
    still: bool = False
    version: int = 1

    @property
    def ventricle(self) -> str:
        return self.name.partition("_")[0]

    def digits_near(self, size: float) -> int:
        """The decimals to show of values of that size. A fetus's volumes need more than an adult's."""
        return self.digits + sum(0 < abs(size) < limit for limit in (10, 1) if self.unit in ("ml", "g"))

    @property
    def heading(self) -> str:
        return f"{self.label} ({self.unit})"
