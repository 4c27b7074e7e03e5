"""Who is compared, and what is known of them, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from myocohort.analyses.quantities import in_drawing_order
from myocohort.arrays import FloatArray, IntArray
from myocohort.cohort.columns import Covariates, column_names
from myocohort.cohort.settings import GroupsSettings
from myocohort.inputs.study import Study
from myocohort.stages.stage import Run


@dataclass(frozen=True)
class Roster:
    """Subjects in the order in which they are drawn.

    `rows` are their places in the table. `covariates` is (subject, k), for the columns `adjusted_for` but
    site; `incomplete` counts the subjects that have an empty cell in those.
    """

    rows: IntArray
    groups: NDArray[Any]
    sites: NDArray[Any]
    covariates: FloatArray
    adjusted_for: list[str]
    incomplete: int

    @classmethod
    def of(cls, study: Study, rows: Sequence[int]) -> "Roster":
        settings = study.settings.of(GroupsSettings)
        subjects = [study.subjects[row] for row in rows]
        names = column_names(
            ["age", *settings.covariates] if settings.adjust_for_age else settings.covariates
        )
        covariates = Covariates.of(subjects, [name for name in names if name != "site"])
        sites = [each.site or "" for each in subjects]
        return cls(
            np.array(rows),
            np.array([each.group or "" for each in subjects]),
            np.array(sites),
            covariates.filled(),
            ["site", *covariates.columns] if len(set(sites)) > 1 else list(covariates.columns),
            int((~covariates.complete).sum()),
        )

    @classmethod
    def of_groups(cls, run: Run) -> "Roster":
        """Everyone who counts and has a group."""
        rows = [row for row, each in enumerate(run.study.subjects) if each.group and each.counted]
        return cls.of(run.study, in_drawing_order(run, rows))
