"""The polyaffine field nearest to given velocities:

    vect(M) = (Sigma (x) I3 + alpha V + beta R)^-1 vect(B)

with b = [w_1 x~, .., w_17 x~], Sigma the mean of b b' and B the mean of b v' over the wall. The unknowns are
solved for as `coefficients` (68, 3), v = b' coefficients, with x~ = [x / scale; 1] of order one.
"""

import numpy as np
from scipy.linalg import blas, block_diag, cho_factor

from myocohort.arrays import FloatArray, Points
from myocohort.motion.segments import REGIONS
from myocohort.motion.wall import Wall

_TERMS = 4 * REGIONS
_REACH = 0.45


def basis(wall: Wall, points: Points) -> FloatArray:
    """b at each point, (point, 68)."""
    return _blend(wall, points, _extended(wall, points))


def to_matrices(wall: Wall, coefficients: FloatArray) -> FloatArray:
    """(..., 68, 3) to (..., 17, 3, 4)."""
    return coefficients.reshape(*coefficients.shape[:-2], REGIONS, 4, 3).swapaxes(-1, -2) / _units(wall)


def to_coefficients(wall: Wall, matrices: FloatArray) -> FloatArray:
    return (matrices * _units(wall)).swapaxes(-1, -2).reshape(*matrices.shape[:-3], _TERMS, 3)


def incompressibility(wall: Wall, points: Points) -> FloatArray:
    """V, (204, 204): the mean of (scale div v)^2 at `points`, the gradients of the weights included."""
    slopes = wall.weights.gradients(points) * _units(wall)[0]
    terms = _extended(wall, points)[:, None, :, None] * slopes[:, :, None]
    terms[:, :, [0, 1, 2], [0, 1, 2]] += wall.weights.values(points)[:, :, None]
    return _mean_square(terms.reshape(len(terms), -1), wall.measure)


def similarity(gram: FloatArray) -> FloatArray:
    """R without its factor I3, (68, 68): the mean of sum_(i<j) w_i w_j |(M_i - M_j) x~|^2."""
    return block_diag(*gram.reshape(REGIONS, 4, REGIONS, 4).sum(axis=2)) - gram


def penalty(wall: Wall, alpha: float, beta: float, points: Points) -> FloatArray:
    """alpha V + beta R, (204, 204), with V taken at `points`.

    An endocardium encloses blood and must be free to shrink: it has no V. Nor do its points show how the
    motion changes across it, which noise would then decide. So its R also looks to either side of it.
    """
    gram = _mean_square(basis(wall, wall.points), wall.measure)
    if not wall.solid:
        aside = np.column_stack([_REACH * wall.normals, np.zeros(len(wall.points))])
        gram += _mean_square(_blend(wall, wall.points, aside), wall.measure)
    alike = beta * np.kron(similarity(gram), np.eye(3))
    return alike + alpha * incompressibility(wall, points) if wall.solid and alpha else alike


class Projection:
    """The penalised fit to velocities that are known at `points` of the wall."""

    def __init__(self, wall: Wall, penalty: FloatArray, points: Points) -> None:
        self._wall, self._penalty = wall, penalty
        self._basis = basis(wall, points)
        system, gram = penalty.copy(), _mean_square(self._basis, wall.measure)
        for axis in range(3):
            system[axis::3, axis::3] += gram
        self._factor = cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)[0]

    def __call__(self, velocities: FloatArray, onto: FloatArray | None = None) -> FloatArray:
        """The matrices, (17, 3, 4), for `velocities` (point, 3).

        With `onto`, the velocities are a correction to that field, and the penalties act on the sum.
        """
        before = np.zeros((_TERMS, 3)) if onto is None else to_coefficients(self._wall, onto)
        pull = (self._basis.T @ (self._wall.measure[:, None] * velocities)).ravel()
        if onto is not None:
            pull -= self._penalty @ before.ravel()
        # For one right-hand side this takes a third of the time of `cho_solve`.
        change = blas.dtrsv(self._factor, blas.dtrsv(self._factor, pull, lower=1), lower=1, trans=1)
        return to_matrices(self._wall, before + change.reshape(_TERMS, 3))


def _blend(wall: Wall, points: Points, terms: FloatArray) -> FloatArray:
    by_region, by_term = (np.ascontiguousarray(each.T) for each in (wall.weights.values(points), terms))
    return (by_region[:, None] * by_term).reshape(_TERMS, -1).T


def _units(wall: Wall) -> FloatArray:
    scale = wall.frame.length / 2
    return np.array([scale, scale, scale, 1])


def _extended(wall: Wall, points: Points) -> FloatArray:
    return np.column_stack([points, np.ones(len(points))]) / _units(wall)


def _mean_square(rows: FloatArray, measure: FloatArray) -> FloatArray:
    weighted = rows * np.sqrt(measure)[:, None]
    return weighted.T @ weighted
