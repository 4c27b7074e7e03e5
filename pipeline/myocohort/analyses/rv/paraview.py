"""Beating right ventricles with every stored field, as time series that ParaView opens."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from myocohort.analyses.rv.heart import whole_cycles, with_maps
from myocohort.analyses.rv.mapped import own_route
from myocohort.analyses.rv.stored_template import template_in
from myocohort.arrays import BoolArray, IntArray
from myocohort.geometry.measures import incidence, triangle_areas, unit
from myocohort.geometry.procrustes import rigid_fit
from myocohort.outputs.results import Results
from myocohort.outputs.series import Fields, by_chunk, frame_times, write_fields
from myocohort.outputs.stored import Stored
from myocohort.strain.measures import DIRECTED, MEASURES, by_measure
from myocohort.strain.regions import END_SYSTOLIC_PHASE, PHASES, Zones, by_phase
from myocohort.strain.wall import RightWall
from myocohort.uncertainty.floor import above_floor

_ALONG = ("longitudinal", "circumferential")


def has_series(results: Results) -> BoolArray:
    return np.isfinite(results["rv"]("frames")) & ~results.pooled


def series(results: Results, row: int | None, folder: Path) -> None:
    """A subject in its own coordinates and order of frames, or the mean on the common clock of phases.

    Pooled subjects have no surfaces, so they are in neither.
    """
    rv = results["rv"]
    if row is None and (counted := rv("in_mean") & with_maps(rv) & ~results.pooled).any():
        rows, known = np.flatnonzero(counted & whole_cycles(rv)), np.ones(len(PHASES), bool)
        if not len(rows):
            rows = np.flatnonzero(counted)
            known = (PHASES == 0) | np.isclose(PHASES, END_SYSTOLIC_PHASE)
        points = _mean_by_phase(rv, "points", rows)[..., known].transpose(2, 0, 1)
        moving = _strain_fields(rv, lambda measure: _mean_by_phase(rv, f"{measure}_strain", rows)[..., known])
        still = _still_fields(results, rv("mean_shape"), None)
        write_fields(folder, "rv", points[0], points, rv("triangles"), still, moving, PHASES[known].tolist())
    elif row is None or not has_series(results)[row]:
        return
    elif with_maps(rv)[row]:
        frames = slice(int(rv("frames")[row]))
        points = rv("points", subject=row, frame=frames)
        rest = points[int(rv("ed_frame")[row])]
        moving = _strain_fields(rv, lambda measure: rv(f"{measure}_strain", subject=row, frame=frames))
        still = _still_fields(results, rest, row)
        write_fields(folder, "rv", rest, points, rv("triangles"), still, moving, frame_times(rv, row))
    else:
        _own_series(results, row, folder)


def _own_series(results: Results, row: int, folder: Path) -> None:
    """A subject without maps, on its own mesh and with its own zones."""
    rv = results["rv"]
    route = own_route(results.store, rv("own_surface", subject=row).tolist(), template_in(rv.dataset))
    mapped, rest, strain = route.placed.mapped, route.rest.points, route.strain
    moving = _strain_fields(rv, by_measure(strain.fields).__getitem__)
    directions = strain.longitudinal_direction, strain.circumferential_direction
    still = _anatomy(rv, mapped.wall, mapped.zones, rest, directions)
    write_fields(folder, "rv", rest, route.points, mapped.wall.triangles, still, moving, frame_times(rv, row))


def _mean_by_phase(rv: Stored, name: str, rows: IntArray) -> NDArray[Any]:
    """(..., phase), of a variable over frames. Each subject's points are first moved onto the mean shape."""
    total = np.zeros(())
    frames, diastole, systole = (rv(each) for each in ("frames", "ed_frame", "es_frame"))
    for part in by_chunk(rv, name, rows):
        for row, values in zip(
            part, rv(name, subject=slice(part[0], part[-1] + 1))[part - part[0]], strict=True
        ):
            count, ed, es = int(frames[row]), int(diastole[row]), int(systole[row])
            if name == "points":
                rotation, shift = rigid_fit(values[ed].astype(float), rv("mean_shape"))
                values = np.moveaxis(values @ rotation + shift, 0, -1)
            # The interpolation is linear, so it is one small matrix.
            total = total + values[..., :count] @ by_phase(np.eye(count), ed, es)
    return total / len(rows)


def _strain_fields(rv: Stored, read: Callable[[str], NDArray[Any]]) -> Fields:
    """Each measure under each of its definitions, in per cent. `read` gives a measure as it is stored."""
    fields = {}
    for measure in MEASURES:
        if measure in DIRECTED:
            for definition, each in zip(rv.labels("definition"), read(measure), strict=True):
                fields[f"{measure}_strain_{definition}_percent"] = 100 * each
        else:
            fields[f"{measure}_strain_percent"] = 100 * read(measure)
    return fields


def _still_fields(results: Results, rest: NDArray[Any], row: int | None) -> Fields:
    """What does not change over the cycle, for one subject or, without a row, for the cohort."""
    rv, own = results["rv"], {} if row is None else {"subject": row}
    directions = [rv(f"{'' if own else 'mean_shape_'}{along}_direction", **own) for along in _ALONG]
    template = template_in(rv.dataset)
    fields = _anatomy(rv, template.wall, template.zones, rest, directions)
    if uncertainty := results.get("uncertainty"):
        for name in ("uncertainty", "direct_sd"):
            maps = 100 * uncertainty(name if own else f"mean_{name}", **own)
            for comparison, each in zip(uncertainty.labels("comparison"), maps, strict=True):
                if name == "direct_sd" or comparison in above_floor(uncertainty.dataset):
                    fields[f"{name}_{''.join(filter(str.isprintable, comparison))}_percent"] = each
    return fields


def _anatomy(
    rv: Stored, wall: RightWall, zones: Zones, rest: NDArray[Any], directions: Sequence[NDArray[Any]]
) -> Fields:
    landmark = np.zeros(len(rest), np.int32)
    for number, points in enumerate((np.array([wall.apex]), wall.tricuspid_rim, wall.pulmonary_rim), 1):
        landmark[points] = number
    fields: Fields = {
        "zone": zones.point_zone + 1,
        "septal": zones.septal[zones.point_zone],
        "landmark": landmark,
    }
    to_points = incidence(wall.triangles, triangle_areas(rest, wall.triangles))
    for along, stacked in zip(_ALONG, directions, strict=True):
        for definition, each in zip(rv.labels("definition"), stacked, strict=True):
            fields[f"{along}_direction_{definition}"] = unit(to_points @ each)
    return fields
