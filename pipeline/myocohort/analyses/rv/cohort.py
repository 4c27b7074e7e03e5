"""The group `rv`: every subject's strain and volumes in the table's order, and the cohort's means."""

import operator
from collections.abc import Callable, Mapping
from functools import partial
from typing import Annotated

import numpy as np
import xarray as xr

from myocohort.analyses.rv.mapped import MappedSubject, mapped_subjects
from myocohort.analyses.rv.mean_shape import cohort_mean
from myocohort.analyses.rv.means import ALIGNED, write_means
from myocohort.analyses.rv.meshes import INDIVIDUAL
from myocohort.analyses.rv.pooled_rows import carriage, pooled_mean_shape, pooled_row, reconcile
from myocohort.analyses.rv.stored_template import rv_labels, template_in, template_variables
from myocohort.analyses.rv.variables import RV
from myocohort.arrays import FloatArray, Points, Values
from myocohort.inputs.subject import Subject
from myocohort.outputs import words
from myocohort.stages.arguments import Derived, Objects, Shares, Subjects
from myocohort.stages.assembly import assemble
from myocohort.stages.batches import for_each
from myocohort.stages.declaring import stage
from myocohort.stages.engine import Engine
from myocohort.stages.stage import CannotCompute, LeftOut, StageNotes
from myocohort.store.objects import Result
from myocohort.store.writing import GroupWriter
from myocohort.strain.directions import circumferential_directions, longitudinal_directions
from myocohort.strain.mapping.template import Template
from myocohort.strain.rest import Rest

_METHOD = 4
_OF_TEMPLATE = 0.01


def _rows(subjects: Subjects, rv_strain: Objects | None, rv_pooled: Objects | None) -> Subjects:
    """The table, with only the columns that this group depends on."""
    return [
        Subject(
            each.name,
            bsa=each.bsa if each.name in (rv_strain or {}) else None,
            exclude=each.exclude,
            repeat_of=each.repeat_of,
            participant=each.participant,
            later_visit=each.later_visit,
            pooled=each.pooled,
        )
        for each in subjects
    ]


def _directions(template: Template, mean_shape: Points) -> dict[str, FloatArray]:
    # Laid on a coarser rim, a triangle of the template can have no area at all.
    mean = Rest.of(template.wall, mean_shape + _OF_TEMPLATE * (template.shape - mean_shape))
    longitudinal = longitudinal_directions(mean)
    return {
        "mean_shape_longitudinal_direction": longitudinal,
        "mean_shape_circumferential_direction": circumferential_directions(mean, longitudinal),
    }


@stage(writes=RV, analysis="rv", version=_METHOD)
def rv(
    subjects: Annotated[Subjects, Derived(_rows)],
    rv_template: xr.Dataset,
    surfaces: Annotated[Mapping[str, MappedSubject] | None, Derived(mapped_subjects)],
    rv_strain: Objects | None,
    rv_pooled: Objects | None,
    shares: Shares,
    engine: Engine,
    writer: GroupWriter,
) -> StageNotes:
    if "apex" not in rv_template:
        raise CannotCompute("None of the table's right ventricles gives a template. Exclude them.")
    measured, pooled, template = rv_strain or {}, rv_pooled or {}, template_in(rv_template)
    joined = surfaces if surfaces and measured else {}
    ways = {share: carriage(share, template) for share in shares if pooled and share.manifest.template}
    counted_from = [*(joined[name].surface.prepared for name in measured), *pooled.values()]
    frames = for_each(engine, "Counting frames", _count_frames, counted_from)
    modelled = {each.name for each in subjects if each.counted and each.name in measured}
    in_mean = np.array([each.counted and (each.name in measured or each.name in pooled) for each in subjects])
    lost = {name for name in measured if not joined[name].has_maps}
    mean_shape = template.shape
    if any(each.mapping for each in joined.values()) and (counted := sorted(modelled - lost)):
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
        if "subject" in each.dims and each.name not in {*common, *ALIGNED, "own_surface"}
    ]
    sizes = {
        dim: size
        for name, value in common.items()
        for dim, size in zip(RV[name].dims, np.shape(value), strict=True)
    }
    calls: dict[str, tuple[Callable[[], Values]]] = {}
    # Where there are shares, `reconcile` changes what the rows gave.
    of_maps: dict[str, object] = dict.fromkeys((each.name for each in subjects), (_METHOD, bool(pooled)))
    of_others = dict[str, object]()
    for each in subjects:
        if each.name in measured:
            own = joined[each.name]
            calls[each.name] = (partial(own.row, measured[each.name], each.bsa),)
            of_maps[each.name] = of_maps[each.name], own.surface, own.mapping, measured[each.name]
            of_others[each.name] = own, each.bsa
        elif each.pooled and each.name in pooled:
            calls[each.name] = (partial(pooled_row, pooled[each.name], ways[each.pooled.share]),)
            of_maps[each.name] = of_maps[each.name], pooled[each.name], each.pooled.share, template.digest
    chunk = assemble(
        engine,
        writer,
        operator.call,
        [calls.get(each.name) for each in subjects],
        names,
        sizes,
        keys=[(of_maps[name], of_others.get(name)) for name in of_maps],
        # Maps outlast a change of the zones, which new subjects often bring.
        lasting=([name for name in names if {"point", "triangle"} & {*RV[name].dims}], [*of_maps.values()]),
        label="Measuring strain",
    )
    write_means(engine, writer, in_mean, mean_shape, chunk)
    left_out = [_without_maps(sorted(lost))] if lost else []
    return StageNotes(left_out=left_out + (reconcile(writer, subjects, ways) if pooled else []))


def _count_frames(prepared: Result) -> int:
    return len(prepared.load("volume")["volume"])


def _without_maps(names: list[str]) -> LeftOut:
    return LeftOut(
        "rv",
        f"These right ventricles could not be mapped to the cohort's template: {words.some_of(names, 5)}. "
        "They have volumes and global strain, and regional strain in zones of their own, but no maps and no "
        "uncertainty.",
    )
