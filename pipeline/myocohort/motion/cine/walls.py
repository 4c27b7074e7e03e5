"""Which wall is anterior where the header cannot say, and which segments have no name if nothing can."""

import numpy as np

from myocohort.arrays import Arrays, BoolArray, FloatArray
from myocohort.motion.cine.stack import Stack
from myocohort.motion.segments import REGIONS, SEGMENT_NAMES

NO_SEPTUM = "nothing"
"""The `septum_source` of a ventricle whose septum could not be found."""

_LEAST_SECTION_MM2 = 40
_PLAIN_DEGREES = 12
_OWN_MIRROR_IMAGE = np.isin(SEGMENT_NAMES, ("apical septal", "apical lateral", "apical cap"))
_CAP = np.arange(REGIONS) == REGIONS - 1


def shows_a_mirror_image(stack: Stack, right: FloatArray, septum: FloatArray) -> bool | None:
    """Whether the header mirrors the heart, by its right ventricle. None where that leaves a doubt.

    `right` is the centre of each voxel of the right ventricle, (voxel, 3), in the coordinates of `Ventricle`.
    From the apex to the base the right ventricle winds toward the anterior wall, into its outflow tract. In
    each slice it also reaches farther that way than its bulk does, which lies on the diaphragm. The two
    angles are added, so that one odd end of a label cannot decide.
    """
    ventricle = stack.ventricle
    slices = np.rint(right[:, 0] / ventricle.spacing[0]).astype(int)
    areas = np.bincount(slices[slices >= ventricle.slices[0]]) * ventricle.spacing[1:].prod()
    held = np.flatnonzero(areas > _LEAST_SECTION_MM2)
    if len(held) < 3:
        return None
    toward = complex(*stack.grid.directions[1:] @ septum)
    centres = ventricle.centres[np.minimum(held - ventricle.slices[0], len(ventricle.centres) - 1)]
    offsets = [(right[slices == k, 1:] - c) @ [1, 1j] / toward for k, c in zip(held, centres, strict=True)]
    bulk = np.angle([each.mean() for each in offsets], deg=True)
    reach = np.array([np.percentile(np.angle(each, deg=True), [2, 98]).sum() for each in offsets]) - 2 * bulk
    along = (held * ventricle.spacing[0] - ventricle.apex) / (ventricle.base - ventricle.apex)
    lower, upper = np.triu_indices(len(held), 1)
    winding = np.median((bulk[upper] - bulk[lower]) / (along[upper] - along[lower]))
    anterior = (winding + np.median(reach)) * np.sign(np.linalg.det(stack.grid.steps))
    return None if abs(anterior) < _PLAIN_DEGREES else bool(anterior < 0)


def named_segments(septum_source: str, mirrored: float) -> BoolArray:
    """Which of the 17 segments can be told from the others. `mirrored` is NaN where it is in doubt."""
    if septum_source == NO_SEPTUM:
        return _CAP
    return _OWN_MIRROR_IMAGE if np.isnan(mirrored) else np.ones(REGIONS, bool)


def without_unnamed(motion: Arrays, named: BoolArray) -> Arrays:
    """One subject's variables of the group `motion`, without the strain of segments that have no name.

    Its motion cannot be compared with others' segment by segment either, so it has no tensor on their clock.
    """
    if named.all():
        return motion
    blank = np.where(named, 1, np.nan)
    by_segment = {
        name: (each.T * blank).T
        for name, each in motion.items()
        if ("strain" in name or "thickening" in name) and each.ndim and not name.startswith("global")
    }
    common = {name: motion[name] * np.nan for name in ("unaligned_polyaffine", "peak_phase")}
    return {**motion, **by_segment, **common}
