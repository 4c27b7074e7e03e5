"""Everything that is reported of one subject, from its matrices: the same for meshes and for images."""

from dataclasses import dataclass

import numpy as np

from myocohort.arrays import Arrays, FloatArray, Points, Triangles, Values, as_arrays
from myocohort.errors import InputError
from myocohort.geometry.curves import peak_phases
from myocohort.geometry.cycle import Stated, end_frames, is_partial
from myocohort.geometry.tracking import drift, rms_distance
from myocohort.motion import timing
from myocohort.motion.flow import determinants, flow, flow_with_jacobian
from myocohort.motion.model import to_tensor
from myocohort.motion.strain import at_end_systole, segmental_strain
from myocohort.motion.wall import Wall

# Two steps are good to a few thousandths of a millimetre, far below the error of any tracking.
_STEPS = 2


@dataclass(frozen=True)
class Cavity:
    """A closed, consistently wound surface of the blood at end-diastole, in world coordinates.

    It may be coarse: it only gives the ratio of each frame's volume to `volume`, in millilitres.
    """

    points: Points
    triangles: Triangles
    volume: float


def follow(wall: Wall, matrices: FloatArray) -> Arrays:
    """What the model does to the wall in each frame, which is their last dimension.

    These are the curves of `segmental_strain`, the RMS `displacement`, and the `least_jacobian` and
    `mean_jacobian` of the wall's points.
    """
    carried, jacobians = flow_with_jacobian(wall.weights, matrices, wall.points, _STEPS)
    swelling = determinants(jacobians)
    return {
        **segmental_strain(wall, jacobians),
        "displacement": rms_distance(carried, wall.points, wall.measure),
        "least_jacobian": swelling.min(axis=1),
        "mean_jacobian": swelling @ wall.measure,
    }


def summarise(
    wall: Wall,
    matrices: FloatArray,
    followed: Arrays,
    cavity: Cavity,
    stated: Stated,
    *,
    tracks: Points,
    volumes: FloatArray,
) -> Arrays:
    """A subject's variables, as the group `motion` has them, but for those of its route.

    `matrices` (frame, 17, 3, 4) start at the `stated` end-diastole and go on round the cycle. So do `tracks`,
    the wall's measured positions in anatomical coordinates, and the measured `volumes`. In the result, frames
    are in the order acquired. `followed` is what `follow` gives.
    """
    least_jacobian = followed["least_jacobian"].min()
    model_volumes = cavity_volumes(wall, matrices, cavity)
    frames = len(matrices)
    ed_frame, es_frame = end_frames(
        np.roll(volumes, stated.ed_frame or 0), stated.ed_frame or 0, stated.es_frame
    )
    systole = (es_frame - ed_frame) % frames

    if not (least_jacobian > 0 and model_volumes.min() < model_volumes[0]):
        raise InputError(
            "No smooth contraction explains the tracked motion: the model folds, or does not contract.",
            "Check the tracking: a point must be the same piece of tissue in every frame.",
            "erratic motion",
        )

    acquired = np.roll(tracks, ed_frame, axis=0)
    partial = is_partial(acquired, wall.measure)
    peak = frames * float(peak_phases(model_volumes)) if stated.es_frame is None and not partial else systole
    # In a part of a cycle, nobody knows how much time lies between the last frame and the first.
    # Nor is the time known between just two frames: they were picked from a cycle, not acquired in a row.
    timed = stated.frame_ms and frames > 2 and not (partial and ed_frame + systole >= frames)
    tensor = to_tensor(matrices)
    strains = {name: curve for name, curve in followed.items() if "strain" in name}
    by_frame = {
        "frame_polyaffine": tensor,
        "volume": volumes,
        "model_volume": model_volumes,
        "displacement": followed["displacement"],
        **strains,
    }
    values: Values = {
        "origin": wall.frame.origin,
        "axes": wall.frame.axes,
        "length": wall.frame.length,
        "spheroid": np.array(wall.weights.spheroid),
        "weight_mean": wall.weights.means,
        "weight_precision": wall.weights.precisions,
        "frames": frames,
        "ed_frame": ed_frame,
        "es_frame": es_frame,
        "frame_ms": stated.frame_ms or np.nan,
        "partial_cycle": partial,
        "peak_phase": np.nan if partial else peak / frames,
        "peak_time": peak * (stated.frame_ms or 0) if timed else np.nan,
        "drift": drift(acquired),
        "unaligned_polyaffine": timing.resample(tensor) * (np.nan if partial else 1),
        "end_diastolic_volume": volumes[0],
        "end_systolic_volume": volumes[systole],
        "ejection_fraction": 1 - volumes[systole] / volumes[0],
        "model_ejection_fraction": 1 - model_volumes[systole] / model_volumes[0],
        "least_jacobian": least_jacobian,
        "wall_volume_change": followed["mean_jacobian"][systole] - 1 if wall.solid else np.nan,
        **{name: np.roll(each, ed_frame, axis=-1) for name, each in by_frame.items()},
        **at_end_systole(strains, systole),
    }
    return as_arrays(values)


def cavity_volumes(wall: Wall, matrices: FloatArray, cavity: Cavity) -> FloatArray:
    """The cavity's volume in each frame under the model's own flow, in millilitres."""
    rest = wall.frame.to_local(cavity.points)
    surfaces = np.concatenate([rest[None], flow(wall.weights, matrices, rest, _STEPS)])
    enclosed = determinants(surfaces[:, cavity.triangles]).sum(axis=-1)
    return cavity.volume * enclosed[1:] / enclosed[0]
