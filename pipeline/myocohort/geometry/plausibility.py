"""Refusing a ventricle that no heart could have given. Unusual but possible ones pass."""

from typing import Literal

import numpy as np
from scipy.spatial import ConvexHull

from myocohort.arrays import FloatArray, Points
from myocohort.errors import InputError
from myocohort.geometry.cleaning import Surface
from myocohort.geometry.cycle import FEWEST_FRAMES, Stated, end_frames, is_partial, never_rests
from myocohort.geometry.measures import MM3_PER_ML, point_areas, rim_length

ACCEPT = "If it is right as it is, put yes in the column `accept`, or give --accept."
# In ml: from a fetus's, or a premature baby's, to beyond the most dilated.
_SMALLEST_UNBORN, _SMALLEST_BORN, _LARGEST = 0.01, 1, 1500
_SHORTEST_CYCLE_MS, _LONGEST_CYCLE_MS = 150, 3000
# Of the largest volume.
OFF_THE_EXTREME, _NOISE, _FILLING, _STROKE = 0.10, 0.02, 0.04, 0.20
# Of the stroke. Systole takes two steps or more of a whole cycle.
_MOST_EMPTIED_AT_ONCE = 0.8
# Of the steepest fall of the volume. Ejection begins gently.
_FIRST_FALL = 0.7
# Of the covariance between the wall's faces at the best lag.
_IN_STEP = 0.95
# Below this correlation, as in a weak heart that is tracked noisily, the best lag is chance.
_CLEAR = 0.6
# Roundness, then solidity. Real left ventricles measure 0.94 in both, right ones up to 0.65 and 0.87.
_CRESCENT, _ROUND = (0.82, 0.90), (0.85, 0.92)


def is_postnatal(age: float | None, bsa: float | None) -> bool:
    """Whether an age in years or a body surface area in m² rules out a fetus."""
    return (age or 0) >= 1 or (bsa or 0) >= 0.15


def require_possible(side: Literal["rv", "lv"], points: Points, surface: Surface, stated: Stated) -> None:
    """`points` is (frame, point, 3), of the clean `surface`."""
    if stated.accept:
        return
    volume = surface.volume / MM3_PER_ML
    _require_size(volume.max(), stated)
    _require_chamber(side, points[volume.argmax()], surface)
    require_phases(volume, points, stated)
    require_possible_duration(len(volume), stated)


def require_phases(volume: FloatArray, points: Points, stated: Stated) -> None:
    """Tracked `points` (frame, point, 3) and their volumes must show both end-diastole and end-systole."""
    if not stated.accept:
        _require_end_frames(volume, *end_frames(volume, stated.ed_frame, stated.es_frame))
        _require_one_beat(volume)
        require_end_systole_shown(volume, stated)
        _require_end_diastole_shown(volume, points, stated)


def _require_size(volume: float, stated: Stated) -> None:
    """`volume` is the end-diastolic one, in ml."""
    smallest = _SMALLEST_BORN if stated.is_postnatal else _SMALLEST_UNBORN
    if not smallest <= volume <= _LARGEST:
        whose = "nobody of that age or body size" if _SMALLEST_UNBORN <= volume < smallest else "no heart"
        raise InputError(
            f"The ventricle holds {volume:,.6g} ml, which {whose} does.",
            f"Give the points in millimetres, or state the files' `units`. {ACCEPT}",
            "impossible size",
        )


def require_possible_duration(frames: int, stated: Stated) -> None:
    """Two frames were picked from a cycle, and a few may be a part of one."""
    if stated.accept or stated.frame_ms is None or frames <= 2:
        return
    duration = frames * stated.frame_ms
    if duration > _LONGEST_CYCLE_MS or (frames >= FEWEST_FRAMES and duration < _SHORTEST_CYCLE_MS):
        raise InputError(
            f"{frames} frames of {stated.frame_ms:g} ms make a heartbeat of {duration / 1000:.3g} s.",
            f"Give the time from one frame to the next in ms, not in seconds or as the RR interval. {ACCEPT}",
            "impossible frame duration",
        )


def require_in_step(outer: Points, inner: Points, stated: Stated) -> None:
    """The wall's outer face must move with the points of the endocardium beneath it, and at no other lag.

    Both are (frame, point, 3).
    """
    outer, inner = ((each - each.mean(axis=0)).reshape(len(each), -1) for each in (outer, inner))
    products = outer @ inner.T
    by_lag = np.array([np.trace(np.roll(products, lag, axis=0)) for lag in range(len(products))])
    is_clear = by_lag.max() > _CLEAR * np.linalg.norm(outer) * np.linalg.norm(inner)
    least = max(_IN_STEP * by_lag.max() if is_clear else 0, 1e-6 * np.vdot(inner, inner))
    if not stated.accept and by_lag[0] < least:
        raise InputError(
            "It does not move in step with the endocardium.",
            f"Give the same frames of both, in the same order. {ACCEPT}",
            "frames out of step",
        )


def _require_one_beat(volume: FloatArray) -> None:
    """Going round the frames, the ventricle may pass only once from nearly full to nearly empty."""
    level = (volume - volume.min()) / np.ptp(volume)
    states = (level > 0.75).astype(int) - (level < 0.25)
    # A single frame that stands out is noise, or is left to the quality flags.
    lasting = states[(states != 0) & (states == np.roll(states, 1))]
    beats = np.sum(lasting < np.roll(lasting, 1))
    if beats > 1 and np.ptp(volume) > OFF_THE_EXTREME * volume.max():
        raise InputError(
            f"The ventricle empties {beats} times in its {len(volume)} frames.",
            f"Give one heartbeat, with its frames in order. {ACCEPT}",
            "several beats",
        )


def _require_end_frames(volume: FloatArray, ed_frame: int, es_frame: int) -> None:
    """Each must be near its extreme of the volumes (frame,), and the ventricle must contract between them."""
    for name, frame, extreme, word in (
        ("End-diastole", ed_frame, volume.argmax(), "largest"),
        ("End-systole", es_frame, volume.argmin(), "smallest"),
    ):
        if abs(volume[frame] - volume[extreme]) > OFF_THE_EXTREME * volume.max():
            raise InputError(
                f"{name} is given as frame {frame} ({volume[frame]:.1f} ml), but the {word} volume is "
                f"{volume[extreme]:.1f} ml, in frame {extreme}.",
                f"Frames count from zero: correct it, or leave it to be found. {ACCEPT}",
                f"not {name.lower()}",
            )
    if not volume[es_frame] < (1 - 1e-6) * volume[ed_frame]:
        raise InputError(
            f"The ventricle does not contract from end-diastole (frame {ed_frame}, "
            f"{volume[ed_frame]:.1f} ml) to end-systole (frame {es_frame}, {volume[es_frame]:.1f} ml).",
            "Check that the frames differ, and any frame numbers that you gave: they count from zero.",
            "no contraction",
        )


def require_end_systole_shown(volume: FloatArray, stated: Stated) -> None:
    """It is if the ventricle empties and begins to fill again, or if its volumes go round a whole cycle.

    Too few frames to show that they close must hold a filling and a stroke of the usual size.
    """
    share, least = volume / volume.max(), int(volume.argmin())
    stroke, emptied, refilled = (
        part.max() - share[least] for part in (share, share[: least + 1], share[least:])
    )
    if stated.es_frame is not None or len(volume) == 2 or (emptied > stroke / 4 and refilled > _NOISE):
        return
    if len(volume) >= FEWEST_FRAMES:
        only_fills = share[-1] - share[0] > _MOST_EMPTIED_AT_ONCE * stroke
        whole = not (only_fills or is_partial(volume[:, None, None]))
    else:
        whole = stroke > _STROKE and (share - np.minimum.accumulate(share)).max() > _FILLING
    if not whole:
        raise InputError(
            f"The {len(volume)} frames are only a part of a cycle, and do not show that end-systole has been "
            f"passed: the volume is least in frame {least}.",
            f"Copy or export the whole cycle, or state the frame of end-systole. {ACCEPT}",
            "end-systole not shown",
        )


def _require_end_diastole_shown(volume: FloatArray, points: Points, stated: Stated) -> None:
    """It is if the ventricle fills and then empties, if it starts full and at rest, or in a whole cycle."""
    share, most = volume / volume.max(), int(volume.argmax())
    falls = -np.diff(share)
    passed = most > 0 and 1 - share[most:].min() > np.ptp(share) / 4
    from_rest = share[0] > 1 - OFF_THE_EXTREME and falls[0] < _FIRST_FALL * falls.max()
    if (
        stated.ed_frame is None
        and len(volume) >= FEWEST_FRAMES
        and ((not (passed or from_rest) and is_partial(points)) or never_rests(volume, points))
    ):
        raise InputError(
            f"The {len(volume)} frames are only a part of a cycle, and do not show end-diastole: the "
            f"volume is largest in frame {most}.",
            f"Copy or export the whole cycle, or state the frame of end-diastole. {ACCEPT}",
            "end-diastole not shown",
        )


def _require_chamber(side: str, points: Points, surface: Surface) -> None:
    """Roundness is the least spread of the surface over the middle one, and solidity the share of its convex
    hull that it fills. A shape between a crescent and a circle passes as either ventricle."""
    spreads = np.linalg.eigvalsh(np.cov(points.T, aweights=point_areas(points, surface.triangles)))
    roundness = np.sqrt(max(spreads[0], 0) / spreads[1])

    def solidity() -> float:
        return surface.volume.max() / ConvexHull(points).volume

    rims = [rim_length(points, rim) for rim in surface.rims]
    valves = sum(length > max(rims) / 4 for length in rims)
    if side == "rv" and roundness > _ROUND[0] and solidity() > _ROUND[1]:
        found = "The surface is round and convex, as a left ventricle is, and not a crescent."
    elif side == "lv" and valves >= 4:
        found = "The surface has four valves, as an epicardium around both ventricles does."
    elif side == "lv" and roundness < _CRESCENT[0] and solidity() < _CRESCENT[1]:
        found = "The surface is a crescent, as a right ventricle is, and not round."
    else:
        return
    raise InputError(found, f"Check that these are the right files. {ACCEPT}", "another chamber")
