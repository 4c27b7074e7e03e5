"""What the labels of each cine hold, and how well it was tracked."""

from myocohort.store.declaration import SUBJECT, Group, Variable

_EACH = ("subject",)
_CURVE = ("subject", "frame")

PER_SUBJECT = (
    Variable("failed_checks", _EACH, "1", "The checks that the tracking failed, in words", "text"),
    Variable(
        "mismatch_before_curve",
        _CURVE,
        "1",
        "RMS difference from the end-diastolic image around the wall, in SDs of that image",
        "float32",
    ),
    Variable("mismatch_after_curve", _CURVE, "1", "The same, with the tracked motion undone", "float32"),
    Variable("mismatch_before", _EACH, "1", "The largest of `mismatch_before_curve`"),
    Variable("mismatch_after", _EACH, "1", "The largest of `mismatch_after_curve`"),
    Variable(
        "wall_volume_change",
        _EACH,
        "1",
        "The largest relative change of the wall's volume",
        exported="percent",
    ),
    Variable("least_jacobian", _EACH, "1", "The least Jacobian determinant in the wall, over all frames"),
    Variable("drift", _EACH, "mm", "By how much the tracked wall fails to close its cycle, RMS"),
    Variable(
        "ejection_fraction", _EACH, "1", "The tracked cavity's largest loss of volume", exported="percent"
    ),
    Variable(
        "overfilling",
        _EACH,
        "1",
        "By how much the largest tracked cavity exceeds the labelled one",
        exported="percent",
    ),
    Variable(
        "doubt",
        _EACH,
        "1",
        "How hard the heart is to track: by how much the Dice of its end-systolic cavity with a reader's is "
        "expected to fall short of 1",
    ),
    Variable("slice_shift", _EACH, "mm", "The farthest that a slice was moved to bring it in line"),
    Variable("voxel_size", ("subject", "voxel_axis"), "mm", "Between slices, and twice within a slice"),
    Variable("frames", _EACH, "1", "The number of frames acquired", exported="whole"),
    Variable("ed_frame", _EACH, "1", "The frame of the end-diastolic labels", exported="whole"),
    Variable(
        "es_frame",
        _EACH,
        "1",
        "That of the end-systolic labels, or else of the smallest tracked cavity",
        exported="whole",
    ),
    Variable("labelled_frames", _EACH, "1", "The number of frames with short-axis labels", exported="whole"),
    Variable(
        "long_axes", _EACH, "1", "The number of long-axis views of the left ventricle", exported="whole"
    ),
    Variable(
        "long_axes_used",
        _EACH,
        "1",
        "How many of them agree with the stack, and were tracked",
        exported="whole",
    ),
    Variable("long_axis_step", _EACH, "1", "The correlation of the base's height with the slices' width"),
    *(
        variable
        for side, name in (("lv", "left"), ("rv", "right"))
        for variable in (
            Variable(
                f"{side}_labelled_volume",
                _CURVE,
                "ml",
                f"The {name} ventricle's label, in the frames that have one",
            ),
            Variable(f"{side}_end_diastolic_volume", _EACH, "ml", "The same at end-diastole"),
            Variable(
                f"{side}_end_systolic_volume", _EACH, "ml", "The same at end-systole, if that is labelled"
            ),
        )
    ),
    Variable("lv_wall_volume", _EACH, "ml", "The wall's label at end-diastole, if every slice has one"),
    Variable("cavity_label", _EACH, "1", "The label taken as the left-ventricular cavity", exported="whole"),
    Variable(
        "wall_label",
        _EACH,
        "1",
        "The label taken as the wall; 0 where a shell stood for it",
        exported="whole",
    ),
    Variable("rv_label", _EACH, "1", "The label taken as the right ventricle; 0 for none", exported="whole"),
    Variable(
        "segmenter",
        _EACH,
        "1",
        "The network that found the contours, with its digest; empty with labels",
        "text",
    ),
    Variable("septum_source", _EACH, "1", "What gave the septum's direction", "text"),
    Variable("orientation_lost", _EACH, "1", "The header has no true orientation", "bool"),
    Variable(
        "mirrored",
        _EACH,
        "1",
        "1 where the header mirrors the heart, and 0 where not. In doubt it is missing, and so are the "
        "segments that a mirror would change",
        exported="whole",
    ),
    Variable(
        "picture",
        ("subject", "picture_row", "picture_column"),
        "1",
        "The tracked contours at end-diastole and end-systole, as rows of `palette`; -1 without a cine",
        "int8",
    ),
    Variable("image_key", _EACH, "1", "Names the object that holds the cine around the heart", "text"),
)

CINE = Group(
    "cine",
    "The volumes of the labels, and the quality of each tracking from cine MRI",
    (
        SUBJECT,
        Variable("frame", ("frame",), "1", "Frames as they were acquired, from zero", "int64"),
        Variable("kept", _EACH, "1", "The tracking passed its checks, or the user overruled them", "bool"),
        Variable("tracking_key", _EACH, "1", "Names the object that holds the tracking", "text"),
        Variable("palette", ("colour", "rgb"), "1", "Red, green and blue, from 0 to 255", "int64"),
        *PER_SUBJECT,
    ),
)
