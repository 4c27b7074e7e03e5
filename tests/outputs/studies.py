"""Small simulated studies with the troubles that a report has to cope with."""

import csv

from myocohort.simulate.design import Design
from myocohort.simulate.files import write_cohort
from tests import quick

SCRIPT = "</script><script>alert(1)</script>"
LINK = '<a href="https://example.invalid/">$x^$</a>'
NAMES = ("007", "=1+1", "../x", "Case", "case", SCRIPT, "#N/A", "_x0041_", "Zoë & 心", "a;=1+1")
QUICK = quick.AGE + quick.FEW_FOLDS + quick.GROUPS
SWEPT = """
[strain]
harmonise = true
[sweep]
components = [1, 2]
scale = [true, false]
mu = [0.5, 1.0]
"""


def simulated(folder, settings=QUICK, edit=None, **design):
    """`edit` changes the table's rows in place. Gives the study file."""
    study = write_cohort(folder, Design(**{"coarse": True, "frames": 12} | design))
    study.write_text(study.read_text() + settings)
    if edit:
        edit_table(study, edit)
    return study


def edit_table(study, edit):
    table = study.with_name("subjects.csv")
    rows = read_csv(table)
    edit(rows)
    with table.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)))
        writer.writeheader()
        writer.writerows(rows)


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def awkward(folder):
    """26 subjects and 3 repeat readings. The last three subjects are excluded, lost and without an age."""

    def edit(rows):
        renamed = dict(zip([row["subject"] for row in rows], NAMES, strict=False))
        for row in rows:
            row["subject"], row["repeat_of"] = (
                renamed.get(row[key], row[key]) for key in ("subject", "repeat_of")
            )
            row["group"] = row["group"].replace("patient", LINK)
            row["site"] = row["site"].replace("site-2", "=$2 <b>$")
            row["=note"] = "+1 reader"
        rows[23]["exclude"] = "yes"
        rows[24]["rv"] = "nowhere"
        rows[25]["age"] = ""
        rows[11]["vendor_rv_edv"] = "440"

    design = {"subjects": 26, "sites": 2, "repeats": 3, "vendor_volumes": True, "epicardium": False}
    return simulated(folder, QUICK + SWEPT, edit, group_effect=2, **design)
