"""Alternating power iterations, compiled. `plain.plain_rank_one` is the same in numpy."""

import numpy as np

from myocohort.arrays import FloatArray, IntArray
from myocohort.compilation import compiled

TOLERANCE, TOLERANCE_IN_SINGLE = 1e-9, 1e-5
"""A tensor has converged when one sweep moves its unit vectors by less than this."""

MOST_SWEEPS = 20_000


@compiled
def converge(tensors: FloatArray, dims: IntArray, starts: FloatArray) -> FloatArray:
    """Sweep every start, in place, until it stands still; the contractions that they reach.

    Near an optimum the steps shrink by a steady ratio, so the rest of that geometric series is taken in one
    jump (Aitken). Jumps are kept short: they shorten the way to an optimum and do not change which it is.
    """
    width = starts.shape[2]
    tolerance = TOLERANCE_IN_SINGLE if tensors.itemsize == 4 else TOLERANCE
    values = np.zeros(starts.shape[:2])
    scratch = np.empty((2, len(dims), tensors.shape[1] // dims[0]), tensors.dtype)
    before, last_step = np.empty(width), np.zeros(width)
    for item in range(len(tensors)):
        for start in range(starts.shape[1]):
            vectors, last_squared = starts[item, start], 0.0
            for _ in range(MOST_SWEEPS):
                for i in range(width):
                    before[i] = vectors[i]
                values[item, start] = _sweep(tensors[item], dims, vectors, scratch)
                squared, along = 0.0, 0.0
                for i in range(width):
                    step = vectors[i] - before[i]
                    squared += step * step
                    along += step * last_step[i]
                    last_step[i] = step
                if squared < tolerance**2:
                    break
                if 0 < along < last_squared and along * along > 0.8 * squared * last_squared:
                    jump = along / (last_squared - along)
                    if squared * jump * jump < 0.05**2:
                        for i in range(width):
                            vectors[i] += jump * last_step[i]
                        squared = 0.0
                last_squared = squared
    return values


@compiled
def _sweep(tensor: FloatArray, dims: IntArray, vectors: FloatArray, scratch: FloatArray) -> float:
    """Update each mode's vector in turn, reading the tensor once.

    Row i gives entry i of the first vector, and is at once added, times that entry, to a tensor of one mode
    fewer, on which the next vector is updated in the same way.
    """
    later, reduced, real = scratch[0], scratch[1], tensor.dtype.type
    last = len(dims) - 1
    size, end = 1, len(vectors)
    later[last, 0] = 1.0
    for mode in range(last, 0, -1):
        end -= dims[mode]
        for i in range(dims[mode]):
            entry, source, target = vectors[end + i], later[mode], later[mode - 1, i * size :]
            for j in range(size):
                target[j] = entry * source[j]
        size *= dims[mode]
    offset, length = 0, 0.0
    for mode in range(last + 1):
        rows = tensor if mode == 0 else reduced[mode - 1]
        product, total, squared = later[mode], reduced[mode], real(0)
        for j in range(size):
            total[j] = 0.0
        # Four rows at a time, which spares most of the loads and stores; then those that are left.
        in_fours = dims[mode] - dims[mode] % 4 if size > 1 else 0
        for i in range(0, in_fours, 4):
            r0, r1 = rows[i * size :], rows[(i + 1) * size :]
            r2, r3 = rows[(i + 2) * size :], rows[(i + 3) * size :]
            e0 = e1 = e2 = e3 = real(0)
            for j in range(size):
                e0 += r0[j] * product[j]
                e1 += r1[j] * product[j]
                e2 += r2[j] * product[j]
                e3 += r3[j] * product[j]
            for j in range(size):
                total[j] += e0 * r0[j] + e1 * r1[j] + e2 * r2[j] + e3 * r3[j]
            vectors[offset + i], vectors[offset + i + 1] = e0, e1
            vectors[offset + i + 2], vectors[offset + i + 3] = e2, e3
            squared += e0 * e0 + e1 * e1 + e2 * e2 + e3 * e3
        for i in range(in_fours, dims[mode]):
            row, entry = rows[i * size :], real(0)
            for j in range(size):
                entry += row[j] * product[j]
            for j in range(size):
                total[j] += entry * row[j]
            vectors[offset + i] = entry
            squared += entry * entry
        length = np.sqrt(squared)
        inverse = real(1 / length if length > 0 else 0)
        for i in range(dims[mode]):
            vectors[offset + i] *= inverse
        for j in range(size):
            total[j] *= inverse
        offset += dims[mode]
        if mode < last:
            size //= dims[mode + 1]
    return length
