"""The labels of a cine that comes without any."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from myocohort.errors import InputError
from myocohort.fingerprint import content_digest
from myocohort.inputs.file_digests import InputFile, with_digests
from myocohort.inputs.frame_files import find_entries
from myocohort.inputs.images.cine import Cine, combine
from myocohort.inputs.images.image import Image, slices_first
from myocohort.inputs.images.labels import thick_axis
from myocohort.inputs.images.limits import require_frame
from myocohort.inputs.subject import CineChoices
from myocohort.segmentation.heart import find_heart
from myocohort.segmentation.network import BUILT_IN, CAVITY, RIGHT, WALL, Network, built_in_model

_METHOD = 1
_LARGEST_BYTES = 2**29


@dataclass(frozen=True)
class Segmenter:
    """`file` is the user's own network, if any."""

    file: InputFile | None = None

    @classmethod
    def find(cls, location: str | None) -> "Segmenter":
        if location is None:
            return cls()
        entries = find_entries(location)
        if len(entries) > 1 or entries[0].size > _LARGEST_BYTES:
            raise InputError(
                f"the segmenter {location} is not one file of at most {_LARGEST_BYTES // 2**20} MiB.",
                "Name one ONNX file.",
                "unusable segmenter",
            )
        return cls(*with_digests(entries))

    @property
    def name(self) -> str:
        """Whose network it is, and the start of its digest."""
        return f"user's {self.file.digest[:12]}" if self.file else f"{BUILT_IN} {_built_in_digest()[:12]}"

    def __fingerprint__(self) -> tuple[int, str]:
        return _METHOD, self.file.digest if self.file else _built_in_digest()

    @property
    def all_files(self) -> tuple[InputFile, ...]:
        return (self.file,) if self.file else ()

    def labels(self, cine: Image, ed_frame: int | None = None) -> Image:
        """On the cine's voxels, with every frame empty but end-diastole."""
        if len(cine.values) < 2:
            raise InputError("the cine has one frame.", "Give the whole cine, as a 4D image.", "not a cine")
        if ed_frame is not None:
            require_frame("end-diastole", ed_frame, len(cine.values))
        across = thick_axis(cine.grid.spacing)
        stack = slices_first(cine, int(np.argmin(cine.grid.shape)) if across is None else across)
        network = Network(self.file.read() if self.file else None)
        found = find_heart(stack.values, stack.grid.spacing, network, ed_frame)
        values = np.zeros(stack.values.shape, np.uint8)
        values[found.ed_frame] = found.labels
        return replace(stack, values=values).stored_as(cine.grid)


def labelled_cine(
    cine: Image,
    labels: Image | Segmenter,
    choices: CineChoices,
    ed_frame: int | None,
    *more: Any,
    **named: Any,
) -> Cine:
    """As `combine`, but the labels may be left to a segmenter."""
    if isinstance(labels, Image):
        return combine(cine, labels, choices, ed_frame, *more, **named)
    if named.get("es_labels") is not None:
        raise InputError(
            "there are labels of end-systole, but none of end-diastole.",
            "Give `labels` too, or neither.",
            "unclear labels",
        )
    found = labels.labels(cine, ed_frame)
    # The numbers that a study states are those of its other subjects' labels.
    right = RIGHT if (found.values == RIGHT).any() else 0
    choices = replace(choices, cavity_label=CAVITY, wall_label=WALL, rv_label=right)
    return replace(combine(cine, found, choices, ed_frame, *more, **named), segmenter=labels.name)


@cache
def _built_in_digest() -> str:
    return content_digest(built_in_model())
