"""Tracking each subject's cine. The result is kept whatever its quality, which `cine_track` judges."""

from collections.abc import Callable

from myocohort.arrays import Values
from myocohort.inputs.subject import Subject
from myocohort.stages.engine import Task
from myocohort.stages.stage import Job, Run, SubjectStage
from myocohort.store.objects import Result

METHOD = 3


def track_prepared(prepared: Result) -> Values:
    from myocohort.analyses.cine.route import CineRoute

    return {**CineRoute(prepared.load()).tracked, "image_key": prepared.key}


def plan(run: Run) -> Callable[[Subject], Job | None]:
    prepared = run.results.get("cine_prepare", {})

    def job(subject: Subject) -> Job | None:
        if subject.name not in prepared:
            return None
        images = prepared[subject.name]
        return Job({"method": METHOD, "images": images.key}, Task(track_prepared, (images,), 2**29))

    return job


STAGE = SubjectStage("cine_demons", "motion", ("cine_prepare",), plan, label="Tracking cines")
