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

_TRANSLATIONS = np.array([name.endswith("t") for name in AFFINE_NAMES])[:, None, None]


def resized(polyaffine: FloatArray, volume: ArrayLike, to: ArrayLike = STANDARD_VOLUME) -> FloatArray:
    """The motion that gives a ventricle of `to` ml the strain that `polyaffine` gives one of `volume` ml.

    Enlarging a heart by k turns v(x) = A x + t into A x + k t, and k is the cube root of the ratio of the
    volumes. `polyaffine` is (..., affine, region, time), and each volume is one number or (...).
    """
    factor = np.cbrt(np.divide(to, volume))[..., None, None, None]
    return polyaffine * np.where(_TRANSLATIONS, factor, 1)


def tracked_size(motion: "Arrays | xr.Dataset") -> FloatArray:
    """For subjects of the group `motion`: the cube root of a cine's end-diastolic volume in cm, or NaN."""
    meshed = np.isin(np.asarray(motion["route"]).astype(object), ("endocardium", "wall"))
    return np.where(meshed, np.nan, np.cbrt(np.asarray(motion["end_diastolic_volume"])))


def shortening_is_assumed(motion: "Arrays | xr.Dataset") -> BoolArray:
    """For subjects of the group `motion`: who has a cine without long axes, and so no longitudinal strain."""
    return np.isnan(np.asarray(motion["global_longitudinal_engineering_strain"]))
