"""The left ventricle: volumes, and strain by segment. The routes are different measurements, never pooled."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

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

_KINDS = {"engineering_strain": "engineering", "strain": "Green-Lagrange"}
_MEASURES = {
    **{
        f"global_{direction}_{name}": (f"{direction.capitalize()} {kind} strain (%)", 100, 1)
        for direction in DIRECTIONS
        for name, kind in _KINDS.items()
    },
    "peak_time": ("Time to peak contraction (ms)", 1, 0),
    "peak_phase": ("Time to peak contraction (% of the cycle)", 100, 1),
    "fit_error": ("Distance from the model to the mesh at end-systole (mm)", 1, 2),
}
WHAT_IS_MEASURED = {
    "wall": "From wall meshes, strain is a mean through the wall, and so is smaller than at the endocardium.",
    "endocardium": "From endocardial meshes, strain is that of the inner surface, and there is no radial "
    "strain.",
    "cine": "From cine MRI, strain is a mean through the wall, and so is smaller than at the endocardium. "
    "Longitudinal strain takes long-axis views, and is nearly even over the segments.",
}


def section(results: Results) -> Section | None:
    motion = results["motion"]
    if not (routes := _routes(motion)):
        return None
    groups = [
        replace(each, name=f"{each.name}, {words.ROUTES[route]}{kind}") if len(routes) > 1 or kind else each
        for route, mask in routes.items()
        for kind, rows in by_stratum(motion, mask, mask).items()
        for each in results.by_group(rows)
    ]
    introduction = [
        "Each left ventricle's motion is fitted by a smooth model with one affine map for each of the 17 AHA "
        "segments, and strain is that of the model at end-systole. These values are not adjusted for site.",
        *(WHAT_IS_MEASURED[route] for route in routes),
    ]
    blocks: list[Block] = [Text(" ".join(introduction)), _whole(motion, groups)]
    blocks += _bulls_eyes(motion, groups)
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


def _whole(motion: Stored, groups: list[Members]) -> Table:
    rows = [
        [label, *(words.mean_sd(factor * motion(name)[each.rows], digits, len(each.rows)) for each in groups)]
        for name, (label, factor, digits) in _MEASURES.items()
        if name in motion and np.isfinite(motion(name)).any()
    ]
    header = ["", *(each.label for each in groups)]
    return Table("lv-global", "Global strain of the fitted model", header, rows, "Mean ± SD.")


def _bulls_eyes(motion: Stored, groups: list[Members]) -> list[Figure]:
    """Radial strain is several times the others, which would all look alike on its scale."""

    rows = np.concatenate([each.rows for each in groups])

    def figure(name: str, title: str, label: str, shown: dict[str, str]) -> list[Figure]:
        means = {
            f"{heading}: {each.label}": np.ma.masked_invalid(100 * motion(variable)[each.rows]).mean(axis=0)
            for heading, variable in shown.items()
            for each in groups
        }
        panels = [
            BullsEye(heading, mean.filled(np.nan), thickens=name == "radial")
            for heading, mean in means.items()
            if mean.count()
        ]
        caption = "Means by AHA segment, seen from the apex: the base is the outer ring."
        if any(np.isnan(motion(variable)[rows]).any() for variable in shown.values()):
            caption += (
                " Radial strain needs both faces of the wall: each mean is of the subjects that have them "
                "there, and grey is of nobody."
            )
        if not panels:
            return []
        scale = Scale.of_strain(label, [each.values for each in panels])
        columns = min(len(groups) * (2 if len(groups) < 3 else 1), len(panels))
        title = f"Left-ventricular {title} at end-systole"
        return [Figure(f"lv-{name}-strain", title, caption, panels, columns, scale)]

    found = []
    for name, kind in _KINDS.items():
        shown = {direction.capitalize(): f"{direction}_{name}_es" for direction in DIRECTIONS[:2]}
        found += figure(kind.lower(), f"{kind} strain", f"{words.capital(kind)} strain (%)", shown)
    shown = {words.capital(kind): f"radial_{name}_es" for name, kind in _KINDS.items()}
    return found + figure("radial", "radial strain", "Radial strain (%)", shown)
