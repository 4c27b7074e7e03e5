"""The stage `sweep_uncertainty`: the training set's comparisons over the grid that `[sweep]` lists."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Annotated

import numpy as np
import xarray as xr

from myocohort.analyses.sweep.settings import Grid, SweepSettings
from myocohort.analyses.sweep.variables import SWEEP_UNCERTAINTY
from myocohort.analyses.uncertainty.cohort import (
    CohortArgument,
    Comparisons,
    Method,
    MethodArgument,
    StrainCohort,
)
from myocohort.analyses.uncertainty.comparison import check_memory
from myocohort.analyses.uncertainty.maps import map_correlation
from myocohort.analyses.uncertainty.stored_maps import StoredMaps, read_areas
from myocohort.analyses.uncertainty.variables import UNCERTAINTY
from myocohort.arrays import FloatArray, IntArray
from myocohort.errors import InputError
from myocohort.stages.arguments import Derived
from myocohort.stages.declaring import stage
from myocohort.stages.engine import Engine, Task
from myocohort.stages.stage import LeftOut, StageNotes
from myocohort.store.objects import ObjectCache, Result
from myocohort.store.writing import GroupWriter
from myocohort.uncertainty.alignment import Alignment
from myocohort.uncertainty.decoder import decode_all
from myocohort.uncertainty.deviates import quasi_random_deviates
from myocohort.uncertainty.embedding import embed
from myocohort.uncertainty.memory import peak_bytes

_ANALYSIS = "uncertainty sweep"
_PARAMETERS = ("neighbours", "correspondences", "mu", "dims")


def _grid(sweep: SweepSettings) -> Grid | None:
    return sweep.grid(_PARAMETERS) or None


def _methods(sweep: SweepSettings, own: MethodArgument) -> list[Method]:
    choices = product(*(getattr(sweep, name) or [getattr(own, name)] for name in _PARAMETERS))
    return [replace(own, **dict(zip(_PARAMETERS, each, strict=True))) for each in choices]


@stage(writes=SWEEP_UNCERTAINTY, analysis=_ANALYSIS, version=1)
def sweep_uncertainty(
    grid: Annotated[Grid, Derived(_grid)],
    uncertainty: xr.Dataset,
    cohort: CohortArgument,
    comparisons: Comparisons,
    methods: Annotated[list[Method], Derived(_methods)],
    cache: ObjectCache,
    engine: Engine,
    writer: GroupWriter,
) -> StageNotes:
    keys = {name: {each: cohort.key(maps, each) for each in methods} for name, maps in comparisons.items()}
    reasons = [
        f"`neighbours` = {count} needs more subjects than the {len(cohort.rows)} that are aligned."
        for count in sorted({method.neighbours for method in methods})
        if count >= len(cohort.rows)
    ]
    reasons += _fill_cache(engine, cohort, comparisons, keys, cache)
    writer.write(_gather(uncertainty, cohort, grid, keys, cache))
    return StageNotes(
        left_out=[LeftOut(_ANALYSIS, reason) for reason in dict.fromkeys(reasons)],
        cached={key for each in keys.values() for key in each.values()},
    )


def _fill_cache(
    engine: Engine,
    cohort: StrainCohort,
    comparisons: Mapping[str, Sequence[str]],
    keys: Mapping[str, Mapping[Method, str]],
    cache: ObjectCache,
) -> list[str]:
    """Cache what is missing, and say why some of it cannot be done.

    Settings that differ only in `dims` share an alignment. Then each one's fit and decoding are one task.
    """
    study, whose = ObjectCache(cache.store, UNCERTAINTY.name), (cohort.maps, cohort.rows)
    stored, computed, subjects = cache.stored(), study.stored(), len(cohort.rows)
    areas = (cohort.rows, cohort.template_areas)
    tasks, sharing = [], defaultdict[tuple[str, Method], list[Method]](list)
    for name, of_method in keys.items():
        for method, key in of_method.items():
            if key in computed and key not in stored:
                # The study's own setting has its maps already, under the same name.
                tasks.append(Task(_cache, (Result(cache, key), partial(_load, Result(study, key)), *areas)))
            elif key not in stored and method.neighbours < subjects:
                sharing[name, replace(method, dims=0)].append(method)
            stored.add(key)

    aligning = []
    for (name, _), methods in sharing.items():
        sizes = subjects, len(cohort.template_areas), len(comparisons[name])
        check_memory(engine, *sizes, widest := max(methods, key=lambda each: each.dims))
        memory = 2**28 + peak_bytes(*sizes, widest.dims, widest.draws)
        aligning.append(Task(_align, (widest, comparisons[name], *whose), memory))
    alignments, faults = engine.run("Aligning for the sweep", aligning), []
    for ((name, _), methods), task, alignment in zip(sharing.items(), aligning, alignments, strict=True):
        if isinstance(alignment, InputError):
            faults.append(str(alignment.at(f"Comparison {name}")))
            continue
        for method in methods:
            decoded = partial(_decode, method, alignment, comparisons[name], *whose)
            tasks.append(Task(_cache, (Result(cache, keys[name][method]), decoded, *areas), task.memory))
    engine.run("Uncertainty sweep", tasks)
    return faults


def _align(method: Method, maps: Sequence[str], stored: StoredMaps, rows: IntArray) -> Alignment | InputError:
    try:
        return embed(stored.read(maps, rows), *method.of_alignment)[0]
    except InputError as fault:
        return fault


def _decode(
    method: Method, alignment: Alignment, maps: Sequence[str], stored: StoredMaps, rows: IntArray
) -> FloatArray:
    deviates = quasi_random_deviates(method.draws, len(maps), method.seed)
    latent = alignment.leading(method.dims).latent.copy()
    return decode_all(latent, 0, stored.read(maps[:1], rows)[0], deviates)


def _load(result: Result) -> FloatArray:
    return result.load("uncertainty")["uncertainty"]


def _cache(result: Result, source: Callable[[], FloatArray], rows: IntArray, template: FloatArray) -> None:
    """What a sweep keeps of the maps (subject, point) that `source` gives."""
    uncertainty, areas = source(), read_areas(result.cache.store, rows, template)
    summary = {
        "mean_uncertainty": uncertainty.mean(axis=0),
        "sd_uncertainty": uncertainty.std(axis=0, ddof=1),
        "global_uncertainty": np.average(uncertainty, axis=1, weights=areas),
    }
    result.cache.put(result.key, summary)


def _gather(
    study: xr.Dataset,
    cohort: StrainCohort,
    grid: Grid,
    keys: Mapping[str, Mapping[Method, str]],
    cache: ObjectCache,
) -> xr.Dataset:
    stored = cache.stored()
    along = {"mean_uncertainty": "point", "sd_uncertainty": "point", "global_uncertainty": "subject"}
    shape = tuple(map(len, grid.values()))
    arrays = {name: np.full((len(keys), study.sizes[dim], *shape), np.nan) for name, dim in along.items()}
    for number, each in enumerate(keys.values()):
        for setting, key in zip(np.ndindex(shape), each.values(), strict=True):
            for name, values in (cache.get(key) if key in stored else {}).items():
                rows = cohort.rows if along[name] == "subject" else slice(None)
                arrays[name][number, rows, *setting] = values

    labels = {name: study[name].values for name in ("comparison", "subject", "point")}
    swept = xr.Dataset(
        {name: (("comparison", along[name], *grid), values) for name, values in arrays.items()},
        labels | {name: np.array(values) for name, values in grid.items()},
    )
    aligned = swept["global_uncertainty"].isel(subject=cohort.rows)
    swept["mean_global_uncertainty"] = aligned.mean("subject", skipna=False)
    swept["correlation_with_study"] = map_correlation(swept["mean_uncertainty"], study["mean_uncertainty"])
    return swept
