"""The stage `sites`: how far site is confounded with age and with group. It reads only the table."""

from collections.abc import Sequence

import pandas as pd

from myocohort.analyses.subjects.variables import SITES
from myocohort.arrays import Values
from myocohort.seeds import generator
from myocohort.stages.engine import Engine, Task
from myocohort.stages.stage import CohortStage, Run, Work
from myocohort.statistics.confounding import association, variance_by_site
from myocohort.store.writing import GroupWriter

METHOD = 1


def plan(run: Run) -> Work | None:
    subjects = [each for each in run.study.subjects if each.counted]
    rows, seed = [(each.site or "", each.group or "", each.age) for each in subjects], run.study.settings.seed
    if len({site for site, _, _ in rows}) < 2:
        return None

    def compute(engine: Engine, writer: GroupWriter) -> None:
        writer.write(engine.run("Describing the sites", [Task(_described, (rows, seed))])[0])

    return Work({"method": METHOD, "table": rows, "seed": seed}, compute)


def _described(rows: Sequence[tuple[str, str, float | None]], seed: int) -> Values:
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


STAGE = CohortStage(SITES, "sites", (), plan)
