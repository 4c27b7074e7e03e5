"""Finding the files of a sequence, and putting them in the order of their frames."""

import os
import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

from myocohort import location as locations
from myocohort.errors import InputError, about
from myocohort.inputs.documents import read_document
from myocohort.inputs.limits import MOST_FRAMES, require_within
from myocohort.inputs.listing import listing_of
from myocohort.inputs.meshes import is_mesh, require_readable
from myocohort.inputs.numbering import PHASE, NumberedFiles, sequences_among
from myocohort.inputs.recognition import InputFile, recognise
from myocohort.location import Entry

_FRAME_COUNT = re.compile(rb"^Number of frames[ \t]+([0-9]{1,9})", re.MULTILINE)
_NEARLY_WHOLE = 0.75


def find_frames(location: str) -> tuple[InputFile, ...]:
    """The frames in a folder, those that match a pattern, or one file."""
    everything = find_entries(location)
    entries = _meshes(everything, location)
    found = sequences_among(entries)
    if len(found) == 1:
        _require_each_once(found[0])
        _require_no_gap(found[0], location)
        _require_announced_frames(found[0], everything)
        entries = list(found[0].entries)
    elif len(entries) != 2 or len({PHASE.sub("", entry.name.lower()) for entry in entries}) != 1:
        raise _several(found, location)
    return _input_files(entries, location)


def frames_from_paths(paths: Sequence[str | os.PathLike[str]]) -> tuple[InputFile, ...]:
    """The frames that a command line names: files, or one folder or pattern.

    Numbered files go by their numbers, since a shell puts `_10` before `_2`. Others stay in the order
    given. A few chosen frames need not be consecutive, but a nearly whole cycle with a gap has lost a file.
    """
    given = [locations.absolute(path) for path in paths]
    if len(given) == 1:
        return find_frames(given[0])
    where = locations.parent(given[0])
    entries = _meshes([entry for each in given for entry in find_entries(each)], where)
    found = sequences_among(entries)
    if len(found) == 1:
        entries, numbers = list(found[0].entries), found[0].numbers
        if numbers[0] != numbers[-1]:
            _require_each_once(found[0])
            if len(numbers) > _NEARLY_WHOLE * (numbers[-1] - numbers[0] + 1):
                _require_no_gap(found[0], where)
    elif len(found) < len(entries):
        raise _several(found, where)
    return _input_files(entries, where)


def find_entries(location: str) -> list[Entry]:
    """The files in a folder, one file, or the files that match a pattern, of whatever kind. Never none.

    Only the last part of a location can be a pattern, and a name that exists is never taken for one.
    """
    for spelling in spellings(location):
        try:
            if found := _look_for(spelling):
                return found
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", error)
            raise InputError(
                f"{location} cannot be read: {reason}.",
                "Check the path and its permissions.",
                "unreadable file",
            ) from None
    raise InputError(
        f"no file was found at {location}.",
        "Correct the path, which is relative to the table; only its last part can hold a *. Leave the cell "
        "empty if this was not acquired.",
        "missing files",
    )


def spellings(location: str) -> list[str]:
    """macOS spells an accent in a file's name as two characters, and a keyboard as one."""
    return list(dict.fromkeys([location, *(unicodedata.normalize(f, location) for f in ("NFC", "NFD"))]))


def _look_for(location: str) -> list[Entry]:
    if inside := locations.list_folder(location):
        return [entry for entry in inside if not entry.is_folder]
    name = locations.basename(location)
    if not locations.is_remote(location) and os.path.isfile(location):  # noqa: PTH113
        return [Entry(location, False, os.stat(location).st_size)]  # noqa: PTH116
    beside = listing_of(locations.parent(location))
    found = beside.matching(name.replace("[", "[[]")) or beside.matching(name)
    return [entry for entry in found if entry.name == name] or found


def _meshes(entries: list[Entry], where: str) -> list[Entry]:
    if meshes := [entry for entry in entries if is_mesh(entry.name)]:
        return meshes
    # The refusal of the likeliest file says what it is, and what would do instead.
    _require_readable(min(entries, key=lambda entry: not entry.name.lower().endswith((".stl", ".zip"))))
    raise InputError(f"{where} holds only hidden files.", "Copy the meshes again.", "missing files")


def _require_readable(entry: Entry) -> None:
    with about(entry.location):
        require_readable(entry.name, entry.size)


def _input_files(entries: list[Entry], where: str) -> tuple[InputFile, ...]:
    require_within(len(entries), MOST_FRAMES, f"frames in {where}", "Export a single beat.")
    for entry in entries:
        _require_readable(entry)
    return recognise(entries)


def _require_each_once(sequence: NumberedFiles) -> None:
    for (before, earlier), (after, later) in pairwise(zip(sequence.numbers, sequence.entries, strict=True)):
        if after == before:
            raise InputError(
                f"{earlier.location} and {later.location} are both number {after}.",
                "Give one ventricle's frames, each once.",
                "frame given twice",
            )


def _require_no_gap(sequence: NumberedFiles, where: str) -> None:
    for (before, earlier), (after, later) in pairwise(zip(sequence.numbers, sequence.entries, strict=True)):
        if after != before + 1:
            raise InputError(
                f"{where}: there is a gap in the frame numbers; number {before + 1} is missing between "
                f"{earlier.name} and {later.name}.",
                "Copy or export the missing frames, or number the files one by one.",
                "gap in the frame numbers",
            )


def _require_announced_frames(sequence: NumberedFiles, beside: list[Entry]) -> None:
    """TomTec's header counts the frames, which shows a missing first or last one."""
    name = sequence.entries[0].name.rpartition("_")[0] + "_header.txt"
    for header in (entry for entry in beside if entry.name == name and 0 < entry.size < 2**20):
        announced = _FRAME_COUNT.search(read_document(header.location, header.size))
        if announced and int(announced[1]) > len(sequence.entries):
            raise InputError(
                f"{header.location} announces {int(announced[1])} frames, not {len(sequence.entries)}.",
                "Copy or export the missing frames.",
                "missing files",
            )


def _several(found: list[NumberedFiles], where: str) -> InputError:
    patterns = ", ".join(each.pattern for each in found[:5]) + (", .." if found[5:] else "")
    return InputError(
        f"{where} holds {len(found)} sequences, or files without frame numbers: {patterns}.",
        "Name one sequence with a pattern, such as folder/rv_*.vtk, with the * for the frame number.",
        "several sequences",
    )
