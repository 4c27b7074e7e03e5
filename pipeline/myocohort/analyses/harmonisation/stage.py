"""Strain with each site's location and scale taken out by ComBat, where the study asks for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from myocohort.analyses.harmonisation.variables import HARMONISED, RV_HARMONISED
from myocohort.analyses.quantities import StoredPart, mesh_sources, strata
from myocohort.analyses.rv.settings import StrainSettings
from myocohort.arrays import BoolArray, FloatArray, IntArray
from myocohort.cohort.columns import Covariates, column_names
from myocohort.cohort.settings import GroupsSettings
from myocohort.inputs.study import Study
from myocohort.regression.combat import ComBat
from myocohort.stages.engine import Engine, Task
from myocohort.stages.stage import CohortStage, LeftOut, Run, Work
from myocohort.store.groups import open_group
from myocohort.store.writing import GroupWriter

_METHOD = 2
_CHUNK_BYTES = 16 * 2**20


@dataclass(frozen=True)
class Scans:
    """Their `rows` in the table and their `sites`. `kept` must not be taken for an effect of the site."""

    rows: IntArray
    sites: np.ndarray
    kept: FloatArray

    @classmethod
    def of(cls, study: Study, rows: Sequence[int]) -> "Scans":
        """Everyone is harmonised, so those with an empty covariate get a mean of their own."""
        settings, subjects = study.settings.of(GroupsSettings), [study.subjects[row] for row in rows]
        names = column_names([*(["age"] if settings.adjust_for_age else []), *settings.covariates])
        covariates = Covariates.of(subjects, [name for name in names if name != "site"]).filled()
        groups = np.array([each.group or "" for each in subjects])
        kept = np.c_[groups[:, None] == np.unique(groups)[1:], covariates]
        return cls(np.array(rows), np.array([each.site or "" for each in subjects]), kept)


def plan(run: Run) -> Work | LeftOut | None:
    if not run.study.settings.of(StrainSettings).harmonise or "rv" not in run.fingerprints:
        return None
    table = run.study.subjects
    measured = {*run.results.get("rv_strain", ()), *run.results.get("rv_pooled", ())}
    rows = [row for row, each in enumerate(table) if each.name in measured]
    scans = Scans.of(run.study, rows)
    sources = mesh_sources(run.study.store)
    # A dry run may meet the store of another table.
    if sources and len(known := sources.read().astype(object).astype(str)) == len(table):
        scans = replace(scans, sites=strata(scans.sites, known[scans.rows]))
    learnt_from = np.array([table[row].counted for row in scans.rows])
    sites, kept = scans.sites[learnt_from], scans.kept[learnt_from]
    if (np.unique(sites, return_counts=True)[1] > 1).sum() < 2:
        return LeftOut(
            "harmonisation", "Strain is not harmonised: that takes two sites of two subjects or more."
        )
    by_site = (sites[:, None] == np.unique(sites)).astype(float)
    rank = np.linalg.matrix_rank
    alone, together = rank(np.c_[np.ones(len(kept)), kept]) - 1, rank(np.c_[by_site, kept])
    if together < by_site.shape[1] + alone or together >= len(kept):
        return LeftOut(
            "harmonisation",
            "Strain is not harmonised: site cannot be told apart from group or the covariates, so their "
            "effects would be removed with it.",
        )
    inputs = {
        "method": _METHOD,
        "rv": run.fingerprints["rv"],
        "groups, sites and covariates": [scans, learnt_from],
    }
    return Work(inputs, partial(_compute, scans, learnt_from))


def _compute(scans: Scans, learnt_from: BoolArray, engine: Engine, writer: GroupWriter) -> None:
    rv = open_group(writer.store, "rv")
    sizes = {str(dim): size for dim, size in rv.sizes.items()}
    memory = 256 * 2**20 + 40 * sizes["subject"] * sizes["definition"] * sizes["point"]
    parts = [(name, measure) for name in HARMONISED for measure in range(sizes["measure"])]
    stored = [StoredPart(writer.store, f"rv/{name}", (slice(None), measure)) for name, measure in parts]
    fitted = engine.run(
        "Learning site effects", [Task(_fit, (s, scans, learnt_from), memory) for s in stored]
    )
    corrected = np.zeros(sizes["subject"], bool)
    corrected[scans.rows] = fitted[0].corrects(scans.sites)
    labels = {name: rv[name].values for name in ("subject", "measure", "definition", "region", "point")}
    writer.write(labels | {"corrected": corrected})

    chunk = max(1, _CHUNK_BYTES * sizes["subject"] // rv["strain_es"].nbytes)
    writer.allocate(HARMONISED, sizes, chunk)
    models = dict(zip(parts, fitted, strict=True))
    starts = range(0, sizes["subject"], chunk)
    engine.run("Harmonising strain", [Task(_write, (writer, s, s + chunk, scans, models)) for s in starts])


def _fit(stored: StoredPart, scans: Scans, learnt_from: BoolArray) -> ComBat:
    values = stored.read()[scans.rows[learnt_from]]
    flat = values.reshape(len(values), -1)
    # A region without points is missing for everyone, and as a constant it is left as it is. A subject whose
    # mesh could not be mapped has no points, and nothing is learnt from it.
    known = np.isfinite(flat)
    whole = known[:, known.any(axis=0)].all(axis=1)
    sites, kept = scans.sites[learnt_from][whole], scans.kept[learnt_from][whole]
    return ComBat.fit(np.nan_to_num(flat[whole]), sites, kept)


def _write(
    writer: GroupWriter, start: int, stop: int, scans: Scans, models: Mapping[tuple[str, int], ComBat]
) -> None:
    here = (start <= scans.rows) & (scans.rows < stop)
    rows, sites, kept = scans.rows[here] - start, scans.sites[here], scans.kept[here]
    arrays = {
        name: StoredPart(writer.store, f"rv/{name}", (slice(start, stop),)).read() for name in HARMONISED
    }
    for name, values in arrays.items() if here.any() else ():
        for measure in range(values.shape[1]):
            raw = values[rows, measure]
            harmonised = models[name, measure].apply(raw.reshape(len(raw), -1), sites, kept)
            values[rows, measure] = harmonised.reshape(raw.shape)
    writer.write_rows(start, arrays)


STAGE = CohortStage(RV_HARMONISED, "harmonisation", ("rv",), plan)
