"""The end-diastolic picture, carried to other frames. Matrices are those of one frame."""

import numpy as np
from scipy import ndimage

from myocohort.arrays import FloatArray, Points
from myocohort.motion.cine.stack import Stack
from myocohort.motion.model import Anatomy

_FOLLOWS_MM, _STILL_MM = 8.0, 34.0
# Good to a hundredth of a pixel.
_STEPS = 2


class Warp:
    """A subject's ventricle, moved by its own matrices or by any others."""

    def __init__(self, stack: Stack, anatomy: Anatomy) -> None:
        self.stack, self.anatomy = stack, anatomy
        self._distance = ndimage.distance_transform_edt(~(stack.cavity | stack.wall), stack.grid.spacing)
        self._image = stack.in_line(stack.ed_frame)

    def displacement(self, matrices: FloatArray, points: Points) -> FloatArray:
        """From each point to its source. The model knows only the left ventricle, so the displacement fades
        with the distance from it."""
        distance = self.stack.value_at(self._distance, points)
        fading = np.clip((_STILL_MM - distance) / (_STILL_MM - _FOLLOWS_MM), 0, 1)
        moved, offsets = fading > 0, np.zeros_like(points)
        offsets[moved] = self.anatomy.carry(-matrices, points[moved], _STEPS) - points[moved]
        return offsets * (fading**2 * (3 - 2 * fading))[..., None]

    def brightness(self, sources: Points) -> FloatArray:
        """Of the end-diastolic picture with its slices in line."""
        return self.stack.value_at(self._image, sources)
