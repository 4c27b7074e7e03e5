"""Fitting the polyaffine model to each subject's meshes."""

from collections.abc import Callable

from myocohort.analyses.lv.settings import MotionSettings
from myocohort.arrays import Values
from myocohort.inputs.subject import Subject
from myocohort.stages.engine import Task
from myocohort.stages.stage import Job, Run, SubjectStage
from myocohort.store.objects import Result

METHOD = 3


def fit_prepared(prepared: Result, settings: MotionSettings) -> Values:
    """A subject's variables, from its `lv_prepare` object."""
    from myocohort.analyses.lv.route import LeftRoute

    return {**LeftRoute(prepared.load()).variables(settings), "surface_key": prepared.key}


def plan(run: Run) -> Callable[[Subject], Job | None]:
    prepared, settings = run.results.get("lv_prepare", {}), run.study.settings.of(MotionSettings)

    def job(subject: Subject) -> Job | None:
        if subject.name not in prepared:
            return None
        meshes = prepared[subject.name]
        inputs = {"method": METHOD, "meshes": meshes.key, "[motion]": settings}
        return Job(inputs, Task(fit_prepared, (meshes, settings)))

    return job


STAGE = SubjectStage(
    "lv_fit", "motion", ("lv_prepare", "lv_handedness"), plan, label="Fitting left ventricles"
)
