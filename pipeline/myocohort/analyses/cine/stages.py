"""The stages that take each subject's cine along its route: reading it, tracking it, and judging that.

A tracking is kept whatever its quality. Only one that can be trusted is passed on to the group `motion`.
"""

from dataclasses import asdict, fields, replace
from functools import partial
from typing import TYPE_CHECKING

from myocohort.analyses.cine.settings import CineSettings
from myocohort.arrays import Values
from myocohort.errors import InputError
from myocohort.geometry.cycle import Stated
from myocohort.inputs.subject import CineChoices, Subject
from myocohort.motion.cine.checks import Limits
from myocohort.stages.engine import Task
from myocohort.stages.stage import Job, Run, SubjectStage
from myocohort.store.objects import Result

if TYPE_CHECKING:
    from myocohort.inputs.images.exam import ImageInputs

_READING_METHOD, _TRACKING_METHOD, _JUDGING_METHOD = 6, 6, 6
_USUAL_FRAME_MS = (15, 100)


def _choices_of(subject: Subject, settings: CineSettings) -> CineChoices:
    """A cell of the table overrides the study file."""
    stated = {name: value for name, value in asdict(subject.cine_choices).items() if value is not None}
    return CineChoices(**{each.name: getattr(settings, each.name) for each in fields(CineChoices)} | stated)


def read_and_prepare(inputs: "ImageInputs", stated: Stated) -> Values:
    from myocohort.analyses.cine.route import CineRoute

    return CineRoute.of(inputs.read(), stated).prepared


def track_prepared(prepared: Result) -> Values:
    from myocohort.analyses.cine.route import CineRoute

    return {**CineRoute(prepared.load()).tracked, "image_key": prepared.key}


def judge(prepared: Result, tracked: Result, limits: Limits | None, stated: Stated) -> Values:
    from myocohort.analyses.cine.route import CineRoute

    return CineRoute(prepared.load(), tracked.load()).variables(stated, limits)


def _reading(run: Run, subject: Subject) -> Job | None:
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
    choices = replace(_choices_of(subject, run.study.settings.of(CineSettings)), accept_tracking=None)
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
    depends_on = {"method": _READING_METHOD, "lv_frame_ms or accept": stated, **inputs.depends_on}
    files = inputs.files
    # A compressed image may hold eight times its size, and ITK's copy lives beside ours.
    memory = 2**29 + min(16 * sum(file.size for file in files), 2**31)
    return Job(depends_on, Task(read_and_prepare, (inputs, stated), memory), files)


def _tracking(run: Run, subject: Subject) -> Job | None:
    if not (images := run.results.get("cine_prepare", {}).get(subject.name)):
        return None
    return Job({"method": _TRACKING_METHOD, "images": images.key}, Task(track_prepared, (images,), 2**29))


def _judging(run: Run, subject: Subject) -> Job | None:
    if not (tracked := run.results.get("cine_demons", {}).get(subject.name)):
        return None
    settings = run.study.settings.of(CineSettings)
    stated = Stated(None, subject.lv_timing.es_frame, subject.lv_timing.frame_ms, subject.accept)
    limits = None if _choices_of(subject, settings).accept_tracking else settings.limits
    inputs = {"method": _JUDGING_METHOD, "tracking": tracked.key, "checks": limits, "timing": stated}
    return Job(inputs, Task(judge, (run.results["cine_prepare"][subject.name], tracked, limits, stated)))


READ = SubjectStage(
    "cine_prepare", "motion", (), lambda run: partial(_reading, run), screening=True, label="Reading cines"
)
TRACK = SubjectStage(
    "cine_demons", "motion", (READ.name,), lambda run: partial(_tracking, run), label="Tracking cines"
)
JUDGE = SubjectStage(
    "cine_track",
    "motion",
    (READ.name, TRACK.name),
    lambda run: partial(_judging, run),
    label="Checking tracked cines",
)
