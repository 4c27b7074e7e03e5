"""The stage `comparisons`: pairs of groups in every measure."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import xarray as xr

from myocohort.analyses.groups.roster import Roster
from myocohort.analyses.groups.variables import COMPARISONS
from myocohort.analyses.quantities import MeasureValues, measure_names, route_term, with_routes
from myocohort.cohort.reference import compared_groups, compared_pairs
from myocohort.cohort.settings import MOST_GROUPS, GroupsSettings
from myocohort.stages.engine import Engine, Task
from myocohort.stages.stage import CohortStage, LeftOut, Run, Work
from myocohort.statistics.comparison import Columns, compare_columns, levelled
from myocohort.store.writing import GroupWriter

_METHOD = 3


def plan(run: Run) -> Work | LeftOut | None:
    groups = compared_groups(run.study)
    if "measures" not in run.fingerprints or len(groups) < 2:
        return None
    if len(groups) > MOST_GROUPS:
        return LeftOut("groups", f"The table has {len(groups)} groups; at most {MOST_GROUPS} are compared.")
    roster, pairs = Roster.of_groups(run), compared_pairs(run.study)
    inputs = {
        "method": _METHOD,
        "measures": run.fingerprints["measures"],
        "groups, sites and covariates": [pairs, roster],
        "settings": run.study.settings.of(GroupsSettings).model_dump(mode="json", exclude={"measures"}),
        "seed": run.study.settings.seed,
    }
    return Work(inputs, partial(_compute, run, roster, groups, pairs))


def _compute(
    run: Run,
    roster: Roster,
    groups: Sequence[str],
    pairs: Sequence[tuple[str, str]],
    engine: Engine,
    writer: GroupWriter,
) -> None:
    settings = run.study.settings.of(GroupsSettings)
    primary = measure_names(settings.primary)
    measured = MeasureValues.of(writer.store, roster.rows, primary)
    columns = Columns(measured.values, measured.strata(roster.sites), np.isin(measured.names, primary))
    found = compare_pairs(run, engine, "Comparing measures", columns, roster, pairs)
    for (pair, column), verdict in np.ndenumerate(found["verdict"].values):
        routes = measured.routes[np.isin(roster.groups, pairs[pair]), column]
        found["verdict"].values[pair, column] = with_routes(verdict, routes)
    found = found.rename(column="measure").merge(_described(measured, roster, groups))
    found = found.assign(
        finding=found["corrected_p"] <= settings.alpha,
        primary=("measure", columns.primary),
        pair_group=("pair", [group for group, _ in pairs]),
        pair_reference=("pair", [reference for _, reference in pairs]),
    ).assign_coords(
        measure=measured.names, group=list(groups), pair=[" against ".join(pair) for pair in pairs]
    )
    adjusted_for = roster.adjusted_for + route_term(measured.routes.T)
    writer.write(found.assign_attrs(adjusted_for=adjusted_for, alpha=settings.alpha))


def compare_pairs(
    run: Run, engine: Engine, label: str, columns: Columns, roster: Roster, pairs: Sequence[tuple[str, str]]
) -> xr.Dataset:
    """`compare_columns` as a task, for the subjects of the roster."""
    seed, shuffles = run.study.settings.seed, run.study.settings.of(GroupsSettings).permutations
    arguments = columns, roster.groups, pairs, roster.covariates, seed, shuffles
    return engine.run(label, [Task(compare_columns, arguments, columns.memory(len(pairs), shuffles))])[0]


def _described(measured: MeasureValues, roster: Roster, groups: Sequence[str]) -> xr.Dataset:
    subjects = np.zeros((len(groups), len(measured.names)), np.int64)
    mean, sd = np.full((2, *subjects.shape), np.nan)
    for column, (values, routes) in enumerate(zip(measured.values.T, measured.routes.T, strict=True)):
        known = np.isfinite(values)
        level = levelled(values[known], routes[known], roster.groups[known])
        for row, name in enumerate(groups):
            own = level[roster.groups[known] == name]
            subjects[row, column] = len(own)
            mean[row, column] = own.mean() if len(own) else np.nan
            sd[row, column] = own.std(ddof=1) if len(own) > 1 else np.nan
    described = {"subjects": subjects, "mean": mean, "sd": sd}
    return xr.Dataset({name: (("group", "measure"), values) for name, values in described.items()})


STAGE = CohortStage(COMPARISONS, "groups", ("measures",), plan)
