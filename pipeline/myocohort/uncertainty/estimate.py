"""Uncertainty from several descriptors of the same subjects, in one call."""

from collections.abc import Iterable

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from myocohort.arrays import BoolArray, FloatArray
from myocohort.errors import InputError
from myocohort.memory import available_memory
from myocohort.threads import one_thread
from myocohort.uncertainty import memory
from myocohort.uncertainty.arguments import (
    as_descriptors,
    as_deviates,
    as_training,
    check_positive,
    check_whole,
)
from myocohort.uncertainty.decoder import decode, decode_placed
from myocohort.uncertainty.disagreement import disagreement
from myocohort.uncertainty.embedding import embed
from myocohort.uncertainty.ladder import MOST_IN_DOUBLE, fit_scales, plan_ladder
from myocohort.uncertainty.placement import FARTHEST, place

_PLACED_AT_ONCE = 512
_MAP = ("subject", "feature")


def estimate_uncertainty(
    descriptors: Iterable[ArrayLike],
    *,
    training: ArrayLike | None = None,
    reference: int = 0,
    neighbours: int = 10,
    correspondences: int | None = None,
    mu: float = 1.0,
    dims: int = 90,
    draws: int | ArrayLike = 100,
    seed: int = 0,
) -> xr.Dataset:
    """How much each value of one descriptor would move, given how the descriptors disagree on that subject.

    Nothing in the method is particular to hearts. A subject's mean `uncertainty` tells *which* subjects have
    descriptors that disagree, and `disagreement` tells *where*. The uncertainty depends on the training set
    and is no error bar on one measurement. Raises MemoryError before it starts if it will not fit.

    Parameters
    ----------
    descriptors
        M arrays with a row for each subject, in one order, and any number of features each.
    training
        The rows that are aligned; by default all. The others are placed among them one by one, and change
        nobody's result. It cannot be combined with `correspondences`.
    reference
        The number of the descriptor whose uncertainty is wanted.
    neighbours
        Sets the width of each descriptor's affinities.
    mu, correspondences
        The pull between descriptors, and how many subjects it reaches (None: all).
    dims
        The most dimensions of the latent space.
    draws, seed
        How many points are drawn around each subject's M latent points, and from which seed. `draws` may
        also be an N x M table of normal deviates.

    Returns
    -------
    xarray.Dataset
        `uncertainty` (subject, feature), the SD of the decoded draws in the reference's units, and its
        `floor`, which is what copies of the reference would give; `latent` (descriptor, subject, dimension);
        and `eigenvalue` (dimension). If the descriptors have equally many features, there are two more maps
        (subject, feature). `direct_sd` is their plain SD. `disagreement` is the size of what a straight line
        from another descriptor leaves of the reference, so the others may be in any units; of several, it is
        the root mean square. With `training` there are also `trained` and `outside`, both (subject,): the
        latter marks those far from every training subject.

    Examples
    --------
    >>> random = np.random.default_rng(0)
    >>> clean = random.normal(size=(60, 5)) @ random.normal(size=(5, 200))
    >>> noisy = clean + random.normal(size=clean.shape) * (np.arange(200) < 20)
    >>> result = myocohort.estimate_uncertainty([noisy, clean], training=range(50))
    >>> which, where = result["uncertainty"].mean("feature"), result["disagreement"].mean("subject")
    """
    arrays = as_descriptors(descriptors)
    trained = as_training(training, len(arrays[0]))
    subjects = int(trained.sum())
    features = arrays[check_whole("reference", reference, 0, len(arrays) - 1)].shape[1]
    check_whole("neighbours", neighbours, 1, subjects - 1)
    if correspondences is not None:
        check_whole("correspondences", correspondences, 1)
        if not trained.all():
            raise InputError(
                "Subjects cannot be placed in an alignment that was made with `correspondences`.",
                "Leave out either `correspondences` or `training`.",
            )
    check_positive("mu", mu)
    check_whole("dims", dims, 1)
    deviates = as_deviates(draws, len(arrays), seed)
    needed = memory.peak_bytes(subjects, features, len(arrays), dims, len(deviates))
    if needed > (available := available_memory()):
        raise MemoryError(memory.shortfall(subjects, needed, available))

    settings = (trained, reference, deviates, (neighbours, correspondences, mu, dims))
    with one_thread(subjects <= MOST_IN_DOUBLE):
        result = _estimate(arrays, *settings)
        result["floor"] = floor = _estimate([arrays[reference]] * len(arrays), *settings)["uncertainty"]
    if training is None:
        result = result.drop_vars(["trained", "outside"])
    others = [each for number, each in enumerate(arrays) if number != reference]
    if all(each.shape == floor.shape for each in others):
        result["direct_sd"] = _MAP, np.std(arrays, axis=0, ddof=1)
        result["disagreement"] = _MAP, disagreement(arrays[reference], others, trained)
    return result


def _estimate(
    arrays: list[FloatArray],
    trained: BoolArray,
    reference: int,
    deviates: FloatArray,
    of_alignment: tuple[int, int | None, float, int],
) -> xr.Dataset:
    known = arrays if trained.all() else [each[trained] for each in arrays]
    alignment, extension = embed(known, *of_alignment, extended=not trained.all())
    data, points = known[reference], alignment.latent[reference]
    ladder = plan_ladder(points)
    inverses, coefficients, basis = fit_scales(points, data, ladder)

    spread, remoteness = np.empty(arrays[reference].shape), np.zeros(len(trained))
    latent = np.empty((len(arrays), len(trained), points.shape[1]))
    latent[:, trained] = alignment.latent
    spread[trained] = decode(
        alignment.latent,
        reference,
        data,
        deviates,
        ladder,
        inverses,
        coefficients,
        basis,
        np.arange(len(data)),
    )
    if extension:
        others = np.flatnonzero(~trained)
        for rows in np.split(others, range(_PLACED_AT_ONCE, len(others), _PLACED_AT_ONCE)):
            latent[:, rows], remoteness[rows] = place(extension, known, [each[rows] for each in arrays])
            spread[rows] = decode_placed(latent[:, rows], points, deviates, ladder, coefficients, basis)
    return xr.Dataset(
        {
            "uncertainty": (_MAP, spread),
            "latent": (("descriptor", "subject", "dimension"), latent),
            "eigenvalue": ("dimension", alignment.eigenvalue),
            "trained": ("subject", trained),
            "outside": ("subject", remoteness > FARTHEST),
        }
    )
