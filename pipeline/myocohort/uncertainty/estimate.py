"""Uncertainty from several descriptors of the same subjects, in one call."""

from collections.abc import Iterable, Sequence

import numpy as np
import psutil
import xarray as xr
from numpy.typing import ArrayLike

from myocohort.arrays import FloatArray
from myocohort.errors import about
from myocohort.uncertainty import memory
from myocohort.uncertainty.alignment import affinity, align, coupling
from myocohort.uncertainty.arguments import as_descriptors, as_deviates, check_positive, check_whole
from myocohort.uncertainty.decoder import decode_all


def estimate_uncertainty(
    descriptors: Iterable[ArrayLike],
    *,
    reference: int = 0,
    neighbours: int = 10,
    correspondences: int | None = None,
    mu: float = 1.0,
    dims: int = 90,
    draws: int | ArrayLike = 100,
    seed: int = 0,
) -> xr.Dataset:
    """How much each value of one descriptor would move, given how the descriptors disagree on that subject.

    `descriptors` are M arrays with one row per subject and any number of features each. They are aligned in
    one latent space of at most `dims` dimensions; `neighbours` sets the width of each one's affinities, `mu`
    the pull between descriptors, and `correspondences` how many subjects that pull reaches (None: all).
    Points drawn around each subject's M latent points are decoded into descriptor number `reference`, by a
    regression fitted without that subject. `draws` is their number, or an N x M table of normal deviates.

    Returns `uncertainty` (subject, feature), the SD of the decoded draws in the reference's units; `latent`
    (descriptor, subject, dimension); `eigenvalue` (dimension); and, if the descriptors have equally many
    features, `direct_sd` (subject, feature), their plain SD. The uncertainty depends on the cohort and is no
    error bar on one measurement: read it beside `direct_sd`.

    Raises InputError, a ValueError, for a bad argument, and MemoryError before it starts if it will not fit.
    """
    arrays = as_descriptors(descriptors)
    data = arrays[check_whole("reference", reference, 0, len(arrays) - 1)]
    check_whole("neighbours", neighbours, 1, len(data) - 1)
    if correspondences is not None:
        check_whole("correspondences", correspondences, 1)
    check_positive("mu", mu)
    check_whole("dims", dims, 1)
    deviates = as_deviates(draws, len(arrays), seed)
    needed = memory.peak_bytes(len(data), data.shape[1], len(arrays), dims, len(deviates))
    if needed > (available := psutil.virtual_memory().available):
        raise MemoryError(memory.shortfall(len(data), needed, available))

    affinities = _affinities(arrays, neighbours)
    alignment = align(affinities, coupling(affinities, correspondences), mu, dims)
    del affinities
    spread = decode_all(alignment.latent, reference, data, deviates)

    result = xr.Dataset(
        {
            "uncertainty": (("subject", "feature"), spread),
            "latent": (("descriptor", "subject", "dimension"), alignment.latent),
            "eigenvalue": ("dimension", alignment.eigenvalue),
        }
    )
    if all(each.shape == data.shape for each in arrays):
        result["direct_sd"] = ("subject", "feature"), np.std(arrays, axis=0, ddof=1)
    return result


def _affinities(arrays: Sequence[FloatArray], neighbours: int) -> list[FloatArray]:
    affinities = []
    for number, array in enumerate(arrays):
        with about(f"Descriptor {number}"):
            affinities.append(affinity(array, neighbours))
    return affinities
