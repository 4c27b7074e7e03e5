"""The stage `sites`: how far site is confounded with age and with group. It reads only the table."""

from collections.abc import Sequence
from typing import Annotated

import pandas as pd

from myocohort.analyses.subjects.variables import SITES
from myocohort.arrays import Values
from myocohort.seeds import generator
from myocohort.stages.arguments import Derived, Seed, Subjects
from myocohort.stages.declaring import stage
from myocohort.stages.engine import Engine, Task
from myocohort.statistics.confounding import association, variance_by_site

_Rows = Sequence[tuple[str, str, float | None]]


def _of_several_sites(subjects: Subjects) -> _Rows | None:
    rows = [(each.site or "", each.group or "", each.age) for each in subjects if each.counted]
    return rows if len({site for site, _, _ in rows}) > 1 else None


@stage(writes=SITES, analysis="sites", version=2)
def sites(table: Annotated[_Rows, Derived(_of_several_sites)], seed: Seed, engine: Engine) -> Values:
    return engine.run("Describing the sites", [Task(_described, (table, seed))])[0]


def _described(rows: _Rows, seed: int) -> Values:
    table = pd.DataFrame(rows, columns=["site", "group", "age"]).astype({"age": float})
    counts, aged = pd.crosstab(table["site"], table["group"]), table.dropna()
    ages = table.groupby("site")["age"].agg(age_count="count", age_mean="mean", age_sd="std")
    by_age = variance_by_site(aged["age"].to_numpy(), pd.factorize(aged["site"])[0])
    by_group = association(counts.drop(columns="", errors="ignore").to_numpy(), generator(seed, "sites"))
    return (
        {"site": list(counts.index), "group": list(counts.columns), "subjects": counts.to_numpy()}
        | ages.to_dict("list")
        | dict(zip(("age_share", "age_p_value"), by_age, strict=True))
        | dict(zip(("group_association", "group_p_value"), by_group, strict=True))
    )
