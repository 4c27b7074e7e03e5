"""What a study with every default finds in real hearts of known diagnosis, contoured at both phases."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import myocohort
from benchmarks.validation.public_data import DATA
from myocohort.measures.registry import MEASURES
from myocohort_services import run

EXPECTED = {
    "Dilated cardiomyopathy": ["lv_ef"],
    "Myocardial infarction": ["lv_ef"],
    "Hypertrophic cardiomyopathy": ["lv_mass"],
    "Abnormal right ventricle": ["rv_esv", "rv_edvi"],
}
SCORED = ["lv_edvi", "lv_ef", "lv_mass_index", "rv_ef"]


@cache
def _study():
    """Each subject's diagnosis, and the table `comparisons`, and the store's group `norms`."""
    folder = DATA / "acdc-ed-es"
    table = pd.read_csv(folder / "subjects.csv")[["subject", "group", "bsa"]]
    table = table.assign(lv_ed_frame=0, lv_es_frame=1)
    for column, part in (("cine", "4d"), ("labels", "ED_seg"), ("es_labels", "ES_seg")):
        table[column] = [folder / f"{name}_{part}.nii.gz" for name in table.subject]
    with TemporaryDirectory() as out:
        table.to_csv(Path(out) / "subjects.csv", index=False)
        store = run(Path(out) / "subjects.csv", backend="serial")["store"]
        norms = myocohort.open_results(store)["norms"].to_dataset().load()
        return table["group"].to_numpy(), myocohort.tables(store)["comparisons"], norms


def differences():
    _, found, _ = _study()
    yield "against normal hearts", "measure", "difference (95 % interval)", "p", "corrected p"
    for group, names in EXPECTED.items():
        for name in names:
            pair = found.set_index(["group", "measure"]).loc[group, name]
            size, low, high, *p = (float(pair[n]) for n in ("difference", "low", "high", "p", "corrected_p"))
            yield (
                group,
                f"`{name}` ({MEASURES[name].unit})",
                f"{size:.0f} ({low:.0f} to {high:.0f})",
                *("< 0.001" if each < 0.001 else f"{each:.3f}" for each in p),
            )


def outside_the_range():
    groups, _, norms = _study()
    outside = norms["z"].to_pandas()[SCORED].abs() > 1.96
    outside["a segment"] = (norms["segment_abnormal"] == 1).any("segment").values
    yield "diagnosis", *(f"`{name}`" for name in SCORED), "a segment"
    yield from outside.groupby(groups).sum().loc[["Normal", *EXPECTED]].itertuples()
