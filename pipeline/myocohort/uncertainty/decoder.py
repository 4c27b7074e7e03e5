"""Every subject's decoder from one shared fit; `plain.refit` is the form that it must equal.

Leaving out subject i changes A_s by rank one, to A_s - a a' / a_i with a its i-th column. The coefficients
become C_s - sum over t <= s of v_st w_t', where v_st = A_s .. A_t e_i and w_t is whatever makes row i zero at
scale t. A subject therefore costs products with a few vectors, where refitting costs a factorisation.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import linalg

from myocohort.arrays import FloatArray, IntArray
from myocohort.uncertainty.distances import gaussian, squared_distances
from myocohort.uncertainty.ladder import FitArray, Ladder, fit_scales, plan_ladder, ridge_factor
from myocohort.uncertainty.projection import Cloud, Factors, project_kernels

_BATCH_BYTES = 2**30
_LARGEST_BATCH = 32
_NEGLIGIBLE = 1e-6
# Placing is itself a hundred times less exact than this leaves the result.
_NEGLIGIBLE_IF_PLACED = 1e-3


def decode_all(latent: FloatArray, reference: int, data: FloatArray, deviates: FloatArray) -> FloatArray:
    """Every subject's uncertainty, (subject, feature), in one process."""
    ladder = plan_ladder(latent[reference])
    fit = fit_scales(latent[reference], data, ladder)
    return decode(latent, reference, data, deviates, ladder, *fit, np.arange(len(data)))


def decode(
    latent: FloatArray,
    reference: int,
    data: FloatArray,
    deviates: FloatArray,
    ladder: Ladder,
    inverses: FitArray,
    coefficients: FitArray,
    basis: FloatArray,
    subjects: IntArray,
) -> FloatArray:
    """The SD of the decoded draws of `subjects`, each left out of the fit: (subject, feature).

    `latent` is (descriptor, subject, dimension). `fit_scales` gives `inverses`, `coefficients` and `basis`.
    """
    spread, points = np.empty((len(subjects), data.shape[1])), latent[reference]
    usual = ladder.widths[subjects] == ladder.width
    for row in np.flatnonzero(~usual):
        spread[row] = _decode_alone(latent, reference, data, deviates, ladder, subjects[row])

    sizes = _sizes(coefficients)
    for rows in _batches(np.flatnonzero(usual), coefficients, len(deviates)):
        kernels = [
            project_kernels(
                Cloud.of(latent[:, subject], points, deviates),
                ladder.width,
                sizes[: ladder.scales[subject]],
                _NEGLIGIBLE,
                without=subject,
            )
            for subject in subjects[rows]
        ]
        corrections = _corrections(kernels, inverses, coefficients, subjects[rows])
        for row, terms, correction in zip(rows, _terms(kernels, coefficients), corrections, strict=True):
            spread[row] = _spread([*terms, *correction], basis)
    return spread


def decode_placed(
    placed: FloatArray,
    points: FloatArray,
    deviates: FloatArray,
    ladder: Ladder,
    coefficients: FitArray,
    basis: FloatArray,
) -> FloatArray:
    """The same for subjects outside the fit, whose latent points are `placed`, by the decoder of all the
    reference's `points`."""
    spread = np.empty((placed.shape[1], basis.shape[1]))
    sizes = _sizes(coefficients[: ladder.whole_scales])
    for rows in _batches(np.arange(len(spread)), coefficients, len(deviates)):
        kernels = [
            project_kernels(
                Cloud.of(placed[:, row], points, deviates), ladder.width, sizes, _NEGLIGIBLE_IF_PLACED
            )
            for row in rows
        ]
        spread[rows] = [_spread(terms, basis) for terms in _terms(kernels, coefficients)]
    return spread


def subject_bytes(subjects: int, features: int, draws: int, scales: int) -> int:
    """The most that one subject of a batch holds, which is when no series is shorter than the draws."""
    return 8 * max(scales, 1) * (draws + 3) * (subjects + features + draws)


def batch_size(subjects: int, features: int, draws: int, scales: int) -> int:
    return max(1, min(_BATCH_BYTES // subject_bytes(subjects, features, draws, scales), _LARGEST_BATCH))


def _batches(rows: IntArray, coefficients: FitArray, draws: int) -> Iterator[IntArray]:
    scales, subjects, features = coefficients.shape
    size = batch_size(subjects, features, draws, scales)
    return (rows[start : start + size] for start in range(0, len(rows), size))


def _sizes(coefficients: FitArray) -> FloatArray:
    return np.sqrt(np.einsum("skf,skf->sk", coefficients, coefficients).sum(axis=1, dtype=np.float64))


_Term = tuple[FloatArray, FitArray]
"""(term, draw) and (term, feature). The products of a subject's pairs add up to its centred decoded draws."""


def _terms(kernels: Sequence[Sequence[Factors]], coefficients: FitArray) -> Iterator[list[_Term]]:
    """Of each subject in turn. Kernels that reach everyone share one pass over a scale's coefficients."""
    shared: dict[tuple[int, int], FitArray] = {}
    for s, scale in enumerate(coefficients):
        wide = {b: each[s].right for b, each in enumerate(kernels) if s < len(each) and each[s].is_wide}
        if wide:
            products = np.concatenate(list(wide.values()), dtype=scale.dtype) @ scale
            pieces = np.split(products, np.cumsum([len(right) for right in wide.values()])[:-1])
            shared |= {(b, s): piece for b, piece in zip(wide, pieces, strict=True)}
    for b, kernel in enumerate(kernels):
        yield [
            (
                each.left,
                shared[b, s]
                if each.is_wide
                else each.right.astype(coefficients.dtype) @ coefficients[s, each.near],
            )
            for s, each in enumerate(kernel)
        ]


def _corrections(
    kernels: Sequence[Sequence[Factors]], inverses: FitArray, coefficients: FitArray, batch: IntArray
) -> list[list[_Term]]:
    """What leaving itself out takes from each subject's draws.

    `chains[t, b]` is v_st and `weights[t, b]` is w_t, for subject b of the batch at the scale s in hand.
    """
    scales, each = max(map(len, kernels)), np.arange(len(batch))
    _, subjects, features = coefficients.shape
    chains, weights = (np.empty((scales, len(batch), size), inverses.dtype) for size in (subjects, features))
    mixtures = [np.zeros((scales, kernel[0].left.shape[1] if kernel else 0)) for kernel in kernels]
    for s, inverse in enumerate(inverses[:scales]):
        chains[:s] = (chains[:s].reshape(-1, subjects) @ inverse).reshape(chains[:s].shape)
        chains[s] = inverse[batch]
        own = chains[: s + 1, each, batch]
        weights[s] = (coefficients[s, batch] - np.einsum("tb,tbf->bf", own[:s], weights[:s])) / own[
            s, :, None
        ]
        for b, kernel in enumerate(kernels):
            if s < len(kernel):
                mixtures[b][: s + 1] -= (
                    chains[: s + 1, b][:, kernel[s].near] @ kernel[s].right.T @ kernel[s].left
                )
    return [[(mixtures[b], weights[:, b])] if kernel else [] for b, kernel in enumerate(kernels)]


def _spread(terms: Sequence[_Term], basis: FloatArray) -> FloatArray:
    if not terms:
        return np.zeros(basis.shape[1])
    left, right = np.concatenate([left for left, _ in terms]), np.concatenate([right for _, right in terms])
    unit = np.abs(left).max(initial=0) or 1
    draws = ((left / unit).astype(right.dtype).T @ right).astype(np.float64)
    freedom = len(draws) - 1
    if len(basis):
        # The draws span few directions. Along those, they have the same sums of squares in fewer rows.
        factor, order, rank, _ = linalg.lapack.dpstrf(draws @ draws.T)
        directions = linalg.qr(np.triu(factor[:rank]).T, mode="economic", check_finite=False)[0]
        draws = directions.T @ draws[order - 1] @ basis
    return unit * np.sqrt(np.einsum("nf,nf->f", draws, draws) / freedom)


def _decode_alone(
    latent: FloatArray, reference: int, data: FloatArray, deviates: FloatArray, ladder: Ladder, subject: int
) -> FloatArray:
    """One of the two farthest points, which has its own ladder: sum_s k_s A_s .. A_0 by Horner's rule."""
    others = np.delete(latent[reference], subject, axis=0)
    between = squared_distances(others)
    to_draws = Cloud.of(latent[:, subject], others, deviates).squared_distances().T
    bracket = np.zeros_like(to_draws)
    for scale in reversed(range(ladder.scales[subject])):
        width = ladder.widths[subject] / 2**scale
        bracket += gaussian(to_draws, width)
        bracket = linalg.cho_solve((ridge_factor(between, width), False), bracket, check_finite=False)
    return (bracket.T @ np.delete(data, subject, axis=0)).std(axis=0, ddof=1)
