"""N-way PLS for many resamples at once. `plain.py` is the same fit written out for one.

A resample is a row of subject counts and its own responses, never a copy of the tensor. Centring, scaling,
harmonisation and adjustment are all linear in the tensor, so they are applied to the weights and the scores
instead, and each component costs two matrix products for the whole batch.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from myocohort.arrays import BoolArray, FloatArray, IntArray
from myocohort.regression.adjustment import NEGLIGIBLE, Adjustment, negligible
from myocohort.regression.combat import SiteBlocks, site_effects
from myocohort.regression.rank_one import outer, rank_one, singular_start
from myocohort.seeds import generator


class Predictors:
    """A (subject, *dims) tensor with what the fit is adjusted for, ready for any number of resamples.

    With several `sites` it is harmonised and the fit is made within them. `scale` divides each slab of the
    first mode by the SD of all its raw values. `unfold` treats the tensor as a matrix. With `single`,
    whatever has a value for each feature is in single precision.
    """

    def __init__(
        self,
        tensor: FloatArray,
        *,
        scale: bool = False,
        unfold: bool = False,
        single: bool = False,
        sites: IntArray | None = None,
        covariates: FloatArray | None = None,
    ) -> None:
        subjects, *dims = tensor.shape
        self.dims = (math.prod(dims),) if unfold else tuple(dims)
        self.slabs, self.scale = dims[0], scale
        self.sites = np.zeros(subjects, dtype=np.int64) if sites is None else sites
        self.covariates = np.empty((subjects, 0)) if covariates is None else covariates
        self.data = SiteBlocks(tensor.reshape(subjects, -1), self.sites, np.float32 if single else float)
        if scale:
            slabs = tensor.reshape(subjects, self.slabs, -1)
            self._slab_size, self._slab_means = slabs.shape[2], slabs.mean(axis=2)
            pieces = np.array_split(np.arange(subjects), math.ceil(subjects / 16))
            centred = (slabs[rows[0] : rows[-1] + 1] - self._slab_means[rows, :, None] for rows in pieces)
            self._slab_variances = (
                np.concatenate([np.vecdot(each, each) for each in centred]) / slabs.shape[2]
            )

    def multiplier(self, counts: FloatArray) -> FloatArray:
        """(batch, slab): 1 / SD, or 1 for a slab that is constant or is not scaled."""
        if not self.scale:
            return np.ones((len(counts), self.slabs))
        total = counts.sum(axis=1, keepdims=True)
        mean = counts @ self._slab_means / total
        between = np.einsum("bn,bnj->bj", counts, (self._slab_means - mean[:, None]) ** 2)
        variance = (counts @ self._slab_variances + between) / np.maximum(total - 1 / self._slab_size, 0.5)
        return 1 / np.sqrt(np.where(variance > NEGLIGIBLE**2 * mean**2, variance, 1))


class Preprocessed:
    """Each resample's scaled, harmonised and adjusted matrix, known only by its products with vectors.

    `factors` (site, batch, feature) multiply the raw features at each site, and `common` at an unseen one.
    """

    def __init__(self, predictors: Predictors, responses: FloatArray, counts: FloatArray) -> None:
        self._data = predictors.data
        self.adjustment = Adjustment(counts, predictors.sites, predictors.covariates)
        self.multiplier = predictors.multiplier(counts)
        self.common = np.repeat(
            self.multiplier.astype(self._data.dtype), len(self._data.offset) // predictors.slabs, axis=1
        )
        self.factors = self.common[None]
        if len(self._data.rows) > 1:
            kept = np.concatenate([responses, self.adjustment.covariates], axis=2)
            effects = site_effects(self._data, counts, kept)
            self.factors, self._mean = np.multiply(effects.gain, self.common, out=effects.gain), effects.mean

    @cached_property
    def _unseen_centre(self) -> FloatArray:
        return (self._mean - self._data.offset) * self.common

    def covariances(self, residuals: FloatArray) -> FloatArray:
        """X' R over the training subjects, (batch, m, feature), for adjusted R (batch, subject, m)."""
        sums = self._data.sums(self.adjustment.counts[:, None] * residuals.mT)
        sums *= self.factors[:, :, None]
        for each in sums[1:]:
            sums[0] += each
        return sums[0]

    def scores(self, weights: FloatArray) -> tuple[FloatArray, FloatArray]:
        """X w for every subject, (batch, subject), for weights (batch, feature); and the sum of squares
        before adjustment, (batch,), beside which a remainder may be only rounding error."""
        adjustment = self.adjustment
        scores = np.empty((*adjustment.counts.shape, 1))
        for rows, block, factors in zip(self._data.rows, self._data.blocks, self.factors, strict=True):
            scores[:, rows, 0] = (weights * factors) @ block.T
        magnitude = np.vecdot(adjustment.counts, scores[..., 0] ** 2)
        if not adjustment.sizes.all():
            centre = np.einsum("bp,bp->b", weights, self._unseen_centre)[:, None, None]
            centres = np.where(adjustment.sizes[..., None] > 0, adjustment.site_means(scores), centre)
            scores -= centres[:, adjustment.sites]
        return adjustment.residuals(scores)[..., 0], magnitude

    def matrix(self) -> FloatArray:
        """(subject, feature): the matrix written out, for a batch of one and a method that needs it."""
        adjustment = self.adjustment
        (counts,), (sizes,) = adjustment.counts, adjustment.sizes
        matrix = np.empty((len(counts), self.common.shape[1]))
        for site, (rows, block) in enumerate(zip(self._data.rows, self._data.blocks, strict=True)):
            matrix[rows] = block * self.factors[site, 0]
            matrix[rows] -= counts[rows] @ matrix[rows] / sizes[site] if sizes[site] else self._unseen_centre
        if adjustment.covariates.shape[2]:
            matrix -= adjustment.centred_covariates[0] @ (adjustment.solver[0] @ matrix)
        return matrix


@dataclass(frozen=True)
class Starts:
    """Where each component's iteration starts: at the singular vectors, and at `random` seeded points.

    With `numbers`, each resample has instead a single random start, that of its number.
    """

    random: int = 0
    seed: int = 0
    numbers: tuple[int, ...] = ()

    def points(self, component: int, first: FloatArray) -> FloatArray:
        """(batch, start, sum(dims)), given the start that is not random, (batch, 1, sum(dims))."""
        batch, _, width = first.shape
        drawn = np.array(
            [
                generator(self.seed, "restart", component, number).standard_normal(width)
                for number in self.numbers or range(self.random)
            ]
        ).reshape(-1, width)
        if self.numbers:
            return drawn[:, None]
        return np.concatenate([first, np.broadcast_to(drawn, (batch, *drawn.shape))], axis=1)


@dataclass(frozen=True)
class Fits:
    """The models of a batch; every array begins (batch, component).

    `weights` has a (.., dim) array for each mode, `scores` is (.., subject), `response_weights` (.., m) and
    `reached`, the covariance found by each start, (.., start). For the model made of the components so far,
    `predictions` is (.., subject, m), `explained` its share of the adjusted training variance, and `inner`
    (.., component, m) its coefficients on the scores. A component past the rank of a resample's subjects is
    not `determined`: it predicts nothing, and its weights are those of rounding errors.
    """

    weights: list[FloatArray]
    response_weights: FloatArray
    scores: FloatArray
    inner: FloatArray
    predictions: FloatArray
    explained: FloatArray
    reached: FloatArray
    determined: BoolArray
    preprocessed: Preprocessed

    def weights_like(self, reference: list[FloatArray]) -> list[FloatArray]:
        """For a bootstrap. Signs are arbitrary, so a vector is turned round if it points away from that of
        `reference`. It is zero where it is not determined, which widens an interval towards no effect."""
        return [
            each * self.determined[..., None] * np.where(np.vecdot(each, like) < 0, -1.0, 1.0)[..., None]
            for each, like in zip(self.weights, reference, strict=True)
        ]


def fit_batch(
    predictors: Predictors,
    responses: FloatArray,
    counts: FloatArray,
    components: int,
    starts: Starts = Starts(),
) -> Fits:
    """Fit each row of `counts` (batch, subject) to `responses`, (subject, m) or (batch, subject, m)."""
    batch, subjects = counts.shape
    width = responses.shape[-1]
    # From here on, no held-out response exists.
    known = np.where(counts[..., None] > 0, responses, 0.0)
    x = Preprocessed(predictors, known, counts)
    prediction = x.adjustment.fitted(known)
    total = np.einsum("bn,bnm->b", counts, (known - prediction) ** 2)
    dims = predictors.dims if width == 1 else (width, *predictors.dims)

    # basis = mixing @ scores is orthonormal over each resample's subjects.
    basis, mixing = np.zeros((batch, components, subjects)), np.zeros((batch, components, components))
    inner, largest = np.zeros((batch, components, width)), np.zeros(batch)
    steps = []
    for component in range(components):
        residual = known - prediction
        # With several responses, their weights q are one more mode of the same rank-one problem.
        covariances = x.covariances(residual).reshape(batch, *dims)
        if starts.numbers:
            first = np.empty((batch, 1, sum(dims)))
        elif width == 1:
            first = singular_start(covariances)
        else:
            first = _principal_start(covariances, residual, counts)
        vectors, reached = rank_one(covariances, starts.points(component, first))
        q, *weights = _signed(vectors if width > 1 else [np.ones((batch, 1), covariances.dtype), *vectors])
        scores, magnitude = x.scores(outer(weights))

        fresh, recipe = scores, np.tile(np.eye(components)[component], (batch, 1))
        for _ in range(2):
            overlap = (basis @ (counts * fresh)[..., None]).mT
            fresh, recipe = fresh - (overlap @ basis)[:, 0], recipe - (overlap @ mixing)[:, 0]
        squared = np.einsum("bn,bn->b", counts, fresh**2)
        largest = np.maximum(largest, magnitude)
        # Past the rank of the data a component adds nothing.
        adds = squared > negligible(covariances) ** 1.5 * largest
        unit = (adds / np.sqrt(np.where(adds, squared, 1)))[:, None]
        basis[:, component], mixing[:, component] = fresh * unit, recipe * unit

        along = basis @ (counts[..., None] * (residual @ q[..., None]))
        prediction = prediction + (basis.mT @ along) * q[:, None]
        inner = inner + (mixing.mT @ along) * q[:, None]
        left = np.einsum("bn,bnm->b", counts, (known - prediction) ** 2)
        explained = np.where(total > 0, 1 - left / np.where(total > 0, total, 1), 0)
        steps.append((*weights, q, scores, inner, prediction, explained, reached, adds))
    *modes, q, scores, inner, prediction, explained, reached, determined = (
        np.stack(each, axis=1) for each in zip(*steps, strict=True)
    )
    return Fits(modes, q, scores, inner, prediction, explained, reached, determined, x)


def _principal_start(covariances: FloatArray, residual: FloatArray, counts: FloatArray) -> FloatArray:
    """The toolbox's start for several responses: the weights for their leading principal component."""
    q = np.linalg.eigh(residual.mT @ (counts[..., None] * residual))[1][:, :, -1]
    combined = np.einsum("bm,bm...->b...", q.astype(covariances.dtype), covariances)
    return np.concatenate([q, *rank_one(combined, singular_start(combined))[0]], axis=1)[:, None]


def _signed(vectors: list[FloatArray]) -> list[FloatArray]:
    """The N-way toolbox's signs: sum(w |w|) > 0 in all but the first mode of X, which takes what is left."""
    signs = [np.where((each * np.abs(each)).sum(axis=1, keepdims=True) < 0, -1.0, 1.0) for each in vectors]
    signs[1] = signs[1] * np.prod(signs, axis=0)
    return [sign.astype(each.dtype) * each for sign, each in zip(signs, vectors, strict=True)]
