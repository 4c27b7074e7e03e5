"""The stage `age_slopes`: what the age models' subjects show in strain and the measures, between persons and,
where there are visits, within them."""

from collections.abc import Sequence
from dataclasses import astuple
from functools import partial

import numpy as np

from myocohort.analyses.age.design import AgeDesign
from myocohort.analyses.age.variables import AGE, AGE_SLOPES, BASES
from myocohort.analyses.quantities import MeasureValues, lv_strain_maps, place_labels, strata
from myocohort.arrays import FloatArray, IntArray
from myocohort.cohort.columns import Covariates
from myocohort.cohort.schedule import Schedule
from myocohort.inputs.subject import Subject
from myocohort.stages.engine import Engine
from myocohort.stages.stage import CohortStage, Run, Work
from myocohort.statistics.change import slope_within
from myocohort.statistics.comparison import Columns, slopes_along
from myocohort.statistics.contrast import NotComparable
from myocohort.statistics.permutation import holm
from myocohort.store.filling import Filling
from myocohort.store.groups import open_group
from myocohort.store.writing import GroupWriter

_METHOD = 1
_NEEDS = (AGE.name, "measures")


def plan(run: Run) -> Work | None:
    if not run.fingerprints.keys() >= set(_NEEDS) or not (design := AgeDesign.of(run)):
        return None
    table = run.study.subjects
    visits = {next(iter(own.values())): list(own.values()) for own in Schedule.of(run.study).rows.values()}
    responses = design.response_values(table)
    inputs = {
        "method": _METHOD,
        **{name: run.fingerprints[name] for name in _NEEDS},
        "visits": [list(visits.values()), responses, [each.site for each in table]],
    }
    return Work(inputs, partial(_compute, run, design, responses, visits))


def _compute(
    run: Run,
    design: AgeDesign,
    responses: FloatArray,
    visits: dict[int, list[int]],
    _: Engine,
    writer: GroupWriter,
) -> None:
    table, age = run.study.subjects, open_group(writer.store, AGE.name, chunks=None)
    names, columns = _columns(run, table)
    models = age["model"].values.tolist()
    labels = {"model": models, "response": design.responses, "basis": BASES, "measure": names}
    arrays = Filling(AGE_SLOPES, place_labels(run) | labels)
    row_of, in_model = {each.name: row for row, each in enumerate(table)}, age["subject_model"].values
    for model, name in enumerate(models):
        members = [each for each in design.groups[name] if in_model[row_of[each.name]] == name]
        rows = np.array([row_of[each.name] for each in members])
        covariates = Covariates.of(members, design.covariates).values
        for response, column in enumerate(responses.T):
            others = np.c_[covariates, np.delete(responses[rows], response, axis=1)]
            between = slopes_along(column[rows], columns.values[rows], columns.strata[rows], others)
            again = [visits[row] for row in rows if row in visits and np.nanstd(column[visits[row]]) > 1e-9]
            arrays["people"][model, response] = len(rows), len(again)
            for basis, found in enumerate((between, _within(columns, column, again))):
                for level, part in (("measure", found[:, : len(names)]), ("segment", found[:, len(names) :])):
                    *numbers, p = part
                    for variable, values in zip(
                        ("slope", "low", "high", "corrected_p"), (*numbers, holm(p)), strict=True
                    ):
                        arrays[f"{level}_{variable}"][model, response, basis].flat = values
    writer.write(arrays.with_labels())


def _columns(run: Run, table: Sequence[Subject]) -> tuple[list[str], Columns]:
    """The measures, and after them each direction's segments in per cent, for every row of the table."""
    everyone, sites = np.arange(len(table)), np.array([each.site or "" for each in table])
    measured = MeasureValues.of(run.study.store, everyone)
    values, within = [measured.values], [measured.strata(sites)]
    for maps in (each.read(everyone) for each in lv_strain_maps(run, "motion_engineering")):
        values.append(np.where(maps.present[:, None], 100 * maps.values + maps.blank, np.nan))
        within.append(np.broadcast_to(strata(sites, maps.routes)[:, None], maps.values.shape))
    together = np.hstack(values)
    return measured.names, Columns(together, np.hstack(within), np.zeros(together.shape[1], bool))


def _within(columns: Columns, response: FloatArray, people: Sequence[Sequence[int]]) -> FloatArray:
    """(4, column), as `slopes_along` gives. A visit counts if its site and route are the person's first."""
    found = np.full((4, columns.values.shape[1]), np.nan)
    rows: IntArray = np.array([row for own in people for row in own], np.int64)
    first: IntArray = np.array([own[0] for own in people for _ in own], np.int64)
    for column, (values, within) in enumerate(zip(columns.values.T, columns.strata.T, strict=True)):
        kept = np.isfinite(values[rows] + response[rows]) & (within[rows] == within[first])
        try:
            found[:, column] = astuple(slope_within(values[rows[kept]], response[rows[kept]], first[kept]))
        except NotComparable:
            continue
    return found


STAGE = CohortStage(AGE_SLOPES, "age", _NEEDS, plan)
