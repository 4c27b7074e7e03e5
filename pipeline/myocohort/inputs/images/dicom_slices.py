"""The pictures that a DICOM series has of one slice, in the order of the heartbeat."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from myocohort.errors import InputError
from myocohort.inputs.file_digests import InputFile
from myocohort.inputs.images.dicom_headers import SlicePlane, read_pixels
from myocohort.inputs.images.files import ImageFiles, contents
from myocohort.inputs.images.formats import read_volume
from myocohort.motion.cine.grid import Grid

_USUAL_THICKNESS_MM = 8.0
_FEWEST_TO_JUDGE = 8
_SHORTEST_BEAT, _SAME_INTERVAL = 0.75, 0.02


@dataclass(frozen=True)
class Beat:
    """One slice through one heartbeat: its `planes` in the order of time."""

    planes: Sequence[SlicePlane]

    @property
    def first(self) -> SlicePlane:
        return self.planes[0]

    @property
    def grid(self) -> Grid:
        return grid_of(self.first)

    @property
    def intervals(self) -> NDArray[np.float64]:
        """Between its frames, in ms. All are 0 without trigger times."""
        return np.diff([plane.time or 0.0 for plane in self.planes])

    @property
    def frame_ms(self) -> float:
        return float(self.intervals.mean()) if self.planes[1:] else 0.0

    def __len__(self) -> int:
        return len(self.planes)

    def __str__(self) -> str:
        return f"series {self.first.series} (image {self.first.instance})"

    def require_whole(self, usual: "Beat") -> None:
        """`usual` is a slice with the stack's commonest number of frames."""
        moments: set[object] = {*(_moments(self.planes) or (plane.acquired for plane in self.planes))}
        typical = np.median(self.intervals) if self.planes[1:] else 0
        if len(moments) < len(self) or (self.intervals < 0.4 * self.frame_ms).any():
            raise InputError(
                f"the slice of {self} has two pictures for one moment of the cycle.",
                "Export the series again, once, with its trigger times.",
                "frames not ordered",
            )
        late = (self.first.time or 0) - (usual.first.time or 0) > 0.75 * self.frame_ms
        short = len(self) < max(_FEWEST_TO_JUDGE, self.first.phases) or not typical or late
        cut = _same_pace(self, usual) and len(self) < _SHORTEST_BEAT * len(usual)
        if not typical and len(self) > len(usual):
            usual.require_whole(self)
        if (self.intervals > 1.6 * typical).any() or (len(self) < len(usual) and (short or cut)):
            raise InputError(
                f"the slice of {self} lacks a frame: it has {len(self)} readable ones"
                f"{f', but another has {len(usual)}' if len(self) < len(usual) else ', with a gap in time'}.",
                "A file is missing or damaged. Export the series again.",
                "missing frame",
            )


def grid_of(plane: SlicePlane) -> Grid:
    normal = np.cross(*plane.steps)
    thickness = plane.thickness if 0.1 <= plane.thickness <= 30 else _USUAL_THICKNESS_MM
    return Grid(
        (1, *plane.shape), plane.origin, np.vstack([thickness * normal / np.linalg.norm(normal), plane.steps])
    )


def beats_of(planes: Sequence[SlicePlane]) -> list[Beat]:
    """One, or more where the series holds the slice again, in the order acquired."""
    planes = sorted(planes, key=lambda plane: plane.acquired)
    moments = _moments(planes)
    if moments is None:
        return [Beat(planes)]
    starts = [0, *(at for at in range(1, len(planes)) if moments[at] <= moments[at - 1]), len(planes)]
    spans = [moments[stop - 1] - moments[start] for start, stop in pairwise(starts)]
    if min(spans) > 0.6 * (max(moments) - min(moments)):
        return [Beat(planes[start:stop]) for start, stop in pairwise(starts)]
    return [Beat([planes[at] for at in np.argsort(moments, kind="stable")])]


def _moments(planes: Sequence[SlicePlane]) -> list[float] | None:
    """Trigger times, or else the numbers of the phases; None where neither tells the pictures apart."""
    times, phases = [plane.time or 0.0 for plane in planes], [float(plane.phase) for plane in planes]
    return next((each for each in (times, phases) if len(set(each)) > 1), None)


def _same_pace(beat: Beat, usual: Beat) -> bool:
    return abs(beat.frame_ms - usual.frame_ms) <= _SAME_INTERVAL * usual.frame_ms


def read_beats(beats: Sequence[Beat], usual: Beat) -> list[NDArray[np.float32]]:
    """Each as (frame, row, column), with as many frames as `usual` has.

    A slice with another number is interpolated. With the same time from frame to frame, its heartbeat was
    longer or shorter in diastole, and frames keep their times. Otherwise they keep their phases.
    """
    slices = [np.empty((len(beat), *beat.first.shape), np.float32) for beat in beats]
    places = defaultdict(list)
    for values, beat in zip(slices, beats, strict=True):
        for picture, plane in zip(values, beat.planes, strict=True):
            places[plane.file].append((picture, plane))
    for wanted, pixels in zip(places.values(), _pictures(list(places)), strict=True):
        if pixels is None:
            plane = wanted[0][1]
            raise InputError(
                f"image {plane.instance} of series {plane.series} is cut short or damaged.",
                "Copy or export the series again.",
                "truncated file",
            )
        for picture, plane in wanted:
            picture[:] = pixels[plane.frame]
    return [_resampled(*each, usual) for each in zip(slices, beats, strict=True)]


def _pictures(files: Sequence[InputFile | ImageFiles]) -> Iterator[NDArray[Any] | None]:
    """The files are either all DICOM or all converted."""
    yield from map(read_pixels, contents([file for file in files if isinstance(file, InputFile)]))
    for image in (read_volume(file) for file in files if isinstance(file, ImageFiles)):
        yield image.values.reshape(-1, *image.grid.shape[1:])


def _resampled(values: NDArray[np.float32], beat: Beat, usual: Beat) -> NDArray[np.float32]:
    have, want = len(beat), len(usual)
    if have == want:
        return values
    known = np.arange(have) * (1 if _same_pace(beat, usual) else want / have)
    weights = [
        np.interp(np.arange(want), known, row, period=max(want, known[-1] + 0.5)) for row in np.eye(have)
    ]
    return np.tensordot(np.array(weights, np.float32).T, values, 1)
