"""The stage `sweep_age`: the nested error over the grid that `[sweep]` lists."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import xarray as xr

from myocohort.analyses.age.design import AgeDesign, recipe_of
from myocohort.analyses.age.inclusion import include, require_memory
from myocohort.analyses.age.task_queue import TaskQueue
from myocohort.analyses.age.variables import AGE
from myocohort.analyses.lv.cohort import fits
from myocohort.analyses.lv.fit import fit_prepared
from myocohort.analyses.lv.settings import MotionSettings
from myocohort.analyses.lv.variables import MOTION
from myocohort.analyses.sweep.settings import Grid, SweepSettings
from myocohort.analyses.sweep.variables import SWEEP_AGE
from myocohort.errors import InputError
from myocohort.fingerprint import fingerprint
from myocohort.motion.size import resized
from myocohort.regression.analysis.cohort import MOTION_SHAPE, task_memory
from myocohort.regression.analysis.validation import gather, hold_out, outer_folds
from myocohort.regression.recipe import Recipe
from myocohort.regression.variants import weights_per_component
from myocohort.stages.batches import for_each
from myocohort.stages.engine import Engine
from myocohort.stages.stage import CohortStage, Findings, LeftOut, Run, Work
from myocohort.store.groups import open_group
from myocohort.store.objects import Result, Shelf
from myocohort.store.writing import GroupWriter

_ANALYSIS = "age sweep"
_PARAMETERS = ("variant", "components", "scale", "alpha", "beta")
_KEPT = ("unaligned_polyaffine", "peak_phase")
_REFITS_PER_TASK = 8


@dataclass(frozen=True)
class _Refit:
    """All that is done with one pair of alpha and beta.

    `motions` is where each subject's fit is, or will be. `models` has each variant and scaling's recipe,
    with the key of each group's result. One fit gives every number of components.
    """

    settings: MotionSettings
    motions: dict[str, Result]
    models: dict[Recipe, dict[str, str]]


def plan(run: Run) -> Work | LeftOut | None:
    settings, sweep = run.study.settings, run.study.settings.of(SweepSettings)
    grid = sweep.grid(_PARAMETERS)
    if not grid or AGE.name not in run.fingerprints or not (design := AgeDesign.of(run)):
        return None
    if (sweep.alpha or sweep.beta) and "motion_pooled" in run.results:
        why = "Pooled subjects cannot be fitted again. Take alpha and beta out of [sweep]."
        return LeftOut(_ANALYSIS, why)
    # Only the folds are needed, so the settings of everything else must not change a key.
    own = replace(recipe_of(settings), permutations=0, bootstraps=0, restarts=0, comparisons=False)
    recipes = [
        replace(own, variant=variant, scale=scale, components=max(sweep.components, default=own.components))
        for variant, scale in product(sweep.variant or [own.variant], sweep.scale or [own.scale])
    ]
    refits, fitted_with = [], settings.of(MotionSettings)
    for alpha, beta in product(sweep.alpha or [fitted_with.alpha], sweep.beta or [fitted_with.beta]):
        penalties = fitted_with.model_copy(update={"alpha": alpha, "beta": beta})
        motions = _motions(run, design, penalties)
        refitted = replace(design, motions={name: result.key for name, result in motions.items()})
        refits.append(_Refit(penalties, motions, {recipe: refitted.keys(recipe) for recipe in recipes}))

    def compute(engine: Engine, writer: GroupWriter) -> Findings:
        motion = open_group(writer.store, MOTION.name, chunks=None)
        groups = include(design, motion)[0]
        memory = max(task_memory(each.cohort, recipe) for each in groups.values() for recipe in recipes)
        require_memory(engine, motion, memory)
        shelf, left_out = Shelf(writer.store, SWEEP_AGE.name), []
        for refit in refits:
            title, stored = f"alpha {refit.settings.alpha:g}, beta {refit.settings.beta:g}", shelf.stored()
            if all(keys[name] in stored for keys in refit.models.values() for name in groups):
                continue
            jobs = [
                (name, run.results["lv_prepare"][name], result)
                for name, result in refit.motions.items()
                if result.shelf == shelf and result.key not in stored
            ]
            label = f"Refitting motion, {title}"
            faults = for_each(engine, label, _fit_again, jobs, refit.settings, size=_REFITS_PER_TASK)
            if fault := next(filter(None, faults), None):
                left_out.append(LeftOut(_ANALYSIS, f"With {title}, {fault}"))
            else:
                _shelve_models(engine, f"Age sweep, {title}", shelf, design, motion, refit)
        writer.write(_labelled(shelf, list(groups), design.responses, refits, grid, sweep.components))
        return Findings(left_out=left_out)

    models = [key for refit in refits for keys in refit.models.values() for key in keys.values()]
    objects = {*models, *(result.key for refit in refits for result in refit.motions.values())}
    return Work({"grid": grid, "groups": list(design.groups), "models": models}, compute, objects)


def _motions(run: Run, design: AgeDesign, penalties: MotionSettings) -> dict[str, Result]:
    """The study's own fit serves where the penalties would not change it: alpha acts on a wall only, and a
    cine has penalties of its own."""
    own, shelf = run.study.settings.of(MotionSettings), Shelf(run.study.store, SWEEP_AGE.name)
    walls = {subject.name for subject in run.study.subjects if subject.lv_epi}
    found = {name: result for name, result in fits(run).items() if name in design.motions}
    for name in found.keys() & run.results.get("lv_fit", {}).keys():
        acting = (penalties.alpha if name in walls else own.alpha, penalties.beta)
        if acting != (own.alpha, own.beta):
            found[name] = Result(shelf, fingerprint(found[name].key, acting))
    return found


def _fit_again(job: tuple[str, Result, Result], settings: MotionSettings) -> str | None:
    """Shelve a subject's fit, or say why there is none."""
    name, prepared, target = job
    try:
        fitted = fit_prepared(prepared, settings)
    except InputError as fault:
        return f"subject {name} cannot be fitted: {fault.problem}"
    target.shelf.put(target.key, {kept: fitted[kept] for kept in _KEPT})
    return None


def _shelve_models(
    engine: Engine, label: str, shelf: Shelf, design: AgeDesign, motion: xr.Dataset, refit: _Refit
) -> None:
    """The errors of the models that are missing, without their tests and intervals."""
    loaded = for_each(engine, "Reading motion", Result.load, list(refit.motions.values()), *_KEPT)
    motion = motion.sel(subject=list(refit.motions))
    motion["peak_phase"] = "subject", np.array([each["peak_phase"] for each in loaded], float)
    queue, stored, missing = TaskQueue(engine), shelf.stored(), []
    for name, group in include(design, motion)[0].items():
        fitted = np.array([loaded[row]["unaligned_polyaffine"] for row in group.rows], float)
        tensor = engine.share(resized(fitted, motion["end_diastolic_volume"].values[group.rows]))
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
        shelf.put(key, {"components": final.size, "explained_response": final.explained, **errors})


def _labelled(
    shelf: Shelf,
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
    stored = shelf.stored()
    for (at, (recipe, keys)), (row, group) in product(enumerate(models), enumerate(groups)):
        if keys[group] not in stored:
            continue
        found = shelf.get(keys[group])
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


STAGE = CohortStage(SWEEP_AGE, _ANALYSIS, (AGE.name,), plan)
