"""The flow's inner loop, compiled. `flow.plain_flow` is the same in numpy.

Points advance in blocks, with the loop over a block innermost, so that the compiler can use vector
instructions.
"""

import numpy as np

from myocohort.arrays import FloatArray
from myocohort.compilation import compiled

_BLOCK = 128


@compiled
def _velocity(
    spheroid: FloatArray, exponents: FloatArray, matrices: FloatArray, at: FloatArray, out: FloatArray
) -> None:
    """`at` is (3 * block), one coordinate after another. `out` is (7 * block): v likewise, then scratch."""
    centre, focus, softening = spheroid[0], spheroid[1], spheroid[2]
    for p in range(_BLOCK):
        x, y, z = at[p], at[_BLOCK + p], at[2 * _BLOCK + p] - centre
        off_axis = x * x + y * y + softening * softening
        major = (np.sqrt(off_axis + (z - focus) ** 2) + np.sqrt(off_axis + (z + focus) ** 2)) / 2
        per_minor = 1 / np.sqrt(major * major - focus * focus)
        out[p] = out[_BLOCK + p] = out[2 * _BLOCK + p] = out[3 * _BLOCK + p] = 0.0
        out[4 * _BLOCK + p] = x * per_minor
        out[5 * _BLOCK + p] = y * per_minor
        out[6 * _BLOCK + p] = z / major
    gaussian = np.empty(_BLOCK)
    for region in range(len(exponents)):
        e = exponents[region]
        e0, e1, e2, e3, e4, e5, e6, e7, e8, e9 = e[0], e[1], e[2], e[3], e[4], e[5], e[6], e[7], e[8], e[9]
        for p in range(_BLOCK):
            u, v, w = out[4 * _BLOCK + p], out[5 * _BLOCK + p], out[6 * _BLOCK + p]
            t = e0 + u * (e1 + e4 * u + e5 * v + e6 * w) + v * (e2 + e7 * v + e8 * w) + w * (e3 + e9 * w)
            # exp(t) = exp(t / 128) ** 128, by its series: a call of exp would not be vectorised.
            t = max(t, -100.0) / 128
            tail = 1 / 24 + t * (1 / 120 + t * (1 / 720 + t * (1 / 5040)))
            gaussian[p] = 1 + t * (1 + t * (1 / 2 + t * (1 / 6 + t * tail)))
        for p in range(_BLOCK):
            g = gaussian[p]
            for _ in range(7):
                g *= g
            gaussian[p] = g
            out[3 * _BLOCK + p] += g
        m = matrices[region]
        xx, xy, xz, xt = m[0, 0], m[0, 1], m[0, 2], m[0, 3]
        yx, yy, yz, yt = m[1, 0], m[1, 1], m[1, 2], m[1, 3]
        zx, zy, zz, zt = m[2, 0], m[2, 1], m[2, 2], m[2, 3]
        for p in range(_BLOCK):
            x, y, z, g = at[p], at[_BLOCK + p], at[2 * _BLOCK + p], gaussian[p]
            out[p] += g * (xx * x + xy * y + xz * z + xt)
            out[_BLOCK + p] += g * (yx * x + yy * y + yz * z + yt)
            out[2 * _BLOCK + p] += g * (zx * x + zy * y + zz * z + zt)
    for p in range(_BLOCK):
        per_total = 1 / out[3 * _BLOCK + p]
        out[p] *= per_total
        out[_BLOCK + p] *= per_total
        out[2 * _BLOCK + p] *= per_total


@compiled
def advance(
    spheroid: FloatArray, exponents: FloatArray, matrices: FloatArray, points: FloatArray, steps: int
) -> None:
    """Carry `points` (frame, point, 3), in place, along each frame's field by classical Runge-Kutta."""
    start, end, probe = np.empty(3 * _BLOCK), np.empty(3 * _BLOCK), np.empty(3 * _BLOCK)
    slope = np.empty(7 * _BLOCK)
    count = points.shape[1]
    for frame in range(len(points)):
        for first in range(0, count, _BLOCK):
            for p in range(_BLOCK):
                for axis in range(3):
                    end[axis * _BLOCK + p] = points[frame, min(first + p, count - 1), axis]
            for _ in range(steps):
                for i in range(3 * _BLOCK):
                    start[i] = probe[i] = end[i]
                for share, reach in ((1 / 6, 0.5), (1 / 3, 0.5), (1 / 3, 1.0), (1 / 6, 0.0)):
                    _velocity(spheroid, exponents, matrices[frame], probe, slope)
                    for i in range(3 * _BLOCK):
                        end[i] += share / steps * slope[i]
                        probe[i] = start[i] + reach / steps * slope[i]
            for p in range(min(_BLOCK, count - first)):
                for axis in range(3):
                    points[frame, first + p, axis] = end[axis * _BLOCK + p]
