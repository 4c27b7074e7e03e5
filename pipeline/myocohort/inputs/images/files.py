"""Which files make up an image: one, a header with its data, or a folder of DICOM."""

import re
from dataclasses import dataclass

from myocohort import location
from myocohort.errors import InputError
from myocohort.inputs.frames import find_entries, spellings
from myocohort.inputs.images.limits import MOST_DICOM_FILES, MOST_FILE_BYTES
from myocohort.inputs.recognition import InputFile, recognise
from myocohort.location import Entry

SUFFIXES = (".nii", ".nii.gz", ".hdr", ".nrrd", ".nhdr", ".mha", ".mhd")
DICOM = "dicom"

DATA_FILE = re.compile(rb"^(ElementDataFile[ \t]*[=:]|data ?file:)[ \t]*([^\r\n]*?)[ \t]*\r?$", re.I | re.M)
_DEEPEST_FOLDER = 6


@dataclass(frozen=True)
class ImageFiles:
    """`form` is one of `SUFFIXES`, or `DICOM`. A header comes before its data."""

    location: str
    form: str
    files: tuple[InputFile, ...]


def find_image(where: str) -> ImageFiles:
    form = next((suffix for suffix in SUFFIXES if where.lower().endswith(suffix)), None)
    if form is None:
        try:
            return ImageFiles(where, DICOM, _inputs(*_files_below(_folder(where))))
        except PermissionError:
            raise InputError(
                f"{where} cannot be read.", "Check its permissions.", "unreadable file"
            ) from None
    files = _inputs(_entry(where))
    where = files[0].location
    if form == ".hdr":
        files += _inputs(_entry(where[:-3] + ("IMG" if where.endswith("HDR") else "img")))
    elif form in (".nhdr", ".mhd") and (name := data_file(files[0].read())):
        if name.split()[0] == "LIST" or "%" in name:
            raise InputError(
                f"{where} keeps its voxels in several files.", "Save it as one file.", "unknown format"
            )
        files += _inputs(_entry(location.resolve(location.parent(where), name.replace("\\", "/"))))
    return ImageFiles(where, form, files)


def data_file(header: bytes) -> str | None:
    """The file that a NRRD or MetaImage header names for its voxels; None where they follow it."""
    found = DATA_FILE.search(header)
    return None if not found or found[2].upper() in (b"LOCAL", b"") else found[2].decode(errors="replace")


def _entry(where: str) -> Entry:
    first, *others = find_entries(where)
    if others:
        raise InputError(
            f"{where} stands for {len(others) + 1} files.",
            "Name one file. A cine is one 4D image, or a folder of DICOM.",
            "not a cine",
        )
    return first


def _folder(where: str) -> str:
    for spelling in spellings(where):
        if location.list_folder(spelling):
            return spelling
    find_entries(where)
    raise InputError(
        f"{where} is not an image of a known format.",
        f"Name a file that ends in {', '.join(SUFFIXES)}, or the folder that holds the DICOM files.",
        "unknown format",
    )


def _inputs(*entries: Entry) -> tuple[InputFile, ...]:
    for entry in entries:
        if entry.size > MOST_FILE_BYTES:
            raise InputError(
                f"{entry.location} is larger than the limit of {MOST_FILE_BYTES // 2**30} GiB.",
                "Crop the image around the heart, or keep one cycle.",
                "image too large",
            )
    return recognise(entries)


def _files_below(folder: str) -> list[Entry]:
    files: list[Entry] = []
    folders = [folder]
    for _ in range(_DEEPEST_FOLDER):
        below = []
        for each in folders:
            entries = [entry for entry in location.list_folder(each) if not entry.name.startswith(".")]
            files += [entry for entry in entries if not entry.is_folder]
            below += [entry.location for entry in entries if entry.is_folder]
            if len(files) + len(below) > MOST_DICOM_FILES:
                raise InputError(
                    f"{folder} holds more than {MOST_DICOM_FILES:,} files.",
                    "Name the folder of one examination, or of its short-axis cine.",
                    "image too large",
                )
        folders = below
    return files
