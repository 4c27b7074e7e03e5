"""Labels that are a DICOM segmentation, through highdicom."""

import io

import numpy as np

from myocohort.errors import InputError
from myocohort.inputs.images.dicom_headers import discreetly
from myocohort.inputs.images.image import LPS_TO_RAS, Image, check_grid, flattened
from myocohort.inputs.images.limits import check_size
from myocohort.motion.cine.grid import Grid

_UNEVEN = 0.05


def read_segmentation(content: bytes) -> Image:
    """One frame, in which each segment has its number. A fractional one holds from a half upward."""
    import highdicom

    with discreetly():
        try:
            seg = highdicom.seg.segread(io.BytesIO(content))
            geometry = seg.get_volume_geometry(rtol=_UNEVEN)
            if geometry is None:
                raise ValueError("no stack")
            check_size(len(seg.segment_numbers), geometry.spatial_shape)
            volume = seg.get_volume(rtol=_UNEVEN)
        except (InputError, MemoryError):
            raise
        except Exception:  # highdicom and pydicom raise many kinds, and may quote the header.
            raise InputError(
                "it is a DICOM SEG that is damaged, lacks its geometry, or is not one frame on evenly "
                "spaced slices.",
                "Export it again, with a file for each labelled frame.",
                "unclear labels",
            ) from None
    affine = volume.affine[:3].T * LPS_TO_RAS
    grid = Grid(volume.spatial_shape, affine[3], affine[:3])
    check_grid(grid)
    return Image(flattened(np.moveaxis(volume.array, -1, 0) >= 0.5, seg.segment_numbers)[None], grid)
