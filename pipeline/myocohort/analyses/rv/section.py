"""The right ventricle: volumes and strain."""

from itertools import combinations

import numpy as np

from myocohort.analyses.rv.heart import (
    FREE_WALL,
    SHOWN_MEASURES,
    RightHeart,
    has_shape,
    whole_cycles,
    with_maps,
)
from myocohort.analyses.rv.mesh_sources import mesh_blocks
from myocohort.analyses.rv.viewer import drawable, viewer
from myocohort.arrays import FloatArray, IntArray
from myocohort.geometry.measures import triangle_normals
from myocohort.outputs import words
from myocohort.outputs.blocks import Block, Section, Table, Text, thinning
from myocohort.outputs.charts import PHASE, bland_altman
from myocohort.outputs.figures.colours import Scale, rgb, series_colour
from myocohort.outputs.figures.figure import Figure
from myocohort.outputs.figures.parts import Axis, Chart, Series, on_one_scale
from myocohort.outputs.figures.surfaces import evenly_spread
from myocohort.outputs.results import Members, Results
from myocohort.outputs.series import by_chunk
from myocohort.outputs.stored import Stored
from myocohort.statistics.agreement import limits_of_agreement
from myocohort.strain.measures import DIRECTED
from myocohort.strain.regions import END_SYSTOLIC_PHASE

_ZONE_SOURCES = {
    "constructed": "The zones follow Haddad et al., constructed on the cohort's mean shape.",
    "tomtec": "The zones follow Haddad et al., on a fixed map of the TomTec mesh.",
    "user": "The zones are those of the study file.",
}
_ARROWS = 130
_ALONG = ("longitudinal", "circumferential")


def section(results: Results) -> Section | None:
    rv = results["rv"]
    if not rv("in_mean").any():
        return None
    heart, groups = RightHeart.of(rv) if has_shape(rv) else None, results.by_group(rv("in_mean"))
    blocks: list[Block] = [
        Text(
            "Strain is the change from end-diastole to end-systole, in per cent: negative is shortening. "
            "Engineering strain is the relative change of length, as echocardiography reports it. "
            f"Green-Lagrange strain is nearer zero for the same shortening: {words.MINUS}20 % engineering "
            f"is {words.MINUS}18 % Green-Lagrange. The right ventricle has no single long axis, so strain "
            "is given under each definition of the longitudinal direction. These values are as measured, "
            "not adjusted for site."
        ),
        *([viewer(results)] if (rv("in_mean") & drawable(results)).any() else []),
        _whole(rv, groups),
        _curves(results),
        *([_anatomy(rv, heart)] if heart else []),
        *mesh_blocks(rv),
        *([_directions(rv, heart)] if heart else []),
        *([_maps(results, heart)] if heart and _in_maps(rv) else []),
        _zones(rv, groups),
    ]
    if rv("in_mean").sum() > 2:
        blocks += [_agreement(results), _agreement_by_zone(rv, groups)]
    return Section("rv", "Right ventricle", blocks)


def _in_maps(rv: Stored) -> int:
    return int((rv("in_mean") & with_maps(rv)).sum())


def _whole(rv: Stored, groups: list[Members]) -> Table:
    columns = {}
    strain = 100 * rv("regional_strain_es", region="global")
    for measure in SHOWN_MEASURES:
        for at, definition in enumerate(rv.labels("definition") if measure in DIRECTED else [""]):
            label = ", ".join(
                filter(None, [words.capital(words.MEASURES[measure]), words.spaced(definition)])
            )
            columns[f"{label} (%)"] = strain[:, rv.labels("measure").index(measure), at]
    rows = [
        [label, *(words.mean_sd(values[each.rows], of=len(each.rows)) for each in groups)]
        for label, values in columns.items()
        if np.isfinite(values).any()
    ]
    header = ["", *(each.label for each in groups)]
    return Table("rv-global", "Global strain of each kind, under each definition", header, rows, "Mean ± SD.")


def _curves(results: Results) -> Figure | Text:
    rv = results["rv"]
    whole = whole_cycles(rv)
    groups = results.by_group(whole)
    if not groups:
        return Text("There are no curves over the cycle, since nobody's frames cover a whole one.")
    definition, phases = rv.labels("definition")[0], 100 * rv("phase")
    measures = ("longitudinal_engineering", "circumferential_engineering")
    places = [rv.labels("measure").index(measure) for measure in measures]
    strain = 100 * rv("regional_strain_by_phase", measure=places, definition=0, region=0)
    curves = [("Volume", Axis("Volume (ml)"), rv("volume_by_phase"))] + [
        (words.capital(words.MEASURES[measure]), Axis("Strain (%)", zero_line=True), strain[:, at])
        for at, measure in enumerate(measures)
    ]
    charts = []
    for title, axis, values in curves:
        series = []
        for each in groups:
            mean = values[each.rows].mean(axis=0)
            sd = values[each.rows].std(axis=0, ddof=1) if len(each.rows) > 1 else None
            band = None if sd is None else (mean - sd, mean + sd)
            series.append(Series("line", phases, mean, series_colour(each.colour), each.label, band))
        charts.append(Chart(title, PHASE, axis, series))
    caption = (
        f"Mean and one SD either side, under the {words.spaced(definition)} definition. Each subject's "
        f"cycle is stretched so that end-systole falls at {100 * END_SYSTOLIC_PHASE:.0f} %."
    )
    if lacking := int((rv("in_mean") & ~whole).sum()):
        caption += f" This leaves out {words.counted(lacking, 'subject')} without a whole cycle."
    panels = [charts[0], *on_one_scale(charts[1:], "y")]
    return Figure(
        "rv-curves", "Right-ventricular volume and global strain over the cycle", caption, panels, 3
    )


def _anatomy(rv: Stored, heart: RightHeart) -> Figure:
    key = [(words.spaced(name), series_colour(at)) for at, name in enumerate(rv.labels("zone"))]
    colours = rgb(colour for _, colour in key)[rv("point_zone")]
    panels = [heart.seen(words.capital(side), side, colours=colours, marked=True) for side in heart.views]
    caption = f"The mean shape at end-diastole (n = {_in_maps(rv):,}), with the apex and the valves' rims. "
    return Figure(
        "rv-zones",
        "Landmarks and zones",
        caption + _ZONE_SOURCES[rv("zone_source").item()],
        panels,
        2,
        key=key,
    )


def _directions(rv: Stored, heart: RightHeart) -> Figure:
    triangles = rv("triangles")
    centres = heart.shape[triangles].mean(axis=1)
    chosen, step = evenly_spread(centres, _ARROWS), 0.035 * np.ptp(heart.shape, axis=0).max()
    middles = centres[chosen] + 0.2 * step * triangle_normals(heart.shape, triangles[chosen])
    panels = []
    for name in rv.labels("definition"):
        along = step * rv("mean_shape_longitudinal_direction", definition=name, triangle=chosen)
        arrows = np.stack([middles - along, middles + along], axis=1)
        panels.append(heart.seen(words.capital(words.spaced(name)), FREE_WALL, arrows=arrows, marked=True))
    caption = (
        "Long axis: the line from the apex to the base, laid on the wall. Heat: the way that heat would flow "
        "from the apex to both valves. Geodesic: the shortest path from the apex along the wall. The "
        "circumferential direction is at right angles to the arrows."
    )
    return Figure("rv-directions", "The definitions of the longitudinal direction", caption, panels, 3)


def _maps(results: Results, heart: RightHeart) -> Figure:
    rv, panels, maps = results["rv"], [], []
    for group in results.by_group(rv("in_mean") & with_maps(rv)):
        for along, values in zip(_ALONG, _mean_maps(rv, group.rows), strict=True):
            maps.append(values)
            panels += heart.both_sides(f"{group.label}, {along}", values)
    definition = words.spaced(rv.labels("definition")[0])
    caption = (
        f"Each group's mean under the {definition} definition. The beating heart has the others. The colour "
        "bar gives the amount of shortening, which the tables give as negative strain."
    )
    scale = Scale.of_strain("Engineering strain (%)", maps, 99)
    title = "Right-ventricular strain at end-systole"
    return Figure("rv-strain-maps", title, caption + heart.thinning, panels, 4, scale)


def _mean_maps(rv: Stored, rows: IntArray) -> FloatArray:
    """(direction, point), in per cent, under the first definition."""
    places = [rv.labels("measure").index(f"{along}_engineering") for along in _ALONG]
    sums = [
        rv("strain_es", subject=part, measure=places, definition=0).sum(axis=0, dtype=float)
        for part in by_chunk(rv, "strain_es", rows)
    ]
    return np.asarray(100 * np.sum(sums, axis=0) / len(rows))


def _zones(rv: Stored, groups: list[Members]) -> Table:
    places = [rv.labels("measure").index(measure) for measure in SHOWN_MEASURES]
    strain = 100 * rv("regional_strain_es", measure=places, definition=0)
    rows = [
        [
            words.capital(words.region(region)) if each is groups[0] else "",
            each.label,
            *(words.mean_sd(values, of=len(each.rows)) for values in strain[each.rows, :, at].T),
        ]
        for at, region in enumerate(rv.labels("region"))
        for each in groups
    ]
    header = ["Zone", "Group", *(f"{words.capital(words.MEASURES[name])} (%)" for name in SHOWN_MEASURES)]
    note = f"Mean ± SD at end-systole, under the {words.spaced(rv.labels('definition')[0])} definition."
    return Table("rv-by-zone", "Right-ventricular strain by zone", header, rows, note, 2)


def _agreement(results: Results) -> Figure:
    rv = results["rv"]
    strain, rows = 100 * rv("global_longitudinal_engineering_strain"), np.flatnonzero(rv("in_mean"))
    names = [words.spaced(name) for name in rv.labels("definition")]
    charts = [
        bland_altman(
            results,
            f"{words.capital(names[b])} less {names[a]}",
            strain[:, b],
            strain[:, a],
            rows,
            "strain, %",
        )
        for a, b in combinations(range(len(names)), 2)
    ]
    caption = "Bland-Altman plots of global longitudinal engineering strain, a point for each subject."
    panels = on_one_scale(charts, "x", "y")
    return Figure(
        "rv-agreement", "Agreement between the definitions", caption + thinning(len(rows)), panels, 3
    )


def _agreement_by_zone(rv: Stored, groups: list[Members]) -> Table:
    strain = 100 * rv("regional_strain_es", measure="longitudinal_engineering")
    first, *others = (words.spaced(name) for name in rv.labels("definition"))
    rows = []
    for at, region in enumerate(rv.labels("region")):
        for group in groups:
            own = strain[group.rows, :, at].T
            means = [words.mean_sd(each) for each in own]
            differences = [_bias(each - own[0]) for each in own[1:]]
            name = words.capital(words.region(region)) if group is groups[0] else ""
            rows.append([name, group.label, *means, *differences])
    header = map(words.capital, [first, *others, *(f"{name} less {first}" for name in others)])
    note = "Mean ± SD, then the mean difference with its 95 % limits of agreement."
    title = "Longitudinal engineering strain (%) under each definition"
    return Table("rv-by-definition", title, ["Zone", "Group", *header], rows, note, 2)


def _bias(differences: FloatArray) -> str:
    if len(differences) < 2:
        return words.mean_sd(differences)
    limits = limits_of_agreement(differences)
    return f"{words.number(limits.bias)} ({words.interval(limits.lower, limits.upper)})"
