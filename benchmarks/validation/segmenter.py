"""Real hearts without labels against their manual contours, by diagnosis, beside tracking from manual ones.

The network has seen no ACDC picture. Its generator and the rules around it were developed on every other
heart, starting with the first.
"""

import tarfile
from functools import cache
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.validation.cine import dice
from benchmarks.validation.public_data import DATA
from myocohort import lv_motion, read_meshes, track_cine
from myocohort.errors import InputError
from myocohort.inputs.images.files import find_image
from myocohort.inputs.images.formats import read_volume
from myocohort.measures.registry import MEASURES
from myocohort.segmentation.heart import find_heart
from myocohort.segmentation.network import RIGHT, Network
from myocohort.segmentation.slices import one_heart

_GRAMS_PER_ML = 1.05


def against_contours(folder, row):
    """One heart's Dice at end-diastole and its errors, or the cause for which it is set aside."""
    cine, labels = (f"{folder}/{row.subject}_{part}.nii.gz" for part in ("4d", "ED_seg"))
    figures = {"subject": row.subject, "group": row.group, "lost": None}
    figures["manual_ef"] = float(track_cine(cine, labels, accept_tracking=True)["lv_ef"]) - row.ef_percent
    try:
        heart = track_cine(cine)
    except InputError as fault:
        return figures | {"lost": str(fault)}
    found, drawn = heart["labels"].values[row.ed_frame], read_volume(find_image(labels)).values[0]
    return figures | {
        "cavity": dice(found == 1, drawn == 1),
        "wall": dice(found == 2, drawn == 2),
        "ef": float(heart["lv_ef"]) - row.ef_percent,
        "edv": float(heart["lv_edv"]) - row.edv_ml,
        "mass": float(heart["lv_mass"]) - _GRAMS_PER_ML * row.wall_ed_ml,
        "rv_edv": np.sum(found == RIGHT) / np.sum(drawn == RIGHT) * row.rv_edv_ml - row.rv_edv_ml,
        "rv_ef": _right_ejection_fraction(cine, found, row.es_frame) - row.rv_ef_percent,
    }


def _right_ejection_fraction(cine, at_ed, es_frame):
    """What the product would report if it measured the right ventricle from the network's contours."""
    image = read_volume(find_image(cine))
    pixel = image.grid.spacing[1:]
    at_es = one_heart(Network().probabilities(image.values[es_frame], pixel, mirrors=True), pixel)
    return 100 * (1 - np.sum(at_es == RIGHT) / np.sum(at_ed == RIGHT))


@cache
def hearts(name):
    table = pd.read_csv(DATA / "acdc-ed-es" / "subjects.csv")
    return pd.DataFrame(
        against_contours(DATA / name, row) | {"developed_on": row.Index % 2 == 0}
        for row in table.itertuples()
        if (DATA / name / f"{row.subject}_4d.nii.gz").exists()
    )


def rows(parts):
    yield (
        *("hearts", "n", "set aside", "Dice: cavity", "wall", "EDV error (ml)", "mass error (g)"),
        *("EF error", "EF error, manual ED labels", "RV EDV error (ml)", "RV EF error"),
    )
    for name, part in parts:
        overlaps = (f"{part[each].mean():.3f}" for each in ("cavity", "wall"))
        errors = (
            f"{part[each].mean():+.1f} ± {part[each].std():.1f}"
            for each in ("edv", "mass", "ef", "manual_ef", "rv_edv", "rv_ef")
        )
        yield name, len(part), part["lost"].count(), *overlaps, *errors


def cropped():
    table = hearts("acdc-ed-es")
    return rows(
        [
            *table.groupby("group", sort=False),
            ("the other half", table.query("~developed_on")),
            ("all", table),
        ]
    )


def uncropped():
    table = hearts("acdc-uncropped")
    return rows([*table.groupby("group", sort=False), ("all", table)])


def _without_its_base(row, cut_mm):
    """By how many per cent the manual EDV, and points the manual EF, change. None if the stack is refused."""
    cine, *labels = (
        read_volume(find_image(f"{DATA}/acdc-ed-es/{row.subject}_{part}.nii.gz"))
        for part in ("4d", "ED_seg", "ES_seg")
    )
    full, empty = ((each.values[0] == 1).sum(axis=(1, 2)) for each in labels)
    first = np.flatnonzero(full)[0] + round(cut_mm / row.slice_mm)
    try:
        find_heart(cine.values[:, first:], cine.grid.spacing, Network())
    except InputError:
        return None
    edv, esv = full[first:].sum(), empty[first:].sum()
    return 100 * (edv / full.sum() - 1), 100 * (empty.sum() / full.sum() - esv / edv)


def short_stacks():
    table = pd.read_csv(DATA / "acdc-ed-es" / "subjects.csv")
    yield "cut from the base", "set aside, of 50", "the others: EDV (%)", "EF (points)"
    for cut_mm in (10, 20, 30):
        passed = np.array([each for row in table.itertuples() if (each := _without_its_base(row, cut_mm))])
        changes = [f"{each.mean():+.0f} ({each.min():+.0f} to {each.max():+.0f})" for each in passed.T]
        yield f"{cut_mm} mm", len(table) - len(passed), *(changes or ["", ""])


def exam():
    """The scanner's own files of biv-me's exam, beside the meshes that were fitted to them."""
    with TemporaryDirectory() as folder, tarfile.open(DATA / "bivme-dicom" / "patient1.tar.xz") as archive:
        archive.extractall(folder, filter="data")
        found = track_cine(folder)
    surfaces = ("LV_ENDOCARDIAL", "EPICARDIAL", "RV_ENDOCARDIAL")
    endo, epi, rv = (read_meshes(f"{DATA}/bivme-patient/patient1_{name}_*.vtk") for name in surfaces)
    names = ("lv_edv", "lv_ef", "lv_gls", "lv_mapse", "lv_gcs")
    yield "from", *(f"`{name}` ({MEASURES[name].unit})" for name in names)
    for source, heart in (("meshes", lv_motion(endo, epi, rv=rv)), ("DICOM alone", found)):
        yield source, *(f"{float(heart[name]):.1f}" for name in names)
