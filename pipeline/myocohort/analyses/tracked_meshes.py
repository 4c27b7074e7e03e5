"""What both ventricles do with a row of the table that names meshes."""

import re
from collections.abc import Sequence
from dataclasses import replace

from myocohort.errors import InputError
from myocohort.geometry.cycle import Stated
from myocohort.geometry.plausibility import ACCEPT, is_postnatal
from myocohort.inputs.file_digests import InputFile
from myocohort.inputs.frame_numbers import late_start
from myocohort.inputs.mesh_sequence import MeshSequence
from myocohort.inputs.subject import Subject, Timing

_EPICARDIUM = re.compile(r"(?<![a-z])(lv_?)?epi(card[a-z]*)?(?![a-z])")


def stated_of(subject: Subject, timing: Timing) -> Stated:
    # Only stated units can make a heart too small for its owner, so others need not depend on their age.
    grown = subject.units is not None and is_postnatal(subject.age, subject.bsa)
    return Stated(timing.ed_frame, timing.es_frame, timing.frame_ms, subject.accept, grown)


def completed_by(stated: Stated, sequence: MeshSequence) -> Stated:
    """What the user does not state is taken from the export's own header.

    Frames from the middle of a beat can start and end alike, and pass for a weak heart's whole cycle. Only
    their numbers show that the first are missing, and end-diastole perhaps with them.
    """
    own = Timing(stated.ed_frame, stated.es_frame, stated.frame_ms).filled_from(sequence.timing)
    if own.ed_frame is None and not stated.accept and (first := late_start(sequence.locations)):
        raise InputError(
            f"The frames are numbered from {first} ({sequence.locations[0]}), so some seem to be missing.",
            f"Copy or export the whole cycle, or state the frame of end-diastole. {ACCEPT}",
            "end-diastole not shown",
        )
    return replace(stated, ed_frame=own.ed_frame, es_frame=own.es_frame, frame_ms=own.frame_ms)


def require_two_ventricles(subject: Subject) -> None:
    if subject.rv is not None and subject.rv == subject.lv_endo:
        raise InputError(
            "rv and lv_endo name the same files.", "Correct one, or leave it empty.", "another chamber"
        )


def require_endocardium(files: Sequence[InputFile], stated: Stated) -> None:
    """An epicardium of one ventricle has the shape of a dilated cavity, so only its name tells."""
    name = files[0].name.lower()
    if not stated.accept and _EPICARDIUM.search(name) and "endo" not in name:
        raise InputError(
            "By their names, the files are of an epicardium.",
            f"Give the endocardium. {ACCEPT}",
            "another chamber",
        )
