"""From an exported right ventricle to a clean surface with its volumes, end-diastole and end-systole."""

from collections.abc import Sequence

import numpy as np

from myocohort.arrays import Arrays, IntArray, Points, Triangles, as_arrays
from myocohort.errors import InputError
from myocohort.fingerprint import fingerprint
from myocohort.geometry.cleaning import Surface, clean_surface
from myocohort.geometry.cycle import Stated, end_frames, without_closing_copy
from myocohort.geometry.measures import MM3_PER_ML
from myocohort.geometry.plausibility import require_possible
from myocohort.geometry.topology import in_standard_order
from myocohort.strain.tomtec import tomtec_numbers


def prepare(points: Points, triangles: Triangles, stated: Stated) -> Arrays:
    """The clean `points` (frame, point, 3), the `volume` of each frame in ml, and the parts of a `Surface`.

    Points keep the file's order, except that TomTec's surface always gets TomTec's numbers. Surfaces of one
    `kind` are the same mesh, of the same hand, and are numbered alike in their files.
    """
    points, stated = without_closing_copy(points, stated)
    surface = clean_surface(points, triangles)
    if (numbers := tomtec_numbers(surface.triangles)) is not None:
        surface = Surface(
            surface.file_point[np.argsort(numbers)],
            np.where(surface.point_of < 0, -1, numbers[surface.point_of]),
            in_standard_order(numbers[surface.triangles]),
            surface.rims,
            surface.volume,
        )
    volume = surface.volume / MM3_PER_ML
    ed_frame, es_frame = end_frames(volume, stated.ed_frame, stated.es_frame)
    clean = points.take(surface.file_point, axis=1)
    require_possible("rv", clean, surface, stated)
    single = clean.astype(np.float32)
    return as_arrays(
        {
            "points": single if np.array_equal(single, clean) else clean,
            "ed_points": clean[ed_frame],
            "triangles": surface.triangles,
            "file_point": surface.file_point,
            "point_of": surface.point_of,
            "volume": volume,
            "ed_frame": ed_frame,
            "es_frame": es_frame,
            "frame_ms": stated.frame_ms or np.nan,
            "kind": [surface.topology, str(surface.handedness), fingerprint(surface.point_of)],
        }
    )


def clean_numbers(file_numbers: Sequence[int], point_of: IntArray, what: str) -> IntArray:
    """The clean numbers of points that a user names as in the files. `what` they are is for the message."""
    for number in file_numbers:
        if not 0 <= number < len(point_of) or point_of[number] < 0:
            raise InputError(
                f"The {what} is given with point {number}, which is in none of the surface's triangles.",
                f"Points are numbered as in the files, from 0 to {len(point_of) - 1}.",
                "no such point",
            )
    return point_of[list(file_numbers)]
