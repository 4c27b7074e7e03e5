"""A row for each subject in a folder of exports. No mesh or picture is read, only headers."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from myocohort.errors import InputError
from myocohort.inputs.discovery.data_sets import DataSets
from myocohort.inputs.discovery.dicom_exams import (
    DicomExam,
    Folders,
    converted_files,
    exams_below,
    sample_folder,
)
from myocohort.inputs.discovery.image_files import (
    LABELS,
    NamedImage,
    image_cells,
    named_images,
    place_of,
    subjects_with_cines,
)
from myocohort.inputs.discovery.names import SURFACES, FoundCell, bare
from myocohort.inputs.frame_numbers import NumberedFiles, end_frames_among, sequences_among
from myocohort.inputs.images.exam_identity import Demographics
from myocohort.inputs.images.files import form_of, is_segmentation
from myocohort.inputs.listing import Listing, listing_once
from myocohort.inputs.meshes import is_mesh, meshes_among
from myocohort.inputs.meshes.other_formats import XDMF
from myocohort.location import Entry, list_folder

_SITE = re.compile("site|cent(re|er)|hospital|clinic", re.IGNORECASE)
_BIV_ME = "_RV_ENDOCARDIAL_"
_UNREAD = (".stl", ".zip", ".dcm")
_EXPORTED = {"paraview": "*/[lr]v.pvd", "labels": "*/images/frame_*_ED.nii.gz"}
_MOST_NOTES = 20

Progress = Callable[[str, int, int], None]


@dataclass
class Discovery:
    """A row of cells for each subject, with inputs as locations, and what the user should know."""

    rows: list[dict[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def discover(
    root: Path, unnamed_surface: str, demographics: bool = False, progress: Progress = lambda *_: None
) -> Discovery:
    """The subjects below `root`. Meshes whose names do not say what they are go under `unnamed_surface`.

    With `demographics`, the age, sex, height and weight of DICOM exams are taken from their headers.
    """
    if not root.is_dir():
        raise InputError(f"{root} is not a folder.", "Name the folder that holds the exports.")
    found = Discovery()
    inputs = _cells(root, unnamed_surface, demographics, found.notes, progress)
    if not inputs:
        raise InputError(
            " ".join([f"No sequence of meshes and no cine was found in {root}.", *found.notes[:3]]),
            "A sequence is a file for each frame, such as rv_00.vtk, rv_01.vtk, and so on. A cine is a "
            "folder of DICOM, or a 4D image such as p1_4d.nii.gz.",
        )
    found.notes = list(dict.fromkeys(found.notes))
    if more := len(found.notes[_MOST_NOTES:]):
        found.notes[_MOST_NOTES:] = [f"There are {more} more remarks of these kinds."]
    stems = defaultdict(set)
    for each in inputs:
        stems[each.folder].update([each.stem] if each.stem else [])
    subjects: dict[tuple[tuple[str, ...], str], dict[str, str]] = defaultdict(dict)
    for each in inputs:
        only_stem = min(stems[each.folder]) if len(stems[each.folder]) == 1 else ""
        cells = subjects[each.folder, each.stem or only_stem]
        if cells.setdefault(each.column, each.text) != each.text:
            found.notes.append(f"{each.text} is passed over for {cells[each.column]}.")

    keys = sorted(subjects, key=lambda key: [_natural(part) for part in (*key[0], key[1])])
    names, above = _names(keys, root.name)
    places = _places(above)
    for at, (key, name) in enumerate(zip(keys, names, strict=True)):
        row = {"subject": name, **{column: each[at] for column, each in places.items()}, **subjects[key]}
        # biv-me fits both ventricles to one scan, so its right ventricle shows where the septum is.
        if _BIV_ME in row.get("rv", "") and "lv_endo" in row:
            row["septum"] = row["rv"]
        found.rows.append(row)
    if "folder" in places:
        found.notes.append("If the column `folder` shows the sites or the groups, copy it to that column.")
    return found


def _places(above: list[str]) -> dict[str, list[str]]:
    """The columns `site` and `folder`, where they vary. What lies within a site's folder is no other site."""
    paths, places = [each.split("/") for each in above], {"folder": above}
    for depth, level in enumerate(zip(*paths, strict=False), 1):
        if len(set(level)) > 1 and all(_SITE.search(name) for name in level):
            places = {
                "site": ["/".join(path[:depth]) for path in paths],
                "folder": ["/".join(path[depth:]) for path in paths],
            }
            break
    return {column: cells for column, cells in places.items() if len(set(cells)) > 1}


def _is_our_export(folder: Path) -> bool:
    """A study's own results often lie beside its table, and are no new subjects."""
    return folder.name in _EXPORTED and any(folder.glob(_EXPORTED[folder.name]))


def _folders(root: Path) -> Iterator[Path]:
    seen = set()
    for folder, inside, _ in os.walk(root, followlinks=True):
        status = Path(folder).stat()
        new = (real := (status.st_dev, status.st_ino or folder)) not in seen
        new &= not _is_our_export(Path(folder))
        seen.add(real)
        inside[:] = sorted(n for n in inside if new and not re.match(r"\.|__MACOSX$|.*\.zarr$", n))
        if new:
            yield Path(folder)


def _cells(
    root: Path, unnamed_surface: str, demographics: bool, notes: list[str], progress: Progress
) -> list[FoundCell]:
    cells: list[FoundCell] = []
    dicom: Folders = {}
    paths, exams, unknown, folders = [], [], {}, list(_folders(root))
    for done, folder in enumerate(folders, 1):
        files = [entry for entry in list_folder(str(folder)) if not (entry.is_folder or entry.name[0] == ".")]
        meshes = [entry for entry in meshes_among(files) if is_mesh(entry.name)]
        cells += _mesh_cells(root, folder, meshes, unnamed_surface, notes) if meshes else ()
        names = [entry.name for entry in files]
        images = [name for name in names if form_of(name)]
        others = [name for name in names if not (is_mesh(name) or form_of(name))]
        images += _segmentations(folder, others)
        if converted := set(converted_files(folder, images, others)):
            exams.append(DicomExam(folder, folder, Demographics()))
        paths += [folder / name for name in images if name not in converted]
        if sample := sample_folder(folder, others):
            dicom[folder] = sample
        elif unread := [n for n in others if n not in images and (not (images or meshes) or _is_unread(n))]:
            unknown[folder] = (len(unread), unread[0])
        progress("Looking through the folders", done, len(folders))
    exams = [each for each in exams if each.folder not in dicom]
    exams += exams_below(root, dicom, notes) if dicom else ()
    found = named_images(paths, root)
    labelled = {image.folder for image in found if image.is_labels} - set(subjects_with_cines(found))
    for exam in exams:
        found.append(named := _named(exam, root, labelled))
        stated = asdict(exam.demographics).items() if demographics else ()
        cells += [
            FoundCell(named.folder, "", name, f"{value}".removesuffix(".0"))
            for name, value in stated
            if value
        ]
    with listing_once():
        cells += image_cells(found, DataSets(root), notes)
    # The lists and licences that lie in or above a subject's folder are no news, nor is the rest of an exam.
    places, inside = {cell.folder for cell in cells}, {exam.outermost for exam in exams} - {root}
    above = {place[:depth] for place in places for depth in range(len(place) + 1)}
    for folder, (count, name) in unknown.items():
        news = place_of(folder.relative_to(root).parts) not in above or _is_unread(name)
        if news and inside.isdisjoint(folder.parents):
            notes.append(
                f"{folder}: {count} files such as {name} are passed over. They are no meshes, "
                "images or DICOM of a kind that is read."
            )
    return cells


def _is_unread(name: str) -> bool:
    return name.lower().endswith(_UNREAD)


def _segmentations(folder: Path, names: list[str]) -> Iterator[str]:
    """The DICOM segmentations that are called labels. An archive holds others too, such as those of scar."""
    for name in names if LABELS.fullmatch(folder.name) else filter(LABELS.search, names):
        with suppress(OSError), (folder / name).open("rb") as file:
            if is_segmentation(file.read(1024)):
                yield name


def _named(exam: DicomExam, root: Path, labelled: set[tuple[str, ...]]) -> NamedImage:
    """An exam is named after its folder, or after a folder above that holds labels and no other subject."""
    folders = [each for each in (exam.folder, *exam.folder.parents) if each.is_relative_to(exam.outermost)]
    places = [place_of(each.relative_to(root).parts) for each in folders]
    return NamedImage(exam.folder, next((place for place in places if place in labelled), places[0]), "")


def _mesh_cells(
    root: Path, folder: Path, meshes: list[Entry], unnamed_surface: str, notes: list[str]
) -> Iterator[FoundCell]:
    parts = folder.relative_to(root).parts
    place = tuple(part for part in parts if bare(part))
    ends = end_frames_among(meshes)
    named = {entry for each in ends for entry in each.entries}
    numbered = sequences_among(entry for entry in meshes if entry not in named)
    sequences = [
        each for each in (*numbered, *ends) if each.entries[1:] or each.pattern.lower().endswith(XDMF)
    ]
    listing = Listing(meshes)
    for sequence in sequences:
        name = sequence.pattern.rpartition(".")[0]
        said = [column for text in (name, *parts[::-1]) for column, word in SURFACES if word.search(text)]
        if not said:
            notes.append(
                f"Meshes whose names do not say what they are are under `{unnamed_surface}`. If they are "
                "another surface, rename that column."
            )
        if column := (said or [unnamed_surface])[0]:
            whole_folder = len(sequence.entries) == len(meshes) and folder != root
            location = folder if whole_folder else folder / _pattern(sequence, listing)
            yield FoundCell(place, bare(name.replace("*", "")), column, str(location))
    used = {entry for sequence in sequences for entry in sequence.entries}
    if left := [entry.name for entry in meshes if entry not in used]:
        notes.append(f"{folder}: {len(left)} files such as {left[0]} are in no readable sequence.")


def _pattern(sequence: NumberedFiles, beside: Listing) -> str:
    """The plainest pattern that matches this sequence and no other, as `p1_*` would match `p1_b_00`."""
    literal = sequence.pattern.replace("[", "[[]")
    width = len(sequence.entries[0].name) - len(sequence.pattern) + 1
    for frame in ("*", "[0-9]*", "[0-9]" * width, "?" * width):
        pattern = literal.replace("*", frame)
        if len(beside.matching(pattern)) == len(sequence.entries):
            return pattern
    return literal


def _names(keys: list[tuple[tuple[str, ...], str]], root: str) -> tuple[list[str], list[str]]:
    """The shortest names that tell all subjects apart, and the folder above each subject."""
    by_folder = [("".join(folder[-1:]), "/".join(folder[:-1])) for folder, _ in keys]
    by_stem = [(stem, "/".join(folder)) for folder, stem in keys]
    own_folders = len({folder for folder, _ in keys}) == len(keys)
    by_path = [
        ("-".join(filter(None, (*folder, "" if own_folders and folder else stem))) or root, above)
        for (folder, stem), (_, above) in zip(keys, by_folder if own_folders else by_stem, strict=True)
    ]
    chosen = next(
        (each for each in (by_folder, by_stem) if len({name for name, _ in each} - {""}) == len(keys)),
        by_path,
    )
    return [name for name, _ in chosen], [above for _, above in chosen]


def _natural(text: str) -> list[int | str]:
    return [int(part) if place % 2 else part for place, part in enumerate(re.split("([0-9]+)", text))]
