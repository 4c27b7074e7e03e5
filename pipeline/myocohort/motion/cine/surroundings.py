"""What a reader is shown of a cine, which is more than the tracker takes: the right ventricle too."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from myocohort.arrays import Arrays, BoolArray, Values
from myocohort.motion.cine.grid import Grid

_BEYOND_THE_RIGHT_MM = 15
_BRIGHTEST = 99.8


@dataclass(frozen=True)
class Surroundings:
    """`pixels` is (frame, slice, row, column) in 256 greys, on a `grid` that contains the stack's.

    `right` has the right ventricle's mask in each frame that has one. `whole` is the grid of the user's cine.
    """

    pixels: NDArray[np.uint8]
    grid: Grid
    right: Mapping[int, BoolArray]
    whole: Grid

    @classmethod
    def around(
        cls,
        cine: NDArray[Any],
        grid: Grid,
        box: tuple[slice, ...],
        right: Mapping[int, BoolArray],
        whole: Grid,
    ) -> Self:
        """`cine` and `right` are on `grid`, of which the stack is the part `box`."""
        right = {frame: mask for frame, mask in right.items() if mask.any()}
        low, high = np.array([(part.start, part.stop) for part in box]).T
        margin = np.ceil(_BEYOND_THE_RIGHT_MM / grid.spacing).astype(int)
        for voxels in map(np.argwhere, right.values()):
            low = np.minimum(low, voxels.min(axis=0) - margin)
            high = np.maximum(high, voxels.max(axis=0) + margin + 1)
        wide = tuple(map(slice, np.maximum(low, 0).tolist(), np.minimum(high, grid.shape).tolist()))
        masks = {frame: mask[wide] for frame, mask in right.items()}
        return cls(as_greys(cine[:, *wide]), grid.cropped(wide), masks, whole)

    def placed(self, mask: BoolArray, grid: Grid) -> BoolArray:
        """A mask of the stack, whose `grid` is given, on this grid."""
        before = np.rint(self.grid.index(grid.origin)).astype(int)
        return np.pad(mask, np.column_stack([before, np.array(self.grid.shape) - grid.shape - before]))

    def arrays(self) -> Values:
        """What `of` takes."""
        return {
            "wide_pixels": self.pixels,
            "wide_place": np.vstack([self.grid.origin, self.grid.steps]),
            "whole_place": np.vstack([self.whole.origin, self.whole.steps]),
            "whole_shape": np.array(self.whole.shape),
            "right_frames": np.array(list(self.right), int),
            "right_masks": np.packbits(np.array(list(self.right.values()), bool)),
        }

    @classmethod
    def of(cls, arrays: Arrays) -> Self:
        pixels, wide, whole = arrays["wide_pixels"], arrays["wide_place"], arrays["whole_place"]
        frames = arrays["right_frames"].tolist()
        masks = np.unpackbits(arrays["right_masks"], count=len(frames) * pixels[0].size).astype(bool)
        return cls(
            pixels,
            Grid(pixels.shape[1:], wide[0], wide[1:]),
            dict(zip(frames, masks.reshape(len(frames), *pixels.shape[1:]), strict=True)),
            Grid(tuple(arrays["whole_shape"].tolist()), whole[0], whole[1:]),
        )


def as_greys(cine: NDArray[Any]) -> NDArray[np.uint8]:
    """From the darkest voxel to nearly the brightest, alike in all frames."""
    values = cine.astype(np.float32, order="C")
    if cine.dtype.kind == "f":
        values[~np.isfinite(values)] = 0
    dark, bright = np.percentile(values[:, :, ::4, ::4], [0, _BRIGHTEST]).tolist()
    values -= dark
    values *= 255 / max(bright - dark, 1e-30)
    values += 0.5
    return np.clip(values, 0, 255, out=values).astype(np.uint8)
