"""The labels of one frame as clean masks, and how well they fit each frame of a cine."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from myocohort.arrays import BoolArray, FloatArray
from myocohort.errors import InputError
from myocohort.geometry.measures import MM3_PER_ML
from myocohort.inputs.images import cleaning
from myocohort.inputs.images.labels import Roles
from myocohort.motion.cine.views import Contours

_EDGE_MM = 3.0
_LEAST_OVERLAP, _LEAST_SLICES = 0.4, 0.5
_SPECKS = 0.01
_MOST_RISE_MM, _MOST_DESCENT_MM = 15, 25
# Of the widest section. A cavity that closes from its apex tapers to less.
_BLUNT = 0.25


@dataclass(frozen=True)
class Ventricles:
    """Masks (slice, row, column) of the left ventricle's cavity and wall, and of the right ventricle."""

    cavity: BoolArray
    wall: BoolArray
    right: BoolArray

    @classmethod
    def of(cls, labels: NDArray[Any], roles: Roles, spacing: FloatArray) -> "Ventricles":
        """From one frame's short-axis labels, by the conventions of `cleaning`."""
        masks = np.array(
            [(labels == number) & (number > 0) for number in (roles.cavity, roles.wall, roles.rv)]
        )
        if masks[0].any():
            box = cleaning.extent(masks.max(axis=0), (0, 1, 1))
            drawn, wall, right = masks[:, *box]
            left = cleaning.without_strays(drawn | wall, spacing)
            cleaning.require_no_gap(drawn, drawn & left)
            cavity = cleaning.with_papillary_muscles(drawn & left, wall & left, spacing)
            right &= cleaning.without_strays(left | right, spacing) & ~cavity
            masks[:2, *box] = cavity, wall & left & ~cavity
        return cls(*masks)

    def turned_over(self) -> "Ventricles":
        return Ventricles(self.cavity[::-1], self.wall[::-1], self.right[::-1])

    def contours(self, frame: int, box: tuple[slice, ...], spacing: FloatArray) -> Contours:
        """A right ventricle that lacks a slice has no volume."""
        right_ml = 0 if cleaning.has_gap(self.right) else self.right.sum() * spacing.prod() / MM3_PER_ML
        return Contours(frame, self.cavity[box], self.wall[box], float(right_ml) or np.nan)

    def are_specks(self, fullest: "Ventricles") -> bool:
        """A segmenter can leave a few voxels in a frame that was not meant to have any."""
        return bool(self.cavity.sum() < _SPECKS * fullest.cavity.sum())

    def require_same_heart(self, at_ed: "Ventricles", spacing: FloatArray) -> None:
        """Both have the apex toward slice 0."""
        if (self.cavity & at_ed.cavity).sum() < _LEAST_OVERLAP * self.cavity.sum():
            raise InputError(
                "the cavity does not lie where it does at end-diastole.",
                "Check that all labels are of this cine, and have the same numbers.",
                "labels do not fit",
            )
        here, there = (np.flatnonzero((each.cavity | each.wall).any(axis=(1, 2))) for each in (self, at_ed))
        # An end that has lost n slices has moved by more than n - 1 of them.
        rise, descent = (np.array([here[0] - there[0], there[-1] - here[-1]]) - 1) * spacing[0]
        areas = self.cavity.sum(axis=(1, 2))
        cut_off = rise > _MOST_RISE_MM and areas[here[0]] > _BLUNT * areas.max()
        if cut_off or descent > _MOST_DESCENT_MM or len(here) < _LEAST_SLICES * len(there):
            raise InputError(
                f"the ventricle is labelled in {len(here)} slices, but at end-diastole in {len(there)}.",
                "Label the whole left ventricle in this frame, or none of it.",
                "incomplete ventricle",
            )


def edge_contrast(cine: NDArray[Any], cavity: BoolArray, spacing: FloatArray) -> FloatArray:
    """For each frame, how much brighter it is just inside the cavity's outline than just outside.

    It is in SDs of the brightness there: near 2 for a sharp edge on the outline, and near 0 for none.
    """
    steps, spreads, weights = [], [], []
    reach = max(_EDGE_MM, 1.01 * spacing[1:].max())
    for index in np.flatnonzero(cavity.any(axis=(1, 2)) & ~cavity.all(axis=(1, 2))):
        inside, outside = (
            cine[:, index][:, side & (ndimage.distance_transform_edt(side, spacing[1:]) <= reach)].astype(
                float
            )
            for side in (cavity[index], ~cavity[index])
        )
        steps.append(inside.mean(axis=1) - outside.mean(axis=1))
        spreads.append(np.hstack([inside, outside]).std(axis=1))
        weights.append(inside.shape[1])
    return np.dot(weights, steps) / np.maximum(np.dot(weights, spreads), 1e-30)
