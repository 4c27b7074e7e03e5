"""NIfTI-1 and NIfTI-2, through nibabel, placed in the patient as ITK and its viewers place them.

ITK itself refuses NIfTI-2, and axes that are a hair from square.
"""

import io
import math
import re
from typing import IO, Any

import numpy as np
from isal import igzip, isal_zlib
from nibabel.nifti1 import Nifti1Header
from nibabel.nifti2 import Nifti2Header
from nibabel.spatialimages import HeaderDataError

from myocohort.arrays import FloatArray
from myocohort.errors import InputError
from myocohort.inputs.images.image import (
    LPS_TO_RAS,
    Image,
    check_grid,
    damaged,
    frame_duration,
    is_square,
    require_real,
    sheared,
)
from myocohort.inputs.images.limits import MOST_FILE_BYTES, count_frames
from myocohort.motion.cine.grid import Grid

_MM_PER_UNIT = {1: 1000.0, 3: 0.001}
_SCANNER = 1
_PIECE_BYTES = 2**22
_DAMAGE: Any = (HeaderDataError, OSError, EOFError, isal_zlib.error, KeyError, ValueError, OverflowError)
# How dcm2niix describes its files, whose time step is the repetition time.
_DCM2NIIX = re.compile(rb"TE=[^;]*;Time=")


def read_nifti(content: bytes, voxels: bytes | None = None) -> Image:
    """`voxels` is the content of the .img file that belongs to a .hdr."""
    try:
        with np.errstate(all="ignore"):
            return _read(_unpacked(content), _unpacked(content if voxels is None else voxels))
    except InputError:
        raise
    except _DAMAGE:
        raise damaged() from None


def _unpacked(content: bytes) -> IO[bytes]:
    packed = io.BytesIO(content)
    return igzip.open(packed) if content[:3] == b"\x1f\x8b\x08" else packed


def _read(start: IO[bytes], voxels: IO[bytes]) -> Image:
    block = start.read(Nifti2Header.sizeof_hdr)
    form: Any = Nifti2Header if Nifti2Header.may_contain_header(block) else Nifti1Header
    if len(block) < form.sizeof_hdr:
        raise damaged()
    header = form(block[: form.sizeof_hdr], check=False)
    size = (*header.get_data_shape(), 1)
    if header["sizeof_hdr"] != form.sizeof_hdr or min(size) < 1:
        raise damaged()
    frames = count_frames(size)
    require_real(header.get_data_dtype())
    grid = _grid(header, size[2::-1])
    check_grid(grid)
    if header["magic"].item().startswith(b"n+") and header["vox_offset"] < form.single_vox_offset:
        header["vox_offset"] = form.single_vox_offset
    # In pieces, so that no memory is taken for what a header only claims.
    content, offset = io.BytesIO(), header.get_data_offset()
    if offset > MOST_FILE_BYTES:
        raise damaged()
    left = offset + math.prod(size) * header.get_data_dtype().itemsize
    while left and (piece := voxels.read(min(left, _PIECE_BYTES))):
        left -= content.write(piece)
    if left:
        raise damaged()
    # Unpacking a file to its end checks its checksum.
    voxels.seek(MOST_FILE_BYTES)
    values = header.data_from_fileobj(content)
    native = np.float32 if values.dtype.kind == "f" else values.dtype.newbyteorder("=")
    values = np.asarray(values, native).T.reshape(frames, *grid.shape)
    timed = frames > 1 and not _DCM2NIIX.match(header["descrip"].item())
    return Image(values, grid, frame_duration(float(header["pixdim"][4])) if timed else None)


def _grid(header: Any, shape: tuple[int, ...]) -> Grid:
    """A header has up to two matrices and a voxel size, and some programs leave one of them at 1 mm."""
    sizes = np.abs(header["pixdim"][1:4].astype(float))
    sizes[sizes == 0] = 1
    matrices = _matrices(header) or [np.diag([*sizes * LPS_TO_RAS, 1])]
    millimetres = _MM_PER_UNIT.get(int(header["xyzt_units"]) % 8, 1)
    for matrix in matrices:
        steps, lengths = matrix[:3, :3].T, np.linalg.norm(matrix[:3, :3], axis=0)
        if np.allclose(lengths, 1, atol=1e-3):
            steps = steps * (sizes / lengths)[:, None]
        elif not (np.allclose(sizes, 1) or np.allclose(sizes, lengths, rtol=0.02)):
            continue
        if is_square(steps):
            return Grid(shape, millimetres * matrix[:3, 3], millimetres * steps[::-1])
    if not is_square(matrices[0][:3, :3].T):
        raise sheared()
    raise InputError(
        f"its header gives two sizes of a voxel: {sizes.round(2)}, and {lengths.round(2)} by its matrix.",
        "Export it again with the true one in both.",
        "implausible spacing",
    )


def _matrices(header: Any) -> list[FloatArray]:
    """Those in the scanner's coordinates first. The older Analyze format has none."""
    if not header["magic"].item().startswith(b"n"):
        return []
    header["pixdim"][0] = math.copysign(1, header["pixdim"][0])
    header["pixdim"][1:4] = np.where(header["pixdim"][1:4], np.abs(header["pixdim"][1:4]), 1)
    found = [header.get_sform()] if header["sform_code"] > 0 else []
    if header["qform_code"] > 0 and header["sform_code"] != _SCANNER:
        return [header.get_qform(), *found]
    if header["qform_code"] > 0 and not is_square(found[0][:3, :3].T):
        return [header.get_qform()]
    return found
