"""From the tests of single quantities to the arrays of the store, corrected by family and overall."""

from collections.abc import Sequence

import numpy as np

from myocohort.analyses.groups.testing import Compared, Tested
from myocohort.analyses.groups.variables import FAMILIES, GROUPS, LEVELS
from myocohort.analyses.quantities import Labels, Quantity
from myocohort.arrays import FloatArray, Values
from myocohort.statistics.comparison import TESTED
from myocohort.statistics.permutation import family_maxima, p_values
from myocohort.store.filling import Filling


def tabulate(results: Sequence[tuple[Quantity, Compared]], labels: Labels, alpha: float) -> Values:
    arrays = Filling(GROUPS, labels)
    tested = [(each, test) for each, result in results for test in result.tests if isinstance(test, Tested)]
    maxima = [test.maxima for _, test in tested]
    overall = iter(family_maxima(maxima, [""] * len(maxima)))
    in_family = iter(family_maxima(maxima, [FAMILIES[each.source, each.level] for each, _ in tested]))
    for quantity, result in results:
        source, at, stem = quantity.source, quantity.position, f"{quantity.source}_{quantity.level}"
        arrays.create(*(each.name for each in GROUPS.variables if each.name.startswith(f"{stem}_")))
        # A subject whose mesh could not be mapped has zones, but no points.
        lead = stem if quantity.level == "point" else source
        arrays[f"{lead}_subjects"][:, at] = result.subjects
        arrays.put((slice(None), at), {f"{stem}_mean": result.mean, f"{stem}_sd": result.sd})
        for row, test in enumerate(result.tests):
            arrays[f"{lead}_verdict"][row, at] = test if isinstance(test, str) else TESTED
            if lead == source:
                arrays[f"{source}_confounding"][row, at] = (
                    np.nan if isinstance(test, str) else test.confounding
                )
            if isinstance(test, Tested):
                found = _columns(test, next(overall), next(in_family), result.starts, alpha)
                arrays.put((row, at), {f"{stem}_{name}": values for name, values in found.items()})

    def sign(name: str) -> FloatArray:
        return np.where(arrays[f"{name}_finding"], np.sign(arrays[f"{name}_difference"]), 0)

    for level in LEVELS["strain"]:
        if "strain_verdict" in arrays:
            agreed = abs(sign(f"strain_{level}").mean(axis=2)) == 1
            arrays[f"strain_{level}_under_all_definitions"][:] = agreed
        if "uncertainty_verdict" in arrays:
            agreed = sign(f"uncertainty_{level}") * sign(f"direct_sd_{level}") > 0
            arrays[f"uncertainty_{level}_backed_by_direct_sd"][:] = agreed
    return arrays.with_labels()


def _columns(
    test: Tested, overall: FloatArray, family: FloatArray, starts: Sequence[int], alpha: float
) -> Values:
    effect = test.effect

    def p_value(maxima: FloatArray) -> FloatArray:
        return np.where(np.isnan(effect.difference), np.nan, p_values(effect.t, starts, maxima))

    corrected, in_family = p_value(overall), np.maximum(p_value(family), effect.p)
    return {
        "difference": effect.difference,
        "interval": effect.interval,
        "effect_size": effect.effect_size,
        "effect_size_interval": effect.effect_size_interval,
        "family_p_value": in_family,
        "family_finding": in_family <= alpha,
        "p_value": corrected,
        "finding": corrected <= alpha,
        "map_p_value": p_value(test.maxima),
    }
