"""The left ventricle: volumes, and strain by segment. The routes are different measurements, never pooled."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from myocohort.analyses.lv.curves import curve_figures
from myocohort.analyses.lv.strata import by_stratum
from myocohort.arrays import BoolArray
from myocohort.motion.strain import DIRECTIONS
from myocohort.outputs import words
from myocohort.outputs.blocks import Block, Section, Table, Text
from myocohort.outputs.figures.colours import Scale
from myocohort.outputs.figures.figure import Figure
from myocohort.outputs.figures.parts import BullsEye
from myocohort.outputs.results import Members, Results
from myocohort.outputs.stored import Stored

_OF_THE_FIT = {
    "peak_time": ("Time to the least volume (ms)", 1, 0),
    "peak_phase": ("Time to the least volume (% of the cycle)", 100, 1),
    "fit_error": ("Distance from the model to the tracked surfaces at end-systole (mm)", 1, 2),
}
_MYOCARDIAL = "a segment's strain is myocardial: a mean through the wall, and so near the mid-wall's."
WHAT_IS_MEASURED = {
    "wall": f"From wall meshes, {_MYOCARDIAL}",
    "endocardium": "From endocardial meshes, a segment's strain is endocardial.",
    "cine": f"From cine MRI, {_MYOCARDIAL}",
}


def section(results: Results) -> Section | None:
    motion = results["motion"]
    if not (routes := _routes(motion)):
        return None
    strata = {
        f", {words.ROUTES[route]}{kind}" if len(routes) > 1 or kind else "": rows
        for route, mask in routes.items()
        for kind, rows in by_stratum(motion, mask, mask).items()
    }
    groups = [
        replace(each, name=each.name + kind)
        for kind, rows in strata.items()
        for each in results.by_group(rows)
    ]
    introduction = [
        "Strain along the wall is given by segment from a smooth model, which has one affine map for each of "
        "the 17 AHA segments.",
        *(["These values are not adjusted for site."] if results.table["site"].nunique() > 1 else []),
        *(WHAT_IS_MEASURED[route] for route in routes),
    ]
    blocks: list[Block] = [
        *curve_figures(results, strata),
        Text(" ".join(introduction)),
        *_bulls_eyes(motion, groups, "engineering", "strain along the wall", DIRECTIONS[:2]),
        *_bulls_eyes(motion, groups, "radial", "wall thickening", DIRECTIONS[2:]),
        _fit(motion, groups),
    ]
    return Section("motion", "Left ventricle", blocks)


def _routes(motion: Stored) -> dict[str, BoolArray]:
    masks = {route: motion("in_mean") & (motion("route") == route) for route in words.ROUTES}
    return {route: mask for route, mask in masks.items() if mask.any()}


def findings(results: Results) -> Iterator[Text]:
    motion = results["motion"]
    partial, pair = motion("partial_cycle") & motion("in_mean"), motion("frames") == 2
    if count := int((partial & ~pair).sum()):
        text = (
            f"Only part of a cycle was acquired for {words.counted(count, 'subject')}, which the age "
            "model cannot use."
        )
        yield Text(text, "caution")
    if count := int((partial & pair).sum()):
        yield Text(
            f"An end-diastolic and an end-systolic frame were given for {words.counted(count, 'subject')}. "
            "Times, rates and the age model take a whole cycle."
        )


def _fit(motion: Stored, groups: list[Members]) -> Table:
    rows = [
        [label, *(words.mean_sd(factor * motion(name)[each.rows], digits, len(each.rows)) for each in groups)]
        for name, (label, factor, digits) in _OF_THE_FIT.items()
        if np.isfinite(motion(name)).any()
    ]
    return Table("lv-fit", "The fitted model", ["", *(each.label for each in groups)], rows, "Mean ± SD.")


def _bulls_eyes(
    motion: Stored, groups: list[Members], name: str, what: str, directions: Sequence[str]
) -> list[Figure]:
    """Thickening is several times the other strains, which would all look alike on its scale."""
    panels, routes, gaps = [], motion("route"), False
    for direction, group in product(directions, groups):
        values = np.ma.masked_invalid(100 * motion(f"{direction}_engineering_strain_es")[group.rows])
        if values.count():
            layer = "Endocardial" if routes[group.rows[0]] == "endocardium" else "Myocardial"
            heading = "Thickening" if (radial := direction == "radial") else f"{layer} {direction}"
            mean = values.mean(axis=0).filled(np.nan)
            panels.append(BullsEye(f"{heading}: {group.label}", mean, thickens=radial))
            gaps |= values.count() < values.size
    if not panels:
        return []
    caption = "Means by AHA segment, seen from the apex: the base is the outer ring."
    if "radial" in directions:
        caption += " Thickening is radial strain, measured between the wall's faces."
    if gaps:
        caption += " Each mean is of the subjects in whom that segment could be measured."
    scale = Scale.of_strain(f"{words.capital(what)} (%)", [each.values for each in panels])
    columns = min(len(groups) * (2 if len(groups) < 3 else 1), len(panels))
    title = f"Left-ventricular {what} at end-systole"
    return [Figure(f"lv-{name}-strain", title, caption, panels, columns, scale)]
