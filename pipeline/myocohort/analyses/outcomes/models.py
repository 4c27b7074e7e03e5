"""The stage `outcomes`."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from myocohort.analyses.outcomes.fitting import MeasureFit, fit_maps, fit_measure
from myocohort.analyses.outcomes.roster import OutcomeRoster
from myocohort.analyses.outcomes.variables import OUTCOMES, STRAINS
from myocohort.analyses.quantities import (
    MeasureValues,
    in_drawing_order,
    lv_strain_maps,
    place_labels,
    rv_strain_maps,
)
from myocohort.cohort.settings import GroupsSettings, OutcomesSettings
from myocohort.stages.engine import Engine, Task
from myocohort.stages.stage import CohortStage, Run, Work
from myocohort.statistics.discrimination import FALSE_POSITIVE_RATES
from myocohort.statistics.permutation import family_maxima, holm, p_values
from myocohort.store.filling import Filling
from myocohort.store.groups import annotate, open_group
from myocohort.store.writing import GroupWriter

_METHOD = 4
_NEEDS = ("measures", "rv", "motion")
_ESTIMATED = ("estimate", "low", "high", "p")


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
        arrays.put((at,), {**roster.described, "adjustment": roster.adjustment(measured.routes[roster.rows])})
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
        defined = [column for column in asked if (np.ptp(under[:, column], axis=1) > 0).any()]
        values |= {(c, d): under[:, c, d] for c in defined for d in range(1, under.shape[2])}
    tasks = [
        Task(fit_measure, (roster, own, measured.routes[rows, c], seed)) for (c, _), own in values.items()
    ]
    fits: list[MeasureFit] = engine.run(f"Outcome {name}", tasks)
    arrays.create("verdict", "n", "events", "sd", *_ESTIMATED)
    for (column, definition), fit in zip(values, fits, strict=True):
        if column in defined:
            estimated = {f"{each}_by_definition": fit.numbers.get(each, np.nan) for each in _ESTIMATED}
            arrays.put((at, column, definition), estimated)
        if definition == 0:
            arrays.put((at, column), {"verdict": fit.verdict, **fit.numbers})
            if fit.tertile is not None:
                arrays["tertile"][rows, at, column] = fit.tertile
    arrays["corrected_p"][at] = holm(arrays["p"][at])
    if defined:
        # As if the study had chosen that definition for all its measures.
        for definition, p in enumerate(arrays["p_by_definition"][at].T):
            family = np.where(np.isin(np.arange(len(p)), defined), p, arrays["p"][at])
            arrays["corrected_p_by_definition"][at, defined, definition] = holm(family)[defined]


def _maps(run: Run, engine: Engine, name: str, roster: OutcomeRoster, arrays: Filling, at: int) -> None:
    quantities = rv_strain_maps(run, STRAINS) + lv_strain_maps(run, "motion_engineering")
    arguments = run.study.settings.seed, run.study.settings.of(GroupsSettings).permutations
    tasks = [Task(fit_maps, (roster, each, *arguments), each.memory()) for each in quantities]
    fitted = zip(quantities, engine.run(f"Maps of {name}", tasks), strict=True)
    tested = [(quantity, maps) for quantity, maps in fitted if maps]
    families = ["points" if quantity.level == "point" else "zones" for quantity, _ in tested]
    overall = family_maxima([maps.maxima for _, maps in tested], families)
    for (quantity, maps), maxima in zip(tested, overall, strict=True):
        corrected = np.where(np.isnan(maps.correlation), np.nan, p_values(maps.t, maps.starts, maxima))
        found = {
            f"{quantity.level}_correlation": maps.correlation,
            f"{quantity.level}_corrected_p": corrected,
        }
        arrays.put((at, quantity.position), found)


STAGE = CohortStage(OUTCOMES, "outcomes", _NEEDS, plan)
