"""Hypertrophic against normal hearts, with ACDC and Sunnybrook as two hospitals."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import myocohort
from benchmarks.validation.public_data import DATA
from myocohort.measures.registry import MEASURES
from myocohort.outputs.words import p_value
from myocohort_services import run

SITES = {"ACDC": "acdc-ed-es", "Sunnybrook": "sunnybrook-ed-es"}
GROUPS = {"Normal": "normal", "Hypertrophy": "hypertrophy", "Hypertrophic cardiomyopathy": "hypertrophy"}


def _subjects(site):
    folder = DATA / SITES[site]
    table = pd.read_csv(folder / "subjects.csv")
    table = table[["subject"]].assign(group=table.group.map(GROUPS), site=site, lv_ed_frame=0, lv_es_frame=1)
    for column, part in (("cine", "4d"), ("labels", "ED_seg"), ("es_labels", "ES_seg")):
        table[column] = [folder / f"{name}_{part}.nii.gz" for name in table.subject]
    return table.dropna()


def by_site():
    with TemporaryDirectory() as out:
        pd.concat(map(_subjects, SITES)).to_csv(Path(out) / "subjects.csv", index=False)
        outcome = run(Path(out) / "subjects.csv", backend="serial")
        effects = myocohort.tables(outcome["store"])["effects"].fillna({"site": "both"})
    effects = effects[effects.kind == "measure"].set_index(["feature", "site"])
    yield "measure", "both", *SITES, "sites alike, p"
    for name in ("lv_mass", "lv_max_wall_thickness", "lv_ef"):
        rows = [effects.loc[name, site] for site in ("both", *SITES)]
        cells = [f"{row.estimate:.1f} ({row.low:.1f} to {row.high:.1f})" for row in rows]
        yield f"`{name}` ({MEASURES[name].unit})", *cells, p_value(rows[0].heterogeneity_p)
