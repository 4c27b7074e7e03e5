"""The stage `sweep_age`: the nested error over the grid that `[sweep]` lists."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import product
from typing import Annotated

import numpy as np
import xarray as xr

from myocohort.analyses.age.design import METHOD, AgeDesign, DesignArgument, RecipeArgument
from myocohort.analyses.age.inclusion import include, require_memory
from myocohort.analyses.age.task_queue import TaskQueue
from myocohort.analyses.lv.cohort import Fits
from myocohort.analyses.lv.fit import fit_prepared
from myocohort.analyses.lv.settings import MotionSettings
from myocohort.analyses.sweep.settings import Grid, SweepSettings
from myocohort.analyses.sweep.variables import SWEEP_AGE
from myocohort.arrays import FloatArray
from myocohort.errors import InputError
from myocohort.fingerprint import fingerprint
from myocohort.motion.size import resized
from myocohort.regression.analysis.cohort import MOTION_SHAPE, task_memory
from myocohort.regression.analysis.validation import gather, hold_out, outer_folds
from myocohort.regression.recipe import Recipe
from myocohort.regression.variants import weights_per_component
from myocohort.stages import batches
from myocohort.stages.arguments import Derived, Objects
from myocohort.stages.declaring import stage
from myocohort.stages.engine import Engine, Task
from myocohort.stages.stage import CannotCompute, LeftOut, StageNotes
from myocohort.store.objects import ObjectCache, Result
from myocohort.store.writing import GroupWriter

_ANALYSIS = "age sweep"
_PARAMETERS = ("variant", "components", "scale", "alpha", "beta")
_KEPT = ("unaligned_polyaffine", "peak_phase")
_REFITS_PER_TASK, _READ_AT_ONCE = 8, 16


@dataclass(frozen=True)
class _Refit:
    """All that is done with one pair of alpha and beta.

    `motions` is where each subject's fit is, or will be. `models` has each variant and scaling's recipe,
    with the key of each group's result. One fit gives every number of components.
    """

    motions: dict[str, Result]
    models: dict[Recipe, dict[str, str]]


def _swept(sweep: SweepSettings) -> SweepSettings | None:
    """Without the keys of the other sweep."""
    return SweepSettings.model_validate(grid) if (grid := sweep.grid(_PARAMETERS)) else None


@stage(writes=SWEEP_AGE, analysis=_ANALYSIS, version=METHOD)
def sweep_age(
    sweep: Annotated[SweepSettings, Derived(_swept)],
    age: xr.Dataset,
    motion: xr.Dataset,
    design: DesignArgument,
    recipe: RecipeArgument,
    fitted_with: MotionSettings,
    fits: Fits,
    lv_prepare: Objects | None,
    motion_pooled: Objects | None,
    cache: ObjectCache,
    engine: Engine,
    writer: GroupWriter,
) -> StageNotes:
    if (sweep.alpha or sweep.beta) and motion_pooled:
        raise CannotCompute("Pooled subjects cannot be fitted again. Take alpha and beta out of [sweep].")
    # Only the folds are needed, so the settings of everything else must not change a key.
    own = replace(recipe, permutations=0, bootstraps=0, restarts=0, comparisons=False)
    recipes = [
        replace(own, variant=variant, scale=scale, components=max(sweep.components, default=own.components))
        for variant, scale in product(sweep.variant or [own.variant], sweep.scale or [own.scale])
    ]
    groups, routes = include(design, motion)[0], motion["route"].to_series()
    require_memory(engine, motion, max(task_memory(g.cohort, r) for g in groups.values() for r in recipes))
    refits, left_out = [], []
    for alpha, beta in product(sweep.alpha or [fitted_with.alpha], sweep.beta or [fitted_with.beta]):
        penalties = fitted_with.model_copy(update={"alpha": alpha, "beta": beta})
        motions = {
            name: _fit(fits[name], routes[name], fitted_with, penalties, cache) for name in design.motions
        }
        refitted = replace(design, motions={name: result.key for name, result in motions.items()})
        refits.append(refit := _Refit(motions, {each: refitted.keys(each) for each in recipes}))
        title, stored = f"alpha {alpha:g}, beta {beta:g}", cache.stored()
        if all(keys[name] in stored for keys in refit.models.values() for name in groups):
            continue
        jobs = [
            (name, lv_prepare[name], result)
            for name, result in motions.items()
            if lv_prepare and result.cache == cache and result.key not in stored
        ]
        faults = batches.for_each(
            engine, f"Refitting motion, {title}", _fit_again, jobs, penalties, size=_REFITS_PER_TASK
        )
        if fault := next(filter(None, faults), None):
            left_out.append(LeftOut(_ANALYSIS, f"With {title}, {fault}"))
        else:
            _cache_models(engine, f"Age sweep, {title}", cache, design, motion, refit)
    models, grid = age["model"].values.tolist(), sweep.grid(_PARAMETERS)
    writer.write(_labelled(cache, models, design.responses, refits, grid, sweep.components))
    cached = {key for refit in refits for keys in refit.models.values() for key in keys.values()}
    return StageNotes(left_out=left_out, cached=cached | {m.key for r in refits for m in r.motions.values()})


def _fit(
    own: Result, route: str, usual: MotionSettings, penalties: MotionSettings, cache: ObjectCache
) -> Result:
    """Where a subject's fit with those penalties is kept. The study's own serves where they would not change
    it: alpha acts on a wall only, and a cine has penalties of its own."""
    acting = (penalties.alpha if route == "wall" else usual.alpha, penalties.beta)
    changes = route in ("endocardium", "wall") and acting != (usual.alpha, usual.beta)
    return Result(cache, fingerprint(own.key, acting)) if changes else own


def _fit_again(job: tuple[str, Result, Result], settings: MotionSettings) -> str | None:
    """Cache a subject's fit, or say why there is none."""
    name, prepared, target = job
    try:
        fitted = fit_prepared(prepared, settings)
    except InputError as fault:
        return f"subject {name} cannot be fitted: {fault.problem}"
    target.cache.put(target.key, {kept: fitted[kept] for kept in _KEPT})
    return None


def _cache_models(
    engine: Engine, label: str, cache: ObjectCache, design: AgeDesign, motion: xr.Dataset, refit: _Refit
) -> None:
    """The errors of the models that are missing, without their tests and intervals."""
    fits = list(refit.motions.values())
    (peaks,) = batches.gather(engine, "Reading motion", fits, "peak_phase")
    motion = motion.sel(subject=list(refit.motions))
    motion["peak_phase"] = "subject", np.array(peaks, float)
    queue, stored, missing = TaskQueue(engine), cache.stored(), []
    for name, group in include(design, motion)[0].items():
        volumes = motion["end_diastolic_volume"].values[group.rows]
        tensor = engine.share(Task(_standard_motion, ([fits[row] for row in group.rows], volumes)))
        cohort = group.cohort
        for recipe, keys in refit.models.items():
            if keys[name] not in stored:
                # The final model is the one that holds nobody out.
                held_out = [~cohort.everyone, *outer_folds(cohort, recipe)]
                memory = task_memory(cohort, recipe)
                folds = queue.add(hold_out, (tensor, cohort, recipe), held_out, memory=memory)
                missing.append((keys[name], cohort, recipe, folds))
    queue.run(label)
    for key, cohort, recipe, (final, *outer) in missing:
        errors = gather(cohort, recipe, outer).errors(cohort)
        cache.put(key, {"components": final.size, "explained_response": final.explained, **errors})


def _standard_motion(fits: Sequence[Result], volumes: FloatArray) -> FloatArray:
    with ThreadPoolExecutor(_READ_AT_ONCE) as readers:
        read = readers.map(lambda each: each.load("unaligned_polyaffine")["unaligned_polyaffine"], fits)
        return resized(np.array(list(read), float), volumes)


def _labelled(
    cache: ObjectCache,
    groups: Sequence[str],
    responses: Sequence[str],
    refits: Sequence[_Refit],
    grid: Grid,
    sizes: Sequence[int],
) -> xr.Dataset:
    """More components than a group's subjects can determine are NaN."""
    models = [(recipe, refit.models[recipe]) for recipe in refits[0].models for refit in refits]
    error, baseline = np.full((2, len(groups), len(responses), len(sizes) or 1, len(models)), np.nan)
    explained, parameters = np.full((2, len(groups), len(sizes) or 1, len(models)), np.nan)
    stored = cache.stored()
    for (at, (recipe, keys)), (row, group) in product(enumerate(models), enumerate(groups)):
        if keys[group] not in stored:
            continue
        found = cache.get(keys[group])
        for index, size in enumerate(sizes or [int(found["components"])]):
            if size <= len(found["test_error"]):
                error[row, :, index, at] = found["test_error"][size - 1] if sizes else found["error"]
                baseline[row, :, index, at] = found["baseline_error"]
                explained[row, index, at] = found["explained_response"][size - 1]
                parameters[row, index, at] = size * weights_per_component(MOTION_SHAPE, recipe.variant)
    arrays = {"error": error, "baseline_error": baseline}
    arrays |= {"explained_response": explained, "parameters": parameters}
    # The last axis runs over all settings but `components`, in the grid's order.
    filled = sorted(grid, key=lambda name: name != "components")
    shape = [len(grid[name]) for name in filled]
    return xr.Dataset(
        {
            name: ((*SWEEP_AGE[name].dims[:-1], *filled), values.reshape(*values.shape[:-2], *shape))
            for name, values in arrays.items()
        },
        {"model": list(groups), "response": list(responses)} | {name: list(grid[name]) for name in grid},
    ).transpose("model", "response", *grid)
