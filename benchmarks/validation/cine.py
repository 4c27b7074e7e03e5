"""Tracking in real cine MRI against manual contours, by diagnosis, beside dense demons.

The tracker's constants were chosen on every other subject of each data set, starting with the first.
One rule and one constant were revised after the other half had been scored, so it is no clean test.
The network's part was built without the second, fifth and eighth of every ten hearts of ACDC.
"""

import nibabel as nib
import numpy as np
import pandas as pd
import SimpleITK as sitk

from benchmarks.cine import as_itk, dense_demons
from benchmarks.validation.public_data import DATA
from myocohort import lv_motion, read_meshes, track_cine
from myocohort.errors import InputError
from myocohort.inputs.images.files import find_image
from myocohort.inputs.images.formats import read_volume

CHECKS = ("mismatch_after", "wall_volume_change", "least_jacobian", "drift")


def dice(ours, theirs):
    return 2 * (ours & theirs).sum() / (ours.sum() + theirs.sum())


def against_contours(folder, row, methods=("ED alone", "ED and ES", "dense demons")):
    """A row for each method. A subject that fails its checks is `lost`, and still counts in the figures.

    Dice is of the cavity at the manual end-systolic contours. Errors are of the reported EF, in points.
    """
    cine, labels, manual = (f"{folder}/{row.subject}_{part}.nii.gz" for part in ("4d", "ED_seg", "ES_seg"))
    full, empty = (read_volume(find_image(each)).values[0] == 1 for each in (labels, manual))
    true_ef = 100 * (1 - empty.sum() / full.sum())
    for method in methods:
        figures = {"subject": row.subject, "group": getattr(row, "group", "all"), "method": method}
        if method == "dense demons":
            moving = read_volume(find_image(cine))
            frames = moving.values[[row.es_frame, row.ed_frame]]
            at_es, at_ed, cavity = (as_itk(each, moving.grid.spacing) for each in (*frames, full))
            carried = sitk.GetArrayFromImage(sitk.Resample(cavity, dense_demons(at_es, at_ed))) > 0.5
            ef = 100 * (1 - carried.sum() / full.sum())
        else:
            try:
                heart = track_cine(
                    cine, labels, es_labels=manual if "ES" in method else None, accept_tracking=True
                )
            except InputError as fault:
                yield figures | {"lost": fault.cause}
                continue
            carried, ef = heart["labels"].values[row.es_frame] == 1, float(heart["lv_ef"])
            figures |= {name: float(heart[f"cine_{name}"]) for name in (*CHECKS, "ed_frame")}
            figures |= {name: float(heart[name]) for name in ("lv_wall_thickness", "lv_grs")}
            figures["lost"] = heart["cine_failed_checks"].item() or None
            if "ES" in method:
                figures["volume_error"] = _largest_volume_error(heart, row)
        yield figures | {"dice": dice(carried, empty), "ef_error": ef - true_ef}


def _largest_volume_error(heart, row):
    """Of the volumes and EF of both ventricles, against the data set's table."""
    columns = {"edv": "edv_ml", "esv": "esv_ml", "ef": "ef_percent"}
    return max(
        abs(float(heart[f"{side}_{name}"]) - getattr(row, prefix + column))
        for side, prefix in (("lv", ""), ("rv", "rv_"))
        for name, column in columns.items()
        if hasattr(row, prefix + column)
    )


def by_diagnosis(table):
    """The rows of one data set's table, from those of `against_contours`."""
    yield "hearts", "n", "set aside", "Dice", "EF error", "demons: Dice", "demons: EF error"
    parts = [
        table,
        table.query("held_out").assign(group="held out from the network's part"),
        table.assign(group="all"),
    ]
    for group, rows in pd.concat(parts).groupby("group", sort=False):
        ours, demons = (rows[rows["method"] == method] for method in ("ED alone", "dense demons"))
        yield group, len(ours), ours["lost"].count(), *_agreement(ours), *_agreement(demons)


def _agreement(rows):
    return f"{rows['dice'].mean():.2f}", f"{rows['ef_error'].mean():+.1f} ± {rows['ef_error'].std():.1f}"


def _data_set(folder, held_out=()):
    return by_diagnosis(
        pd.DataFrame(
            figures | {"held_out": row.Index in held_out}
            for row in pd.read_csv(folder / "subjects.csv").itertuples()
            for figures in against_contours(folder, row, ("ED alone", "dense demons"))
        )
    )


def acdc():
    return _data_set(DATA / "acdc-ed-es", [row for row in range(50) if row % 10 in (1, 4, 7)])


def sunnybrook():
    return _data_set(DATA / "sunnybrook-ed-es")


def exam(folder, labels="ED", long_axes=("2ch", "3ch", "4ch"), long_axis_labels=False):
    views = [f"{folder}/patient1_{view}" for view in long_axes]
    return track_cine(
        f"{folder}/patient1_4d.nii.gz",
        f"{folder}/patient1_{labels}_seg.nii.gz",
        long_axis=[f"{view}_4d.nii.gz" for view in views],
        long_axis_labels=[f"{view}_all_seg.nii.gz" for view in views if long_axis_labels],
    )


def long_axes():
    folder, surfaces = DATA / "bivme-exam", ("LV_ENDOCARDIAL", "EPICARDIAL", "RV_ENDOCARDIAL")
    endo, epi, rv = (read_meshes(f"{DATA}/bivme-patient/patient1_{name}_*.vtk") for name in surfaces)
    hearts = {
        "meshes": lv_motion(endo, epi, rv=rv),
        "ED labels": exam(folder),
        "long axes labelled too": exam(folder, long_axis_labels=True),
        "every frame labelled": exam(folder, "all", long_axis_labels=True),
        "2ch and 4ch, labelled": exam(folder, long_axes=["2ch", "4ch"], long_axis_labels=True),
    }
    yield "measure", *hearts
    for name in ("lv_gcs_midwall", "lv_gls", "lv_gcs", "lv_mapse", "lv_ef"):
        yield (
            f"`{name}` ({hearts['meshes'][name].units})",
            *(f"{float(each[name]):.1f}" for each in hearts.values()),
        )


def _refused(folder, row, left_out):
    cine, labels, manual = (
        nib.load(folder / f"{row.subject}_{n}.nii.gz") for n in ("4d", "ED_seg", "ES_seg")
    )
    values = np.asarray(manual.dataobj).copy()
    values[:, :, : np.flatnonzero((values == 1).any(axis=(0, 1)))[left_out]] = 0
    try:
        track_cine(cine, labels, es_labels=nib.Nifti1Image(values, manual.affine), accept_tracking=True)
    except InputError:
        return True
    return False


def basal_slices():
    """How many hearts are refused when their labels of end-systole lose slices at the base."""
    folder = DATA / "acdc-ed-es"
    table = pd.read_csv(folder / "subjects.csv")
    refused = pd.DataFrame([_refused(folder, row, n) for n in range(3)] for row in table.itertuples())
    yield "hearts", "as drawn", "one slice left out", "two"
    yield from refused.groupby(table["group"], sort=False).sum().itertuples()
    yield "all 50", *refused.sum()
