"""The left ventricles of one route that are described together, because the same inputs guided them."""

import numpy as np

from myocohort.arrays import BoolArray
from myocohort.outputs.stored import Stored


def by_stratum(motion: Stored, rows: BoolArray, counted: BoolArray) -> dict[str, BoolArray]:
    """The `rows` of each stratum that anyone `counted` is in, by the words that tell it from the others."""
    strata = motion("stratum")
    met = {
        each: each.split(", ") + ([] if "long ax" in each else ["no long axis"])
        for each in np.unique(strata[rows & counted]).tolist()
    }
    shared = {part for own in met.values() for part in own if all(part in other for other in met.values())}
    told = {each: ", ".join(p for p in own if p not in shared) or "the others" for each, own in met.items()}
    return {f" ({told[each]})" if len(met) > 1 else "": rows & (strata == each) for each in met}
