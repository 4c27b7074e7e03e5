"""The stage `readings`: the right ventricles that were read twice, first reading against second."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

from myocohort.analyses.uncertainty.cohort import (
    ANALYSIS,
    METHOD_VERSION,
    CohortArgument,
    Method,
    MethodArgument,
)
from myocohort.analyses.uncertainty.settings import FEWEST_SUBJECTS
from myocohort.analyses.uncertainty.stored_maps import StoredMaps, read_areas
from myocohort.analyses.uncertainty.variables import READ_TWICE, READINGS
from myocohort.arrays import Arrays, BoolArray, FloatArray, IntArray, Values
from myocohort.errors import InputError
from myocohort.inputs.subject import Subject
from myocohort.stages.arguments import Derived, Subjects
from myocohort.stages.declaring import stage
from myocohort.stages.engine import Engine, Task
from myocohort.strain.regions import region_weights
from myocohort.uncertainty import memory

_MOST_ALIGNED = 500


def pairs_of(
    subjects: Sequence[Subject], meshes: Sequence[str], mapped: Sequence[str]
) -> dict[str, IntArray]:
    """The rows (pair, 2) of first and second readings, for each kind of pair of which there are enough.

    A heart enters a kind once, since its several repeats are not independent pairs.
    """
    rows = {each.name: row for row, each in enumerate(subjects) if mapped[row]}
    kinds: dict[str, dict[int, int]] = {}
    for second in rows.values():
        if (first := rows.get(subjects[second].repeat_of or "")) is not None:
            readers = {subjects[row].reader for row in (first, second)} - {None}
            kind = (
                "vendors"
                if meshes[first] != meshes[second]
                else "readers"
                if len(readers) > 1
                else "readings"
            )
            kinds.setdefault(kind, {}).setdefault(first, second)
    return {
        kind: np.array(sorted(pairs.items(), key=lambda pair: mapped[pair[0]]))
        for kind, pairs in sorted(kinds.items())
        if len(pairs) >= FEWEST_SUBJECTS
    }


def _pairs(subjects: Subjects, cohort: CohortArgument) -> dict[str, IntArray] | None:
    if not any(each.repeat_of for each in subjects):
        return None
    return pairs_of(subjects, cohort.rv["mesh_source"].values.tolist(), cohort.digests) or None


@stage(writes=READINGS, analysis=ANALYSIS, version=METHOD_VERSION)
def readings(
    pairs: Annotated[dict[str, IntArray], Derived(_pairs)],
    cohort: CohortArgument,
    method: MethodArgument,
    engine: Engine,
) -> Values:
    from myocohort.analyses.uncertainty.comparison import check_memory

    rv, most = cohort.rv, max(map(len, pairs.values()))
    shape = (min(most, _MOST_ALIGNED), rv.sizes["point"], 2)
    check_memory(engine, *shape, method)
    needed = 2**28 + memory.peak_bytes(*shape, method.dims, method.draws) + 256 * most * rv.sizes["point"]
    surface = (rv["point_zone"].values, rv["septal"].values, cohort.template_areas)
    tasks = [
        Task(_compare, (cohort.maps, rows, method, rv.sizes["subject"], *surface), needed)
        for rows in pairs.values()
    ]
    found = engine.run("Comparing readings", tasks)
    labels = {name: rv[name].values for name in ("subject", "point", "region")}
    return (
        labels
        | {"comparison": list(pairs)}
        | {name: np.array([each[name] for each in found]) for name in found[0]}
    )


def _compare(
    stored: StoredMaps,
    pairs: IntArray,
    method: Method,
    subjects: int,
    point_zone: IntArray,
    septal: BoolArray,
    template_areas: FloatArray,
) -> Arrays:
    """One comparison's part of each variable. A pair's values stand in the row of its second reading."""
    from myocohort.uncertainty.estimate import estimate_uncertainty

    maps = [stored.read([READ_TWICE], rows)[0] for rows in pairs.T]
    direct = np.std(maps, axis=0, ddof=1)
    try:
        estimate = estimate_uncertainty(
            maps,
            training=range(min(len(pairs), _MOST_ALIGNED)),
            neighbours=min(method.neighbours, len(pairs) - 1),
            mu=method.mu,
            dims=method.dims,
            draws=method.draws,
            seed=method.seed,
        )
        uncertainty, floor = estimate["uncertainty"].values, estimate["floor"].values.mean()
    except InputError:
        # Copies of one heart cannot be aligned. Their direct SD holds all the same.
        uncertainty, floor = np.full_like(direct, np.nan), np.nan
    weights = region_weights(point_zone, septal, read_areas(stored.store, pairs[:, 0], template_areas))
    found = {"mean_direct_sd": direct.mean(axis=0), "floor_share": floor / (uncertainty.mean() or np.nan)}
    for name, values in (("regional_direct_sd", direct), ("regional_uncertainty", uncertainty)):
        found[name] = np.full((subjects, weights.shape[1]), np.nan)
        found[name][pairs[:, 1]] = np.einsum("srp,sp->sr", weights, values)
    return found
