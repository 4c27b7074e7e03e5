"""Recognising the closed surface that TomTec 4D RV-Function exports, by how its points connect.

tomtec.json holds a digest of the triangles, not the mesh. Its valve points were chosen by Gabriel
Bernardino for rvmep (github.com/gbernardino/rvmep, MIT licence). Its zones were made by
`zones.construct_zones` on rvmep's synthetic end-diastolic shape: they are model-labelled.
"""

import json
from functools import lru_cache
from importlib.resources import files

import numpy as np

from myocohort.arrays import IntArray, Triangles
from myocohort.geometry.numbering import connectivity_digest, connectivity_ranks
from myocohort.strain.regions import Zones
from myocohort.strain.wall import Valves

_FACTS = json.loads(files("myocohort.strain").joinpath("tomtec.json").read_bytes())


def tomtec_numbers(triangles: Triangles) -> IntArray | None:
    """TomTec's number for each point of a clean surface, or None if it has another topology.

    Neither the winding, the order of the triangles nor the numbering of the points matters.
    """
    if (triangles.max() + 1, len(triangles)) != (_FACTS["points"], _FACTS["triangles"]):
        return None
    return _recognise(triangles.tobytes())


def valves() -> Valves:
    return np.array(_FACTS["tricuspid"]), np.array(_FACTS["pulmonary"])


def zones() -> Zones:
    """The zones of the points that are left once the valves are cut out."""
    return Zones.standard(np.array([int(digit) for digit in _FACTS["zones"]]), "tomtec")


@lru_cache(maxsize=4)
def _recognise(content: bytes) -> IntArray | None:
    triangles = np.frombuffer(content, np.int64).reshape(-1, 3)
    numbers = np.array(_FACTS["point_of_rank"])[connectivity_ranks(triangles)]
    return numbers if connectivity_digest(numbers[triangles]) == _FACTS["digest"] else None
