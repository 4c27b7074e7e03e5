"""One image file: NIfTI through `nifti`, a DICOM segmentation through `dicom_seg`, the rest through ITK.

ITK is slow to import, and most cines never need it.
"""

import math
import re
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from myocohort.errors import InputError, about
from myocohort.inputs.images.dicom_seg import read_segmentation
from myocohort.inputs.images.files import DATA_FILE, SEGMENTATION, SEVERAL, ImageFiles, data_file, no_image
from myocohort.inputs.images.image import (
    LPS_TO_RAS,
    Image,
    check_grid,
    damaged,
    flattened,
    frame_duration,
    require_real,
)
from myocohort.inputs.images.limits import MOST_FILE_BYTES, count_frames
from myocohort.inputs.images.nifti import read_nifti
from myocohort.motion.cine.grid import Grid
from myocohort.scratch import scratch_folder

_READERS = {".nrrd": "NrrdImageIO", ".nhdr": "NrrdImageIO", ".mha": "MetaImageIO", ".mhd": "MetaImageIO"}
_NRRD_HEADER_END, _META_HEADER_END = re.compile(rb"\n\r?\n"), re.compile(rb"ElementDataFile.*\n")
_COMPRESSED = re.compile(rb"^(encoding: *gz|CompressedData *= *[t1])", re.I | re.M)
_SPACE_WITH_TIME = re.compile(rb"^space: *(?:(r)|l)(?:ast|\w+-anterior-superior-time)", re.I | re.M)
_ZLIB_OR_GZIP = 32 + zlib.MAX_WBITS


def read_volume(source: ImageFiles) -> Image:
    """Frames are a fourth axis, or the components of each voxel, as in 3D Slicer's sequences."""
    with about(source.location):
        if source.form == SEVERAL:
            raise no_image(dicom=False)
        if source.form == SEGMENTATION:
            return read_segmentation(source.files[0].read())
        if source.form not in _READERS:
            image = read_nifti(*(file.read() for file in source.files))
            # dcm2niix writes the repetition time where the time from frame to frame belongs.
            converted = source.sidecar and b"dcm2niix" in source.sidecar.read()
            return replace(image, frame_ms=None) if converted else image
        with scratch_folder() as folder:
            try:
                return _read(_local_copy(source, folder), _READERS[source.form])
            except (RuntimeError, zlib.error) as error:
                raise (_unsupported() if _is_unsupported(str(error)) else damaged()) from None


def _is_unsupported(itk_says: str) -> bool:
    return bool(
        re.search("not (currently )?supported|encoding not available|not available in this", itk_says)
    )


def _unsupported() -> InputError:
    return InputError(
        "it is a form of NRRD that ITK does not support, such as one with an axis of time outside its space.",
        "Save it as NIfTI, or write `kinds: domain domain domain list` in its header.",
        "unknown format",
    )


def stored_size(path: Path) -> tuple[int, ...] | None:
    """Columns, rows, slices and frames, from a file's header alone; None if ITK cannot tell."""
    reader = _reader(path, "")
    try:
        reader.ReadImageInformation()
    except RuntimeError:
        return None
    size = (*reader.GetSize(), 1)
    return (*size[:3], math.prod(size[3:]) * reader.GetNumberOfComponents())


def _reader(path: Path, image_io: str) -> Any:
    import SimpleITK as sitk

    sitk.ProcessObject.SetGlobalWarningDisplay(False)
    reader = sitk.ImageFileReader()
    reader.SetImageIO(image_io)
    reader.SetFileName(str(path))
    return reader


def _local_copy(source: ImageFiles, folder: Path) -> list[Path]:
    """ITK reads paths only, and must find no other file than those that were fingerprinted."""
    paths = [folder / f"image{source.form}", folder / "image.img"][: len(source.files)]
    header = source.files[0].read()
    if data_file(header[: 2**20]):
        if len(paths) == 1:
            raise InputError(
                "it is a header whose voxels are in another file.",
                "Give it the extension .nhdr or .mhd.",
                "unknown format",
            )
        header = DATA_FILE.sub(rb"\1 image.img", header)
    paths[0].write_bytes(header)
    if len(paths) == 2:
        paths[1].write_bytes(source.files[1].read())
    return paths


def _read(paths: list[Path], image_io: str) -> Image:
    import SimpleITK as sitk

    reader = _reader(paths[0], image_io)
    reader.ReadImageInformation()
    size, components = reader.GetSize(), reader.GetNumberOfComponents()
    frames, shape = count_frames((*size, components) if len(size) > 2 else size), size[2::-1]
    directions = np.reshape(reader.GetDirection(), (len(size), len(size)))[:3, :3].T
    to_ras = _to_ras(paths[0])
    steps = directions * np.array(reader.GetSpacing())[:3, None] * to_ras
    grid = Grid(shape, np.array(reader.GetOrigin()[:3]) * to_ras, steps[::-1])
    check_grid(grid)
    _check_compressed(paths)
    values = sitk.GetArrayFromImage(reader.Execute())
    require_real(values.dtype)
    values = (np.moveaxis(values, -1, 0) if components > 1 else values).reshape(frames, *shape)
    if frames > 1 and any(key.startswith("Segment0_") for key in reader.GetMetaDataKeys()):
        return Image(_flattened(values, reader)[None], grid)
    return Image(values, grid, frame_duration(*reader.GetSpacing()[3:4]))


def _to_ras(header: Path) -> NDArray[np.float64]:
    """ITK turns every space of NRRD into its own, but for those that have an axis of time."""
    with header.open("rb") as file:
        space = _SPACE_WITH_TIME.search(file.read(2**14))
    return np.array([1.0 if space[1] else -1.0, 1, 1]) if space else LPS_TO_RAS


def _flattened(layers: NDArray[Any], reader: Any) -> NDArray[np.uint16]:
    """3D Slicer keeps segments that overlap in layers. Those that share a value are numbered from 1."""
    stated = {key: reader.GetMetaData(key).strip() for key in reader.GetMetaDataKeys()}
    count = len({found[0] for key in stated if (found := re.match(r"Segment\d+_", key))})
    try:
        numbers = [int(stated.get(f"Segment{n}_LabelValue", 1)) for n in range(count)]
        masks = [layers[int(stated.get(f"Segment{n}_Layer", n))] == numbers[n] for n in range(count)]
    except (ValueError, IndexError):
        raise damaged() from None
    return flattened(masks, numbers if len(set(numbers)) == count else range(1, count + 1))


def _check_compressed(paths: list[Path]) -> None:
    """ITK stops unpacking NRRD and MetaImage voxels before it comes to their checksum."""
    content = paths[0].read_bytes()
    end = (_NRRD_HEADER_END if content.startswith(b"NRRD") else _META_HEADER_END).search(content)
    start = end.end() if end else len(content)
    if _COMPRESSED.search(content[:start]):
        packed = paths[1].read_bytes() if paths[1:] else content[start:]
        unpacker = zlib.decompressobj(_ZLIB_OR_GZIP)
        unpacker.decompress(packed, MOST_FILE_BYTES)
        if not unpacker.eof:
            raise damaged()


def write_volume(image: Image, path: Path) -> None:
    """One frame as a 3D image, more as a 4D one with its frame duration in seconds.

    `image.values` may have a last axis of components, which are written as they are.
    """
    import SimpleITK as sitk

    steps, origin = image.grid.steps[::-1] * LPS_TO_RAS, image.grid.origin * LPS_TO_RAS
    spacing = image.grid.spacing[::-1]
    frames = []
    for values in image.values:
        frame = sitk.GetImageFromArray(values, isVector=values.ndim == 4)
        frame.SetOrigin(origin.tolist())
        frame.SetSpacing(spacing.tolist())
        frame.SetDirection((steps / spacing[:, None]).T.ravel().tolist())
        frames.append(frame)
    seconds = image.frame_ms / 1000 if image.frame_ms else 1.0
    whole = sitk.JoinSeries(frames, 0.0, seconds) if len(frames) > 1 else frames[0]
    with scratch_folder(path.parent) as folder:
        # ITK reports no failure to write a NIfTI file to a folder that is not there or is closed to it.
        sitk.WriteImage(whole, str(folder / path.name))
        for written in folder.iterdir():
            written.replace(path.parent / written.name)
