"""A subject's end-diastolic image, moved as the age model expects. Only the store is read."""

from pathlib import Path

import numpy as np

from myocohort.analyses.cine.pictures import Picture, gif_bytes, moving_pictures
from myocohort.arrays import FloatArray
from myocohort.inputs.images.formats import write_volume
from myocohort.inputs.images.image import LPS_TO_RAS, Image
from myocohort.motion.cine.stack import Stack
from myocohort.motion.cine.warp import Warp
from myocohort.motion.model import Anatomy, from_tensor
from myocohort.store.groups import open_group
from myocohort.store.objects import ObjectCache

_USUAL_CYCLE_MS = 900.0


def generated_frames(store: str, subject: str, polyaffine: FloatArray) -> Picture:
    """A picture for each time of `polyaffine` (affine, region, time), with and without a deformed grid."""
    return moving_pictures(_stored(store, subject)[0], from_tensor(polyaffine))


def write_generated(store: str, subject: str, polyaffine: FloatArray, folder: Path, stem: str) -> list[Path]:
    """A GIF, and the cine and its displacement fields around the heart, with the slices in line.

    The fields are ITK's: in LPS millimetres, from a voxel of the frame to its source in frame 0.
    """
    warp, cycle_ms = _stored(store, subject)
    grid, matrices = warp.stack.grid, from_tensor(polyaffine)
    frame_ms = cycle_ms / len(matrices) if np.isfinite(cycle_ms) else None
    centres = grid.centres()
    cine, fields = (np.empty((len(matrices), *shape), np.float32) for shape in (grid.shape, centres.shape))
    for frame, motion in enumerate(matrices):
        offsets = warp.displacement(motion, centres)
        cine[frame], fields[frame] = warp.brightness(centres + offsets), offsets * LPS_TO_RAS
    paths = [folder / f"{stem}{ending}" for ending in (".gif", "_cine.nii.gz", "_displacement.nii.gz")]
    paths[0].write_bytes(
        gif_bytes(moving_pictures(warp, matrices), frame_ms or _USUAL_CYCLE_MS / len(matrices))
    )
    write_volume(Image(cine, grid, frame_ms), paths[1])
    write_volume(Image(fields, grid, frame_ms), paths[2])
    return paths


def _stored(store: str, subject: str) -> tuple[Warp, float]:
    """With the duration of the subject's cycle in milliseconds, or NaN."""
    key = open_group(store, "cine")["image_key"].sel(subject=subject).values.item()
    motion = open_group(store, "motion").sel(subject=subject)
    warp = Warp(Stack.of(ObjectCache(store, "cine_prepare").get(key)), Anatomy.of(motion))
    return warp, float(motion["frames"] * motion["frame_ms"])
