"""The group `rv`: every subject's strain and volumes in the table's order, and the cohort's means."""

import operator
from collections.abc import Callable
from functools import partial

import numpy as np
import xarray as xr

from myocohort.analyses.rv.mapped import mapped_subjects
from myocohort.analyses.rv.mean_shape import cohort_mean
from myocohort.analyses.rv.meshes import INDIVIDUAL
from myocohort.analyses.rv.pooled_rows import carriage, pooled_mean_shape, pooled_row, reconcile
from myocohort.analyses.rv.stored_template import read_template, rv_labels, template_variables
from myocohort.analyses.rv.variables import RV, SUMMARISED
from myocohort.arrays import BoolArray, FloatArray, Points, Values
from myocohort.outputs import words
from myocohort.stages.assembly import assemble
from myocohort.stages.batches import for_each
from myocohort.stages.engine import Engine
from myocohort.stages.stage import CohortStage, Findings, LeftOut, Run, Work
from myocohort.store.groups import open_unchecked
from myocohort.store.objects import Result
from myocohort.store.writing import GroupWriter
from myocohort.strain.directions import circumferential_directions, longitudinal_directions
from myocohort.strain.mapping.template import Template
from myocohort.strain.rest import Rest

_METHOD = 3
_BYTES_PER_SUM = 12 * 2**20
_OF_TEMPLATE = 0.01


def plan(run: Run) -> Work | LeftOut | None:
    measured, pooled = run.results.get("rv_strain", {}), run.results.get("rv_pooled", {})
    if not measured and not pooled:
        return None
    if not measured and "apex" not in open_unchecked(run.study.store, "rv_template"):
        return LeftOut("rv", "None of the table's right ventricles gives a template. Exclude them.")
    subjects = run.study.subjects
    inputs = {
        "method": _METHOD,
        "template": run.fingerprints["rv_template"],
        "subjects": [each.name for each in subjects],
        "strain": {name: result.key for name, result in measured.items()},
        "mapping": {name: result.key for name, result in run.results.get("rv_mapping", {}).items()},
        "bsa": [each.bsa for each in subjects if each.name in measured],
    }
    if pooled:
        inputs["shares"] = [(share.stem, share.digest) for share in run.study.pool]
        inputs["pooled"] = [list(pooled), [each.name for each in run.modelled("rv_pooled")]]
    return Work(inputs, partial(_compute, run))


def _directions(template: Template, mean_shape: Points) -> dict[str, FloatArray]:
    # Laid on a coarser rim, a triangle of the template can have no area at all.
    mean = Rest.of(template.wall, mean_shape + _OF_TEMPLATE * (template.shape - mean_shape))
    longitudinal = longitudinal_directions(mean)
    return {
        "mean_shape_longitudinal_direction": longitudinal,
        "mean_shape_circumferential_direction": circumferential_directions(mean, longitudinal),
    }


def _compute(run: Run, engine: Engine, writer: GroupWriter) -> Findings:
    subjects = run.study.subjects
    measured, pooled = run.results.get("rv_strain", {}), run.results.get("rv_pooled", {})
    template, joined = read_template(run.study.store), mapped_subjects(run) if measured else {}
    ways = {
        share: carriage(share, template) for share in run.study.pool if pooled and share.manifest.template
    }
    counted_from = [*(joined[name].surface.prepared for name in measured), *pooled.values()]
    frames = for_each(engine, "Counting frames", _count_frames, counted_from)
    modelled = {each.name for each in run.modelled("rv_strain")}
    in_mean = np.array([each.counted and (each.name in measured or each.name in pooled) for each in subjects])
    lost = {name for name in measured if not joined[name].has_maps}
    mean_shape = template.shape
    if "rv_mapping" in run.results and (counted := sorted(modelled - lost)):
        mean_shape = cohort_mean(engine, [joined[name].shape_on_template for name in counted], mean_shape)
    mean_shape = pooled_mean_shape(mean_shape, len(modelled - lost), ways)
    common = {
        **template_variables(template),
        **rv_labels(template, max(frames)),
        **(_directions(template, mean_shape) if np.isfinite(mean_shape).all() else {}),
        "subject": [each.name for each in subjects],
        "in_mean": in_mean,
        "mean_shape": mean_shape,
    }
    shared = {each.mapping.key for each in joined.values() if each.mapping and each.source != INDIVIDUAL}
    if shared:
        common["shared_mapping"] = sorted(shared)
    if lost:
        common["own_surface"] = [
            joined[each.name].keys() if each.name in lost else [""] * 3 for each in subjects
        ]
    writer.write(common)

    names = [
        each.name
        for each in RV.variables
        if "subject" in each.dims and each.name not in {*common, "own_surface"}
    ]
    sizes = {
        dim: size
        for name, value in common.items()
        for dim, size in zip(RV[name].dims, np.shape(value), strict=True)
    }
    calls: dict[str, tuple[Callable[[], Values]]] = {}
    for each in subjects:
        if each.name in measured:
            calls[each.name] = (partial(joined[each.name].row, measured[each.name], mean_shape, each.bsa),)
        elif each.pooled and each.name in pooled:
            calls[each.name] = (partial(pooled_row, pooled[each.name], ways[each.pooled.share]),)
    assemble(engine, writer, operator.call, [calls.get(each.name) for each in subjects], names, sizes)
    writer.write(_means_and_sds(engine, writer, in_mean))
    left_out = [_without_maps(sorted(lost))] if lost else []
    return Findings(left_out=left_out + (reconcile(writer, subjects, ways) if pooled else []))


def _count_frames(prepared: Result) -> int:
    return len(prepared.load("volume")["volume"])


def _without_maps(names: list[str]) -> LeftOut:
    return LeftOut(
        "rv",
        f"These right ventricles could not be mapped to the cohort's template: {words.some_of(names, 5)}. "
        "They have volumes and global strain, and regional strain in zones of their own, but no maps and no "
        "uncertainty.",
    )


def _means_and_sds(engine: Engine, writer: GroupWriter, in_mean: BoolArray) -> xr.Dataset:
    """From counts, sums and sums of squares: one pass over the subjects, which never holds them all."""
    others = [each.name for each in RV.variables if each.name not in SUMMARISED]
    group = open_unchecked(writer.store, RV.name, chunks=None, drop_variables=others)
    sums = {}
    for name in SUMMARISED:
        # Most of these are a small part of a subject, so a task takes several of the store's chunks.
        stored = group[name].variable
        chunk = stored.encoding["chunks"][0]
        together = max(1, _BYTES_PER_SUM * len(stored) // (stored.nbytes * chunk))
        values = stored.chunk({"subject": together * chunk}).astype(np.float64)
        counted = values.notnull() & xr.Variable("subject", in_mean)
        values = values.where(counted, 0)
        powers = (counted, values, values * values)
        sums[name] = xr.Variable.concat([each.sum("subject", skipna=False) for each in powers], "power")
    summaries = xr.Dataset()
    computed = engine.compute(xr.Dataset(sums))
    for name in SUMMARISED:
        count, total, squares = computed[name]
        mean = total / count.where(count > 0)
        summaries[f"mean_{name}"] = mean
        summaries[f"sd_{name}"] = np.sqrt((squares - total * mean).clip(0) / (count - 1).where(count > 1))
    return summaries


STAGE = CohortStage(RV, "rv", ("rv_prepare", "rv_template", "rv_mapping", "rv_strain", "rv_pooled"), plan)
