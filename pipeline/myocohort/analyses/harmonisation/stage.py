"""Strain with each site's location and scale taken out by ComBat, where the study asks for it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import xarray as xr

from myocohort.analyses.harmonisation.variables import HARMONISED, RV_HARMONISED
from myocohort.analyses.rv.settings import StrainSettings
from myocohort.arrays import BoolArray, FloatArray, IntArray
from myocohort.cohort.columns import Covariates, column_names
from myocohort.cohort.settings import GroupsSettings
from myocohort.regression.combat import ComBat
from myocohort.stages.arguments import Derived, Subjects
from myocohort.stages.declaring import stage
from myocohort.stages.engine import Engine, Task
from myocohort.stages.stage import CannotCompute
from myocohort.store.writing import GroupWriter

_CHUNK_BYTES = 16 * 2**20


@dataclass(frozen=True)
class Scans:
    """Their `rows` in the table, and their `sites`, of which each source of meshes counts as one.

    `kept` must not be taken for an effect of the site. Only those `learnt_from` enter the estimates.
    """

    rows: IntArray
    sites: IntArray
    kept: FloatArray
    learnt_from: BoolArray


def _scans(table: Subjects, rv: xr.Dataset, strain: StrainSettings, settings: GroupsSettings) -> Scans | None:
    """Everyone is harmonised, so those with an empty covariate get a mean of their own."""
    if not strain.harmonise:
        return None
    rows = np.flatnonzero(rv["frames"].notnull())
    subjects = [table[row] for row in rows.tolist()]
    names = column_names([*(["age"] if settings.adjust_for_age else []), *settings.covariates])
    covariates = Covariates.of(subjects, [name for name in names if name != "site"]).filled()
    groups = np.array([each.group or "" for each in subjects])
    kept = np.c_[groups[:, None] == np.unique(groups)[1:], covariates]
    places = np.c_[rv["mesh_source"].values[rows].tolist(), [each.site or "" for each in subjects]]
    sites, counted = (
        np.unique(places, axis=0, return_inverse=True)[1],
        np.array([e.counted for e in subjects]),
    )
    _require_separable(sites[counted], kept[counted])
    return Scans(rows, sites, kept, counted)


def _require_separable(sites: IntArray, kept: FloatArray) -> None:
    if (np.bincount(sites) > 1).sum() < 2:
        raise CannotCompute("Strain is not harmonised: that takes two sites of two subjects or more.")
    by_site = (sites[:, None] == np.unique(sites)).astype(float)
    rank = np.linalg.matrix_rank
    alone, together = rank(np.c_[np.ones(len(kept)), kept]) - 1, rank(np.c_[by_site, kept])
    if together < by_site.shape[1] + alone or together >= len(kept):
        raise CannotCompute(
            "Strain is not harmonised: site cannot be told apart from group or the covariates, so their "
            "effects would be removed with it."
        )


@stage(writes=RV_HARMONISED, analysis="harmonisation", version=2)
def rv_harmonised(
    rv: xr.Dataset, scans: Annotated[Scans, Derived(_scans)], engine: Engine, writer: GroupWriter
) -> None:
    sizes = {str(dim): size for dim, size in rv.sizes.items()}
    memory = 256 * 2**20 + 40 * sizes["subject"] * sizes["definition"] * sizes["point"]
    parts = [(name, measure) for name in HARMONISED for measure in range(sizes["measure"])]
    stored = [rv.variables[name][:, measure] for name, measure in parts]
    fitted = engine.run("Learning site effects", [Task(_fit, (s, scans), memory) for s in stored])
    corrected = np.zeros(sizes["subject"], bool)
    corrected[scans.rows] = fitted[0].corrects(scans.sites)
    labels = {name: rv[name].values for name in ("subject", "measure", "definition", "region", "point")}
    writer.write(labels | {"corrected": corrected})

    chunk = max(1, _CHUNK_BYTES * sizes["subject"] // rv["strain_es"].nbytes)
    writer.allocate(HARMONISED, sizes, chunk)
    models = dict(zip(parts, fitted, strict=True))
    tasks = []
    for start in range(0, sizes["subject"], chunk):
        stored_rows = {name: rv.variables[name][start : start + chunk] for name in HARMONISED}
        tasks.append(Task(_write, (writer, start, stored_rows, scans, models)))
    engine.run("Harmonising strain", tasks)


def _fit(stored: xr.Variable, scans: Scans) -> ComBat:
    learnt_from = scans.learnt_from
    values = stored.values[scans.rows[learnt_from]]
    flat = values.reshape(len(values), -1)
    # A region without points is missing for everyone, and as a constant it is left as it is. A subject whose
    # mesh could not be mapped has no points, and nothing is learnt from it.
    known = np.isfinite(flat)
    whole = known[:, known.any(axis=0)].all(axis=1)
    sites, kept = scans.sites[learnt_from][whole], scans.kept[learnt_from][whole]
    return ComBat.fit(np.nan_to_num(flat[whole]), sites, kept)


def _write(
    writer: GroupWriter,
    start: int,
    stored: Mapping[str, xr.Variable],
    scans: Scans,
    models: Mapping[tuple[str, int], ComBat],
) -> None:
    arrays = {name: np.array(each) for name, each in stored.items()}
    here = (start <= scans.rows) & (scans.rows < start + len(arrays[HARMONISED[0]]))
    rows, sites, kept = scans.rows[here] - start, scans.sites[here], scans.kept[here]
    for name, values in arrays.items() if here.any() else ():
        for measure in range(values.shape[1]):
            raw = values[rows, measure]
            harmonised = models[name, measure].apply(raw.reshape(len(raw), -1), sites, kept)
            values[rows, measure] = harmonised.reshape(raw.shape)
    writer.write_rows(start, arrays)
