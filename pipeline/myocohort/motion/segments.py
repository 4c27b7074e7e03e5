"""The 17 segments of the American Heart Association (Cerqueira et al., Circulation 2002)."""

import numpy as np

from myocohort.arrays import FloatArray, IntArray, Points

_SIX = ("anterior", "anteroseptal", "inferoseptal", "inferior", "inferolateral", "anterolateral")
SEGMENT_NAMES = (
    *(f"basal {wall}" for wall in _SIX),
    *(f"mid {wall}" for wall in _SIX),
    *(f"apical {wall}" for wall in ("anterior", "septal", "inferior", "lateral")),
    "apical cap",
)
REGIONS = len(SEGMENT_NAMES)
BASAL, APICAL = slice(0, 6), slice(12, 16)

# Where the basal, mid and apical rings end, as fractions of the way from the apex to the mitral centre.
# The AHA's cap lies beyond the cavity, which would leave an endocardium without one.
_RING_ENDS = np.array([2 / 3, 1 / 3, 1 / 12])
_BORDER_HEIGHT, _BORDER_ANGLE = 0.04, np.radians(8)


def membership(points: Points, length: float) -> FloatArray:
    """Each point's share in each segment, (point, 17), from anatomical coordinates. Rows sum to one.

    A point on a border is shared, so that means over segments do not jump with rounding or remeshing.
    """
    height = points[:, 2] / length + 0.5
    above = _ramp((height[:, None] - _RING_ENDS) / _BORDER_HEIGHT)
    basal, mid, apical, cap = np.diff(above, prepend=0, append=1).T[:, :, None]
    azimuth = np.arctan2(points[:, 1], points[:, 0])
    six, four = _sectors(azimuth, 6), _sectors(azimuth, 4)
    return np.hstack([basal * six, mid * six, apical * four, cap])


def segment_numbers(points: Points, length: float) -> IntArray:
    """The segment of each point, from 1 to 17."""
    return membership(points, length).argmax(axis=1) + 1


def means_by_share(shares: FloatArray, values: FloatArray) -> FloatArray:
    """Of `values` (point, frame), by `shares` (..., point). NaN where a segment has no points."""
    totals = shares.sum(axis=-1, keepdims=True)
    return shares @ values / np.where(totals > 0, totals, np.nan)


def _sectors(azimuth: FloatArray, count: int) -> FloatArray:
    """A ring starts at the anterior wall, +y, and goes on through the septum, +x."""
    centres = np.pi / 2 - 2 * np.pi * np.arange(count) / count
    away = np.abs((azimuth[:, None] - centres + np.pi) % (2 * np.pi) - np.pi)
    return _ramp((np.pi / count - away) / _BORDER_ANGLE)


def _ramp(distance: FloatArray) -> FloatArray:
    return np.clip(distance + 0.5, 0, 1)
