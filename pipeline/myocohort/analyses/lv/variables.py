"""The left ventricle's motion, from meshes and from cine MRI alike."""

import numpy as np

from myocohort.arrays import Values
from myocohort.motion.model import AFFINE_NAMES
from myocohort.motion.segments import REGIONS, SEGMENT_NAMES
from myocohort.motion.timing import PHASES
from myocohort.store.declaration import SUBJECT, Group, Variable

_EACH = ("subject",)
_CURVE = ("subject", "frame")
_TENSOR = ("subject", "affine", "region", "time")
_MIXED = "1, and mm for the translations"


def _strains(direction: str, name: str, kind: str) -> tuple[Variable, ...]:
    what = f"{kind} {direction} strain " + ("between the faces" if direction == "radial" else "of the model")
    strain = f"{direction}_{name}"
    return (
        Variable(strain, ("subject", "region", "frame"), "1", f"{what}, mean over a segment", "float32"),
        Variable(
            f"{strain}_es",
            ("subject", "region"),
            "1",
            f"{what}, mean over a segment at end-systole",
            exported="percent",
        ),
        Variable(f"global_{strain}_curve", _CURVE, "1", f"{what}, mean over the wall", "float32"),
        Variable(
            f"global_{strain}", _EACH, "1", f"{what}, mean over the wall at end-systole", exported="percent"
        ),
    )


_COORDINATES = (
    SUBJECT,
    Variable("affine", ("affine",), "1", "A matrix's row and column; t is the translation", "text"),
    Variable("region", ("region",), "1", "The AHA segment, from 1 to 17", "int64"),
    Variable("region_name", ("region",), "1", "The AHA segment's name", "text"),
    Variable("time", ("time",), "1", "Phase: the fraction of the cycle since end-diastole"),
    Variable("frame", ("frame",), "1", "Frames as they were acquired, from zero", "int64"),
)

PER_SUBJECT = (
    Variable("polyaffine", _TENSOR, _MIXED, "The matrices, with peak contraction at `mean_peak_phase`"),
    Variable("unaligned_polyaffine", _TENSOR, _MIXED, "The matrices, with each subject's own timing"),
    Variable(
        "frame_polyaffine",
        ("subject", "affine", "region", "frame"),
        _MIXED,
        "The matrices as fitted",
        "float32",
    ),
    Variable("route", _EACH, "1", "What was fitted: endocardium, wall or cine", "text"),
    Variable(
        "stratum",
        _EACH,
        "1",
        "The route, with the contours and views that guided a cine's tracking. Tests compare within it",
        "text",
    ),
    Variable("septum_source", _EACH, "1", "What gave the septum's direction", "text"),
    Variable("aortic_azimuth", _EACH, "degree", "From mid-septum to a mesh's aortic rim, toward anterior"),
    Variable("frames", _EACH, "1", "The number of frames acquired", exported="whole"),
    Variable("ed_frame", _EACH, "1", "End-diastole's frame", exported="whole"),
    Variable("es_frame", _EACH, "1", "End-systole's frame", exported="whole"),
    Variable("frame_ms", _EACH, "ms", "The duration of a frame"),
    Variable("peak_phase", _EACH, "1", "The phase of peak contraction, before alignment"),
    Variable("peak_time", _EACH, "ms", "From end-diastole to peak contraction"),
    Variable("partial_cycle", _EACH, "1", "Only part of a cycle was acquired, so it has no phases", "bool"),
    Variable(
        "drift", _EACH, "mm", "By how much the tracking fails to return to its start after a cycle, RMS"
    ),
    Variable("volume", _CURVE, "ml", "The cavity's volume: the mesh's own, or a cine's tracked one"),
    Variable("model_volume", _CURVE, "ml", "The cavity's volume under the model's flow"),
    Variable("end_diastolic_volume", _EACH, "ml", "`volume` at end-diastole"),
    Variable("end_systolic_volume", _EACH, "ml", "`volume` at end-systole"),
    Variable("ejection_fraction", _EACH, "1", "Ejection fraction, from `volume`", exported="percent"),
    Variable(
        "model_ejection_fraction", _EACH, "1", "Ejection fraction, from `model_volume`", exported="percent"
    ),
    Variable("displacement", _CURVE, "mm", "RMS distance that the model carries the wall", "float32"),
    Variable("fit_error", _EACH, "mm", "RMS distance from the model to the tracked mesh at end-systole"),
    Variable("least_jacobian", _EACH, "1", "The least Jacobian determinant on the wall, over all frames"),
    Variable(
        "wall_volume_change",
        _EACH,
        "1",
        "Relative change of the wall's volume at end-systole",
        exported="percent",
    ),
    *(
        variable
        for direction in ("longitudinal", "circumferential", "radial")
        for name, kind in (("strain", "Green-Lagrange"), ("engineering_strain", "Engineering"))
        for variable in _strains(direction, name, kind)
    ),
    Variable(
        "endocardial_longitudinal_strain",
        ("subject", "region", "frame"),
        "1",
        "Engineering strain of the tracked endocardium, mean over a segment",
        "float32",
    ),
    *(
        Variable(
            f"global_endocardial_{along}_strain_curve",
            _CURVE,
            "1",
            f"Engineering {along} strain of the tracked endocardium, mean by area",
            "float32",
        )
        for along in ("longitudinal", "circumferential")
    ),
    *(
        Variable(
            f"global_midwall_{along}_strain_curve",
            _CURVE,
            "1",
            f"The relative change of length of the {lines} that lie halfway across the wall at end-diastole",
            "float32",
        )
        for along, lines in (("longitudinal", "meridians"), ("circumferential", "rings"))
    ),
    Variable("mitral_excursion", _EACH, "mm", "How much nearer the apex the mitral centre is at end-systole"),
    Variable("twist", _EACH, "degree", "The endocardium's apical rotation less its basal, at end-systole"),
    Variable(
        "wall_thickness",
        ("subject", "region"),
        "mm",
        "From the endocardium to the outer face at end-diastole, mean over a segment",
    ),
    Variable("max_wall_thickness", _EACH, "mm", "The greatest thickness at any place of segments 1 to 16"),
    Variable("wall_thickening", _EACH, "1", "The relative change of thickness", exported="percent"),
    Variable("wall_volume", _EACH, "ml", "The volume between the wall's faces at end-diastole"),
    Variable("origin", ("subject", "xyz"), "mm", "Midway between the apex and the mitral centre"),
    Variable("axes", ("subject", "axis", "xyz"), "1", "Unit vectors to the septum, anterior wall and base"),
    Variable("length", _EACH, "mm", "From the apex to the mitral centre"),
    Variable("spheroid", ("subject", "spheroid_term"), "mm", "The weights' centre, focus and softening"),
    Variable("weight_mean", ("subject", "region", "axis"), "1", "The centre of each segment's Gaussian"),
    Variable("weight_precision", ("subject", "region", "axis", "other_axis"), "1", "Its inverse covariance"),
    Variable("surface_key", _EACH, "1", "Names the object that holds a mesh subject's surfaces", "text"),
)

MOTION = Group(
    "motion",
    "Left-ventricular motion as 17 affine fields, with volumes and strain",
    (
        *_COORDINATES,
        Variable("mean_peak_phase", (), "1", "The cohort's mean `peak_phase`, of those `in_mean`"),
        Variable("in_mean", _EACH, "1", "Has a result, and is no repeat reading or later visit", "bool"),
        *PER_SUBJECT,
    ),
)

LV_HANDEDNESS = Group(
    "lv_handedness",
    "The check of left-ventricular meshes for mirror images",
    (
        Variable("subject", ("subject",), "1", "The subjects with usable meshes", "text"),
        Variable("topology", ("subject",), "1", "The same for endocardia with the same triangles", "text"),
        Variable("mirrored", ("subject",), "1", "Set aside as a mirror image within its topology", "bool"),
    ),
)


def motion_labels(frames: int) -> Values:
    return {
        "affine": AFFINE_NAMES,
        "region": np.arange(1, REGIONS + 1),
        "region_name": SEGMENT_NAMES,
        "time": PHASES,
        "frame": np.arange(frames),
    }
