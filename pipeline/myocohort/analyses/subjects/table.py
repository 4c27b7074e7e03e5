"""The table goes into the store, so that the results can be read without it."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike

from myocohort.analyses.subjects.variables import SUBJECTS
from myocohort.arrays import Values
from myocohort.cohort.schedule import scheduled_visits
from myocohort.stages.arguments import Derived, Subjects
from myocohort.stages.declaring import stage


def _columns(subjects: Subjects, visits: Annotated[Sequence[str], Derived(scheduled_visits)]) -> Values:
    values: dict[str, ArrayLike] = {
        "subject": [each.name for each in subjects],
        "excluded": [each.exclude for each in subjects],
    }
    for column in ("site", "group", "sex", "repeat_of"):
        values[column] = [getattr(each, column) or "" for each in subjects]
    for column in ("age", "bsa"):
        values[column] = np.array([getattr(each, column) for each in subjects], dtype=float)
    if any(each.participant for each in subjects):
        for column in ("participant", "visit"):
            values[column] = [getattr(each, column) or "" for each in subjects]
        values["later_visit"] = [each.later_visit for each in subjects]
        values["scheduled_visit"] = list(visits)

    columns = dict.fromkeys(column for each in subjects for column in each.covariates)
    own = {"participant", "visit"} & values.keys()
    others = [name for name in columns if name not in own]
    texts = [name for name in others if any(isinstance(each.covariates.get(name), str) for each in subjects)]
    numbers = [name for name in others if name not in texts]
    if texts:
        values["text_column"] = texts
        values["text"] = [[each.covariates.get(name) or "" for name in texts] for each in subjects]
    if numbers:
        values["numeric_column"] = numbers
        values["number"] = np.array(
            [[each.covariates.get(name) for name in numbers] for each in subjects], float
        )
    return values


@stage(writes=SUBJECTS, analysis="subjects", version=1)
def subjects_table(table: Annotated[Values, Derived(_columns)]) -> Values:
    return table
