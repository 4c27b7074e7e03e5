"""The stage `rv_digests`: a name for each subject's strain maps, made from the group `rv` alone.

Planning the uncertainty must be quick, and the maps of a large cohort take gigabytes.
"""

from typing import Annotated

import numpy as np
import xarray as xr

from myocohort.analyses.uncertainty.cohort import ANALYSIS, Comparisons
from myocohort.analyses.uncertainty.stored_maps import blocks_of, read_rows
from myocohort.analyses.uncertainty.variables import RV_DIGESTS
from myocohort.fingerprint import content_digest, fingerprint
from myocohort.stages.arguments import Derived
from myocohort.stages.declaring import stage
from myocohort.stages.engine import Engine, Task
from myocohort.store.groups import annotate
from myocohort.store.writing import GroupWriter

_OF_THE_TEMPLATE = ("mean_shape", "point_zone", "septal", "region")
_OF_A_SURFACE = ("point_area", "aligned_points")


def _is_wanted(comparisons: Comparisons) -> bool:
    return bool(comparisons)


@stage(writes=RV_DIGESTS, analysis=ANALYSIS, version=1)
def rv_digests(
    rv: xr.Dataset, _wanted: Annotated[bool, Derived(_is_wanted)], engine: Engine, writer: GroupWriter
) -> None:
    store = writer.store
    surface = [name for name in _OF_A_SURFACE if name in rv]
    blocks = blocks_of(rv.sizes["subject"], rv.sizes["point"])
    found = engine.run("Reading strain maps", [Task(_digests, (store, each, surface)) for each in blocks])
    writer.write({"subject": rv["subject"].values, "digest": [each for maps, _ in found for each in maps]})
    surfaces = fingerprint([each for _, each in found], [rv[name].values for name in _OF_THE_TEMPLATE])
    annotate(store, RV_DIGESTS.name, surfaces=surfaces)


def _digests(store: str, rows: slice, surface: list[str]) -> tuple[list[str], str]:
    maps = read_rows(store, "strain_es", rows)
    return (
        [content_digest(each.tobytes()) if np.isfinite(each).all() else "" for each in maps],
        fingerprint([read_rows(store, name, rows) for name in surface]),
    )
