"""The volumes of the user's own labels, which outlive a failed tracking."""

import numpy as np

from myocohort.arrays import Arrays

_NEARLY_EMPTIED = 0.8


def labelled_systole(tracked: Arrays, stated: int | None, trusted: bool) -> int | None:
    """The labelled frame that is end-systole, if one is.

    That is the emptiest, unless the tracking finds that the contraction goes on well beyond it. A tracking
    that is not `trusted` cannot overrule a pair of labels.
    """
    labelled, volumes = tracked["lv_labelled_volume"], tracked["tracked_volume"]
    frame = int(np.nanargmin(labelled)) if stated is None else stated
    if stated is not None and np.isfinite(labelled).sum() == 2:
        # Labels of end-systole were put in the frame that shows it, which may not be the stated one.
        emptiest = int(np.nanargmin(labelled))
        if stated < len(volumes) and labelled[emptiest] < volumes[stated]:
            frame = emptiest
    full = labelled[int(tracked["ed_frame"])]
    if not (frame < len(labelled) and labelled[frame] < full):
        return None
    if np.isfinite(labelled).sum() == 2 and (stated is not None or not trusted):
        return frame
    return frame if full - labelled[frame] >= _NEARLY_EMPTIED * (full - volumes.min()) else None


def labelled_volumes(tracked: Arrays, systole: int | None) -> dict[str, float]:
    """Of both ventricles in the left one's end frames, in millilitres, as the group `cine` has them."""
    return {
        f"{side}_end_{phase}_volume": np.nan if frame is None else tracked[f"{side}_labelled_volume"][frame]
        for side in ("lv", "rv")
        for phase, frame in (("diastolic", int(tracked["ed_frame"])), ("systolic", systole))
    }
