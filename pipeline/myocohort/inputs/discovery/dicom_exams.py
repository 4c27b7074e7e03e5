"""Which folders are exams, in DICOM or as dcm2niix converts them, from the headers of a few files in each."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from myocohort.inputs.images.dcm2niix import TRIGGER_TIME, series_facts
from myocohort.inputs.images.dicom import LIKE_A_SHORT_AXIS
from myocohort.inputs.images.dicom_headers import ExamHeader, read_exam_header
from myocohort.inputs.images.exam_identity import (
    Demographics,
    Identity,
    are_one_exam,
    numbers_collide,
    stated_by_any,
)
from myocohort.inputs.images.files import stem_of
from myocohort.inputs.images.formats import stored_size
from myocohort.inputs.images.image import LPS_TO_RAS
from myocohort.inputs.images.labels import FEWEST_SLICES
from myocohort.motion.cine.landmarks import USUAL_APEX

_FEW, _SAMPLED = 3, 16


@dataclass(frozen=True)
class DicomExam:
    """`folder` is the deepest that holds all its files, and `outermost` the highest with no other exam."""

    folder: Path
    outermost: Path
    demographics: Demographics


@dataclass(frozen=True)
class DicomFolder:
    """What a sample of its files shows: each identity with a series' number, and the places of its cines."""

    series: frozenset[tuple[Identity, int]]
    places: frozenset[tuple[float, ...]]


Folders = dict[Path, DicomFolder]


def sample_folder(folder: Path, names: Sequence[str]) -> DicomFolder | None:
    """None if it holds no DICOM image. A few files do for a folder of one slice."""

    def spread(count: int) -> set[str]:
        return {names[at] for at in np.linspace(0, len(names) - 1, min(count, len(names)), dtype=int)}

    first = spread(_FEW)
    headers = list(_headers(folder, first))
    if len(headers) < _FEW or len({(each.identity, each.series, each.place) for each in headers}) > 1:
        headers += _headers(folder, spread(_SAMPLED) - first)
    times = {each.time for each in headers} - {None}
    places = (each.place for each in headers if each.place and each.time is not None and len(times) > 1)
    series = frozenset((each.identity, each.series) for each in headers)
    return DicomFolder(series, frozenset(places)) if headers else None


def _headers(folder: Path, names: Iterable[str]) -> Iterator[ExamHeader]:
    return filter(None, (read_exam_header(f"{folder}/{name}") for name in sorted(names)))


def exams_below(top: Path, folders: Folders, notes: list[str]) -> Iterator[DicomExam]:
    inside: dict[Path, Folders] = defaultdict(dict)
    for folder, found in folders.items():
        inside[Path(*folder.parts[: len(top.parts) + 1])][folder] = found
    if len(inside) == 1 and top not in inside:
        for exam in exams_below(*inside.popitem(), notes):
            alone = all(each.is_relative_to(exam.folder) for each in folders)
            yield DicomExam(exam.folder, top, exam.demographics) if alone else exam
    elif _are_one_exam(folders, list(inside.values())):
        yield DicomExam(top, top, stated_by_any(one for each in folders.values() for one, _ in each.series))
    else:
        if inside.pop(top, None):
            notes.append(f"{top} is passed over: it holds DICOM of several exams. Give each its own folder.")
        for folder, below in inside.items():
            yield from exams_below(folder, below, notes)


def _are_one_exam(folders: Folders, branches: list[Folders]) -> bool:
    """An anonymiser may give all exams one identity. Then a second short axis, or an image that has the
    numbers of another, tells them apart; a series that merely continues in another folder does not."""
    series = {pair for each in folders.values() for pair in each.series}
    if not are_one_exam(series):
        return False
    if len({identity for identity, _ in series}) > 1 and _short_axes(branches) > 1:
        return False
    holders = Counter(n for each in folders.values() for _, n in {(i.study, n) for i, n in each.series})
    return not numbers_collide(
        ((header.series, header.instance), (folder, header.identity.study))
        for folder, found in folders.items()
        if any(holders[number] > 1 for _, number in found.series)
        for header in _headers(folder, (path.name for path in folder.iterdir()))
    )


def _short_axes(branches: list[Folders]) -> int:
    """How many branches hold a stack of cines, not counting those that face otherwise than a heart does."""
    facing = []
    for branch in branches:
        planes = Counter(place[:3] for place in set().union(*(each.places for each in branch.values())))
        if stacks := [normal for normal, count in planes.items() if count >= _FEW]:
            facing.append(np.abs(stacks * LPS_TO_RAS @ USUAL_APEX).max() > LIKE_A_SHORT_AXIS)
    return sum(facing) or len(facing)


def converted_files(folder: Path, images: Sequence[str], others: Sequence[str]) -> list[str]:
    """Those of a folder's `images` that dcm2niix has made of one exam; none if they may be of several."""
    sidecars = set(others)
    facts = {
        name: found
        for name in images
        if (sidecar := f"{stem_of(name)}.json") in sidecars
        and (found := series_facts((folder / sidecar).read_bytes()))
    }
    whole = [name for name in facts if not TRIGGER_TIME.search(stem_of(name))]
    if len({each["SeriesNumber"] for each in facts.values()}) < 2:
        return []
    split = {TRIGGER_TIME.sub("", stem_of(name)) for name in facts if name not in whole}
    normals = []
    for name in whole:
        *_, slices, frames = stored_size(folder / name) or (0, 0)
        stated = np.resize(np.array(facts[name].get("ImageOrientationPatientDICOM", 0), float), (2, 3))
        if slices >= FEWEST_SLICES and (frames > 1 or stem_of(name) in split):
            normals.append(np.cross(*stated) * LPS_TO_RAS)
    facing = [normal for normal in normals if abs(normal @ USUAL_APEX) > LIKE_A_SHORT_AXIS]
    return list(facts) if len(facing or normals) < 2 else []
