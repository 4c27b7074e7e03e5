"""A subject's anatomy at end-diastole, as the model sees it."""

from dataclasses import dataclass

import numpy as np

from myocohort.arrays import FloatArray, Points
from myocohort.motion.frame import AnatomicalFrame
from myocohort.motion.weights import Weights


@dataclass(frozen=True)
class Wall:
    """Points of the myocardium, mesh vertices or voxels, in anatomical coordinates.

    `measure` is the share of the wall that each stands for, and sums to one. `normals` are unit vectors
    across the wall, of either sign. A `solid` wall has a thickness; an endocardium alone has none.
    """

    frame: AnatomicalFrame
    weights: Weights
    points: Points
    measure: FloatArray
    normals: FloatArray
    solid: bool

    @classmethod
    def of(
        cls, frame: AnatomicalFrame, points: Points, measure: FloatArray, normals: FloatArray, *, solid: bool
    ) -> "Wall":
        """From world coordinates. Neither `measure` nor `normals` need be scaled."""
        local, across = frame.to_local(points), normals @ frame.axes.T
        unit = across / np.linalg.norm(across, axis=1, keepdims=True)
        return cls(
            frame, Weights.of(local, measure, frame.length), local, measure / measure.sum(), unit, solid
        )
