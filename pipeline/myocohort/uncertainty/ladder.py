"""What the leave-one-out decoders of all subjects have in common.

The decoder is kernel ridge regression on a ladder of scales. Scale s has the kernel G_s = exp(-d^2 / eps_s)
with eps_s = diameter^2 / 2^s, and the ladder goes on while sqrt(eps_s) exceeds the points' density, their
mean distance to the nearest neighbours. With a ridge of 1, the coefficients of one scale are also the
residual that the next one fits: C_s = A_s C_(s-1), where A_s = (G_s + I)^-1 and C_(-1) is the data.
"""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from myocohort.arrays import FloatArray, IntArray
from myocohort.uncertainty.distances import NOTHING, gaussian, nearest, squared_distances

MOST_SCALES = 21
DENSITY_NEIGHBOURS = 10
MOST_IN_DOUBLE = 400

FitArray: TypeAlias = NDArray[np.floating[Any]]
"""In single precision for more than `MOST_IN_DOUBLE` subjects, which halves decoding's time and memory."""


@dataclass(frozen=True)
class Ladder:
    """`width` and `whole_scales` are eps_0 and the number of scales of all the points. `widths` and `scales`,
    both (subject,), are the same when that subject is left out. Only the two farthest change the width."""

    width: float
    whole_scales: int
    widths: FloatArray
    scales: IntArray

    @property
    def shared_scales(self) -> int:
        return int(self.scales[self.widths == self.width].max(initial=self.whole_scales))


def plan_ladder(points: FloatArray) -> Ladder:
    """The scales of each subject's decoder, from the reference's latent points, (subject, dimension)."""
    squared = squared_distances(points)
    widths = np.full(len(points), width := squared.max())
    for end in np.unravel_index(squared.argmax(), squared.shape):
        others = np.arange(len(points)) != end
        widths[end] = squared.max(axis=1, where=others, initial=0)[others].max()

    # Where the subject left out was among a point's neighbours, the next nearest takes its place.
    count = min(DENSITY_NEIGHBOURS, len(points) - 2)
    which, distances = nearest(squared, count + 1)
    near = distances[:, :-1]
    replaced = np.bincount(which[:, :-1].ravel(), (distances[:, -1:] - near).ravel(), len(points))
    density = (near.sum() - near.sum(axis=1) + replaced) / (count * (len(points) - 1))
    reach = np.sqrt(widths[:, None] / 2.0 ** np.arange(MOST_SCALES))
    whole = np.sum(np.sqrt(width / 2.0 ** np.arange(MOST_SCALES)) > distances[:, :DENSITY_NEIGHBOURS].mean())
    return Ladder(float(width), int(whole), widths, np.sum(reach > density[:, None], axis=1))


def number_bytes(subjects: int) -> int:
    return 4 if subjects > MOST_IN_DOUBLE else 8


def fit_scales(points: FloatArray, data: FloatArray, ladder: Ladder) -> tuple[FitArray, FitArray, FloatArray]:
    """A_s, (scale, subject, subject), C_s, (scale, subject, feature), and a basis. All is computed in double.

    A few subjects span only a part of many features. C_s is then in an orthonormal basis of that part,
    (subject, feature), in which it is quicker to decode. Otherwise the basis has no rows.
    """
    squared, basis = squared_distances(points), data[:0]
    if len(data) <= MOST_IN_DOUBLE and 2 * len(data) < data.shape[1]:
        basis, data = (np.ascontiguousarray(each.T) for each in linalg.qr(data.T, mode="economic"))
    precision = f"f{number_bytes(len(points))}"
    inverses, coefficients = (
        np.empty((ladder.shared_scales, *each.shape), precision) for each in (squared, data)
    )
    for scale in range(ladder.shared_scales):
        upper = linalg.lapack.dpotri(ridge_factor(squared, ladder.width / 2**scale), overwrite_c=True)[0]
        inverse = upper + upper.T
        np.fill_diagonal(inverse, upper.diagonal())
        del upper
        data = inverse @ data
        inverse[np.abs(inverse) < NOTHING] = 0
        inverses[scale], coefficients[scale] = inverse, data
    return inverses, coefficients, basis


def ridge_factor(squared: FloatArray, width: float) -> FloatArray:
    """The upper Cholesky factor of G + I."""
    kernel = gaussian(squared, width)
    kernel.flat[:: len(kernel) + 1] += 1
    return linalg.cholesky(kernel.T, overwrite_a=True, check_finite=False)
