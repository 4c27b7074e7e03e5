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
    spheroid: FloatArray,
    exponents: FloatArray,
    matrices: FloatArray,
    at: FloatArray,
    out: FloatArray,
    gaussians: FloatArray,
) -> None:
    """`at` has rows of one block each: x, y and z. So has `out`: v, the sum of the `gaussians`, and u."""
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
    for region in range(len(exponents)):
        e, gaussian = exponents[region], gaussians[region]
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
def _row(values: FloatArray) -> tuple[float, float, float, float]:
    return values[0], values[1], values[2], values[3]


@compiled
def _stretching(
    spheroid: FloatArray,
    exponents: FloatArray,
    matrices: FloatArray,
    at: FloatArray,
    out: FloatArray,
    gaussians: FloatArray,
) -> None:
    """After `_velocity`: rows 3 to 11 of `out` become (dv/dx) F, for the F in those rows of `at`.

    dv/dx = sum_i w_i [A_i + (v_i - v) (d log g_i / du) (du/dx)], where A_i is the linear part of M_i.
    """
    sums = np.zeros(18 * _BLOCK)
    for region in range(len(exponents)):
        e, gaussian, m = exponents[region], gaussians[region], matrices[region]
        e1, e2, e3, e4, e5, e6, e7, e8, e9 = e[1], e[2], e[3], 2 * e[4], e[5], e[6], 2 * e[7], e[8], 2 * e[9]
        # As a tuple, the compiler keeps the matrix in registers.
        rows = _row(m[0]), _row(m[1]), _row(m[2])
        for p in range(_BLOCK):
            u, v, w, g = out[4 * _BLOCK + p], out[5 * _BLOCK + p], out[6 * _BLOCK + p], gaussian[p]
            x, y, z = at[p], at[_BLOCK + p], at[2 * _BLOCK + p]
            by_u, by_v = e1 + e4 * u + e5 * v + e6 * w, e2 + e5 * u + e7 * v + e8 * w
            by_w = e3 + e6 * u + e8 * v + e9 * w
            for i in range(3):
                (mx, my, mz, mt), row = rows[i], 6 * i * _BLOCK + p
                excess = g * (mx * x + my * y + mz * z + mt - out[i * _BLOCK + p])
                sums[row] += g * mx
                sums[row + _BLOCK] += g * my
                sums[row + 2 * _BLOCK] += g * mz
                sums[row + 3 * _BLOCK] += excess * by_u
                sums[row + 4 * _BLOCK] += excess * by_v
                sums[row + 5 * _BLOCK] += excess * by_w
    centre, focus, softening = spheroid[0], spheroid[1], spheroid[2]
    for p in range(_BLOCK):
        x, y, z = at[p], at[_BLOCK + p], at[2 * _BLOCK + p] - centre
        off_axis = x * x + y * y + softening * softening
        upper, lower = np.sqrt(off_axis + (z - focus) ** 2), np.sqrt(off_axis + (z + focus) ** 2)
        major, per_upper, per_lower = (upper + lower) / 2, 0.5 / upper, 0.5 / lower
        per_major, per_minor = 1 / major, 1 / np.sqrt(major * major - focus * focus)
        # The gradient of the major axis is (x * outward, y * outward, upward).
        outward, upward = per_upper + per_lower, (z - focus) * per_upper + (z + focus) * per_lower
        per_total = 1 / out[3 * _BLOCK + p]
        for i in range(3):
            row = 6 * i * _BLOCK + p
            by_x, by_y = sums[row + 3 * _BLOCK] * per_minor, sums[row + 4 * _BLOCK] * per_minor
            by_z = sums[row + 5 * _BLOCK] * per_major
            by_major = (by_x * x + by_y * y) * major * per_minor * per_minor + by_z * z * per_major
            sums[row] = (sums[row] + by_x - by_major * x * outward) * per_total
            sums[row + _BLOCK] = (sums[row + _BLOCK] + by_y - by_major * y * outward) * per_total
            sums[row + 2 * _BLOCK] = (sums[row + 2 * _BLOCK] + by_z - by_major * upward) * per_total
    for i in range(3):
        for j in range(3):
            d, f, rate = sums[6 * i * _BLOCK :], at[(3 + j) * _BLOCK :], out[(3 + 3 * i + j) * _BLOCK :]
            for p in range(_BLOCK):
                rate[p] = (
                    d[p] * f[p] + d[_BLOCK + p] * f[3 * _BLOCK + p] + d[2 * _BLOCK + p] * f[6 * _BLOCK + p]
                )


@compiled
def advance(
    spheroid: FloatArray, exponents: FloatArray, matrices: FloatArray, points: FloatArray, steps: int
) -> None:
    """Carry `points` (frame, point, 3), in place, along each frame's field by classical Runge-Kutta.

    With 12 columns, the last nine are a deformation gradient, which is carried too.
    """
    _, count, width = points.shape
    start, end, probe = np.empty(width * _BLOCK), np.empty(width * _BLOCK), np.empty(width * _BLOCK)
    slope, gaussians = np.empty(12 * _BLOCK), np.empty((len(exponents), _BLOCK))
    for frame in range(len(points)):
        for first in range(0, count, _BLOCK):
            for p in range(_BLOCK):
                for axis in range(width):
                    end[axis * _BLOCK + p] = points[frame, min(first + p, count - 1), axis]
            for _ in range(steps):
                for i in range(width * _BLOCK):
                    start[i] = probe[i] = end[i]
                for share, reach in ((1 / 6, 0.5), (1 / 3, 0.5), (1 / 3, 1.0), (1 / 6, 0.0)):
                    _velocity(spheroid, exponents, matrices[frame], probe, slope, gaussians)
                    if width > 3:
                        _stretching(spheroid, exponents, matrices[frame], probe, slope, gaussians)
                    for i in range(width * _BLOCK):
                        end[i] += share / steps * slope[i]
                        probe[i] = start[i] + reach / steps * slope[i]
            for p in range(min(_BLOCK, count - first)):
                for axis in range(width):
                    points[frame, first + p, axis] = end[axis * _BLOCK + p]
