"""Finding the short-axis cine and the long axes among the series of a DICOM exam."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from myocohort.arrays import FloatArray
from myocohort.errors import InputError
from myocohort.inputs.images.dcm2niix import converted_planes
from myocohort.inputs.images.dicom_headers import SlicePlane, read_planes
from myocohort.inputs.images.dicom_slices import Beat, beats_of, grid_of, read_beats
from myocohort.inputs.images.exam_identity import agree, are_one_exam, numbers_collide
from myocohort.inputs.images.files import SEVERAL, ImageFiles, contents
from myocohort.inputs.images.image import SAME_WITHIN_VOXELS, Image, enclosing
from myocohort.inputs.images.labels import FEWEST_SLICES
from myocohort.inputs.images.limits import check_size
from myocohort.inputs.images.long_axes import MOST_TILT
from myocohort.inputs.images.series_numbers import series_ranges
from myocohort.inputs.images.stacking import (
    SAME_POSITION_MM,
    are_parallel,
    height,
    on_one_matrix,
    regridded,
    require_even,
    same_matrix,
    spanned,
)
from myocohort.motion.cine.grid import Grid
from myocohort.motion.cine.landmarks import USUAL_APEX

_CHOOSE = "State the series of the short-axis cine, for instance 7, or 7 to 18 with a series to each slice"
_WHERE = "in the column `cine_series` or with --series."
LIKE_A_SHORT_AXIS = 0.7
"""The least cosine between a short axis's normal and the usual direction of the apex."""

_FEWEST_OF_A_CYCLE, _SAME_SEQUENCE = 10, 1.7
_NEARLY_PARALLEL = np.cos(np.radians(5))
_STEADY_BRIGHTNESS = 0.35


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
        return spanned(on_one_matrix([each[0].grid for each in self.slices]))

    def heights(self, like: Grid) -> FloatArray:
        return np.array([height(each[0].grid, like) for each in self.slices])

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
        for beat in self.beats:
            check_size(len(beat), (len(self.slices), *beat.first.shape))
        for which in (-1, 0) if len(self.beats) > len(self.slices) else (0,):
            beats = [each[which] for each in self.slices]
            for beat in beats:
                beat.require_whole(usual)
            grids = on_one_matrix([beat.grid for beat in beats])
            require_even(grids, [str(beat) for beat in beats])
            slices = map(regridded, read_beats(beats, usual), (beat.grid for beat in beats), grids)
            frame_ms = np.mean([beat.frame_ms for beat in beats if len(beat) == len(usual)] or usual.frame_ms)
            found.append(Image(np.stack(list(slices), axis=1), self.grid, float(frame_ms) or None))
        return found


def planes_in(source: ImageFiles) -> list[SlicePlane]:
    """The pictures of its DICOM files, or else those that dcm2niix has made of an exam, each once."""
    if source.form != SEVERAL:
        return []
    files = zip(source.files, contents(source.files), strict=True)
    planes = _each_once([plane for each in files for plane in read_planes(*each)])
    if not planes:
        return _each_once(list(converted_planes(source)))
    patients = _grouped(planes, lambda plane: plane.identity.patient)
    exams = _grouped((plane for each in patients for plane in _rejoined(each)), lambda plane: plane.exam)
    return [plane for exam in exams for each in _grouped(exam, _number) for plane in _as_one_series(each)]


def _rejoined(planes: list[SlicePlane]) -> list[SlicePlane]:
    """The pictures of one ID as one exam, if an anonymiser has merely drawn their UIDs anew.

    If it has given several people one ID and one UID, their ages or sexes still keep them apart.
    """
    people = [(plane.identity.demographics.age, plane.identity.demographics.sex) for plane in planes]
    if not agree(people):
        return [replace(each, exam=f"{each.exam} {who}") for each, who in zip(planes, people, strict=True)]
    if len({plane.exam for plane in planes}) == 1 or _collide(planes):
        return planes
    if not are_one_exam({(plane.identity, plane.series) for plane in planes}):
        return planes
    return [replace(plane, exam=planes[0].exam, presumed=True) for plane in planes]


def _as_one_series(planes: list[SlicePlane]) -> list[SlicePlane]:
    """The pictures of one series number, whatever their UIDs, unless an image number comes twice."""
    if len(_by_series(planes)) == 1 or not planes[0].series or _collide(planes):
        return planes
    return [replace(plane, series_identity=planes[0].series_identity) for plane in planes]


def _collide(planes: list[SlicePlane]) -> bool:
    return numbers_collide(((each.series, each.instance), each.series_identity) for each in planes)


def cines_in(
    planes: list[SlicePlane], labels: Grid | None, series: str | None, *, views: bool = True
) -> tuple[DicomStack, list[tuple[Beat, Image]]]:
    """The short axis, among the stated `series` or all, and with `views` the cines across its slices."""
    ranges = series_ranges(series) if series else None
    stated = [plane for plane in planes if ranges is None or any(plane.series in each for each in ranges)]
    stack = _short_axis(planes, stated, labels, series)
    if not (labels or series):
        _require_no_further_slice(stack, planes)
    if stack.usual.first.presumed:
        # Nothing but their one short axis says that these are the pictures of one patient.
        exam = [plane for plane in planes if plane.exam == stack.usual.first.exam]
        if (rivals := _likeliest(_cines(exam)))[1:]:
            if not series:
                raise _undecided("these may be several exams, which no UID tells apart.", rivals)
            planes = stated
    return stack, long_axes(planes, stack) if views else []


def has_cine(planes: list[SlicePlane]) -> bool:
    return bool(_cines(planes))


def _short_axis(
    planes: list[SlicePlane], stated: list[SlicePlane], labels: Grid | None, series: str | None
) -> DicomStack:
    """The cine that has the labels' voxels, or else looks like one."""
    cines = [each for each in _cines(stated) if labels or series or not each.usual.first.contrast.other]
    exams = len({plane.exam for plane in planes})
    if exams > 1 and not (labels or series) and len({each.usual.first.exam for each in cines}) > 1:
        raise _undecided("there are several exams.", cines)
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
        problem += f" The files say that they are of {exams} exams." if exams > 1 else ""
        listed = _stacks(planes)
    raise _undecided(problem, listed)


def _undecided(problem: str, stacks: list[DicomStack]) -> InputError:
    candidates = "; ".join(map(str, sorted(stacks, key=lambda stack: stack.usual.first.series))) or "none"
    return InputError(f"{problem} Candidates: {candidates}.", f"{_CHOOSE}, {_WHERE}", "cine not identified")


def _require_no_further_slice(stack: DicomStack, planes: list[SlicePlane]) -> None:
    """A slice just past an end, which is tilted or out of step and so not stacked, may be ventricle."""
    usual = stack.usual
    heights = np.sort(stack.heights(usual.grid))
    step = np.median(np.diff(heights))
    for beat in (beat for each in _stacks(planes) for beat in each.beats):
        at = height(beat.grid, usual.grid)
        beyond = max(heights[0] - at, at - heights[-1]) / step
        if (
            0.5 < beyond < 1.5
            and are_parallel(beat.grid, usual.grid, _NEARLY_PARALLEL)
            and _alike(beat, usual)
        ):
            raise InputError(
                f"{beat} lies just past the end of {stack}, but is tilted or out of step.",
                f"If the ventricle ends within the stack, state the stack's series {_WHERE}",
                "uneven slices",
            )


def long_axes(planes: list[SlicePlane], short: DicomStack | None) -> list[tuple[Beat, Image]]:
    """The whole cines of one slice. Of a view that was repeated, the last.

    With `short`, only those across its slices and of its kind, which flow, tagging and perfusion are not.
    """
    found: list[tuple[Beat, Image]] = []
    beats = [beat for stack in _stacks(planes) for beat in stack.beats]
    for beat in sorted(beats, key=lambda beat: (beat.first.series, beat.first.acquired), reverse=True):
        wanted = _belongs_with(beat, short.usual) if short else not beat.first.contrast.other
        if wanted and not any(_same_view(beat.grid, later.grid) for later, _ in found):
            with suppress(*([InputError] if short else [])):
                beat.require_whole(beat)
                check_size(len(beat), beat.grid.shape)
                image = Image(read_beats([beat], beat)[0][:, None], beat.grid, beat.frame_ms or None)
                found += [(beat, image)] if _is_steady(image) else []
    return found[::-1]


def _is_steady(cine: Image) -> bool:
    """After an inversion pulse, which not every header admits to, the whole picture fades and recovers.

    A cine's first frame may be brighter, where the scanner paused for the R wave.
    """
    brightness = np.abs(cine.values[1:]).mean(axis=(1, 2, 3))
    return bool(np.ptp(brightness) <= _STEADY_BRIGHTNESS * brightness.max())


def _belongs_with(beat: Beat, short: Beat) -> bool:
    return _alike(beat, short) and abs(beat.grid.directions[0] @ short.grid.directions[0]) < MOST_TILT


def _alike(beat: Beat, short: Beat) -> bool:
    """Whether it is a cine of the same exam and sequence."""
    ours, theirs = beat.first, short.first
    pairs = [(len(beat) * beat.frame_ms, len(short) * short.frame_ms), (ours.flip_angle, theirs.flip_angle)]
    return (
        ours.exam == theirs.exam
        and (ours.contrast.plain or ours.contrast == theirs.contrast)
        and len(beat) >= max(min(len(short), _FEWEST_OF_A_CYCLE), ours.phases)
        and all(max(pair) <= _SAME_SEQUENCE * min(pair) for pair in pairs)
    )


def _same_view(one: Grid, other: Grid) -> bool:
    middle = other.position((np.array(other.shape) - 1) / 2)
    return bool(abs(one.directions[0] @ other.directions[0]) > 0.998 and abs(one.index(middle)[0]) < 0.4)


def _likeliest(stacks: list[DicomStack]) -> list[DicomStack]:
    signs: list[Callable[[Beat], bool]] = [
        lambda beat: beat.first.contrast.plain,
        lambda beat: len(beat) >= _FEWEST_OF_A_CYCLE and beat.frame_ms * len(beat) < 2500,
        lambda beat: abs(beat.grid.directions[0] @ USUAL_APEX) > LIKE_A_SHORT_AXIS,
    ]
    for sign in signs:
        stacks = [stack for stack in stacks if sign(stack.usual)] or stacks
    return stacks


def _on_the_grid(planes: list[SlicePlane], labels: Grid) -> list[DicomStack]:
    """Without the planes between the labels' slices, such as a trial slice before the stack was planned."""
    level = []
    for plane in planes:
        index = labels.index(plane.origin)
        across = int(np.abs(labels.directions @ grid_of(plane).directions[0]).argmax())
        off = np.abs(index - np.rint(index))
        if off[across] < SAME_WITHIN_VOXELS:
            level.append((plane, across, round(index[across]), off.max() < 2 * SAME_WITHIN_VOXELS))
    # A slice with another field of view counts where none lies on the labels' own pixels.
    held = {(plane.contrast, across, at) for plane, across, at, on in level if on}
    level = [each for each in level if each[3] or (each[0].contrast, *each[1:3]) not in held]
    beside = [plane for plane, *_ in level]
    among = [plane for plane, across, at, _ in level if 0 <= at < labels.shape[across]]
    whole = [stack for stack in _cines(beside) if enclosing(stack.grid, labels) and not stack.repeats]
    found = _cines(among)
    return whole or [stack for stack in found if enclosing(stack.grid, labels)] or found


def _without_trials(stack: DicomStack) -> DicomStack:
    """The same without labels to go by: the slices that keep step with most others, and whole series."""
    heights = stack.heights(stack.usual.grid)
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
    parallel: list[tuple[object, Grid, list[SlicePlane]]] = []
    for plane in sorted(planes, key=_order):
        grid, its = grid_of(plane), (plane.exam, plane.contrast)
        group = next((each for kind, like, each in parallel if kind == its and same_matrix(like, grid)), None)
        if group is None:
            parallel.append((its, grid, group := []))
        group.append(plane)
    stacks = []
    for *_, group in parallel:
        series = [stack for stack in map(_stacked, _by_series(group)) if len(stack.usual) > 1]
        merged = _joined(series)
        if any(stack.repeats for stack in merged):
            stacks += [each for each in series if len(each.slices) >= FEWEST_SLICES]
            merged = _joined([each for each in series if len(each.slices) < FEWEST_SLICES])
        stacks += merged
    whole: list[DicomStack] = []
    stacks.sort(key=lambda stack: -len(stack.slices))
    while stacks:
        stack, others, stacks = stacks[0], stacks[1:], []
        for other in others:
            if longer := _continued(stack, other):
                stack = longer
            else:
                stacks.append(other)
        whole.append(stack)
    return whole


def _continued(stack: DicomStack, other: DicomStack) -> DicomStack | None:
    """With the slices that only `other` has, if they keep step: its matrix or type of image may differ."""
    like = stack.usual.grid
    if not (are_parallel(like, other.usual.grid) and _alike(other.usual, stack.usual)):
        return None
    apart = np.abs(other.heights(like)[:, None] - stack.heights(like)).min(axis=1)
    new = [each for each, gap in zip(other.slices, apart, strict=True) if gap > SAME_POSITION_MM]
    if not new or len(other.slices) - len(new) >= FEWEST_SLICES:
        return None
    (longer,) = _joined([stack, DicomStack(new)])
    kept = {id(beat.first) for beat in _without_trials(longer).beats}
    return longer if all(id(each[0].first) in kept for each in new) else None


def _order(plane: SlicePlane) -> tuple[str, int, tuple[int, ...]]:
    return plane.exam, plane.series, plane.acquired


def _number(plane: SlicePlane) -> int:
    return plane.series


def _each_once(planes: list[SlicePlane]) -> list[SlicePlane]:
    kept, seen = [], set[str]()
    for plane in sorted(planes, key=_order):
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
    return _grouped(planes, lambda plane: plane.series_identity)


def _grouped(planes: Iterable[SlicePlane], key: Callable[[SlicePlane], object]) -> list[list[SlicePlane]]:
    groups = defaultdict(list)
    for plane in planes:
        groups[key(plane)].append(plane)
    return list(groups.values())


def series_of(beats: Iterable[Beat]) -> str:
    return "series " + ", ".join(map(str, sorted({beat.first.series for beat in beats})))
