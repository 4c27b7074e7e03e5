"""One image file: NIfTI through `nifti`, NRRD and MetaImage through SimpleITK."""

import re
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk
from numpy.typing import NDArray

from myocohort.errors import InputError, about
from myocohort.inputs.images.files import DATA_FILE, SEVERAL, ImageFiles, data_file, no_image
from myocohort.inputs.images.image import LPS_TO_RAS, Image, check_grid, damaged, frame_duration, require_real
from myocohort.inputs.images.limits import MOST_FILE_BYTES, count_frames
from myocohort.inputs.images.nifti import read_nifti
from myocohort.motion.cine.grid import Grid
from myocohort.scratch import scratch_folder

_READERS = {".nrrd": "NrrdImageIO", ".nhdr": "NrrdImageIO", ".mha": "MetaImageIO", ".mhd": "MetaImageIO"}
_NRRD_HEADER_END, _META_HEADER_END = re.compile(rb"\n\r?\n"), re.compile(rb"ElementDataFile.*\n")
_COMPRESSED = re.compile(rb"^(encoding: *gz|CompressedData *= *[t1])", re.I | re.M)
_ZLIB_OR_GZIP = 32 + zlib.MAX_WBITS


def read_volume(source: ImageFiles) -> Image:
    """Frames are a fourth axis, or the components of each voxel, as in 3D Slicer's sequences."""
    with about(source.location):
        if source.form == SEVERAL:
            raise no_image(dicom=False)
        if source.form not in _READERS:
            return read_nifti(source.files[0].read(), source.files[1].read() if source.files[1:] else None)
        with scratch_folder() as folder:
            try:
                return _read(_local_copy(source, folder), _READERS[source.form])
            except (RuntimeError, zlib.error):
                raise damaged() from None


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
    sitk.ProcessObject.SetGlobalWarningDisplay(False)
    reader = sitk.ImageFileReader()
    reader.SetImageIO(image_io)
    reader.SetFileName(str(paths[0]))
    reader.ReadImageInformation()
    size, components = reader.GetSize(), reader.GetNumberOfComponents()
    frames, shape = count_frames((*size, components) if len(size) > 2 else size), size[2::-1]
    directions = np.reshape(reader.GetDirection(), (len(size), len(size)))[:3, :3].T
    steps = directions * np.array(reader.GetSpacing())[:3, None] * LPS_TO_RAS
    grid = Grid(shape, np.array(reader.GetOrigin()[:3]) * LPS_TO_RAS, steps[::-1])
    check_grid(grid)
    _check_compressed(paths)
    values = sitk.GetArrayFromImage(reader.Execute())
    require_real(values.dtype)
    values = (np.moveaxis(values, -1, 0) if components > 1 else values).reshape(frames, *shape)
    if frames > 1 and any(key.startswith("Segment0_") for key in reader.GetMetaDataKeys()):
        return Image(_flattened(values, reader)[None], grid)
    return Image(values, grid, frame_duration(*reader.GetSpacing()[3:4]))


def _flattened(layers: NDArray[Any], reader: Any) -> NDArray[np.uint16]:
    """3D Slicer keeps segments that overlap in layers. The smaller one wins, as a cavity within its wall.

    Segments that share a value are numbered from 1 in their order.
    """
    stated = {key: reader.GetMetaData(key).strip() for key in reader.GetMetaDataKeys()}
    count = len({found[0] for key in stated if (found := re.match(r"Segment\d+_", key))})
    try:
        numbers = [int(stated.get(f"Segment{n}_LabelValue", 1)) for n in range(count)]
        masks = [layers[int(stated.get(f"Segment{n}_Layer", n))] == numbers[n] for n in range(count)]
    except (ValueError, IndexError):
        raise damaged() from None
    flat = np.zeros(layers.shape[1:], np.uint16)
    for n in sorted(range(count), key=lambda n: -masks[n].sum()):
        flat[masks[n]] = numbers[n] if len(set(numbers)) == count else n + 1
    return flat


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
