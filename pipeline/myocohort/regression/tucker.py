"""Tucker's decomposition by orthogonal iteration (De Lathauwer, De Moor and Vandewalle, 2000).

It gives what tensorly's does, but reads the tensor twice in a sweep, and solves only small eigenproblems.
"""

from collections.abc import Sequence

import numpy as np

from myocohort.arrays import FloatArray

_MOST_SWEEPS, _TOLERANCE = 10, 1e-4


def tucker_shapes(tensor: FloatArray, rank: int) -> FloatArray:
    """(component, feature): the rows of the first mode's core, in the space of the flattened other modes."""
    modes = range(tensor.ndim)
    factors = [_leading(tensor, mode, rank) for mode in modes]
    errors, total = [], np.vdot(tensor, tensor)
    for _ in range(_MOST_SWEEPS):
        factors[0] = _leading(_projected(tensor, factors, modes[1:]), 0, rank)
        rows = _projected(tensor, factors, [0])
        for mode in modes[1:]:
            others = [each for each in modes[1:] if each != mode]
            factors[mode] = _leading(_projected(rows, factors, others), mode, rank)
        core = _projected(rows, factors, modes[1:])
        errors.append(np.sqrt(abs(1 - np.vdot(core, core) / total)))
        if len(errors) > 2 and abs(errors[-2] - errors[-1]) < _TOLERANCE:
            break
    return _projected(core, [each.T for each in factors], modes[1:]).reshape(len(core), -1)


def _leading(tensor: FloatArray, mode: int, rank: int) -> FloatArray:
    """(size, rank): the mode's leading singular vectors."""
    unfolded = np.moveaxis(tensor, mode, 0).reshape(tensor.shape[mode], -1)
    return np.linalg.eigh(unfolded @ unfolded.T)[1][:, ::-1][:, :rank]


def _projected(tensor: FloatArray, factors: list[FloatArray], modes: Sequence[int]) -> FloatArray:
    for mode in reversed(modes):
        before, after = tensor.shape[:mode], tensor.shape[mode + 1 :]
        if after:
            product = factors[mode].T @ tensor.reshape(*before, tensor.shape[mode], -1)
        else:
            product = tensor.reshape(-1, tensor.shape[mode]) @ factors[mode]
        tensor = product.reshape(*before, -1, *after)
    return tensor
