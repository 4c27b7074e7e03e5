"""The stage `age`: one model of motion against age for each group, and the comparisons of their slopes."""

from collections.abc import Iterator, Mapping
from itertools import combinations

import numpy as np
import xarray as xr

from myocohort.analyses.age.design import ANALYSIS, METHOD, AgeDesign, DesignArgument, RecipeArgument
from myocohort.analyses.age.group_analysis import GroupAnalysis
from myocohort.analyses.age.inclusion import Included, include, require_memory
from myocohort.analyses.age.labelling import labelled
from myocohort.analyses.age.task_queue import TaskQueue
from myocohort.analyses.age.variables import AGE
from myocohort.analyses.cine.settings import CineSettings
from myocohort.analyses.lv.settings import MotionSettings
from myocohort.arrays import FloatArray, Values
from myocohort.motion.size import resized
from myocohort.regression.analysis.cohort import MOTION_SHAPE, task_memory
from myocohort.regression.analysis.slope_difference import comparable, compare_slopes
from myocohort.regression.recipe import FEWEST_SUBJECTS, Recipe
from myocohort.regression.variants import weights_per_component
from myocohort.stages.batches import in_batches
from myocohort.stages.declaring import stage
from myocohort.stages.engine import Engine, Task
from myocohort.stages.stage import CannotCompute, LeftOut, StageNotes
from myocohort.statistics.contrast import FEWEST
from myocohort.store.objects import ObjectCache
from myocohort.store.writing import GroupWriter

_WEIGHTS_AT_ONCE = 2**28


@stage(writes=AGE, analysis=ANALYSIS, version=METHOD)
def age(
    motion: xr.Dataset,
    design: DesignArgument,
    recipe: RecipeArgument,
    motion_settings: MotionSettings,
    cine_settings: CineSettings,
    cache: ObjectCache,
    engine: Engine,
    writer: GroupWriter,
) -> StageNotes:
    keys = design.keys(recipe)
    results, left_out = _fit_groups(engine, cache, motion, design, recipe, keys)
    writer.write(results)
    # What `predict` needs to treat new subjects as these were.
    trained_with = {
        "variant": recipe.variant,
        "harmonise": recipe.harmonise,
        "by_group": any(name == members[0].group for name, members in design.groups.items()),
        "covariate_columns": design.covariates,
        "motion_settings": motion_settings.model_dump(mode="json"),
        "cine_settings": cine_settings.model_dump(mode="json"),
    }
    writer.write(xr.Dataset(attrs=trained_with))
    return StageNotes(left_out=left_out, cached=set(keys.values()))


def _fit_groups(
    engine: Engine,
    cache: ObjectCache,
    motion: xr.Dataset,
    design: AgeDesign,
    recipe: Recipe,
    keys: Mapping[str, str],
) -> tuple[Values, list[LeftOut]]:
    """The stage's variables, and what could not be done. A group in the cache is not fitted again."""
    groups, left_out = include(design, motion)
    if not groups:
        raise CannotCompute(" ".join(entry.reason for entry in left_out))
    left_out.extend(_fewer_components(groups, recipe))
    memory = {name: task_memory(each.cohort, recipe) for name, each in groups.items()}
    weights = max(_bootstrap_bytes(each, recipe) for each in groups.values())
    # The weights are held as they come, joined, and sorted.
    require_memory(engine, motion, max(*memory.values(), 3 * weights))

    tensors, queue, stored = (
        _share_motion(engine, motion, groups),
        TaskQueue(engine),
        cache.stored(),
    )
    pairs: dict[str, list[Values]] = {}
    for first, second in combinations(groups, 2):
        if why := _why_not_compared(groups[first], groups[second], design.responses[0]):
            left_out.append(LeftOut(ANALYSIS, f"The slopes of {first} and {second} are not compared: {why}."))
            continue
        given = (tensors[first], tensors[second], groups[first].cohort, groups[second].cohort, recipe)
        pairs[f"{second} - {first}"] = queue.add(compare_slopes, given, memory=memory[first] + memory[second])
    missing = {
        keys[name]: GroupAnalysis(queue, tensors[name], each.cohort, recipe)
        for name, each in groups.items()
        if keys[name] not in stored
    }
    queue.run("Age model: folds, permutations and restarts")
    for some in in_batches(list(missing), max(1, _WEIGHTS_AT_ONCE // weights)):
        for key in some:
            missing[key].queue_second_round()
        queue.run("Age model: bootstrap")
        for key in some:
            cache.put(key, missing.pop(key).results())

    models = {name: cache.get(keys[name]) for name in groups}
    compared = {name: values for name, (values,) in pairs.items()}
    return labelled(models, compared, groups, design, recipe, motion), left_out


def _bootstrap_bytes(group: Included, recipe: Recipe) -> int:
    """Of all its resamples' weights, were it to keep the most components that it may."""
    weights = group.cohort.largest_model(recipe) * weights_per_component(MOTION_SHAPE, recipe.variant)
    return 8 * recipe.bootstraps * weights


def _share_motion(engine: Engine, motion: xr.Dataset, groups: Mapping[str, Included]) -> dict[str, object]:
    """A handle on each group's tensor, free of size. The workers read it themselves."""
    stored, volumes = motion.variables["unaligned_polyaffine"], motion["end_diastolic_volume"].values
    return {
        name: engine.share(Task(_standard_motion, (stored[each.rows], volumes[each.rows])))
        for name, each in groups.items()
    }


def _standard_motion(stored: xr.Variable, volumes: FloatArray) -> FloatArray:
    return resized(np.asarray(stored), volumes)


def _fewer_components(groups: Mapping[str, Included], recipe: Recipe) -> Iterator[LeftOut]:
    asked = recipe.components
    for name, each in groups.items():
        if isinstance(asked, int) and (most := each.cohort.largest_model(recipe)) < asked:
            why = f"its {len(each.rows)} subjects can determine no more than {most}"
            yield LeftOut(ANALYSIS, f"Model {name} has fewer than the {asked} `components` asked for: {why}.")


def _why_not_compared(first: Included, second: Included, response: str) -> str | None:
    """A scanner's gain scales a slope, so groups that never meet at a site may differ by that alone."""
    shared = set(first.sites) & set(second.sites)
    if any(sum(each.sites[at] in shared for at in each.cohort.sites) < FEWEST for each in (first, second)):
        return (
            f"group and site cannot be told apart, since a group has fewer than {FEWEST} subjects at "
            "sites that also have the other, measured by the same route"
        )
    if not comparable(first.cohort, second.cohort):
        return f"fewer than {FEWEST_SUBJECTS} of each share a range of {response}"
    return None
