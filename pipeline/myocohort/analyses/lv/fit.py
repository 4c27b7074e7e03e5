"""Fitting the polyaffine model to each subject's meshes."""

from myocohort.analyses.lv.settings import MotionSettings
from myocohort.arrays import Values
from myocohort.stages.declaring import subject_stage
from myocohort.store.objects import Result

METHOD = 4


def fit_prepared(prepared: Result, settings: MotionSettings) -> Values:
    """A subject's variables, from its `lv_prepare` object."""
    from myocohort.analyses.lv.route import LeftRoute

    return {**LeftRoute(prepared.load()).variables(settings), "surface_key": prepared.key}


@subject_stage(analysis="motion", version=METHOD, label="Fitting left ventricles", after=["lv_handedness"])
def lv_fit(lv_prepare: Result, settings: MotionSettings) -> Values:
    return fit_prepared(lv_prepare, settings)
