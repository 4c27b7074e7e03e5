"""Beating left ventricles, as time series that ParaView opens."""

from functools import partial
from pathlib import Path

import numpy as np

from myocohort.analyses.lv.beating import StoredVentricle, stored_ventricle, typical_subject
from myocohort.arrays import BoolArray, FloatArray, IntArray
from myocohort.motion.size import resized
from myocohort.motion.strain import DIRECTIONS
from myocohort.outputs.results import Results
from myocohort.outputs.series import Fields, by_chunk, frame_times, write_fields
from myocohort.outputs.words import ROUTES

_LV_STRAINS = [f"{direction}_{kind}" for direction in DIRECTIONS for kind in ("strain", "engineering_strain")]


def has_series(results: Results) -> BoolArray:
    return np.isin(results["motion"].labels("route"), list(ROUTES)) & ~results.pooled


def series(results: Results, row: int | None, folder: Path) -> None:
    """A subject in its own coordinates and order of frames, or the mean on the common clock of phases."""
    motion = results["motion"]
    if row is None:
        for route in ROUTES:
            rows = np.flatnonzero(
                motion("in_mean") & (motion("route") == route) & np.isfinite(motion("peak_phase"))
            )
            if has_series(results)[rows].any():
                _write_lv_mean(results, rows, folder, f"lv_{route}")
    elif has_series(results)[row]:
        ventricle = stored_ventricle(results.store, results.names(np.array([row]))[0])
        own = partial(motion, subject=row, frame=slice(int(motion("frames")[row])))
        strains = {f"{name}_percent": own(name) for name in _LV_STRAINS}
        _write(folder, "lv", ventricle, own("frame_polyaffine"), strains, frame_times(motion, row))


def _write_lv_mean(results: Results, rows: IntArray, folder: Path, stem: str) -> None:
    """Left ventricles share no mesh, so the mean motion moves that of a typical subject, at its size."""
    motion = results["motion"]
    typical = typical_subject(motion.dataset, results.names(rows[~results.pooled[rows]]))
    volumes = motion.dataset["end_diastolic_volume"]
    sums = (
        resized(motion("polyaffine", subject=part), volumes.values[part], volumes.loc[typical].item()).sum(
            axis=0
        )
        for part in by_chunk(motion, "polyaffine", rows)
    )
    strains = {
        f"{name}_es_percent": np.ma.masked_invalid(motion(f"{name}_es")[rows]).mean(axis=0).filled(np.nan)
        for name in _LV_STRAINS
    }
    mean = np.asarray(sum(sums) / len(rows))
    _write(folder, stem, stored_ventricle(results.store, typical), mean, strains, motion.labels("time"))


def _write(
    folder: Path, stem: str, heart: StoredVentricle, motion: FloatArray, strains: Fields, times: list[float]
) -> None:
    """`motion` is (affine, region, time). `strains` are (region, time), or (region,) if they do not move."""
    segment = heart.segment
    fields: Fields = {"segment": segment, "face": heart.face}
    fields |= {name: 100 * values[segment - 1] for name, values in strains.items()}
    still, moving = ({name: each for name, each in fields.items() if each.ndim == ndim} for ndim in (1, 2))
    write_fields(folder, stem, heart.points, heart.beating(motion), heart.triangles, still, moving, times)
