"""Reading and checking each subject's cine and labels."""

from collections.abc import Callable
from dataclasses import asdict, fields, replace
from typing import TYPE_CHECKING

from myocohort.analyses.cine.settings import CineSettings
from myocohort.arrays import Values
from myocohort.errors import InputError
from myocohort.geometry.cycle import Stated
from myocohort.inputs.subject import CineChoices, Subject
from myocohort.stages.engine import Task
from myocohort.stages.stage import Job, Run, SubjectStage

if TYPE_CHECKING:
    from myocohort.inputs.images.exam import ImageInputs

METHOD = 3
_USUAL_FRAME_MS = (15, 100)


def choices_of(subject: Subject, settings: CineSettings) -> CineChoices:
    """A cell of the table overrides the study file."""
    stated = {name: value for name, value in asdict(subject.cine_choices).items() if value is not None}
    return CineChoices(**{each.name: getattr(settings, each.name) for each in fields(CineChoices)} | stated)


def read_and_prepare(inputs: "ImageInputs", stated: Stated) -> Values:
    from myocohort.analyses.cine.route import CineRoute

    return CineRoute.of(inputs.read(), stated).prepared


def plan(run: Run) -> Callable[[Subject], Job | None]:
    def job(subject: Subject) -> Job | None:
        if subject.lv_endo or not (subject.cine or subject.labels):
            return None
        if not (subject.cine and subject.labels):
            raise InputError(
                f"{'labels' if subject.cine else 'cine'} is empty.",
                "Tracking from images needs both a cine and its labels at end-diastole.",
                "cine without labels" if subject.cine else "labels without a cine",
            )
        # A study without cines needs none of the libraries that decode images.
        from myocohort.inputs.images.exam import ImageInputs

        # The `rv` column is never a septum: it may be another scan, in other coordinates.
        choices = replace(choices_of(subject, run.study.settings.of(CineSettings)), accept_tracking=None)
        inputs = ImageInputs.find(
            subject.cine,
            subject.labels,
            choices,
            subject.lv_timing.ed_frame,
            subject.septum,
            subject.units,
            es_labels=subject.es_labels,
            es_frame=subject.lv_timing.es_frame,
            long_axis=subject.long_axis,
            long_axis_labels=subject.long_axis_labels,
            accept=subject.accept,
        )
        # An odd duration is checked here, where `check` finds it. Another must not have the cine read again.
        frame_ms = subject.lv_timing.frame_ms
        odd = frame_ms and not _USUAL_FRAME_MS[0] <= frame_ms <= _USUAL_FRAME_MS[1]
        stated = Stated(frame_ms=frame_ms if odd else None, accept=subject.accept)
        depends_on = {"method": METHOD, "lv_frame_ms or accept": stated, **inputs.depends_on}
        files = inputs.files
        # A compressed image may hold eight times its size, and ITK's copy lives beside ours.
        memory = 2**29 + min(16 * sum(file.size for file in files), 2**31)
        return Job(depends_on, Task(read_and_prepare, (inputs, stated), memory), files)

    return job


STAGE = SubjectStage("cine_prepare", "motion", (), plan, screening=True, label="Reading cines")
