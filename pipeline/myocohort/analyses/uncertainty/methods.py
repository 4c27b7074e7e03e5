"""How the uncertainty was computed, in sentences for a manuscript."""

from collections.abc import Callable, Iterator

import numpy as np

from myocohort.analyses.uncertainty.findings import disagreements
from myocohort.outputs import words
from myocohort.outputs.references import DI_FOLCO
from myocohort.outputs.results import Results
from myocohort.uncertainty.disagreement import FAR
from myocohort.uncertainty.floor import above_floor


def methods(results: Results, cite: Callable[..., str]) -> Iterator[str]:
    if between := [each.between for each in disagreements(results)]:
        yield (
            f"Disagreement between {words.listed(between)} was located by the standard deviation between "
            f"a heart's strain maps, and hearts over {FAR:g} robust standard deviations above the median "
            "were listed."
        )
    if not ((group := results.get("uncertainty")) and above_floor(group.dataset)):
        return
    used, dims = group.attrs, np.isfinite(group("eigenvalue")).sum(axis=1)
    links = (
        f"{used['correspondences']} correspondences per subject"
        if used["correspondences"]
        else "dense correspondences"
    )
    yield (
        f"The uncertainty of strain was estimated by manifold alignment {cite(DI_FOLCO)}, following the "
        f"authors' released program (k = {used['neighbours']} neighbours, {links}, μ = {used['mu']:g}, up "
        f"to {dims.max()} latent dimensions, {used['draws']} draws), and is reported beside the direct "
        "standard deviation between the maps."
    )
    if placed := (group("in_model") & ~group("trained")).sum():
        yield (
            f"The alignment was trained on {group('trained').sum():,} subjects, and the other {placed:,} "
            "were placed in it by Nyström's extension."
        )
