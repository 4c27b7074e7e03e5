"""Cines and their labels, told from the names of image files and of the folders that hold them."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from myocohort.inputs.discovery.data_sets import DataSets
from myocohort.inputs.discovery.names import FoundCell, bare, word
from myocohort.inputs.images.files import form_of, stem_of
from myocohort.inputs.images.formats import stored_size
from myocohort.inputs.images.labels import FEWEST_SLICES
from myocohort.inputs.listing import listing_of


def _part(alternatives: str) -> re.Pattern[str]:
    """Between separators, so that subjects may be called ES1 or SA02."""
    return re.compile(rf"(?<![a-z0-9])(?:{alternatives})(?![a-z0-9])", re.IGNORECASE)


LABELS = word("labels?|labelst[rs]|seg4(?=_la)|seg(mentation)?s?|masks?|gt|predictions?")
_VIEW = _part(r"(?:rv|la.)?[234].?ch(?:amber)?|[rl]vot|[hv]la|lax?|long.?ax[ie]s(?:_\d)?")
_PHASE = _part(r"e[ds]|frame.?\d+(?:_0000)?")
_TRIGGER_TIME = re.compile(r"_t\d+$")
_FILLER = _part("4d|all|cines?|sax?|short.?axis|images?|imagest[rs]|img|nifti|dicom|dcm")
_CINE = _part("4d|cines?|sax?|short.?axis")
_CODE = re.compile(r"(?<![a-z0-9])(e[ds]|[hv]?lax?|sax?|[lr]v|gt)[-_ ](\d+)(?![a-z0-9])", re.IGNORECASE)
# ukbb_cardiac labels the atria in these, and the ventricles too in seg4_la_4ch.
_ATRIA = re.compile(r"seg_la_[24]ch(_E[DS])?\.nii\.gz")


@dataclass(frozen=True)
class NamedImage:
    """`view` is empty for the short axis. `phase` is `ed`, `es`, a frame's number, or empty for all."""

    path: Path
    folder: tuple[str, ...]
    stem: str
    is_labels: bool = False
    view: str = ""
    phase: str = ""

    @classmethod
    def of(cls, path: Path, root: Path, code: str = "") -> "NamedImage":
        """`code` is a part of its name that is the subject's, whatever it seems to say."""
        name, parts = stem_of(path.name), path.parent.relative_to(root).parts
        name = name.replace(code, "\0", 1) if code else name
        own = "".join(part for part in parts[-1:] if not _stem(part))
        view, phase = (
            _VIEW.search(name) or _VIEW.search(own),
            _PHASE.search(name) or _TRIGGER_TIME.search(name),
        )
        return cls(
            path,
            place_of(parts),
            _stem(name).replace("\0", code),
            bool(LABELS.search(f"{name} {own}")),
            view[0].lower() if view else "",
            re.sub(r"^(frame.?|_t)0*(?=\d)|_0000$", "", phase[0].lower()) if phase else "",
        )


def named_images(paths: Sequence[Path], root: Path) -> list[NamedImage]:
    """A subject may be called ES_002 or LA_001. That shows in a short-axis cine of that name, which is of
    no single phase and no long axis. But SA_001 is subject 001 beside an LA_001 that is no such cine."""
    codes = {path: found for path in paths if (found := _CODE.match(LABELS.sub("", path.name).strip("_- ")))}
    codes |= {path: found for path in paths if path not in codes and (found := _CODE.match(path.name))}
    images = {path: NamedImage.of(path, root, codes[path][0] if path in codes else "") for path in paths}
    subjects = {
        (each.folder, codes[path][0])
        for path, each in images.items()
        if path in codes and not (each.is_labels or each.view or each.phase) and _is_cine(each)
    }
    roles = {path: NamedImage.of(path, root) for path in codes}
    others = [
        roles.get(path, each)
        for path, each in images.items()
        if path not in codes or (each.folder, codes[path][0]) not in subjects
    ]
    plain = {(each.folder, each.stem) for each in others}
    for path, role in roles.items():
        sibling = (role.folder, role.stem) in plain and codes[path][1].lower() in ("sa", "sax", "lv", "rv")
        if sibling or (role.folder, codes[path][0]) not in subjects:
            images[path] = role
    return list(images.values())


def _is_cine(image: NamedImage) -> bool:
    """By its header or, where that cannot be read, by its name."""
    if size := stored_size(image.path):
        return min(size[:3]) >= FEWEST_SLICES and size[3] > 1
    return bool(_CINE.search(stem_of(image.path.name)))


def subjects_with_cines(images: Sequence[NamedImage]) -> dict[tuple[str, ...], set[str]]:
    """By place, the names of the short-axis cine files that are called otherwise than their folder."""
    found = defaultdict(set)
    for each in images:
        named = each.stem not in ("", *each.folder[-1:])
        if named and not (each.is_labels or each.view or each.path.is_dir()) and _is_cine(each):
            found[each.folder].add(each.stem)
    return found


def place_of(parts: Sequence[str]) -> tuple[str, ...]:
    return tuple(part for part in parts if _stem(part))


def _stem(name: str) -> str:
    for each in (_TRIGGER_TIME, _PHASE, LABELS, _VIEW, _FILLER):
        name = each.sub("", name)
    return bare(name)


def image_cells(images: Sequence[NamedImage], data_sets: DataSets, notes: list[str]) -> Iterator[FoundCell]:
    """A whole exam is among the `images` as its folder. Files that no cell leads to are in the `notes`."""
    for exam in _exams(images):
        if any(each.path.name == "sa.nii.gz" for each in exam):
            exam = [each for each in exam if not _ATRIA.fullmatch(each.path.name)]
        cells = _cells(exam, data_sets)
        first = min(exam, key=lambda each: (each.is_labels, bool(each.view), bool(each.phase)))
        yield from (FoundCell(first.folder, first.stem, column, text) for column, text in cells.items())
        if "cine" not in cells:
            notes.append(
                f"{first.path.parent}: {len(exam)} images such as {first.path.name} are passed over, since "
                "they show no single short-axis cine, as p1_4d.nii.gz does, with any labels in p1_seg.nii.gz."
            )
        for column, is_labels in (("long_axis", False), ("long_axis_labels", True)):
            missed = [each for each in exam if each.view and each.is_labels == is_labels]
            if missed and "cine" in cells and column not in cells:
                notes.append(f"{missed[0].path} is passed over. If it is wanted, fill in `{column}`.")


def _exams(images: Sequence[NamedImage]) -> Iterator[list[NamedImage]]:
    """The images of one name belong together, and so do all in a folder that has just one cine."""
    places: dict[tuple[str, ...], dict[str, list[NamedImage]]] = defaultdict(lambda: defaultdict(list))
    for image in images:
        places[image.folder][image.stem].append(image)
    for place, stems in places.items():
        with_cine = [each for each in stems.values() if any(not (i.is_labels or i.view) for i in each)]
        dicom = [each for each in with_cine if any(image.path.is_dir() for image in each)]
        with_labels = [each for each in stems.values() if any(i.is_labels and not i.view for i in each)]
        together = [image for each in stems.values() for image in each]
        # One cine beside an exam may have been converted from it. Several are subjects of their own.
        alone = len(dicom or with_cine) == 1 and not (
            dicom and len(subjects_with_cines(together).get(place, ())) > 1
        )
        if alone and (len(with_labels) < 2 or with_cine[0] not in with_labels):
            yield together
        else:
            yield from stems.values()


def _cells(exam: list[NamedImage], data_sets: DataSets) -> dict[str, str]:
    def chosen(*, labels: bool, views: bool) -> list[NamedImage]:
        """Of each view, the files for all frames if there are any, and else those for single frames."""
        found = [each for each in exam if (each.is_labels, bool(each.view)) == (labels, views)]
        whole = {each.view for each in found if not each.phase}
        return [each for each in found if not (each.phase and each.view in whole)]

    cines, labels = chosen(labels=False, views=False), chosen(labels=True, views=False)
    converted = [each for each in cines if each.path.name == "short_axis.nii.gz"]
    cines = converted or [each for each in cines if each.path.is_dir()] or cines
    if not cines or not (labels or cines[0].path.is_dir() or cines[0].phase.isdigit() or _is_cine(cines[0])):
        return {}
    if not cines[0].phase and cines[1:]:
        return {}
    if any(_TRIGGER_TIME.search(each.path.name.partition(".")[0]) for each in exam):
        cines = [each for each in exam if not (each.is_labels or each.view) and each.stem == cines[0].stem]
    facts = data_sets.cells(cines[0].path, cines[0].stem)
    ends = {str(int(facts[f"lv_{end}_frame"]) + 1): end for end in ("ed", "es") if f"lv_{end}_frame" in facts}
    by_phase = {ends.get(each.phase, each.phase): each for each in labels}
    if cines[0].phase:
        # The frames of a data set's list are those of the whole cine.
        facts = {column: text for column, text in facts.items() if not column.endswith("_frame")}
    columns = {"cine": cines, "labels": labels}
    if len(by_phase) == len(labels) and set(by_phase) == {"ed", "es"}:
        columns |= {"labels": [by_phase["ed"]], "es_labels": [by_phase["es"]]}
    elif len(labels) > 1 and not labels[0].phase and labels[0].path.parent == cines[0].path.parent:
        return {}
    if views := chosen(labels=False, views=True):
        columns["long_axis"] = views
    if views or cines[0].path.is_dir():
        columns["long_axis_labels"] = chosen(labels=True, views=True)
    cells = {column: text for column, files in columns.items() if files and (text := _location(files, exam))}
    return cells | facts if "cine" in cells else {}


def _location(files: list[NamedImage], exam: list[NamedImage]) -> str | None:
    """The file, a pattern for these files, or their folder. It may take in files that the reader skips."""
    folder, names = files[0].path.parent, [each.path.name for each in files]
    if len(files) == 1:
        return str(files[0].path)
    skipped = {
        each.path
        for each in exam
        if each.is_labels != files[0].is_labels or (files[0].view and not each.view)
    }
    start = os.path.commonprefix(names)  # noqa: RUF071
    end = os.path.commonprefix([name[len(start) :][::-1] for name in names])[::-1]  # noqa: RUF071
    letters = "".join(each[0] if len(set(each)) == 1 else "?" for each in zip(*names, strict=False))
    listing = listing_of(str(folder))
    for allowed in (set(), skipped):
        for pattern in ("*", f"{start}*{end}", letters):
            found = listing.matching(pattern.replace("[", "[[]"))
            paths = {folder / entry.name for entry in found if form_of(entry.name) and entry.name[0] != "."}
            if paths - allowed == {each.path for each in files}:
                return str(folder if pattern == "*" else folder / pattern.replace("[", "[[]"))
    return None
