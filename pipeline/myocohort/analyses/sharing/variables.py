"""Which of a subject's stored variables leave a site.

A number is shared only if all its dimensions are named here, and a text only if it is named itself. So a
new variable with coordinates, a picture or a file's name stays at home.
"""

from collections.abc import Mapping
from typing import Literal

from myocohort.analyses.cine.variables import CINE
from myocohort.analyses.lv.variables import MOTION
from myocohort.analyses.quality.variables import QUALITY
from myocohort.analyses.rv.variables import RV
from myocohort.inputs.share.manifest import Layout, Part
from myocohort.store.declaration import Variable

_DIMENSIONS = {"definition", "measure", "region", "frame", "phase", "affine", "time"}
_MAPS = ("strain_es", "point_area")
_WORDS = (
    *("file_units", "mesh_name", "mesh_source", "mapping_fault"),
    *("route", "stratum", "septum_source", "failed_checks", "segmenter"),
)
_OF_THE_COHORT = ("in_mean", "polyaffine")
_TYPES: dict[str, Literal["<f4", "<f8", "?"]] = {"float32": "<f4", "float64": "<f8", "bool": "?"}


def _is_shared(variable: Variable) -> bool:
    if variable.dims[:1] != ("subject",) or variable.name in _OF_THE_COHORT:
        return False
    if variable.dtype == "text":
        return variable.name in _WORDS
    return variable.name in _MAPS or _DIMENSIONS.issuperset(variable.dims[1:])


SHARED: dict[Part, list[Variable]] = {
    "rv": list(filter(_is_shared, RV.variables)),
    "motion": list(filter(_is_shared, MOTION.variables)),
    "cine": list(filter(_is_shared, CINE.variables)),
    "quality": [QUALITY["tracking"], QUALITY["shape"]],
}


def words_of(part: Part) -> list[str]:
    return [each.name for each in SHARED[part] if each.dtype == "text"]


def layout_of(part: Part, sizes: Mapping[str, int]) -> Layout:
    """Of the part's numbers, given the length of each dimension."""
    return {
        each.name: (_TYPES[each.dtype], tuple(sizes[dim] for dim in each.dims[1:]))
        for each in SHARED[part]
        if each.dtype != "text"
    }
