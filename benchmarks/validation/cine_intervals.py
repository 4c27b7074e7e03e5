"""The 95 % intervals, the review's order and the anterior wall, against ACDC's manual contours.

The network was not trained on these hearts. Each heart's interval is calibrated on all the others.
"""

from functools import cache

import nibabel as nib
import numpy as np
import pandas as pd

from benchmarks.validation.cine import dice
from benchmarks.validation.public_data import DATA
from myocohort import track_cine
from myocohort.errors import InputError
from myocohort.measures.intervals import MARGINS, SCALES, difficulty

FOLDER = DATA / "acdc-ed-es"
ROUTES = {"tracked": "manual ED labels", "automatic": "no labels"}


def measured(row, route):
    """One heart's values, errors and doubt. ACDC's pictures have the chest toward their first rows."""
    cine, labels, manual = (FOLDER / f"{row.subject}_{part}.nii.gz" for part in ("4d", "ED_seg", "ES_seg"))
    heart = track_cine(cine, labels) if route == "tracked" else track_cine(cine)
    true = {
        "lv_ef": row.ef_percent,
        "lv_esv": row.esv_ml,
        "lv_edv": row.edv_ml,
        "lv_mass": 1.05 * row.wall_ed_ml,
    }
    toward_the_chest = heart["axes"].values[1] @ heart["affine"].values[:3, 1] < 0
    return {
        **{name: float(heart[name]) for name in true},
        **{f"{name}_error": abs(float(heart[name]) - value) for name, value in true.items()},
        "doubt": float(heart["cine_doubt"]),
        "mismatch": float(heart["cine_mismatch_after"]),
        "dice": dice(heart["labels"].values[row.es_frame] == 1, np.asarray(nib.load(manual).dataobj).T == 1),
        "anterior": "in doubt"
        if heart["cine_mirrored"].isnull()
        else "right"
        if toward_the_chest
        else "wrong",
    }


@cache
def _hearts(route):
    """Those that are not set aside."""
    found = []
    for row in pd.read_csv(FOLDER / "subjects.csv").itertuples():
        try:
            found.append(measured(row, route) | {"group": row.group})
        except InputError:
            continue
    return pd.DataFrame(found)


def _by_diagnosis(hearts):
    return pd.concat([hearts, hearts.assign(group="all")]).groupby("group", sort=False)


def _units(hearts, name):
    """What a measure's constant in `MARGINS` multiplies."""
    return difficulty(hearts["doubt"]) * (hearts[SCALES[name]] if name in SCALES else 1)


def conformal(ratios):
    """The least constant that a further heart's ratio exceeds with a chance of at most 5 %."""
    return np.sort(ratios)[min(int(np.ceil(0.95 * (len(ratios) + 1))), len(ratios)) - 1]


def constants():
    yield "input", "measure", "fitted", "in use"
    for route, margins in MARGINS.items():
        hearts = _hearts(route)
        for name, used in margins.items():
            fitted = conformal(hearts[f"{name}_error"] / _units(hearts, name))
            yield ROUTES[route], f"`{name}`", f"{fitted:.3g}", f"{used:.3g}"


def coverage():
    """How many intervals hold the manual value, and their mean width."""
    columns = {}
    for route, margins in MARGINS.items():
        hearts = _hearts(route)
        for name in margins:
            errors, units = hearts[f"{name}_error"], _units(hearts, name)
            margin = units * [conformal((errors / units).drop(row)) for row in hearts.index]
            columns[f"{ROUTES[route]}: `{name}`"] = {
                group: f"{rows['held'].sum()} of {len(rows)}, {rows['width'].mean():.0f} wide"
                for group, rows in _by_diagnosis(hearts.assign(held=errors <= margin, width=2 * margin))
            }
    yield "hearts", *columns
    yield from pd.DataFrame(columns).itertuples()


def order():
    """Spearman's correlations."""
    yield "input", "doubt with 1 - Dice", "doubt with the error of EF", "mismatch with 1 - Dice"
    for route, name in ROUTES.items():
        ranks = _hearts(route).corr("spearman", numeric_only=True)
        found = -ranks.doubt.dice, ranks.doubt.lv_ef_error, -ranks.mismatch.dice
        yield name, *(f"{each:.2f}" for each in found)


def anterior():
    yield "hearts", *(f"{name}: right, in doubt, wrong" for name in ROUTES.values())
    counts = {
        route: {
            group: ", ".join(str(sum(rows["anterior"] == each)) for each in ("right", "in doubt", "wrong"))
            for group, rows in _by_diagnosis(_hearts(route))
        }
        for route in ROUTES
    }
    yield from pd.DataFrame(counts).itertuples()
