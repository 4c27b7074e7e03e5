"""The anatomical frame of an endocardial mesh: its long axis, and where the septum is."""

from dataclasses import dataclass

import numpy as np

from myocohort.arrays import FloatArray, IntArray, Points, Triangles
from myocohort.errors import InputError
from myocohort.geometry.measures import point_areas, rim_length
from myocohort.motion.frame import AnatomicalFrame, anatomical_frame

AORTIC_AZIMUTH = np.radians(41)
"""From mid-septum toward the anterior wall. Measured on one heart, the example patient of biv-me."""

_MIRRORED = np.radians([-75, -15])
_TIP = 0.03


@dataclass(frozen=True)
class CavityLandmarks:
    apex: FloatArray
    mitral_centre: FloatArray
    aortic_centre: FloatArray | None


def find_landmarks(points: Points, triangles: Triangles, rims: tuple[IntArray, ...]) -> CavityLandmarks:
    """The mitral rim is the longest, and the apex is as far from its centre as the surface goes.

    The farthest vertex hops about with noise and remeshing, and would tilt the axis by degrees. So the apex
    takes its direction from the whole tip: what lies within 3 % of that distance.
    """
    if not rims:
        raise InputError(
            "The endocardium is a closed surface, so nothing marks the mitral valve.",
            "Export it open at the valve.",
            "closed surface",
        )
    mitral, *others = sorted(rims, key=lambda rim: -rim_length(points, rim))
    centre = _centre(points, mitral)
    distances = np.linalg.norm(points - centre, axis=1)
    length = distances.max()
    tip = point_areas(points, triangles) * np.maximum(distances - (1 - _TIP) * length, 0)
    down = tip @ (points - centre)
    down /= np.linalg.norm(down)

    aortic = []
    for rim in others:
        middle, size = _centre(points, rim), rim_length(points, rim) / rim_length(points, mitral)
        depth = (middle - centre) @ down / length
        aside = np.linalg.norm(np.cross(middle - centre, down)) / length
        if depth > 0.5 and aside < 0.1 and size > 0.5:
            raise InputError(
                "The surface is wide open at both ends, so it has no apex.",
                "Export the whole left ventricle, from the mitral valve to the apex.",
                "incomplete ventricle",
            )
        # A valve beside the mitral one, and not just a hole in the mesh.
        if depth < 0.25 and aside > 0.1 and size > 0.25:
            aortic.append(middle)
    return CavityLandmarks(centre + length * down, centre, aortic[0] if len(aortic) == 1 else None)


def orient(marks: CavityLandmarks, septum: FloatArray | None) -> AnatomicalFrame:
    """The frame with the septum in the given direction, or else where the aortic rim implies."""
    if septum is None:
        if marks.aortic_centre is None:
            raise InputError(
                "Nothing shows where the septum is: the endocardium has no aortic rim.",
                "Give the direction from the cavity to mid-septum, or a right ventricle from the same "
                "acquisition: in the table's `septum` column, or as --septum or --rv.",
                "unknown septum",
            )
        toward_aorta = marks.aortic_centre - marks.mitral_centre
        return anatomical_frame(marks.apex, marks.mitral_centre, toward_aorta).turned(-AORTIC_AZIMUTH)
    frame = anatomical_frame(marks.apex, marks.mitral_centre, septum)
    if marks.aortic_centre is None:
        return frame
    azimuth = frame.azimuth(marks.aortic_centre)
    if _MIRRORED[0] < azimuth < _MIRRORED[1]:
        raise mirrored("Its aortic rim lies on the inferior side of the septum that was given")
    if np.cos(azimuth - AORTIC_AZIMUTH) < 0:
        raise InputError(
            f"The septum that was given lies {abs(np.degrees(azimuth)):.0f} degrees from the aortic rim, "
            "which should be beside it.",
            "Give it in the mesh's own coordinates (RAS and LPS have opposite x and y), or give none.",
            "septum elsewhere",
        )
    return frame


def toward_right_ventricle(
    apex: FloatArray, mitral_centre: FloatArray, points: Points, triangles: Triangles
) -> FloatArray:
    """The direction from the left ventricle to the centroid of a right ventricle's surface."""
    axis = mitral_centre - apex
    offset = np.average(points, axis=0, weights=point_areas(points, triangles)) - (apex + mitral_centre) / 2
    along, across = offset @ axis / (axis @ axis), np.linalg.norm(np.cross(offset, axis)) / (axis @ axis)
    if not (abs(along) < 0.5 and 0.15 < across < 1):
        length = np.linalg.norm(axis)
        raise InputError(
            f"The right ventricle that is to show the septum does not lie beside the left: its centre is "
            f"{across * length:.0f} mm from the long axis and {abs(along) * length:.0f} mm along it.",
            "Give one from the same acquisition, in the same coordinates and units, or give a direction.",
            "right ventricle elsewhere",
        )
    return offset


def mirrored(evidence: str) -> InputError:
    return InputError(
        f"The left ventricle is a mirror image, which swaps its anterior and inferior walls. {evidence}.",
        "Export it again in right-handed coordinates, such as RAS or LPS, and check any `septum` given.",
        "mirrored heart",
    )


def _centre(points: Points, rim: IntArray) -> FloatArray:
    """Of the rim as a curve, however its points are spaced."""
    start, end = points[rim], points[np.roll(rim, -1)]
    return np.average((start + end) / 2, axis=0, weights=np.linalg.norm(end - start, axis=1))
