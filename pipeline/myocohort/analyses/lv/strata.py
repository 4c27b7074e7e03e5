"""The left ventricles of one route that are described together, because the same inputs guided them."""

import numpy as np

from myocohort.arrays import BoolArray
from myocohort.outputs.stored import Stored


def by_stratum(motion: Stored, rows: BoolArray, counted: BoolArray) -> dict[str, BoolArray]:
    """The `rows` of each stratum that anyone `counted` is in, by the words that tell it from the others."""
    strata = motion("stratum")
    met = np.unique(strata[rows & counted]).tolist()
    return {f" ({each.partition(', ')[2]})" if met[1:] else "": rows & (strata == each) for each in met}
