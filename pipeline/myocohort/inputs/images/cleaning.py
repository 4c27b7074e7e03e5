"""One convention for the labels of every frame: no stray voxels, and the papillary muscles as blood.

Masks are (slice, row, column), and `spacing` is in millimetres along those axes.
"""

import numpy as np
from scipy import ndimage
from scipy.spatial import ConvexHull

from myocohort.arrays import BoolArray, FloatArray
from myocohort.errors import InputError

_BESIDE_MM = 12
# Without a label for the wall, the whole septum lies between the ventricles.
_CHAMBER_SHARE, _CHAMBER_BESIDE_MM = 0.15, 30
_SLAB_SHARE = 0.03
_DEEP_MM, _DEEP_FOR_ITS_MOUTH, _LARGEST_MUSCLE = 3.0, 0.4, 0.3
_LEAST_MUSCLE_MM3, _ARC_MM = 1200, 0.4
_TOUCHING = np.ones((3, 3, 3), bool)
IN_PLANE = ndimage.generate_binary_structure(2, 1)[None]


def extent(mask: BoolArray, margins: tuple[int, ...] = (0, 0, 0)) -> tuple[slice, ...]:
    """The box around a mask that is not empty, wider by `margins` voxels as far as the array reaches."""
    return tuple(
        slice(max(part.start - margin, 0), min(part.stop + margin, size))
        for part, margin, size in zip(
            ndimage.find_objects(mask * np.uint8(1))[0], margins, mask.shape, strict=True
        )
    )


def filled(mask: BoolArray) -> BoolArray:
    """Without holes in its slices, or in the one. `binary_fill_holes` creeps inward a pixel at a time."""
    slices = np.pad(mask.reshape(-1, *mask.shape[-2:]), ((0, 0), (1, 1), (1, 1)))
    around = ndimage.label(~slices, np.pad(IN_PLANE, ((1, 1), (0, 0), (0, 0))))[0]
    return (around != around[:, :1, :1])[:, 1:-1, 1:-1].reshape(mask.shape)


def without_strays(mask: BoolArray, spacing: FloatArray) -> BoolArray:
    """The largest piece, with the pieces that lie beside it in its own slices or the next."""
    pieces, count = ndimage.label(mask, _TOUCHING)
    if count < 2:
        return mask
    sizes = np.bincount(pieces[mask])
    body = ndimage.maximum_filter1d(pieces == sizes.argmax(), 3, axis=0)
    distances = np.full(mask.shape, np.inf)
    for index in np.flatnonzero((body.any(axis=(1, 2))) & (mask & ~body).any(axis=(1, 2))):
        distances[index] = ndimage.distance_transform_edt(~body[index], spacing[1:])
    distances[body] = 0
    reach = np.where(sizes > _CHAMBER_SHARE * sizes.max(), _CHAMBER_BESIDE_MM, _BESIDE_MM)
    return np.isin(pieces, pieces[mask & (distances <= reach[pieces])])


def require_no_gap(drawn: BoolArray, kept: BoolArray) -> None:
    """What lies in line with the cavity beyond an empty slice is no stray voxel, but the rest of it."""
    if (drawn & ~kept & kept.any(axis=0)).sum() > _SLAB_SHARE * kept.sum():
        raise InputError(
            "a slice within the cavity has no label.",
            "Label every slice from the base to the apex.",
            "incomplete ventricle",
        )


def unbroken(cavity: BoolArray) -> BoolArray:
    """Within the run of consecutive slices that holds the most."""
    kept = _largest_run(cavity)
    require_no_gap(cavity, kept)
    return kept


def has_gap(mask: BoolArray) -> bool:
    """Whether more than a speck of it lies beyond an empty slice."""
    return bool((mask & ~_largest_run(mask)).sum() > _SLAB_SHARE * mask.sum())


def _largest_run(mask: BoolArray) -> BoolArray:
    areas = mask.sum(axis=(1, 2))
    runs = ndimage.label(areas > 0)[0]
    return mask & (runs == np.bincount(runs, areas).argmax())[:, None, None]


def joined(cavity: BoolArray, wall: BoolArray) -> BoolArray:
    """In each slice, the one piece of cavity and wall that holds the most blood, or else the most wall."""
    kept, solid = np.zeros_like(cavity), filled(cavity | wall)
    for index in np.flatnonzero((cavity | wall).any(axis=(1, 2))):
        pieces = ndimage.label(solid[index], _TOUCHING[0])[0]
        counted = cavity[index] if cavity[index].any() else wall[index]
        kept[index] = pieces == np.bincount(pieces[counted]).argmax()
    return kept


def with_papillary_muscles(cavity: BoolArray, wall: BoolArray, spacing: FloatArray) -> BoolArray:
    """The cavity of short-axis slices, with what it encloses and with the muscles that jut into it.

    Contours that already take in the muscles have a dent here and there, most of all at the valves. Those
    stay as they were drawn.
    """
    solid, ventricle = filled(cavity), joined(cavity, wall)
    whole = solid.copy()
    slices = np.flatnonzero(cavity.any(axis=(1, 2)))
    for index in slices:
        pieces = ndimage.label(solid[index] & ventricle[index], _TOUCHING[0])[0]
        sizes = np.bincount(pieces[pieces > 0])
        whole[index] |= _bays(sizes[pieces] > sizes.max() / 10, wall[index], spacing[1:])
    return whole if (whole & ~cavity)[slices[1:-1]].sum() * spacing.prod() > _LEAST_MUSCLE_MM3 else solid


def _bays(pool: BoolArray, wall: BoolArray, pixel: FloatArray) -> BoolArray:
    """The narrow and deep parts of what a pool's convex hull adds to it.

    A flattened septum, or an unsteady hand, leaves a wide and shallow one. A slice through the valves
    leaves a large one without wall.
    """
    found = np.zeros_like(pool)
    rows = np.flatnonzero(pool.any(axis=1))
    first, last = pool[rows].argmax(axis=1), pool.shape[1] - 1 - pool[rows, ::-1].argmax(axis=1)
    ends = np.column_stack([np.tile(rows, 2), np.append(first, last)]) * pixel
    if np.linalg.matrix_rank(ends - ends[0]) < 2:
        return found
    sides = ConvexHull(ends).equations
    outside = np.argwhere(~pool & ndimage.maximum_filter(np.outer(pool.any(axis=1), pool.any(axis=0)), 3))
    depths = np.full(pool.shape, -np.inf)
    depths[*outside.T] = -(sides[:, :2] @ (outside * pixel).T + sides[:, 2:]).max(axis=0)
    if depths.max() <= _DEEP_MM:
        return found
    # Slivers between the hull and the pixels' staircase would join one bay to the next.
    bays = ndimage.label(depths > pixel.max() / 2)[0]
    for number in np.unique(bays[depths > _DEEP_MM]):
        bay = bays == number
        area, depth = bay.sum() * pixel.prod(), depths[bay].max()
        muscle = wall[bay].all() or bay.sum() < _LARGEST_MUSCLE * pool.sum()
        if muscle and depth**2 > _DEEP_FOR_ITS_MOUTH * area:
            # The hull is a chord across the mouth, where the wall is an arc.
            found |= ndimage.binary_dilation(bay, _TOUCHING[0], 2) & (depths > -_ARC_MM)
    return found
