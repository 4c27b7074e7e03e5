"""Features and subjects made of plain arrays, for questions that need no hearts."""

import numpy as np
import xarray as xr

from myocohort.analyses.inference import testing
from myocohort.cohort.question import Question, Term

PAIR = Question("groups", Term("group", "patient", "control"), topic="groups", adjust_if_known=["age"])


def answered(values, *questions, routes="", permutations=99, seed=0, **columns):
    """`values` is (subject) or (subject, measure). Without questions, patients are compared with controls."""
    values = np.reshape(values, (len(values), -1))
    count, names = len(values), [f"m{at}" for at in range(values.shape[1])]
    table = {"site": "", "group": "", "age": np.nan, "excluded": False, "repeat_of": ""} | columns
    subjects = xr.Dataset(
        {name: ("subject", np.broadcast_to(cells, count)) for name, cells in table.items()},
        {"subject": np.arange(count)},
    )
    usual = {
        "kind": "measure",
        "family": "measures",
        "place": "",
        "definition": "",
        "phase": np.nan,
        "unit": "",
    }
    features = xr.Dataset(
        {"value": (("subject", "feature"), values), "stratum": ("subject", np.broadcast_to(routes, count))},
        {"subject": np.arange(count), "feature": names}
        | {name: ("feature", [each] * len(names)) for name, each in usual.items()},
    )
    correction = testing.Multiplicity(permutations=permutations, seed=seed)
    return testing.test(features, subjects, *(questions or [PAIR]), correction=correction)
