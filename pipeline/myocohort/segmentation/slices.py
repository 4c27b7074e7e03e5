"""One heart from the network's answers, which it gives for each slice alone.

Probabilities are (slice, class, row, column), and labels are (slice, row, column).
"""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from myocohort.arrays import BoolArray, FloatArray
from myocohort.segmentation.network import CAVITY, RIGHT, WALL, Probabilities

Labels = NDArray[np.uint8]

_SMOOTH_MM, _BESIDE_MM = 1.0, 6.0
_LEAST_CAVITY_MM2, _POSSIBLE = 15, 0.15
# Another breath-hold can move a slice by a whole radius.
_IN_LINE, _RINGED = 0.25, 0.5


def one_heart(found: Probabilities, pixel_mm: FloatArray) -> Labels:
    """The surest slice's ventricle, followed both ways until it ends, with the right ventricle beside it."""
    found = ndimage.gaussian_filter(found, _SMOOTH_MM / pixel_mm, axes=(2, 3))
    labels = np.zeros(found[:, 0].shape, np.uint8)
    pool = largest_pool(found)
    if not pool.any():
        return labels
    first = int((pool * found[:, CAVITY] ** 8).sum(axis=(1, 2)).argmax())
    for levels in (range(first, len(found)), range(first, -1, -1)):
        before = pool[first]
        for level in levels:
            cavity, whole = _ventricle(found[level], before, pixel_mm)
            labels[level] = np.select([cavity, whole], [CAVITY, WALL])
            if not cavity.any():
                break
            before = cavity
    labels[_right_ventricle(found[:, RIGHT] > 0.5, labels > 0, pixel_mm)] = RIGHT
    return labels


def largest_pool(found: Probabilities) -> BoolArray:
    """Of those in three dimensions that the network takes for a left cavity."""
    return _most_of(found[:, CAVITY] > 0.5, found[:, CAVITY] ** 4)


def _most_of(mask: BoolArray, weight: NDArray[np.generic]) -> BoolArray:
    """The piece of `mask` with the most `weight`, if any has some."""
    pieces = ndimage.label(mask)[0]
    weights = np.bincount(pieces[mask], weight[mask].astype(float), minlength=1)
    return (pieces == weights.argmax()) & (weights.max() > 0)


def _ventricle(found: Probabilities, before: BoolArray, pixel_mm: FloatArray) -> tuple[BoolArray, BoolArray]:
    """A slice's cavity, and that with its wall, in line with the cavity `before` it. Either may be empty."""
    nothing = np.zeros_like(before)
    # Near the apex of a large right ventricle, one slice alone may not tell the cavities apart.
    either = np.minimum(found[CAVITY], found[RIGHT]) > _POSSIBLE
    blood = np.where(either, (found[CAVITY] + found[RIGHT]) * before, found[CAVITY])
    left = blood + found[WALL]
    # In doubt whether a slice is ventricle at all, the network lowers all of it. It is taken whole or not.
    sure = left[before].max()
    if sure < 0.5:
        return nothing, nothing
    whole = ndimage.binary_fill_holes(_most_of(left > sure / 2, before))
    cavity = ndimage.binary_fill_holes(_most_of(whole & (blood > found[WALL]), before))
    if cavity.sum() * pixel_mm.prod() < _LEAST_CAVITY_MM2:
        # Muscle beyond the cavity is the apex, which is solid. An arc of it is a sliver of the base.
        solid = whole.any() and whole[*np.rint(ndimage.center_of_mass(whole)).astype(int)]
        return nothing, whole & solid & _in_line(whole, before)
    # Another pool that is taken for ventricle, such as an atrium, keeps the wall that is nearer to it.
    if (other := whole & (blood > np.maximum(found[WALL], 0.5)) & ~cavity).any():
        own, others = (ndimage.distance_transform_edt(~each, pixel_mm) for each in (cavity, other))
        whole &= own < others
    rim = ndimage.binary_dilation(cavity) & ~cavity
    ringed = (found[WALL][rim] > _POSSIBLE).mean()
    if not _in_line(cavity, before) or ringed < _RINGED or left[cavity].mean() < 0.5:
        return nothing, nothing
    return cavity, whole | rim


def _in_line(one: BoolArray, other: BoolArray) -> bool:
    return bool((one & other).sum() >= _IN_LINE * min(one.sum(), other.sum()))


def _right_ventricle(right: BoolArray, left: BoolArray, pixel_mm: FloatArray) -> BoolArray:
    """In each slice, the pieces beside the left ventricle; and of those, the largest body."""
    kept = np.zeros_like(right)
    for level in np.flatnonzero(left.any(axis=(1, 2))):
        beside = ndimage.distance_transform_edt(~left[level], pixel_mm) <= _BESIDE_MM
        pieces = ndimage.label(right[level] & ~left[level])[0]
        kept[level] = ndimage.binary_fill_holes(np.isin(pieces, pieces[beside & (pieces > 0)]))
    return _most_of(kept & ~left, kept)
