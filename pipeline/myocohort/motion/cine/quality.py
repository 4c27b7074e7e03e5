"""The figures by which a tracking is judged."""

import numpy as np

from myocohort.arrays import Arrays, Values
from myocohort.motion.cine.tracker import Evidence, Tracking


def measure_quality(tracking: Tracking, evidence: Evidence, followed: Arrays) -> Values:
    """The figures that the group `cine` has. `followed` is `summary.follow` of the fitted model."""
    stack, volumes = tracking.stack, tracking.volumes
    changes = followed["mean_jacobian"] - 1
    return {
        "mismatch_before_curve": evidence.mismatch_before,
        "mismatch_after_curve": evidence.mismatch_after,
        "mismatch_before": evidence.mismatch_before.max(),
        "mismatch_after": evidence.mismatch_after.max(),
        "wall_volume_change": changes[np.abs(changes).argmax()],
        "least_jacobian": followed["least_jacobian"].min(),
        "doubt": evidence.comparison.doubt if evidence.comparison else np.nan,
        "drift": evidence.drift,
        "ejection_fraction": 1 - volumes.min() / volumes[stack.ed_frame],
        "overfilling": volumes.max() / volumes[stack.ed_frame] - 1,
        "slice_shift": np.linalg.norm(stack.ventricle.centres - stack.ventricle.axis, axis=1).max(),
        "long_axes": len(stack.long_axes),
        "long_axis_step": evidence.long_axis_step,
        "long_axes_used": len(evidence.planes),
    }
