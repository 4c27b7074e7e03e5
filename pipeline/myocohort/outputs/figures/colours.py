"""Colours that colour-blind readers can tell apart: Okabe and Ito's, and ColorBrewer's.

On every bull's-eye and map, red is weaker contraction and blue is stronger. Nothing else has those colours.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

GREY, INK, NO_VALUE = "#8a8f98", "#1c2430", "#c4c4c4"

WEAK, STRONG = "#b2182b", "#2166ac"

_SERIES = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#4d4d4d", "#f0e442")
_DIFFERENCE = (STRONG, "#4393c3", "#92c5de", "#d1e5f0", "#f7f7f7", "#fddbc7", "#f4a582", "#d6604d", WEAK)
_STRAIN = (STRONG, "#74add1", "#abd9e9", "#e0f3f8", "#ffffbf", "#fee090", "#fdae61", "#f46d43", WEAK)
_SIGNED = ("#01665e", "#5ab4ac", "#c7eae5", "#f5f5f5", "#f6e8c3", "#d8b365", "#8c510a")
_AMOUNT = ("#fcfbfd", "#dadaeb", "#9e9ac8", "#6a51a3", "#3f007d")
_CONTRACTION = ("stronger", "weaker")


def series_colour(position: int) -> str:
    return _SERIES[position % len(_SERIES)]


def rgb(colours: Iterable[str]) -> NDArray[Any]:
    """(colour, 3), from 0 to 1."""
    return np.array([list(bytes.fromhex(colour[1:])) for colour in colours]) / 255


def as_text(colour: NDArray[Any]) -> str:
    return "#" + bytes(np.rint(255 * colour).astype(np.uint8)).hex()


@dataclass(frozen=True)
class Scale:
    """One colour scale for all the panels of a figure. `clipped` says that values lie beyond its ends.

    A scale of contraction has words at its `ends`, and no signs, so it serves shortening and thickening
    alike. It takes a higher value as weaker; a bull's-eye that `thickens` is coloured the other way round.
    """

    label: str
    low: float
    high: float
    stops: tuple[str, ...]
    clipped: bool = False
    ends: tuple[str, str] | None = None

    @classmethod
    def of_strain(cls, label: str, values: ArrayLike, percentile: float = 100) -> "Scale":
        """For strain itself: from the strongest, in blue, to no contraction, in red."""
        end, clipped = _end(values, percentile)
        return cls(label, -end, 0, _STRAIN, clipped, _CONTRACTION)

    @classmethod
    def centred(cls, label: str, values: ArrayLike, percentile: float = 100) -> "Scale":
        """For a difference, a slope or a z-score of strain. White is none."""
        end, clipped = _end(values, percentile)
        return cls(label, -end, end, _DIFFERENCE, clipped, _CONTRACTION)

    @classmethod
    def signed(cls, label: str, values: ArrayLike, percentile: float = 100) -> "Scale":
        """For what has a sign but is not contraction, such as shear or a model's weights: green and brown."""
        end, clipped = _end(values, percentile)
        return cls(label, -end, end, _SIGNED, clipped)

    @classmethod
    def from_zero(cls, label: str, values: ArrayLike, percentile: float = 100) -> "Scale":
        """For an amount, such as an SD: the darker the purple, the more."""
        end, clipped = _end(values, percentile)
        return cls(label, 0, end, _AMOUNT, clipped)

    @property
    def ticks(self) -> list[float]:
        return np.linspace(self.low, self.high, 5).tolist()

    def colours(self, values: NDArray[Any]) -> NDArray[Any]:
        """(..., 3), from 0 to 1."""
        at = np.linspace(self.low, self.high, len(self.stops))
        found = np.stack([np.interp(values, at, channel) for channel in rgb(self.stops).T], axis=-1)
        return np.where(np.isfinite(found), found, rgb([NO_VALUE]))


def _end(values: ArrayLike, percentile: float) -> tuple[float, bool]:
    """A round number that covers so many per cent of the values, and whether any are larger."""
    sizes = np.abs(np.asarray(values)[np.isfinite(values)])
    size = float(np.percentile(sizes, percentile)) if sizes.any() else 1.0
    size = size or float(sizes.max())
    steps = 10 ** np.floor(np.log10(size)) * np.array([1, 1.2, 1.6, 2, 2.4, 3, 4, 5, 6, 8, 10.0])
    end = float(steps[np.argmax(steps >= size)])
    return end, bool((sizes > end).any())
