"""The best rank-one approximation of each of a batch of tensors, by alternating power iterations."""

import numpy as np
from numpy.typing import NDArray

from myocohort.arrays import BoolArray, FloatArray

_SQUARINGS = 3, 3, 3
_SMALL_MODE = 64


def rank_one(tensors: FloatArray, starts: FloatArray) -> tuple[list[FloatArray], FloatArray]:
    """Unit vectors, one to a mode, that maximise each tensor's contraction with them.

    `tensors` is (batch, *dims) and `starts` (batch, start, sum(dims)). Gives a (batch, dim) array for each
    mode, from the earliest of the best starts, and the contraction that every start reached, (batch, start).
    A tensor of zeros gives zeros.
    """
    from myocohort.regression.power_iteration import converge

    batch, *dims = tensors.shape
    if len(dims) <= 2:
        vectors, value = _without_local_optima(tensors)
        return vectors, np.tile(value[:, None], starts.shape[1])
    reached = np.array(starts, tensors.dtype, order="C")
    values = converge(np.ascontiguousarray(tensors).reshape(batch, -1), np.array(dims), reached)
    best = np.argmax(at_the_best(values), axis=1)
    return np.split(reached[np.arange(batch), best], np.cumsum(dims)[:-1], axis=1), values


def singular_start(tensors: FloatArray) -> FloatArray:
    """(batch, 1, sum(dims)): each mode's leading singular vector, where `rank_one` would read it.

    A sweep begins by replacing the first mode's vector, and a matrix needs no start at all.
    """
    batch, *dims = tensors.shape
    if len(dims) <= 2:
        return np.zeros((batch, 1, sum(dims)))
    # Single precision is enough for a start, once the tensors are of unit size.
    flat = tensors.reshape(batch, -1)
    sizes = np.sqrt(np.vecdot(flat, flat))[:, None]
    single = np.multiply(flat, 1 / np.where(sizes > 0, sizes, 1), out=np.empty(flat.shape, np.float32))
    leading = [
        _leading_singular_vector(single.reshape(tensors.shape), axis) for axis in range(2, tensors.ndim)
    ]
    return np.concatenate([np.zeros((batch, dims[0])), *leading], axis=1)[:, None]


def at_the_best(values: FloatArray) -> BoolArray:
    """Which starts, along the last axis, reached the largest contraction."""
    return values >= values.max(axis=-1, keepdims=True) * (1 - 1e-9)


def outer(vectors: list[FloatArray]) -> FloatArray:
    """The flattened outer product of (..., dim) vectors: (..., prod(dims))."""
    product = vectors[-1]
    for vector in vectors[-2::-1]:
        product = (vector[..., :, None] * product[..., None, :]).reshape(*vector.shape[:-1], -1)
    return product


def _without_local_optima(tensors: FloatArray) -> tuple[list[FloatArray], FloatArray]:
    if tensors.ndim == 2:
        return [_unit(tensors)], np.linalg.norm(tensors, axis=1)
    left, values, right = np.linalg.svd(tensors, full_matrices=False)
    present = values[:, :1] > 0
    return [left[:, :, 0] * present, right[:, 0] * present], values[:, 0]


def _unit(vectors: FloatArray) -> FloatArray:
    length = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(length > 0, length, 1)


def _leading_singular_vector(tensors: NDArray[np.float32], axis: int) -> FloatArray:
    """A column of the 512th power of the mode's Gram matrix, which costs a fraction of an eigensolve."""
    batch, size = len(tensors), tensors.shape[axis]
    unfolded = np.moveaxis(tensors, axis, -1).reshape(batch, -1, size)
    if size > _SMALL_MODE:
        return np.linalg.svd(unfolded, full_matrices=False)[2][:, 0]
    gram = unfolded.mT @ unfolded
    for squarings in _SQUARINGS:
        trace = np.einsum("bii->b", gram)
        gram *= 1 / np.where(trace > 0, trace, 1)[:, None, None]
        for _ in range(squarings):
            gram = gram @ gram
    return _unit(gram[np.arange(batch), np.einsum("bii->bi", gram).argmax(axis=1)])
