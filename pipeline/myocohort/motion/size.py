"""One motion in ventricles of different sizes, and the part of a motion that short-axis images leave open."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from myocohort.arrays import Arrays, BoolArray, FloatArray
from myocohort.motion.model import AFFINE_NAMES

if TYPE_CHECKING:
    import xarray as xr

STANDARD_VOLUME = 150.0
"""In ml: the end-diastolic volume to which motions are brought before they are compared."""

ALONG_THE_AXIS = slice(AFFINE_NAMES.index("zx"), None)
"""The entries of a matrix that move tissue toward the apex or the base."""

SIZES = ("cavity", "wall")

_TRANSLATIONS = np.array([name.endswith("t") for name in AFFINE_NAMES])[:, None, None]


def resized(polyaffine: FloatArray, volume: ArrayLike, to: ArrayLike = STANDARD_VOLUME) -> FloatArray:
    """The motion that gives a ventricle of `to` ml the strain that `polyaffine` gives one of `volume` ml.

    Enlarging a heart by k turns v(x) = A x + t into A x + k t, and k is the cube root of the ratio of the
    volumes. `polyaffine` is (..., affine, region, time), and each volume is one number or (...).
    """
    factor = np.cbrt(np.divide(to, volume))[..., None, None, None]
    return polyaffine * np.where(_TRANSLATIONS, factor, 1)


def tracked_sizes(motion: "Arrays | xr.Dataset") -> FloatArray:
    """(..., 2) in cm, for subjects of the group `motion`: the cube roots of a cine's volumes at end-diastole.

    They are those of `SIZES`. A cine without a wall label has its cavity's twice, and meshes have NaN.
    """
    cavity, wall = (np.asarray(motion[name]) for name in ("end_diastolic_volume", "wall_volume"))
    meshed = np.isin(np.asarray(motion["route"]).astype(object), ("endocardium", "wall"))
    return np.where(
        meshed[..., None], np.nan, np.cbrt(np.stack([cavity, np.where(wall > 0, wall, cavity)], -1))
    )


def shortening_is_assumed(motion: "Arrays | xr.Dataset") -> BoolArray:
    """For subjects of the group `motion`: who has a cine without long axes, and so no longitudinal strain."""
    return np.isnan(np.asarray(motion["global_longitudinal_engineering_strain"]))
