"""Whether a tracking can be trusted."""

from dataclasses import dataclass

from myocohort.arrays import Arrays
from myocohort.geometry.plausibility import OFF_THE_EXTREME

_LEAST_EJECTION, _LEAST_IN_STEP = 0.03, 0.6


@dataclass(frozen=True)
class Limits:
    """In SDs of the image, per cent, as a ratio of volumes, and in millimetres."""

    mismatch: float
    wall_volume_change: float
    jacobian: float
    drift: float


def failed_checks(quality: Arrays, limits: Limits, *, any_frame: bool = False) -> str:
    """In words, from `quality.measure_quality`; empty if there are none. A figure with a limit fails if NaN.

    With `any_frame`, the labelled frame passes for end-diastole however much the cavity grows beyond it.
    """
    mismatch, jacobian, drift = quality["mismatch_after"], quality["least_jacobian"], quality["drift"]
    change, overfilling = 100 * quality["wall_volume_change"], quality["overfilling"]
    checks = {
        f"a tracked frame differs from end-diastole by {mismatch:.2f} SD (limit {limits.mismatch:g})": (
            mismatch <= limits.mismatch
        ),
        f"the wall's volume changes by {change:.0f} % (limit {limits.wall_volume_change:g})": (
            abs(change) <= limits.wall_volume_change
        ),
        f"the least Jacobian is {jacobian:.2f} (limit {limits.jacobian:g})": jacobian >= limits.jacobian,
        f"the wall ends the cycle {drift:.1f} mm from its start (limit {limits.drift:g})": (
            drift <= limits.drift
        ),
        f"the cavity grows by {100 * overfilling:.0f} %, so the labels are not of end-diastole": (
            any_frame or overfilling <= OFF_THE_EXTREME
        ),
        "the long axes beat out of step with the slices, so they start at another phase": (
            not quality["long_axis_step"] < _LEAST_IN_STEP
        ),
        "the cavity hardly shrinks": quality["ejection_fraction"] >= _LEAST_EJECTION,
    }
    return "; ".join(problem for problem, passed in checks.items() if not passed)
