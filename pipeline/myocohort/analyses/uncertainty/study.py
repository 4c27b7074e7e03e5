"""The stage `uncertainty`: every comparison that the study names."""

from dataclasses import asdict
from typing import Annotated

from myocohort.analyses.uncertainty.cohort import (
    ANALYSIS,
    METHOD_VERSION,
    CohortArgument,
    ComparedMaps,
    Comparisons,
    Method,
    MethodArgument,
    StrainCohort,
)
from myocohort.analyses.uncertainty.settings import FEWEST_SUBJECTS
from myocohort.analyses.uncertainty.variables import UNCERTAINTY
from myocohort.stages.arguments import Derived
from myocohort.stages.declaring import stage
from myocohort.stages.engine import Engine
from myocohort.stages.stage import CannotCompute, LeftOut, StageNotes
from myocohort.store.groups import annotate
from myocohort.store.objects import ObjectCache
from myocohort.store.writing import GroupWriter


def _enough(cohort: CohortArgument, method: MethodArgument) -> StrainCohort:
    if reason := _why_not(cohort, method):
        raise CannotCompute(reason)
    return cohort


@stage(writes=UNCERTAINTY, analysis=ANALYSIS, version=METHOD_VERSION)
def uncertainty(
    cohort: Annotated[StrainCohort, Derived(_enough)],
    comparisons: Comparisons,
    method: MethodArgument,
    cache: ObjectCache,
    engine: Engine,
    writer: GroupWriter,
) -> StageNotes:
    from myocohort.analyses.uncertainty.comparison import compute_comparisons
    from myocohort.analyses.uncertainty.maps import write_maps

    compared = {name: ComparedMaps.of(cohort, maps, method, cache) for name, maps in comparisons.items()}
    faults = compute_comparisons(engine, cohort, compared, method, cache.stored())
    write_maps(engine, writer, cohort, compared, faults.keys())
    annotate(writer.store, UNCERTAINTY.name, **asdict(method), training_change=cohort.training.change)
    cohort.training.keep()
    return StageNotes(
        left_out=[LeftOut(ANALYSIS, str(fault.at(f"Comparison {name}"))) for name, fault in faults.items()],
        cached={cohort.training.record.key}.union(*(each.keys for each in compared.values())),
    )


def _why_not(cohort: StrainCohort, method: Method) -> str:
    subjects, counted = len(cohort.rows), cohort.counted.sum()
    whose = "the study" if subjects == counted else "the training set"
    if subjects < FEWEST_SUBJECTS:
        return f"It needs {FEWEST_SUBJECTS} or more subjects with RV strain, and {whose} has {subjects}."
    if subjects <= method.neighbours:
        return (
            f"`neighbours` is {method.neighbours}, but {whose} has only {subjects} subjects with RV strain. "
            "Lower it in [uncertainty]."
        )
    if method.correspondences and subjects < counted:
        return (
            f"With `correspondences`, every subject must be aligned, but `training` takes {subjects:,} of "
            f"{counted:,}. In [uncertainty], leave out `correspondences`, or write training = {counted}."
        )
    return ""
