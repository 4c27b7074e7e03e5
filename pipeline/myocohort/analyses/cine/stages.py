"""The stages that take each subject's cine along its route: reading it, tracking it, and judging that.

A tracking is kept whatever its quality. Only one that can be trusted is passed on to the group `motion`.
"""

from collections.abc import Callable
from dataclasses import asdict, fields, replace
from functools import cache
from typing import TYPE_CHECKING, Annotated

from myocohort.analyses.cine.decisions import ACCEPT, REJECT, REJECTED, Decisions, Verdict
from myocohort.analyses.cine.settings import CineSettings
from myocohort.arrays import Values
from myocohort.errors import InputError
from myocohort.geometry.cycle import Stated
from myocohort.inputs.settings.section import located
from myocohort.inputs.study import Study
from myocohort.inputs.subject import CineChoices, Subject
from myocohort.motion.cine.checks import Limits, failed_checks
from myocohort.stages.arguments import Derived
from myocohort.stages.declaring import subject_stage
from myocohort.store.objects import Result

if TYPE_CHECKING:
    from myocohort.inputs.images.exam import ImageInputs
    from myocohort.inputs.images.segmenter import Segmenter

_USUAL_FRAME_MS = (15, 100)


def _choices_of(subject: Subject, settings: CineSettings) -> CineChoices:
    """A cell of the table overrides the study file."""
    stated = {name: value for name, value in asdict(subject.cine_choices).items() if value is not None}
    return CineChoices(**{each.name: getattr(settings, each.name) for each in fields(CineChoices)} | stated)


def _segmenter(study: Study, settings: CineSettings) -> Callable[[], "Segmenter"]:
    """Its file is digested once in a run, and only for a cine without labels."""

    @cache
    def found() -> "Segmenter":
        from myocohort.inputs.images.segmenter import Segmenter

        return Segmenter.find(settings.segmenter and located(study.folder, settings.segmenter))

    return found


def _images(
    subject: Subject,
    settings: CineSettings,
    segmenter: Annotated[Callable[[], "Segmenter"], Derived(_segmenter)],
) -> "ImageInputs | None":
    if subject.lv_endo or not (subject.cine or subject.labels):
        return None
    if not subject.cine:
        raise InputError(
            "cine is empty.", "Give the cine on which the labels were drawn.", "labels without a cine"
        )
    # A study without cines needs none of the libraries that decode images.
    from myocohort.inputs.images.exam import ImageInputs

    # The `rv` column is never a septum: it may be another scan, in other coordinates.
    return ImageInputs.find(
        subject.cine,
        subject.labels or segmenter(),
        replace(_choices_of(subject, settings), accept_tracking=None),
        subject.lv_timing.ed_frame,
        subject.septum,
        subject.units,
        es_labels=subject.es_labels,
        es_frame=subject.lv_timing.es_frame,
        long_axis=subject.long_axis,
        long_axis_labels=subject.long_axis_labels,
        accept=subject.accept,
    )


def _odd_timing(subject: Subject) -> Stated:
    """An odd duration is checked on reading, where `check` finds it. Another must not cause a new reading."""
    frame_ms = subject.lv_timing.frame_ms
    odd = frame_ms and not _USUAL_FRAME_MS[0] <= frame_ms <= _USUAL_FRAME_MS[1]
    return Stated(frame_ms=frame_ms if odd else None, accept=subject.accept)


def _reading_memory(images: "ImageInputs") -> int:
    """A compressed image may hold eight times its size, and ITK's copy lives beside ours."""
    return 2**29 + min(16 * sum(file.size for file in images.files), 2**31)


@subject_stage(analysis="motion", version=9, label="Reading cines", memory=_reading_memory, screening=True)
def cine_prepare(
    files: Annotated["ImageInputs", Derived(_images)], timing: Annotated[Stated, Derived(_odd_timing)]
) -> Values:
    from myocohort.analyses.cine.route import CineRoute

    return CineRoute.of(files.read(), timing).prepared


@subject_stage(analysis="motion", version=8, label="Tracking cines", memory=2**29)
def cine_demons(cine_prepare: Result) -> Values:
    from myocohort.analyses.cine.route import CineRoute

    return {**CineRoute(cine_prepare.load()).tracked, "image_key": cine_prepare.key}


def _timing(subject: Subject) -> Stated:
    return Stated(None, subject.lv_timing.es_frame, subject.lv_timing.frame_ms, subject.accept)


def _limits(subject: Subject, settings: CineSettings) -> Limits | None:
    return None if _choices_of(subject, settings).accept_tracking else settings.limits


def _verdict(subject: Subject, decisions: Decisions) -> Verdict | None:
    return decisions[subject.name].verdict if subject.name in decisions else None


@subject_stage(analysis="motion", version=6, label="Checking tracked cines")
def cine_track(
    cine_prepare: Result,
    cine_demons: Result,
    timing: Annotated[Stated, Derived(_timing)],
    checks: Annotated[Limits | None, Derived(_limits)],
    verdict: Annotated[Verdict | None, Derived(_verdict)],
) -> Values:
    from myocohort.analyses.cine.route import CineRoute

    decision, tracked = verdict and verdict.about(cine_prepare), cine_demons.load()
    if decision == REJECT:
        raise InputError(
            "a reader has rejected its contours.",
            "Correct its labels, as the review page describes, or take the decision back there.",
            REJECTED,
        )
    overruled = decision == ACCEPT and checks and failed_checks(tracked, checks, any_frame=timing.accept)
    return CineRoute(cine_prepare.load(), tracked).variables(timing, None if overruled else checks)
