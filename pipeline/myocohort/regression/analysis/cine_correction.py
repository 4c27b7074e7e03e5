"""What a cine's tracking adds to a motion, and a model must not learn from."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import xarray as xr

from myocohort.arrays import BoolArray, FloatArray, IntArray
from myocohort.motion.size import ALONG_THE_AXIS
from myocohort.regression.adjustment import Adjustment


@dataclass(frozen=True)
class CineCorrection:
    """Learnt from a model's training subjects, without their responses.

    Voxels do not grow with the heart, so a tracking errs differently in a small one. A linear trend in size
    is taken out: `size_slope` (size, affine, region, time) about `size_mean`, within `size_range`.
    Where the motion along the axis was assumed, that of `usual_motion` takes its place. It is the mean of the
    measured ones, or failing those of all: it tells nobody apart, and a generated heart still shortens.
    """

    size_slope: FloatArray
    size_mean: FloatArray
    size_range: FloatArray
    usual_motion: FloatArray

    @classmethod
    def learn(cls, motions: FloatArray, sizes: FloatArray, assumed: BoolArray, sites: IntArray) -> Self:
        """`motions` is (subject, affine, region, time). `sizes`, (subject, size), are NaN for meshes."""
        tracked, nothing, count = np.isfinite(sizes[:, 0]), np.zeros(motions.shape[1:]), sizes.shape[1]
        found = cls(np.array([nothing] * count), np.zeros(count), np.zeros((count, 2)), nothing)
        if tracked.any():
            known = sizes[tracked]
            line = Adjustment(np.ones((1, len(known))), sites[tracked], known)
            slope = np.tensordot(line.solver[0], motions[tracked], axes=1)
            found = cls(slope, known.mean(axis=0), np.c_[known.min(axis=0), known.max(axis=0)], nothing)
        lenders = assumed if assumed.all() else ~assumed
        trend = np.tensordot(found._off_centre(sizes[lenders]).mean(axis=0), found.size_slope, axes=1)
        return replace(found, usual_motion=motions[lenders].mean(axis=0) - trend)

    @classmethod
    def of(cls, model: xr.Dataset) -> Self:
        """From the store's `age` group at one `model`."""
        return cls(*(model[name].values for name in ("size_slope", "size_mean", "size_range", "mean_motion")))

    def apply(self, motions: FloatArray, sizes: FloatArray, assumed: BoolArray) -> FloatArray:
        corrected = motions - np.tensordot(self._off_centre(sizes), self.size_slope, axes=1)
        corrected[assumed, ALONG_THE_AXIS] = self.usual_motion[ALONG_THE_AXIS]
        return corrected

    def _off_centre(self, sizes: FloatArray) -> FloatArray:
        return np.nan_to_num(np.clip(sizes, *self.size_range.T) - self.size_mean)
