"""The stage `groups`: each group against the reference in every zone, point and segment."""

from collections.abc import Sequence
from functools import partial

from myocohort.analyses.groups.correction import tabulate
from myocohort.analyses.groups.roster import Roster
from myocohort.analyses.groups.testing import compare
from myocohort.analyses.groups.variables import GROUPS
from myocohort.analyses.quantities import (
    Labels,
    Quantity,
    StoredPart,
    lv_strain_maps,
    mesh_sources,
    place_labels,
    route_term,
    rv_strain_maps,
)
from myocohort.cohort.reference import compared_groups
from myocohort.cohort.settings import MOST_GROUPS, GroupsSettings
from myocohort.stages.engine import Engine, Task
from myocohort.stages.stage import CohortStage, Run, Work
from myocohort.store.groups import annotate, open_group
from myocohort.store.writing import GroupWriter
from myocohort.uncertainty.floor import above_floor

_METHOD = 5
_MAPS = ("rv", "rv_harmonised", "uncertainty", "motion")
_NEEDS = (*_MAPS, "measures")


def plan(run: Run) -> Work | None:
    settings, groups = run.study.settings.of(GroupsSettings), compared_groups(run.study)
    if not run.fingerprints.keys() & _MAPS or not 1 < len(groups) <= MOST_GROUPS:
        return None
    roster = Roster.of_groups(run)
    inputs = {
        "method": _METHOD,
        **{name: run.fingerprints[name] for name in _NEEDS if name in run.fingerprints},
        "groups, sites and covariates": [groups, roster],
        "settings": settings.model_dump(mode="json", exclude={"primary", "pairs"}),
        "seed": run.study.settings.seed,
    }
    return Work(inputs, partial(_compute, run, roster, groups))


def _quantities(run: Run) -> tuple[list[Quantity], Labels]:
    """What the run has given to compare, and the coordinates of that."""
    store, done, labels = run.study.store, run.fingerprints, place_labels(run)
    kinds = list(dict.fromkeys(run.study.settings.of(GroupsSettings).measures))
    quantities = rv_strain_maps(run, kinds, "rv_harmonised" if "rv_harmonised" in done else "rv")
    if quantities:
        labels["measure"] = kinds
    if "uncertainty" in done:
        uncertainty, sources = open_group(store, "uncertainty", chunks=None), mesh_sources(store)
        labels["comparison"], meaningful = uncertainty["comparison"].values.tolist(), above_floor(uncertainty)
        quantities += [
            Quantity(source, level, at, StoredPart(store, f"uncertainty/{prefix}{source}", (at,)), sources)
            for source in ("uncertainty", "direct_sd")
            for at, name in enumerate(labels["comparison"])
            for level, prefix in (("region", "regional_"), ("point", ""))
            if source == "direct_sd" or name in meaningful
        ]
    quantities += lv_strain_maps(run, "motion_engineering") + lv_strain_maps(run, "motion", "strain")
    return quantities, labels


def _compute(run: Run, roster: Roster, groups: Sequence[str], engine: Engine, writer: GroupWriter) -> None:
    settings = run.study.settings.of(GroupsSettings)
    quantities, labels = _quantities(run)
    labels |= {"group": groups, "contrast": groups[1:], "bound": ("lower", "upper")}
    arguments = (roster, groups, run.study.settings.seed, settings.permutations)
    compared = engine.run(
        "Comparing groups", [Task(compare, (each, *arguments), each.memory()) for each in quantities]
    )
    writer.write({**labels, **tabulate(list(zip(quantities, compared, strict=True)), labels, settings.alpha)})
    routes = {each.routes.path: each.routes for each in quantities if each.routes}.values()
    annotate(
        writer.store,
        GROUPS.name,
        reference=groups[0],
        adjusted_for=roster.adjusted_for + route_term(each.read()[roster.rows] for each in routes),
        subjects_with_empty_covariates=roster.incomplete,
        harmonised="rv_harmonised" in run.fingerprints,
        permutations=settings.permutations,
        alpha=settings.alpha,
    )


STAGE = CohortStage(GROUPS, "groups", _NEEDS, plan)
