"""The stage `outcomes`."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from myocohort.analyses.drawing_order import in_drawing_order
from myocohort.analyses.groups.settings import GroupsSettings
from myocohort.analyses.outcomes.fitting import MeasureFit, fit_maps, fit_measure
from myocohort.analyses.outcomes.roster import OutcomeRoster
from myocohort.analyses.outcomes.settings import OutcomesSettings
from myocohort.analyses.outcomes.variables import OUTCOMES, STRAINS
from myocohort.analyses.quantities import MeasureValues, lv_strain_maps, place_labels, rv_strain_maps
from myocohort.analyses.wording import adjusted_for
from myocohort.arrays import FloatArray
from myocohort.stages.engine import Engine, Task
from myocohort.stages.stage import CohortStage, Run, Work
from myocohort.statistics.discrimination import FALSE_POSITIVE_RATES
from myocohort.statistics.permutation import family_maxima, holm, p_values
from myocohort.store.filling import Filling
from myocohort.store.groups import annotate, open_group
from myocohort.store.writing import GroupWriter

_METHOD = 1
_NEEDS = ("measures", "rv", "motion")


def plan(run: Run) -> Work | None:
    named, settings = run.study.settings.of(OutcomesSettings).root, run.study.settings.of(GroupsSettings)
    if not named or "measures" not in run.fingerprints:
        return None
    order = in_drawing_order(run, range(len(run.study.subjects)))
    rosters = {name: OutcomeRoster.of(each, run.study.subjects, order) for name, each in named.items()}
    inputs = {
        "method": _METHOD,
        **{name: run.fingerprints[name] for name in _NEEDS if name in run.fingerprints},
        "outcomes, sites and covariates": list(rosters.items()),
        "settings": [settings.alpha, settings.permutations, run.study.settings.seed],
    }
    return Work(inputs, partial(_compute, run, rosters))


def _compute(run: Run, rosters: Mapping[str, OutcomeRoster], engine: Engine, writer: GroupWriter) -> None:
    table, alpha = run.study.subjects, run.study.settings.of(GroupsSettings).alpha
    named = [name for each in rosters.values() for name in each.measures]
    measured = MeasureValues.of(writer.store, np.arange(len(table)), named)
    labels = place_labels(run) | {
        "subject": [each.name for each in table],
        "outcome": list(rosters),
        "measure": measured.names,
        "strain": STRAINS,
        "false_positive_rate": FALSE_POSITIVE_RATES.tolist(),
    }
    arrays = Filling(OUTCOMES, labels)
    for at, (name, roster) in enumerate(rosters.items()):
        described = {
            "model": roster.outcome.model,
            "column": roster.column,
            "event": roster.event,
            "time_column": roster.time,
            "adjustment": adjusted_for(roster.adjusted_for),
            "incomplete": roster.incomplete,
        }
        for variable, value in described.items():
            arrays[variable][at] = value
        arrays["observed"][roster.rows, at] = roster.outcome.values
        arrays["time"][roster.rows, at] = roster.outcome.times
        _measures(run, engine, name, roster, measured, arrays, at)
        _maps(run, engine, name, roster, arrays, at)
    arrays["finding"][:] = arrays["corrected_p"] <= alpha
    writer.write(arrays.with_labels())
    annotate(writer.store, OUTCOMES.name, alpha=alpha)


def _measures(
    run: Run,
    engine: Engine,
    name: str,
    roster: OutcomeRoster,
    measured: MeasureValues,
    arrays: Filling,
    at: int,
) -> None:
    seed, rows = run.study.settings.seed, roster.rows
    asked = [column for column, each in enumerate(measured.names) if each in (roster.measures or [each])]
    # By the measure's column, and the definition's if it depends on one.
    values = {(column, 0): measured.values[rows, column] for column in asked}
    stored = open_group(run.study.store, "measures", chunks=None)
    defined = []
    if "by_definition" in stored:
        under = stored["by_definition"].load().sel(measure=measured.names).values[rows]
        defined = [column for column in asked if _depends_on_definition(under[:, column])]
        values |= {(c, d): under[:, c, d] for c in defined for d in range(1, under.shape[2])}
    tasks = [
        Task(fit_measure, (roster, own, measured.routes[rows, c], seed)) for (c, _), own in values.items()
    ]
    fits: list[MeasureFit] = engine.run(f"Outcome {name}", tasks)
    for variable in ("verdict", "n", "events", "sd", "estimate", "low", "high", "p"):
        arrays.create(variable)
    for (column, definition), fit in zip(values, fits, strict=True):
        if column in defined:
            for variable in ("estimate", "low", "high", "p"):
                arrays[f"{variable}_by_definition"][at, column, definition] = fit.numbers.get(
                    variable, np.nan
                )
        if definition == 0:
            arrays["verdict"][at, column] = fit.verdict
            for variable, value in fit.numbers.items():
                arrays[variable][at, column] = value
            if fit.tertile is not None:
                arrays["tertile"][rows, at, column] = fit.tertile
    arrays["corrected_p"][at] = holm(arrays["p"][at])
    if defined:
        # As if the study had chosen that definition for all its measures.
        for definition, p in enumerate(arrays["p_by_definition"][at].T):
            family = np.where(np.isin(np.arange(len(p)), defined), p, arrays["p"][at])
            arrays["corrected_p_by_definition"][at, defined, definition] = holm(family)[defined]


def _depends_on_definition(values: FloatArray) -> bool:
    return bool((np.ptp(values, axis=1) > 0).any())


def _maps(run: Run, engine: Engine, name: str, roster: OutcomeRoster, arrays: Filling, at: int) -> None:
    quantities = rv_strain_maps(run, STRAINS) + lv_strain_maps(run, "motion_engineering")
    arguments = run.study.settings.seed, run.study.settings.of(GroupsSettings).permutations
    tasks = [Task(fit_maps, (roster, each, *arguments), each.memory()) for each in quantities]
    found = zip(quantities, engine.run(f"Maps of {name}", tasks), strict=True)
    tested = [(quantity, maps) for quantity, maps in found if maps]
    families = ["points" if quantity.level == "point" else "zones" for quantity, _ in tested]
    overall = family_maxima([maps.maxima for _, maps in tested], families)
    for (quantity, maps), maxima in zip(tested, overall, strict=True):
        corrected = np.where(np.isnan(maps.correlation), np.nan, p_values(maps.t, maps.starts, maxima))
        for variable, values in (("correlation", maps.correlation), ("corrected_p", corrected)):
            arrays[f"{quantity.level}_{variable}"][at, quantity.position].flat = values


STAGE = CohortStage(OUTCOMES, "outcomes", _NEEDS, plan)
