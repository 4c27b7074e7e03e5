"""From descriptors to their latent space, for the library, a study and a sweep alike."""

from collections.abc import Iterable

from myocohort.arrays import FloatArray
from myocohort.errors import about
from myocohort.uncertainty.alignment import Alignment, affinity, align, coupling
from myocohort.uncertainty.placement import Extension


def embed(
    descriptors: Iterable[FloatArray],
    neighbours: int,
    correspondences: int | None,
    mu: float,
    dims: int,
    extended: bool = False,
) -> tuple[Alignment, Extension | None]:
    """Each descriptor is (subject, feature). If `extended`, other subjects can be placed among these."""
    affinities = []
    for number, each in enumerate(descriptors):
        with about(f"Descriptor {number}"):
            affinities.append(affinity(each, neighbours))
    matrices = [each.matrix for each in affinities]
    alignment = align(matrices, coupling(matrices, correspondences), mu, dims)
    return alignment, Extension.of(affinities, alignment, mu) if extended else None
