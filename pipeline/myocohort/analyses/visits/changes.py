"""The stage `changes`. A person is one row of every array here, so nothing can part a person's visits."""

from dataclasses import astuple
from functools import partial

import numpy as np

from myocohort.analyses.groups.by_measure import compare_pairs
from myocohort.analyses.groups.roster import Roster
from myocohort.analyses.quantities import MeasureValues, in_drawing_order, measure_names, route_term
from myocohort.analyses.visits.variables import CHANGES, EVERYONE
from myocohort.arrays import FloatArray, IntArray
from myocohort.cohort.reference import compared_groups, compared_pairs
from myocohort.cohort.schedule import Schedule
from myocohort.cohort.settings import MOST_GROUPS, MOST_VISITS, GroupsSettings
from myocohort.stages.engine import Engine
from myocohort.stages.stage import CohortStage, Findings, LeftOut, Run, Work
from myocohort.statistics.change import paired_change
from myocohort.statistics.comparison import TESTED, Columns, levelled
from myocohort.statistics.contrast import NotComparable
from myocohort.statistics.permutation import holm
from myocohort.store.filling import Filling
from myocohort.store.groups import annotate
from myocohort.store.writing import GroupWriter

_METHOD = 3


def plan(run: Run) -> Work | None:
    schedule, table = Schedule.of(run.study), run.study.subjects
    if "measures" not in run.fingerprints or not any(len(own) > 1 for own in schedule.rows.values()):
        return None
    by_first = {next(iter(own.values())): own for own in schedule.rows.values()}
    roster = Roster.of(run.study, in_drawing_order(run, by_first))
    visits = schedule.visits[:MOST_VISITS]
    rows = np.array([[by_first[first].get(at, -1) for at in range(len(visits))] for first in roster.rows])
    pairs = compared_pairs(run.study) if 1 < len(compared_groups(run.study)) <= MOST_GROUPS else []
    inputs = {
        "method": _METHOD,
        "measures": run.fingerprints["measures"],
        "visits": [schedule.visits, rows, [table[row].participant for row in roster.rows]],
        "groups, sites and covariates": [pairs, roster, [each.site for each in table]],
        "settings": run.study.settings.of(GroupsSettings).model_dump(mode="json", exclude={"measures"}),
        "seed": run.study.settings.seed,
    }
    return Work(inputs, partial(_compute, run, schedule, roster, rows, pairs))


def _compute(
    run: Run,
    schedule: Schedule,
    roster: Roster,
    rows: IntArray,
    pairs: list[tuple[str, str]],
    engine: Engine,
    writer: GroupWriter,
) -> Findings:
    table, settings = run.study.subjects, run.study.settings.of(GroupsSettings)
    measured = MeasureValues.of(writer.store, np.arange(len(table)), measure_names(settings.primary))
    primary = np.isin(measured.names, measure_names(settings.primary))
    # These are (person, visit, measure).
    values = np.where(rows[..., None] >= 0, measured.values[rows], np.nan)
    strata = measured.strata(np.array([each.site or "" for each in table]))[rows]
    unlike = np.isfinite(values + values[:, :1]) & (strata != strata[:, :1])
    changes = np.where(unlike, np.nan, values - values[:, :1])

    groups = np.where(roster.groups == "", "(no group)" if any(roster.groups) else EVERYONE, roster.groups)
    names = sorted(set(groups.tolist()))
    pairs = [pair for pair in pairs if set(pair) <= set(names)]
    arrays = Filling(
        CHANGES,
        {
            "participant": [table[row].participant for row in roster.rows],
            "group": names,
            "visit": schedule.visits[:MOST_VISITS],
            "measure": measured.names,
            "pair": [" against ".join(pair) for pair in pairs],
        },
    )
    arrays["row"][:], arrays["participant_group"][:], arrays["primary"][:] = rows, groups, primary
    baseline, routes = values[:, 0].copy(), measured.routes[rows[:, 0]]
    for column, known in enumerate(np.isfinite(baseline).T):
        baseline[known, column] = levelled(baseline[known, column], routes[known, column], groups[known])
    for at, name in enumerate(names):
        own = groups == name
        arrays["people"][at] = own.sum()
        arrays["measured"][at] = np.isfinite(values[own]).any(axis=2).sum(axis=0)
        arrays["unlike"][at] = unlike[own].any(axis=2).sum(axis=0)
        _paired(arrays, at, baseline[own], changes[own])
    for family in (primary, ~primary):
        arrays["corrected_p"][..., family] = holm(arrays["p"][..., family])
    arrays["finding"][:] = arrays["corrected_p"] <= settings.alpha
    if pairs:
        flat, at_each = (len(rows), -1), np.tile(primary, rows.shape[1] - 1)
        columns = Columns(changes[:, 1:].reshape(flat), strata[:, 1:].reshape(flat), at_each)
        found = compare_pairs(run, engine, "Comparing changes", columns, roster, pairs)
        arrays["pair_group"][:], arrays["pair_reference"][:] = zip(*pairs, strict=True)
        for name in ("difference", "low", "high", "p", "corrected_p", "verdict"):
            stored = name if name == "difference" else f"difference_{name}"
            arrays.put(np.s_[:, 1:], {stored: found[name].values})
        arrays["difference_finding"][:] = arrays["difference_corrected_p"] <= settings.alpha
    writer.write(arrays.with_labels())
    adjusted_for = roster.adjusted_for + route_term(routes.T)
    annotate(writer.store, CHANGES.name, alpha=settings.alpha, adjusted_for=adjusted_for)
    too_many = LeftOut("visits", f"Only each person's first {MOST_VISITS} visits are compared.")
    return Findings(left_out=[too_many] if schedule.visits[MOST_VISITS:] else [])


def _paired(arrays: Filling, group: int, baseline: FloatArray, changes: FloatArray) -> None:
    arrays.create("baseline_mean", "visit_mean", "change_sd", "change", "low", "high", "p", "verdict")
    arrays["n"][group] = np.isfinite(changes).sum(axis=0)
    for visit, measure in np.ndindex(changes.shape[1] - 1, changes.shape[2]):
        at, both = (group, visit + 1, measure), np.isfinite(changes[:, visit + 1, measure])
        own = changes[both, visit + 1, measure]
        try:
            found = paired_change(own)
        except NotComparable as reason:
            arrays["verdict"][at] = str(reason)
            continue
        before = baseline[both, measure].mean()
        numbers = (*astuple(found), before, before + found.estimate, own.std(ddof=1), TESTED)
        names = ("change", "low", "high", "p", "baseline_mean", "visit_mean", "change_sd", "verdict")
        arrays.put(at, dict(zip(names, numbers, strict=True)))


STAGE = CohortStage(CHANGES, "visits", ("measures",), plan)
