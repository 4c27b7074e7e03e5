"""Fitting the groups that are not yet on the shelf, and comparing their slopes."""

import math
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np
import xarray as xr

from myocohort.analyses.age.enrolment import Enrolled, enrol, require_memory, runner
from myocohort.analyses.age.labelling import labelled
from myocohort.analyses.age.roster import ANALYSIS, AgeRoster
from myocohort.analyses.age.variables import AGE
from myocohort.analyses.lv.variables import MOTION
from myocohort.arrays import Arrays, FloatArray
from myocohort.regression.analysis.cohort import task_memory
from myocohort.regression.recipe import FEWEST_SUBJECTS, Recipe
from myocohort.stages.engine import Engine, Task
from myocohort.stages.stage import DoesNotFit, LeftOut
from myocohort.store.groups import open_group
from myocohort.store.objects import Shelf


def fit_groups(
    engine: Engine, store: str, roster: AgeRoster, recipe: Recipe, keys: Mapping[str, str]
) -> tuple[xr.Dataset, list[LeftOut]]:
    """The stage's variables, and what could not be done."""
    from myocohort.regression.analysis.contrast import comparable, compare_slopes
    from myocohort.regression.analysis.whole import analyse
    from myocohort.statistics.contrast import FEWEST

    motion, shelf = open_group(store, MOTION.name), Shelf(store, AGE.name)
    groups, left_out = enrol(roster, motion)
    if not groups:
        raise DoesNotFit(" ".join(entry.reason for entry in left_out))
    left_out.extend(_fewer_components(groups, recipe))
    unaligned = motion["unaligned_polyaffine"]
    memory = {
        name: task_memory(each.cohort, recipe, math.prod(unaligned.shape[1:]))
        for name, each in groups.items()
    }
    require_memory(engine, len(unaligned), unaligned.nbytes, max(memory.values()))

    @cache
    def shared() -> dict[str, Any]:
        tensor = unaligned.compute(scheduler="synchronous").values
        return {name: engine.share(tensor[each.rows]) for name, each in groups.items()}

    stored = shelf.stored()
    for name, each in groups.items():
        if keys[name] not in stored:
            run = runner(engine, f"Age model, {name}", shared()[name], memory[name])
            shelf.put(keys[name], analyse(each.cohort, recipe, run))

    tasks = {}
    for first, second in combinations(groups, 2):
        cohorts = groups[first].cohort, groups[second].cohort
        if _fewest_at_shared_sites(groups[first], groups[second]) < FEWEST:
            why = (
                f"group and site cannot be told apart, since a group has fewer than {FEWEST} subjects at "
                "sites that also have the other, measured by the same route"
            )
        elif not comparable(*cohorts):
            why = f"fewer than {FEWEST_SUBJECTS} of each share a range of {roster.responses[0]}"
        else:
            arguments = (shared()[first], shared()[second], *cohorts, recipe)
            tasks[f"{second} - {first}"] = Task(compare_slopes, arguments, memory[first] + memory[second])
            continue
        left_out.append(LeftOut(ANALYSIS, f"The slopes of {first} and {second} are not compared: {why}."))
    pairs = dict(zip(tasks, engine.run("Comparing slopes", list(tasks.values())), strict=True))
    models = {name: shelf.get(keys[name]) for name in groups}
    if roster.yes:
        models = {name: {**each, "auc": _areas(each, groups[name], roster)} for name, each in models.items()}
    results = labelled(models, pairs, groups, roster.responses, recipe.variant, motion)
    if roster.yes:
        results["predicted_value"] = "response", [roster.yes.get(name, "") for name in roster.responses]
    return results, left_out


def _areas(model: Arrays, enrolled: Enrolled, roster: AgeRoster) -> FloatArray:
    """(response): the area under the ROC curve of what motion adds to the baseline, within sites."""
    from myocohort.statistics.discrimination import roc

    added, cohort = model["predicted"] - model["baseline"], enrolled.cohort
    return np.array(
        [
            roc(scores, observed == observed.max(), cohort.sites)[0] if name in roster.yes else np.nan
            for name, scores, observed in zip(roster.responses, added.T, cohort.responses.T, strict=True)
        ]
    )


def _fewer_components(groups: Mapping[str, Enrolled], recipe: Recipe) -> Iterator[LeftOut]:
    asked = recipe.components
    for name, each in groups.items():
        if isinstance(asked, int) and (most := each.cohort.largest_model(recipe)) < asked:
            why = f"its {len(each.rows)} subjects can determine no more than {most}"
            yield LeftOut(ANALYSIS, f"Model {name} has fewer than the {asked} `components` asked for: {why}.")


def _fewest_at_shared_sites(first: Enrolled, second: Enrolled) -> int:
    """A scanner's gain scales a slope, so groups that never meet at a site may differ by that alone."""
    shared = set(first.sites) & set(second.sites)
    return min(sum(each.sites[site] in shared for site in each.cohort.sites) for each in (first, second))
