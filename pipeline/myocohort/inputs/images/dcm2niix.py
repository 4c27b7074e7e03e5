"""The folder that dcm2niix makes of a whole exam, as the planes that its DICOM files had."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from myocohort.errors import InputError
from myocohort.inputs.images.dicom_headers import SlicePlane, contrast_of
from myocohort.inputs.images.exam_identity import Identity
from myocohort.inputs.images.files import ImageFiles
from myocohort.inputs.images.formats import read_volume

TRIGGER_TIME = re.compile(r"_t(\d+(?:\.\d+)?)$")
"""The end of a file's name, where dcm2niix has written each frame apart. It leaves out a time of zero."""

_EXAM = "dcm2niix"


def series_facts(sidecar: bytes) -> Mapping[str, Any]:
    """What a JSON sidecar says; nothing unless dcm2niix wrote it for a numbered series."""
    try:
        facts = json.loads(sidecar.decode(errors="replace"), strict=False)
        ours = facts["ConversionSoftware"] == "dcm2niix" and isinstance(facts["SeriesNumber"], int)
    except (ValueError, KeyError, TypeError, RecursionError):
        return {}
    return facts if ours else {}


def converted_planes(source: ImageFiles) -> Iterator[SlicePlane]:
    """Of the files that have such a sidecar. It names no patient, so they are only `presumed` one exam."""
    for part in source.parts:
        if part.sidecar and (facts := series_facts(part.sidecar.read())):
            try:
                yield from _planes(part, facts)
            except InputError as fault:
                # An exam also holds pictures in colour, and stacks of radial slices.
                if fault.cause == "truncated file":
                    raise


def _planes(part: ImageFiles, facts: Mapping[str, Any]) -> Iterator[SlicePlane]:
    image, name = read_volume(part), part.stem
    frames, slices = image.values.shape[:2]
    timed, flip_angle = TRIGGER_TIME.search(name), facts.get("FlipAngle")
    contrast = contrast_of(
        re.split(r"\W+", str(facts.get("ImageType"))),
        "IR" in re.split(r"[\W_]+", str(facts.get("ScanningSequence"))) or bool(facts.get("InversionTime")),
    )
    for picture in range(frames * slices):
        frame, index = divmod(picture, slices)
        identity = f"{part.files[0].digest} {picture}"
        yield SlicePlane(
            file=part,
            frame=picture,
            identities=(identity, identity),
            identity=Identity(_EXAM),
            exam=_EXAM,
            presumed=True,
            contrast=contrast,
            flip_angle=flip_angle if isinstance(flip_angle, int | float) else 0,
            series_identity=TRIGGER_TIME.sub("", name),
            series=facts["SeriesNumber"],
            instance=picture + 1,
            acquired=(0, picture, 0),
            shape=(image.grid.shape[1], image.grid.shape[2]),
            origin=image.grid.position([index, 0, 0]),
            steps=image.grid.steps[1:],
            thickness=float(image.grid.spacing[0]),
            time=float(timed[1]) if timed else None,
            phase=frame,
            phases=0,
        )
