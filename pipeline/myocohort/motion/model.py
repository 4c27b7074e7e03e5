"""A subject's stored anatomy, ready to be moved by any matrices: its own, or those of an age."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from myocohort.arrays import Arrays, FloatArray, Points
from myocohort.motion.flow import STEPS, flow
from myocohort.motion.frame import AnatomicalFrame
from myocohort.motion.segments import REGIONS
from myocohort.motion.weights import Spheroid, Weights

if TYPE_CHECKING:
    import xarray as xr

AFFINE_NAMES = tuple(row + column for row in "xyz" for column in "xyzt")
"""M row by row: "xy" is d v_x / d y, and "xt" the translation along x, in millimetres."""


def to_tensor(matrices: FloatArray) -> FloatArray:
    """(frame, 17, 3, 4) to (affine, region, frame)."""
    return matrices.reshape(-1, REGIONS, 12).T


def from_tensor(tensor: FloatArray) -> FloatArray:
    """(affine, region, frame) to (frame, 17, 3, 4)."""
    return np.asarray(tensor, dtype=float).T.reshape(-1, REGIONS, 3, 4)


@dataclass(frozen=True)
class Anatomy:
    frame: AnatomicalFrame
    weights: Weights

    @classmethod
    def of(cls, stored: "Arrays | xr.Dataset") -> "Anatomy":
        """From what `summarise` gives, or from one subject of the store's `motion` group."""
        origin, axes, spheroid, means, precisions = (
            np.asarray(stored[name])
            for name in ("origin", "axes", "spheroid", "weight_mean", "weight_precision")
        )
        frame = AnatomicalFrame(origin, axes, float(stored["length"]))
        return cls(frame, Weights(Spheroid(*spheroid), means, precisions))

    def carry(self, matrices: FloatArray, points: Points, steps: int = STEPS) -> Points:
        """`flow`, in world coordinates. Negated matrices carry the points back."""
        return self.frame.to_world(flow(self.weights, matrices, self.frame.to_local(points), steps))
