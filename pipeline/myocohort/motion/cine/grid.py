"""Where the voxels of an image are."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from myocohort.arrays import FloatArray, Points


@dataclass(frozen=True)
class Grid:
    """The voxel with array index n is centred at origin + n @ steps, in millimetres."""

    shape: tuple[int, ...]
    origin: FloatArray
    steps: FloatArray

    @cached_property
    def spacing(self) -> FloatArray:
        return np.linalg.norm(self.steps, axis=1)

    @property
    def directions(self) -> FloatArray:
        return self.steps / self.spacing[:, None]

    @property
    def is_oblique(self) -> bool:
        """Converters that lose the orientation write the patient's own axes, and no short axis is one."""
        return bool(np.abs(self.directions[0]).max() < 0.995)

    @property
    def corners(self) -> FloatArray:
        """The indices of the eight outermost voxels."""
        return np.array(list(product(*((0, size - 1) for size in self.shape))), float)

    def position(self, index: ArrayLike) -> Points:
        return self.origin + np.asarray(index, float) @ self.steps

    def index(self, points: Points) -> FloatArray:
        # With the axes first, numpy's inner loops run over the points, and not over three numbers.
        offsets = np.subtract(points.reshape(-1, 3).T, self.origin[:, None], order="C")
        return (np.linalg.inv(self.steps).T @ offsets).T.reshape(points.shape)

    def centres(self) -> Points:
        """Of all voxels: (*shape, 3)."""
        return self.position(np.moveaxis(np.indices(self.shape), 0, -1))

    def reordered(self, order: tuple[int, ...], flips: tuple[bool, ...]) -> "Grid":
        """The same voxels, with the old axis order[a] as axis a, reversed where flips[a]."""
        shape, steps = tuple(self.shape[axis] for axis in order), self.steps[list(order)]
        origin = self.origin + np.where(flips, np.array(shape) - 1, 0) @ steps
        return Grid(shape, origin, np.where(flips, -1, 1)[:, None] * steps)

    def cropped(self, box: tuple[slice, ...]) -> "Grid":
        shape = tuple(part.stop - part.start for part in box)
        return Grid(shape, self.position([part.start for part in box]), self.steps)
