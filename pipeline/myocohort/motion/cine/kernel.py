"""Looking up images, compiled. `ventricle.along_rays` is `look_up` for one slice, in scipy."""

import numpy as np
from numpy.typing import NDArray

from myocohort.arrays import FloatArray, IntArray
from myocohort.compilation import compiled


@compiled
def look_up(
    image: NDArray[np.float32], slices: IntArray, centres: FloatArray, rays: FloatArray, distances: FloatArray
) -> FloatArray:
    """Values at `distances` (slice, ray, step) from `centres`, which like `rays` are in pixels.

    They are interpolated linearly. Beyond its edges the image stays constant.
    """
    rows, columns = image.shape[1:]
    found = np.empty(distances.shape)
    for n in range(len(slices)):
        plane = image[slices[n]]
        for ray in range(len(rays)):
            for step in range(distances.shape[2]):
                y = min(max(centres[n, 0] + distances[n, ray, step] * rays[ray, 0], 0.0), rows - 1.0)
                x = min(max(centres[n, 1] + distances[n, ray, step] * rays[ray, 1], 0.0), columns - 1.0)
                # Clamped again as whole numbers, since a diverged tracking can bring NaN.
                j, i = min(max(int(y), 0), rows - 2), min(max(int(x), 0), columns - 2)
                y, x = y - j, x - i
                top = (1 - x) * plane[j, i] + x * plane[j, i + 1]
                low = (1 - x) * plane[j + 1, i] + x * plane[j + 1, i + 1]
                found[n, ray, step] = top + y * (low - top)
    return found


@compiled
def interpolate(image: FloatArray, index: FloatArray) -> FloatArray:
    """A volume at `index` (3, point), as scipy's `map_coordinates` of order 1 and mode "nearest" gives it."""
    found = np.empty(index.shape[1])
    for n in range(len(found)):
        k, above, z = _between(index[0, n], image.shape[0])
        j, below, y = _between(index[1, n], image.shape[1])
        i, beside, x = _between(index[2, n], image.shape[2])
        found[n] = 0
        for level, share in ((k, 1 - z), (above, z)):
            top = (1 - x) * image[level, j, i] + x * image[level, j, beside]
            low = (1 - x) * image[level, below, i] + x * image[level, below, beside]
            found[n] += share * (top + y * (low - top))
    return found


@compiled
def _between(place: float, size: int) -> tuple[int, int, float]:
    """The voxels on either side of a place, and its share of the way from the first to the second."""
    place = min(max(place, 0.0), size - 1.0)
    first = min(max(int(place), 0), size - 1)
    return first, min(first + 1, size - 1), place - first
