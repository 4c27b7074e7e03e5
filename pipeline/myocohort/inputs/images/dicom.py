"""Finding the short-axis cine and the long axes among the series of a DICOM exam."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from myocohort.errors import InputError
from myocohort.inputs.file_digests import InputFile
from myocohort.inputs.images.dicom_headers import SlicePlane, read_planes
from myocohort.inputs.images.dicom_slices import Beat, beats_of, grid_of, read_beats
from myocohort.inputs.images.image import SAME_WITHIN_VOXELS, Image, enclosing
from myocohort.inputs.images.labels import FEWEST_SLICES
from myocohort.inputs.images.limits import check_size
from myocohort.inputs.images.long_axes import MOST_TILT
from myocohort.inputs.images.series_numbers import series_ranges
from myocohort.inputs.images.stacking import SAME_POSITION_MM, are_parallel, height, require_even, spanned
from myocohort.motion.cine.grid import Grid
from myocohort.motion.cine.landmarks import USUAL_APEX

_CHOOSE = "State the series of the short-axis cine, for instance 7, or 7 to 18 with a series to each slice"
_WHERE = "in the column `cine_series` or with --series."
_LIKE_A_SHORT_AXIS, _FEWEST_OF_A_CYCLE = 0.7, 10
_SAME_SEQUENCE = 1.7


@dataclass(frozen=True)
class DicomStack:
    """Parallel slices that could be one cine, in order. Each has the beats in which it was acquired."""

    slices: Sequence[Sequence[Beat]]

    @property
    def beats(self) -> list[Beat]:
        return [beat for each in self.slices for beat in each]

    @property
    def usual(self) -> Beat:
        """A slice with the commonest number of frames."""
        counts = Counter(map(len, self.beats))
        return max(self.beats, key=lambda beat: (counts[len(beat)], len(beat)))

    @property
    def repeats(self) -> list[Sequence[Beat]]:
        """The slices that several series hold."""
        return [each for each in self.slices if len({beat.first.series_identity for beat in each}) > 1]

    @property
    def grid(self) -> Grid:
        return spanned([each[0].grid for each in self.slices])

    def __str__(self) -> str:
        rows, columns = self.usual.first.shape
        size = f"{len(self.slices)} slices of {columns} x {rows}, {len(self.usual)} frames"
        return f"{series_of(self.beats)} ({size})"

    def images(self) -> list[Image]:
        """From each slice's last pass; and, where a series has several passes, also from its first."""
        if self.repeats:
            raise InputError(
                f"{' and '.join(f'one slice is in {series_of(each)}' for each in self.repeats)}.",
                f"List the series to use, for instance 7 to 11, 13 to 18, {_WHERE}",
                "cine not identified",
            )
        usual, found = self.usual, []
        check_size(max(map(len, self.beats)), self.grid.shape)
        for which in (-1, 0) if len(self.beats) > len(self.slices) else (0,):
            beats = [each[which] for each in self.slices]
            for beat in beats:
                beat.require_whole(usual)
            require_even([beat.grid for beat in beats], [str(beat) for beat in beats])
            frame_ms = np.mean([beat.frame_ms for beat in beats if len(beat) == len(usual)] or usual.frame_ms)
            found.append(Image(read_beats(beats, usual), self.grid, float(frame_ms) or None))
        return found


def planes_in(files: Iterable[InputFile]) -> list[SlicePlane]:
    return [plane for file in files for plane in read_planes(file)]


def short_axis(planes: list[SlicePlane], labels: Grid | None, series: str | None) -> DicomStack:
    """Among the stated `series` or all: the cine that has the labels' voxels, or else looks like one."""
    ranges = series_ranges(series) if series else None
    stated = [plane for plane in planes if ranges is None or any(plane.series in each for each in ranges)]
    cines = _cines(stated)
    fitting = _likeliest(_on_the_grid(stated, labels) if labels else list(map(_without_trials, cines)))
    if len(fitting or cines) == 1:
        return (fitting or cines)[0]
    if fitting:
        problem, listed = (
            f"several cines {'fit the labels' if labels else 'could be the short axis'}.",
            fitting,
        )
    elif cines:
        problem, listed = "no cine is on the grid of the labels.", cines
    else:
        problem = (
            f"there is no cine of {FEWEST_SLICES} slices or more{f' in series {series}' if series else ''}."
        )
        listed = _stacks(planes)
    candidates = "; ".join(map(str, sorted(listed, key=lambda stack: stack.usual.first.series))) or "none"
    raise InputError(f"{problem} Candidates: {candidates}.", f"{_CHOOSE}, {_WHERE}", "cine not identified")


def long_axes(planes: list[SlicePlane], short: DicomStack | None) -> list[tuple[Beat, Image]]:
    """The whole cines of one slice. Of a view that was repeated, the last.

    With `short`, only those across its slices and of its kind, which flow, tagging and perfusion are not.
    """
    found: list[Beat] = []
    beats = [beat for stack in _stacks(planes) for beat in stack.beats]
    for beat in sorted(beats, key=lambda beat: (beat.first.series, beat.first.acquired)):
        if short is None or _belongs_with(beat, short.usual):
            with suppress(*([InputError] if short else [])):
                beat.require_whole(beat)
                check_size(len(beat), beat.grid.shape)
                found = [*(other for other in found if not _same_view(other.grid, beat.grid)), beat]
    return [(beat, Image(read_beats([beat], beat), beat.grid, beat.frame_ms or None)) for beat in found]


def _belongs_with(beat: Beat, short: Beat) -> bool:
    ours, theirs = beat.first, short.first
    pairs = [(len(beat) * beat.frame_ms, len(short) * short.frame_ms), (ours.flip_angle, theirs.flip_angle)]
    return (
        ours.exam == theirs.exam
        and (ours.plain or ours.kind == theirs.kind)
        and len(beat) >= max(min(len(short), _FEWEST_OF_A_CYCLE), ours.phases)
        and abs(beat.grid.directions[0] @ short.grid.directions[0]) < MOST_TILT
        and all(max(pair) <= _SAME_SEQUENCE * min(pair) for pair in pairs)
    )


def _same_view(one: Grid, other: Grid) -> bool:
    middle = other.position((np.array(other.shape) - 1) / 2)
    return bool(abs(one.directions[0] @ other.directions[0]) > 0.998 and abs(one.index(middle)[0]) < 0.4)


def _likeliest(stacks: list[DicomStack]) -> list[DicomStack]:
    signs: list[Callable[[Beat], bool]] = [
        lambda beat: beat.first.plain,
        lambda beat: len(beat) >= _FEWEST_OF_A_CYCLE and beat.frame_ms * len(beat) < 2500,
        lambda beat: abs(beat.grid.directions[0] @ USUAL_APEX) > _LIKE_A_SHORT_AXIS,
    ]
    for sign in signs:
        stacks = [stack for stack in stacks if sign(stack.usual)] or stacks
    return stacks


def _on_the_grid(planes: list[SlicePlane], labels: Grid) -> list[DicomStack]:
    """Without the planes between the labels' slices, such as a trial slice before the stack was planned."""
    beside, among = [], []
    for plane in planes:
        index = labels.index(plane.origin)
        across = int(np.abs(labels.directions @ grid_of(plane).directions[0]).argmax())
        off = np.abs(index - np.rint(index))
        if off[across] < SAME_WITHIN_VOXELS and off.max() < 2 * SAME_WITHIN_VOXELS:
            beside.append(plane)
            among += [plane] if 0 <= round(index[across]) < labels.shape[across] else []
    whole = [stack for stack in _cines(beside) if enclosing(stack.grid, labels) and not stack.repeats]
    found = _cines(among)
    return whole or [stack for stack in found if enclosing(stack.grid, labels)] or found


def _without_trials(stack: DicomStack) -> DicomStack:
    """The same without labels to go by: the slices that keep step with most others, and whole series."""
    heights = np.array([height(each[0].grid, stack.usual.grid) for each in stack.slices])
    steps = (heights - heights[:, None]) / np.sort(np.diff(heights))[(len(heights) - 1) // 2]
    in_step = np.abs(steps - np.rint(steps)) < SAME_WITHIN_VOXELS / 2
    kept = [each for each, on in zip(stack.slices, max(in_step, key=sum), strict=True) if on]
    series = {each[0].first.series_identity for each in kept}
    kept = [each for each in stack.slices if each[0].first.series_identity in series]
    return DicomStack(kept) if len(kept) >= FEWEST_SLICES else stack


def _cines(planes: list[SlicePlane]) -> list[DicomStack]:
    return [stack for stack in _stacks(planes) if len(stack.slices) >= FEWEST_SLICES]


def _stacks(planes: list[SlicePlane]) -> list[DicomStack]:
    """Scanners write a stack as one series, or as a series to each breath-hold."""
    parallel: list[tuple[str, Grid, list[SlicePlane]]] = []
    for plane in _each_once(planes):
        grid = grid_of(plane)
        group = next(
            (each for kind, like, each in parallel if kind == plane.kind and are_parallel(like, grid)), None
        )
        if group is None:
            parallel.append((plane.kind, grid, group := []))
        group.append(plane)
    stacks = []
    for *_, group in parallel:
        series = [stack for stack in map(_stacked, _by_series(group)) if len(stack.usual) > 1]
        merged = _joined(series)
        if any(stack.repeats for stack in merged):
            stacks += [each for each in series if len(each.slices) >= FEWEST_SLICES]
            merged = _joined([each for each in series if len(each.slices) < FEWEST_SLICES])
        stacks += merged
    return stacks


def _each_once(planes: list[SlicePlane]) -> list[SlicePlane]:
    kept, seen = [], set[str]()
    for plane in sorted(planes, key=lambda plane: (plane.series, plane.acquired)):
        if seen.isdisjoint(plane.identities):
            kept.append(plane)
        seen.update(plane.identities)
    return kept


def _stacked(planes: Sequence[SlicePlane]) -> DicomStack:
    like = grid_of(planes[0])
    ordered = sorted(((height(grid_of(plane), like), plane) for plane in planes), key=lambda pair: pair[0])
    slices = [[ordered[0][1]]]
    for (before, _), (at, plane) in pairwise(ordered):
        if at - before > SAME_POSITION_MM:
            slices.append([])
        slices[-1].append(plane)
    return DicomStack([[beat for series in _by_series(each) for beat in beats_of(series)] for each in slices])


def _joined(stacks: list[DicomStack]) -> list[DicomStack]:
    planes = [plane for stack in stacks for beat in stack.beats for plane in beat.planes]
    return [_stacked(planes)] if planes else []


def _by_series(planes: Iterable[SlicePlane]) -> list[list[SlicePlane]]:
    groups = defaultdict(list)
    for plane in planes:
        groups[plane.series_identity].append(plane)
    return list(groups.values())


def series_of(beats: Iterable[Beat]) -> str:
    return "series " + ", ".join(map(str, sorted({beat.first.series for beat in beats})))
