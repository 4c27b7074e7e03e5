"""Which files make up an image: one, a header with its data, or the files of a folder or a pattern."""

import glob
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from myocohort import location
from myocohort.errors import InputError
from myocohort.inputs.file_digests import InputFile, with_digests
from myocohort.inputs.frame_files import find_entries, spellings
from myocohort.inputs.images.limits import MOST_DICOM_FILES, MOST_FILE_BYTES
from myocohort.inputs.listing import listing_of
from myocohort.inputs.problems import unreadable
from myocohort.location import Entry

SUFFIXES = (".nii", ".nii.gz", ".hdr", ".nrrd", ".nhdr", ".mha", ".mhd")
SEVERAL, SEGMENTATION = "several", "DICOM SEG"

DATA_FILE = re.compile(rb"^(ElementDataFile[ \t]*[=:]|data ?file:)[ \t]*([^\r\n]*?)[ \t]*\r?$", re.I | re.M)
_DEEPEST_FOLDER, _AT_ONCE = 6, 16
# The classes of a segmentation and of a label map, which a DICOM file names within its first bytes.
_SEGMENTATION_CLASS = re.compile(rb"1\.2\.840\.10008\.5\.1\.4\.1\.1\.66\.[47]")
_CLASS_WITHIN, _MOST_SEGMENTATIONS = 512, 200


@dataclass(frozen=True)
class ImageFiles:
    """One image, whose `form` is one of `SUFFIXES` or `SEGMENTATION`; or `SEVERAL`.

    A header comes before its data. `sidecar` is the JSON file that a converter has left beside a NIfTI file.
    Of several, `parts` are the images of those forms, and `files` the rest, which may be DICOM.
    """

    location: str
    form: str
    files: tuple[InputFile, ...]
    parts: tuple["ImageFiles", ...] = ()
    sidecar: InputFile | None = None

    def __fingerprint__(self) -> object:
        """It may be moved. Among several images, names give the order."""
        return self.form, self.files, self.sidecar, [(part.stem, part) for part in self.parts]

    @property
    def stem(self) -> str:
        """Its file's name without the extension."""
        return stem_of(self.files[0].name)

    @property
    def all_files(self) -> tuple[InputFile, ...]:
        own = (*self.files, self.sidecar) if self.sidecar else self.files
        return (*own, *(file for part in self.parts for file in part.all_files))


def stem_of(name: str) -> str:
    return name[: -len(form)] if (form := form_of(name)) else re.sub(r"(?i)\.dcm$", "", name)


def is_segmentation(content: bytes) -> bool:
    return bool(_SEGMENTATION_CLASS.search(content[:_CLASS_WITHIN]))


def form_of(name: str) -> str | None:
    return next((suffix for suffix in SUFFIXES if name.lower().endswith(suffix)), None)


def find_image(where: str | Sequence[str], *, dicom: bool = True) -> ImageFiles:
    """A file, a folder or a pattern, or a list of them. Without `dicom`, only segmentations of it count."""
    places = [where] if isinstance(where, str) else list(where)
    named = places[0] + (" and the others" if places[1:] else "")
    parts, others = [], []
    try:
        for place in places:
            folder = next((each for each in spellings(place) if location.list_folder(each)), None)
            entries = _visible(location.list_folder(folder) if folder else find_entries(place))
            volumes = [
                _volume(each, form) for each in entries if not each.is_folder and (form := form_of(each.name))
            ]
            parts += volumes if volumes or dicom else _segmentations(entries)
            if dicom:
                below = files_below(folder) if folder else entries
                others += [each for each in below if not (form_of(each.name) or each.name.endswith(".json"))]
    except PermissionError as error:
        raise unreadable(named, error) from None
    if not (parts or others):
        raise no_image(dicom).at(named)
    return (
        parts[0]
        if len(parts) == 1 and not others
        else ImageFiles(named, SEVERAL, _inputs(*others), tuple(parts))
    )


def no_image(dicom: bool = True) -> InputError:
    return InputError(
        "there is no image of a known format.",
        f"Name a file that ends in {', '.join(SUFFIXES)}, "
        f"or a folder of them{' or of DICOM' if dicom else ', or a DICOM SEG'}.",
        "unknown format",
    )


def _volume(entry: Entry, form: str) -> ImageFiles:
    files, where = _inputs(entry), entry.location
    if form == ".hdr":
        files += _inputs(find_entries(where[:-3] + ("IMG" if where.endswith("HDR") else "img"))[0])
    elif form in (".nhdr", ".mhd") and (name := data_file(files[0].read())):
        if name.split()[0] == "LIST" or "%" in name:
            raise InputError(
                f"{where} keeps its voxels in several files.", "Save it as one file.", "unknown format"
            )
        files += _inputs(find_entries(location.resolve(location.parent(where), name.replace("\\", "/")))[0])
    sidecar = listing_of(location.parent(where)).matching(glob.escape(f"{stem_of(entry.name)}.json"))
    return ImageFiles(where, form, files, sidecar=_inputs(sidecar[0])[0] if sidecar else None)


def _segmentations(entries: Sequence[Entry]) -> list[ImageFiles]:
    files = [each for each in entries if not each.is_folder]
    inputs = _inputs(*files) if len(files) <= _MOST_SEGMENTATIONS else ()
    return [
        ImageFiles(each.location, SEGMENTATION, (each,)) for each in inputs if is_segmentation(each.read())
    ]


def data_file(header: bytes) -> str | None:
    """The file that a NRRD or MetaImage header names for its voxels; None where they follow it."""
    found = DATA_FILE.search(header)
    return None if not found or found[2].upper() in (b"LOCAL", b"") else found[2].decode(errors="replace")


def _visible(entries: Sequence[Entry]) -> list[Entry]:
    return [entry for entry in entries if not entry.name.startswith(".")]


def _inputs(*entries: Entry) -> tuple[InputFile, ...]:
    for entry in entries:
        if entry.size > MOST_FILE_BYTES:
            raise InputError(
                f"{entry.location} is larger than the limit of {MOST_FILE_BYTES // 2**30} GiB.",
                "Crop the image around the heart, or keep one cycle.",
                "image too large",
            )
    return with_digests(entries)


def contents(files: Sequence[InputFile]) -> Iterator[bytes]:
    """What each holds. From S3 several are fetched at once, since an exam has hundreds of small files."""
    if not (files and location.is_remote(files[0].location)):
        yield from map(InputFile.read, files)
        return
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        for start in range(0, len(files), _AT_ONCE):
            yield from pool.map(InputFile.read, files[start : start + _AT_ONCE])


def files_below(folder: str) -> list[Entry]:
    files: list[Entry] = []
    folders = [folder]
    for _ in range(_DEEPEST_FOLDER):
        below = []
        for each in folders:
            entries = _visible(location.list_folder(each))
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
