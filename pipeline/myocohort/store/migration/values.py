"""Subjects' own values of format 1 as format 2 has them. Stores and shares go the same way."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import xarray as xr

from myocohort.arrays import BoolArray
from myocohort.store.migration.corrections import CORRECTIONS, OldValues, matching


@dataclass(frozen=True)
class Upgrade:
    """`changed` has, by group, the variables that are new or differ.

    `applies` is (subject, correction), in the order of `CORRECTIONS`. `withheld` has the values of `motion`
    that they take out.
    """

    changed: dict[str, xr.Dataset]
    applies: BoolArray
    withheld: xr.Dataset


def upgrade(groups: Mapping[str, xr.Dataset]) -> Upgrade:
    """`groups` are those of `rv`, `motion` and `cine` that there are, with the same subjects."""
    old = OldValues(groups)
    changed = {name: xr.Dataset(_NEW[name](old)) for name in groups}
    for name in groups.keys() & {"rv", "motion"}:
        if (closed := old.closes_with_a_copy(name)).any():
            changed[name].update(_without_last_frame(groups[name], closed))
    applies = np.stack([each.of(old) for each in CORRECTIONS], axis=1)
    motion, withheld = groups.get("motion", xr.Dataset()), xr.Dataset()
    for name in map(str, motion.data_vars):
        of_it = [bool(matching([name], each.variables)) for each in CORRECTIONS]
        if (wrong := xr.Variable("subject", applies[:, of_it].any(axis=1))).any():
            withheld[name] = motion[name].variable.where(wrong)
            changed["motion"][name] = changed["motion"].get(name, motion[name]).variable.where(~wrong)
    return Upgrade(changed, applies, withheld)


def _without_last_frame(group: xr.Dataset, closed: BoolArray) -> dict[str, xr.Variable]:
    """Fields at every point are large and are read no further than `frames`, so they keep theirs."""
    frames = group["frames"].variable - xr.Variable("subject", closed)
    counted = xr.Variable("frame", np.arange(group.sizes["frame"])) < frames
    curves = {
        str(name): each.variable.where(counted).transpose(*each.dims)
        for name, each in group.data_vars.items()
        if {"subject", "frame"} <= set(each.dims) and "point" not in each.dims
    }
    return (
        curves
        | {name: group[name].variable % frames for name in ("ed_frame", "es_frame")}
        | {"frames": frames}
    )


def _rv(old: OldValues) -> dict[str, xr.Variable]:
    if "rv/mesh_name" in old:
        return {}
    # Before 0.3.0, a study had one mesh.
    mesh = xr.Variable("subject", np.where(old.has("rv"), "the study's mesh", ""))
    return {"mesh_name": mesh, "mesh_source": mesh, "has_maps": xr.Variable("subject", old.has("rv"))}


def _motion(old: OldValues) -> dict[str, xr.Variable]:
    """The tracker has changed in each release, so each release's cines are a stratum apart."""
    strata = old["motion/route" if old.before_0_3 else "motion/stratum"].tolist()
    tracker = f", tracked by {'0.2.0' if old.before_0_3 else '0.3.0'}"
    named = [each + tracker if each.startswith("cine") else each for each in strata]
    return {"stratum": xr.Variable("subject", np.array(named, object))}


def _cine(old: OldValues) -> dict[str, xr.Variable]:
    known = old.has("cine") & ~old["cine/orientation_lost"]
    return {"mirrored": xr.Variable("subject", np.where(known, 0.0, np.nan))}


_NEW = {"rv": _rv, "motion": _motion, "cine": _cine}
