"""Looking up a stack of thick slices between its voxels, compiled."""

import numpy as np
from numpy.typing import NDArray

from myocohort.arrays import FloatArray
from myocohort.compilation import compiled


@compiled
def look_up(image: NDArray[np.float32], shifts: FloatArray, index: FloatArray, out: FloatArray) -> None:
    """Fill `out` (point, 4) with the value at `index` (point, 3) and its derivatives by the three indices.

    `image` is (slice, row, column, 3): the value and its two derivatives within the slice. They are
    interpolated linearly within a slice, moved by that slice's `shifts`, and by cubic convolution across
    slices. Beyond the edges the image stays constant.
    """
    slices, rows, columns = image.shape[:3]
    for p in range(len(index)):
        height = min(max(index[p, 0], 0.0), slices - 1.0)
        below = int(height)
        t = height - below
        shares = (
            t * (t * (1 - t / 2) - 0.5),
            1 + t * t * (1.5 * t - 2.5),
            t * (0.5 + t * (2 - 1.5 * t)),
            t * t * (t - 1) / 2,
        )
        slopes = (t * (2 - 1.5 * t) - 0.5, t * (4.5 * t - 5), 0.5 + t * (4 - 4.5 * t), t * (1.5 * t - 1))
        value = across = down = along = 0.0
        for tap in range(4):
            k = min(max(below + tap - 1, 0), slices - 1)
            y = min(max(index[p, 1] + shifts[k, 0], 0.0), rows - 1.0)
            x = min(max(index[p, 2] + shifts[k, 1], 0.0), columns - 1.0)
            # Clamped again as whole numbers, since a diverged tracking can bring NaN.
            j, i = min(max(int(y), 0), rows - 2), min(max(int(x), 0), columns - 2)
            y, x = y - j, x - i
            a, b, c, d = (1 - y) * (1 - x), (1 - y) * x, y * (1 - x), y * x
            top, low = image[k, j], image[k, j + 1]
            here = a * top[i, 0] + b * top[i + 1, 0] + c * low[i, 0] + d * low[i + 1, 0]
            value += shares[tap] * here
            across += slopes[tap] * here
            down += shares[tap] * (a * top[i, 1] + b * top[i + 1, 1] + c * low[i, 1] + d * low[i + 1, 1])
            along += shares[tap] * (a * top[i, 2] + b * top[i + 1, 2] + c * low[i, 2] + d * low[i + 1, 2])
        out[p, 0], out[p, 1], out[p, 2], out[p, 3] = value, across, down, along
