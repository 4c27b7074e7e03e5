"""Finding the files of a sequence, and putting them in the order of their frames."""

import glob
import os
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

from myocohort import location as locations
from myocohort.errors import InputError, about
from myocohort.inputs.file_digests import InputFile, with_digests
from myocohort.inputs.frame_numbers import PHASE, NumberedFiles, sequences_among
from myocohort.inputs.limits import MOST_FRAMES, MOST_MESH_BYTES, require_within
from myocohort.inputs.listing import Listing, listing_of
from myocohort.inputs.meshes import meshes_among, require_readable
from myocohort.inputs.meshes.other_formats import XDMF, side_locations
from myocohort.inputs.meshes.tomtec_header import HEADER_SUFFIX, announced_frames
from myocohort.inputs.problems import unreadable
from myocohort.inputs.text_files import read_document
from myocohort.location import Entry

_NEARLY_WHOLE = 0.75


def find_frames(location: str) -> tuple[InputFile, ...]:
    """The frames in a folder, those that match a pattern, or one file; and after them their side files."""
    everything = find_entries(location)
    entries = _meshes(everything, location)
    found = sequences_among(entries)
    if len(found) == 1:
        _require_consecutive(found[0], location, gaps_allowed=False)
        entries = list(found[0].entries)
    elif len(entries) != 2 or len({PHASE.sub("", entry.name.lower()) for entry in entries}) != 1:
        raise _several(found, location)
    is_folder = locations.parent(entries[0].location) == location
    return _input_files(entries, location, Listing(everything) if is_folder else None)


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
            chosen = len(numbers) <= _NEARLY_WHOLE * (numbers[-1] - numbers[0] + 1)
            _require_consecutive(found[0], where, gaps_allowed=chosen)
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
        except InputError:
            raise
        except (OSError, ValueError) as error:
            raise unreadable(location, error) from None
    name = locations.basename(location)
    raise InputError(
        f"no file was found at {location}.",
        f"Correct the path. If a spreadsheet has dropped its zeros, write it as ./00{name}, for instance."
        if name.isdigit()
        else "Correct the path, which is relative to the table; only its last part can hold a *. Leave the "
        "cell empty if this was not acquired.",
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
    if meshes := meshes_among(entries):
        return meshes
    # The refusal of the likeliest file says what it is, and what would do instead.
    _require_readable(min(entries, key=lambda entry: not entry.name.lower().endswith((".stl", ".zip"))))
    raise InputError(f"{where} holds only hidden files.", "Copy the meshes again.", "missing files")


def _require_readable(entry: Entry) -> None:
    with about(entry.location):
        require_readable(entry.name, entry.size)


def _input_files(entries: list[Entry], where: str, folder: Listing | None = None) -> tuple[InputFile, ...]:
    require_within(len(entries), MOST_FRAMES, f"frames in {where}", "Export a single beat.")
    for entry in entries:
        _require_readable(entry)
    folder = folder or listing_of(locations.parent(entries[0].location))
    return with_digests([*entries, *_arrays(entries), *_header(entries, folder)])


def _require_consecutive(sequence: NumberedFiles, where: str, *, gaps_allowed: bool) -> None:
    for (before, earlier), (after, later) in pairwise(zip(sequence.numbers, sequence.entries, strict=True)):
        if after == before:
            raise InputError(
                f"{earlier.location} and {later.location} are both number {after}.",
                "Give one ventricle's frames, each once.",
                "frame given twice",
            )
        if after > before + 1 and not gaps_allowed:
            raise InputError(
                f"{where}: there is a gap in the frame numbers; number {before + 1} is missing between "
                f"{earlier.name} and {later.name}.",
                "Copy or export the missing frames, or number the files one by one.",
                "gap in the frame numbers",
            )


def _header(frames: list[Entry], beside: Listing) -> list[Entry]:
    """TomTec's header, if these are all of its frames. Its count shows a missing first or last one."""
    stem, _, end = frames[0].name.rpartition("_")
    for header in beside.matching(glob.escape(stem) + HEADER_SUFFIX):
        if 0 < header.size < 2**20 and (count := announced_frames(read_document(header.location, 2**20))):
            exported = beside.matching(f"{glob.escape(stem)}_[0-9]*.{end.rpartition('.')[2]}")
            if count not in (len(frames), len(exported)):
                raise InputError(
                    f"{header.location} announces {count} frames, not {len(exported)}.",
                    "Export the sequence again, into an empty folder. Remove a header that is another's.",
                    "missing files",
                )
            return [header] if count == len(frames) else []
    return []


def _arrays(frames: list[Entry]) -> list[Entry]:
    """The files in which XDMF keeps its arrays."""
    found = {}
    for frame in (entry for entry in frames if entry.name.lower().endswith(XDMF)):
        with about(frame.location):
            for side in side_locations(read_document(frame.location, MOST_MESH_BYTES), frame.location):
                beside = listing_of(locations.parent(side)).matching(glob.escape(locations.basename(side)))
                if not beside:
                    raise InputError(f"it needs {side}.", "Copy that file too.", "missing files")
                require_within(beside[0].size, MOST_MESH_BYTES, f"bytes in {side}", "Export less data.")
                found[side] = next((each for each in beside if each.location == side), beside[0])
    return list(found.values())


def _several(found: list[NumberedFiles], where: str) -> InputError:
    patterns = ", ".join(each.pattern for each in found[:5]) + (", .." if found[5:] else "")
    return InputError(
        f"{where} holds {len(found)} sequences, or files without frame numbers: {patterns}.",
        "Name one sequence with a pattern, such as folder/rv_*.vtk, with the * for the frame number.",
        "several sequences",
    )
