"""What `myocohort motion` says of one left ventricle, by any route: in the terminal, or as JSON."""

import math

import xarray as xr

from myocohort.analyses.lv.section import WHAT_IS_MEASURED
from myocohort.arrays import Json
from myocohort.motion.segments import SEGMENT_NAMES
from myocohort.motion.strain import DIRECTIONS
from myocohort_services.cli.measures import heart_json, show_measures
from myocohort_services.cli.terminal import print_table, say

_RENAMED = {
    "model_ef": "model_ejection_fraction",
    "volumes_ml": "volume",
    "length_mm": "length",
    "fit_error_mm": "fit_error",
    "drift_mm": "drift",
}
_AS_STORED = (
    *("route", "septum_source", "partial_cycle", "peak_phase", "least_jacobian", "wall_volume_change"),
    *("origin", "axes", "frame_polyaffine"),
)
_OF_CINE = (
    *("cavity_label", "wall_label", "rv_label", "labelled_frames", "long_axes", "long_axes_used"),
    *("orientation_lost", "mirrored", "segmenter", "failed_checks"),
)
_QUALITY = (
    "mismatch_before",
    "mismatch_after",
    "wall_volume_change",
    "least_jacobian",
    "drift",
    "slice_shift",
    "doubt",
)


def motion_json(heart: xr.Dataset) -> dict[str, Json]:
    """Strain is at end-systole."""
    names = {name: name for name in _AS_STORED} | _RENAMED
    for strain in (f"{along}{kind}_strain" for along in DIRECTIONS for kind in ("", "_engineering")):
        names |= {f"global_{strain}": f"global_{strain}", strain: f"{strain}_es"}
    intervals = {
        str(name): each.attrs["interval"] for name, each in heart.items() if "interval" in each.attrs
    }
    more: dict[str, Json] = {"segments": SEGMENT_NAMES, "intervals": intervals}
    if heart["route"] == "cine":
        names |= {name: f"cine_{name}" for name in _OF_CINE}
        more["quality"] = {name: float(heart[f"cine_{name}"]) for name in _QUALITY}
    return heart_json(heart, names) | more


def show_motion(heart: xr.Dataset) -> None:
    route, frames = heart["route"].item(), int(heart["frames"])
    part = ", not a whole cycle" if heart["partial_cycle"] and frames > 2 else ""
    say(f"Fitted the {route} in {frames} frames{part}.")
    say(f"The septum was found from: {heart['septum_source'].item()}.")
    show_measures(heart)
    tracked = "tracked wall" if route == "cine" else "meshes"
    say(f"At end-systole the model is {heart['fit_error']:.2f} mm (RMS) from the {tracked}.")
    if route == "cine":
        _show_tracking(heart)

    columns = (
        [
            f"{100 * each:.1f}" if math.isfinite(each) else "-"
            for each in heart[f"{along}_engineering_strain_es"].values
        ]
        for along in DIRECTIONS
    )
    names = [f"{number} {name}" for number, name in enumerate(SEGMENT_NAMES, start=1)]
    say("Engineering strain by segment at end-systole, %. Radial strain is the wall's thickening.")
    print_table(("Segment", *DIRECTIONS), zip(names, *columns, strict=True))
    say(WHAT_IS_MEASURED[route])


def _show_tracking(heart: xr.Dataset) -> None:
    found = {name: heart[f"cine_{name}"].item() for name in (*_OF_CINE, *_QUALITY)}
    roles = (f"{role} {found[f'{role}_label'] or 'none'}" for role in ("cavity", "wall", "rv"))
    if found["segmenter"]:
        say(f"The contours are automatic, from the network {found['segmenter']}. Look at them.")
    else:
        say(f"Labels: {', '.join(roles)}.")
    if found["long_axes"]:
        say(f"Long axes: {found['long_axes_used']} of {found['long_axes']} fit the stack.")
    say(
        f"Mismatch {found['mismatch_before']:.2f} SD before tracking and {found['mismatch_after']:.2f} "
        f"after; wall volume {100 * found['wall_volume_change']:+.0f} %; least Jacobian "
        f"{found['least_jacobian']:.2f}; drift {found['drift']:.1f} mm."
    )
    if found["failed_checks"]:
        say(f"Kept although {found['failed_checks']}.")
    if math.isnan(found["mirrored"]):
        say(
            "The header has no true orientation, and the heart does not show which wall is anterior. "
            "To have every segment, give --mirrored or --no-mirrored."
        )
    elif found["mirrored"]:
        say("The header mirrors the heart. The segments are named as they are in the patient.")
