"""Whether a converter has filled a cine's slices and frames in the right order."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from myocohort.errors import InputError

_FEWEST_FRAMES, _PIXELS_ACROSS, _FAR_SMOOTHER = 5, 48, 0.5


def require_frame_order(values: NDArray[Any]) -> None:
    """`values` is (frame, slice, row, column), as the file has them.

    A slice changes less from frame to frame than from one slice to the next. So the order is wrong if
    dealing the same pictures out in the other order makes the beat far smoother.
    """
    frames, slices = values.shape[:2]
    if frames < _FEWEST_FRAMES:
        return
    step = max(min(values.shape[2:]) // _PIXELS_ACROSS, 1)
    given = values[:, :, ::step, ::step].astype(np.float32, order="C").reshape(frames, slices, -1)
    others = (
        given.reshape(slices, frames, -1).swapaxes(0, 1),
        given.swapaxes(0, 1).reshape(frames, slices, -1),
    )
    if min(map(_change, others)) < _FAR_SMOOTHER * _change(given):
        raise InputError(
            "the cine's slices and frames are interleaved, so that a frame is no volume.",
            "A converter has filled it in the wrong order. Give the DICOM files instead.",
            "frames not ordered",
        )


def _change(cine: NDArray[np.float32]) -> float:
    return float(np.mean([np.abs(after - before).mean() for before, after in pairwise(cine)]))
