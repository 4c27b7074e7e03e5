"""The AHA bull's-eye: seen from the apex, with the anterior wall on top and the septum on the left."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from myocohort.arrays import FloatArray
from myocohort.motion.segments import SEGMENT_NAMES
from myocohort.outputs import words
from myocohort.outputs.figures.colours import INK, Scale, as_text
from myocohort.outputs.figures.parts import BullsEye

WALLS = (("anterior", 0, 1.1, 0), ("septum", -1.1, 0, 90), ("inferior", 0, -1.1, 0), ("lateral", 1.1, 0, -90))
"""The words round it: each with its x, its y and its angle."""

_RINGS = ((0.74, 1.0, 6), (0.48, 0.74, 6), (0.19, 0.48, 4), (0.0, 0.19, 1))


@dataclass(frozen=True)
class Tile:
    """One segment, in a circle of radius one with y upward."""

    name: str
    outline: FloatArray
    centre: FloatArray
    fill: str
    text: str
    ink: str


def tiles(panel: BullsEye, scale: Scale) -> Iterator[Tile]:
    """Segments 1 to 17."""
    colours = scale.colours(-panel.values if panel.thickens and scale.ends else panel.values)
    for segment, ((outline, centre), colour) in enumerate(zip(_shapes(), colours, strict=True)):
        star = "*" if panel.starred is not None and panel.starred[segment] else ""
        yield Tile(
            f"{words.capital(SEGMENT_NAMES[segment])} (segment {segment + 1})",
            outline,
            centre,
            as_text(colour),
            words.number((panel.values if panel.printed is None else panel.printed)[segment], panel.digits)
            + star,
            INK if colour @ (0.3, 0.59, 0.11) > 0.45 else "#ffffff",
        )


def _shapes() -> Iterator[tuple[FloatArray, FloatArray]]:
    for inner, outer, count in _RINGS:
        for middle in np.pi / 2 + 2 * np.pi * np.arange(count) / count:
            angles = middle + np.pi / count * np.linspace(-1, 1, 1 + 48 // count)
            arc = np.column_stack([np.cos(angles), np.sin(angles)])
            if inner:
                yield np.vstack([outer * arc, inner * arc[::-1]]), (inner + outer) / 2 * arc[len(arc) // 2]
            else:
                yield outer * arc, np.zeros(2)
