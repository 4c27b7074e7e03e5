"""The network that gives each pixel of a short-axis picture its class. Only this file runs ONNX Runtime."""

import os
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from myocohort.arrays import FloatArray
from myocohort.errors import InputError

OTHER, CAVITY, WALL, RIGHT = range(4)
PIXEL_MM = 1.4
BUILT_IN = "built-in"

_SIDE_STEP, _BRIGHTEST = 16, 1.5
_MIRRORS = ((), (-1,), (-2,), (-2, -1))

Probabilities = NDArray[np.float32]


@dataclass(frozen=True)
class Network:
    """`model` is the contents of an ONNX file. Without one, it is the network that comes with myocohort."""

    model: bytes | None = None

    def probabilities(
        self, pictures: NDArray[Any], pixel_mm: FloatArray, *, mirrors: bool = False
    ) -> Probabilities:
        """(picture, class, row, column), for pictures (picture, row, column) of any brightness.

        `pixel_mm` is between rows and between columns. With `mirrors`, it is the mean over the four mirror
        images, which is steadier and costs four times as much.
        """
        shape = np.maximum(np.rint(pictures.shape[1:] * pixel_mm / PIXEL_MM), 1).astype(int)
        margins = -shape % _SIDE_STEP
        before = margins // 2
        rows, columns = map(slice, before, before + shape)
        found = np.empty((len(pictures), 4, *pictures.shape[1:]), np.float32)
        for picture, classes in zip(pictures, found, strict=True):
            given = _resized(np.nan_to_num(picture, posinf=0, neginf=0), shape)
            given = np.clip(given / max(np.percentile(given, 99), np.float32(1e-30)), 0, _BRIGHTEST)
            given = np.pad(given, np.column_stack([before, margins - before]))
            answers = [
                np.flip(self._run(np.flip(given, axes)), axes) for axes in _MIRRORS[: 4 if mirrors else 1]
            ]
            classes[:] = [_resized(each[rows, columns], picture.shape) for each in np.mean(answers, axis=0)]
        return found.clip(0, 1)

    def _run(self, picture: NDArray[np.float32]) -> Probabilities:
        try:
            session = _session(self.model)
            found = session.run(None, {session.get_inputs()[0].name: picture[None, None].copy()})[0]
        except Exception as fault:  # ONNX Runtime's errors have no class in common.
            if self.model is None:
                raise
            raise _unusable(f"ONNX Runtime cannot run it ({str(fault).splitlines()[0]})") from None
        if np.shape(found) != (1, 4, *picture.shape):
            raise _unusable(f"it answers a picture of shape {(1, 1, *picture.shape)} with {np.shape(found)}")
        if not (found.min() >= 0 and np.abs(found.sum(axis=1) - 1).max() <= 0.01):
            raise _unusable("its answers are not probabilities")
        return found[0]


def built_in_model() -> bytes:
    return files(__package__).joinpath("weights.onnx").read_bytes()


@lru_cache(maxsize=2)
def _session(model: bytes | None) -> Any:
    # Otherwise its import writes a device identifier into the user's home, and reports to its makers.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(
        built_in_model() if model is None else model, options, ["CPUExecutionProvider"]
    )


def _resized(picture: NDArray[Any], shape: Any) -> NDArray[np.float32]:
    return np.asarray(
        Image.fromarray(picture.astype(np.float32)).resize((shape[1], shape[0]), Image.Resampling.BICUBIC)
    )


def _unusable(why: str) -> InputError:
    return InputError(
        f"the segmenter cannot be used: {why}.",
        "It must be one ONNX file that turns float32 pictures (1, 1, rows, columns) of any size into the "
        "probabilities (1, 4, rows, columns) of other, cavity, wall and right ventricle.",
        "unusable segmenter",
    )
