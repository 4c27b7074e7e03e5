"""Passing on the trackings that can be trusted, with the same variables as a fit to meshes."""

from collections.abc import Callable

from myocohort.analyses.cine.prepare import choices_of
from myocohort.analyses.cine.settings import CineSettings
from myocohort.arrays import Values
from myocohort.geometry.cycle import Stated
from myocohort.inputs.subject import Subject
from myocohort.motion.cine.checks import Limits
from myocohort.stages.engine import Task
from myocohort.stages.stage import Job, Run, SubjectStage
from myocohort.store.objects import Result

METHOD = 2


def judge(prepared: Result, tracked: Result, limits: Limits | None, stated: Stated) -> Values:
    from myocohort.analyses.cine.route import CineRoute

    return CineRoute(prepared.load(), tracked.load()).variables(stated, limits)


def plan(run: Run) -> Callable[[Subject], Job | None]:
    prepared, tracked = (run.results.get(stage, {}) for stage in ("cine_prepare", "cine_demons"))
    settings = run.study.settings.of(CineSettings)

    def job(subject: Subject) -> Job | None:
        if subject.name not in tracked:
            return None
        stated = Stated(None, subject.lv_timing.es_frame, subject.lv_timing.frame_ms, subject.accept)
        limits = None if choices_of(subject, settings).accept_tracking else settings.limits
        inputs = {"method": METHOD, "tracking": tracked[subject.name].key, "checks": limits, "timing": stated}
        return Job(inputs, Task(judge, (prepared[subject.name], tracked[subject.name], limits, stated)))

    return job


STAGE = SubjectStage(
    "cine_track", "motion", ("cine_prepare", "cine_demons"), plan, label="Checking tracked cines"
)
