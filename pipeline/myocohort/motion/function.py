"""What a tracked surface shows by itself, without any model: its strain, MAPSE and twist."""

import numpy as np
from scipy.spatial.transform import Rotation

from myocohort.arrays import FloatArray, Points, Triangles
from myocohort.geometry.measures import area_vectors, point_areas, rim_centre, rim_length, unit
from myocohort.geometry.topology import find_rims
from myocohort.motion.frame import AnatomicalFrame
from myocohort.motion.segments import APICAL, BASAL, means_by_share, membership
from myocohort.motion.strain import wall_directions


def endocardial_function(
    frame: AnatomicalFrame, tracks: Points, triangles: Triangles, ed: int, es: int
) -> dict[str, FloatArray | float]:
    """Variables of the group `motion`, for a surface that is open at the mitral valve.

    `tracks` is (frame, point, 3), in mm in world coordinates. Strain is engineering strain, a fraction, as a
    mean by area at end-diastole. The excursion is in mm, and twist in degrees.
    """
    tracks = frame.to_local(tracks)
    rest, vectors = tracks[ed], area_vectors(tracks[ed], triangles)
    areas = np.linalg.norm(vectors, axis=1)
    along, across = _strains(tracks, triangles, ed, wall_directions(unit(vectors)).swapaxes(0, 1))
    shares = membership(rest[triangles].mean(axis=1), frame.length).T * areas

    mitral = max(find_rims(triangles), key=lambda rim: rim_length(rest, rim))
    lengths = np.linalg.norm(
        rim_centre(tracks[[ed, es]], mitral) - tracks[[ed, es], rest[:, 2].argmin()], axis=1
    )
    of_points = point_areas(rest, triangles)[:, None] * membership(rest, frame.length)
    return {
        "endocardial_longitudinal_strain": means_by_share(shares, along),
        "global_endocardial_longitudinal_strain_curve": means_by_share(areas, along),
        "global_endocardial_circumferential_strain_curve": means_by_share(areas, across),
        "mitral_excursion": lengths[0] - lengths[1],
        "twist": _twist(rest, tracks[es], of_points),
    }


def ring_and_meridian_strain(tracks: Points, triangles: Triangles, ed: int) -> FloatArray:
    """The relative change of the summed length of a surface's rings, and of its meridians: (2, frame).

    `tracks` is in anatomical coordinates. Rings and meridians are the lines of equal height and of equal
    azimuth at end-diastole. A triangle of area A and normal n holds A n x grad f of the lines of equal f.
    """
    vectors, centres = area_vectors(tracks[ed], triangles), tracks[ed, triangles].mean(axis=1)
    azimuth = np.cross((0, 0, 1), centres) / np.maximum(
        np.sum(centres[:, :2] ** 2, axis=1, keepdims=True), 1e-9
    )
    lines = np.stack([np.cross(vectors, (0, 0, 1)), np.cross(vectors, azimuth)], axis=1)
    lengths = np.linalg.norm(lines, axis=-1)
    return np.einsum(
        "td,dtf->df", lengths / lengths.sum(axis=0), _strains(tracks, triangles, ed, unit(lines))
    )


def _strains(tracks: Points, triangles: Triangles, ed: int, directions: FloatArray) -> FloatArray:
    """|J h| - 1, (direction, triangle, frame), for unit `directions` (triangle, direction, 3).

    A direction is a sum a e + b f of two edges, and J takes it to the same sum of the moved edges.
    """
    corners = np.ascontiguousarray(np.moveaxis(tracks, 0, -1)).take(triangles, axis=0)
    edges = corners[:, 1:] - corners[:, :1]
    rest = np.ascontiguousarray(edges[..., ed])
    amounts = directions @ rest.mT @ np.linalg.inv(rest @ rest.mT + 1e-12 * np.eye(2))
    carried = (amounts @ edges.reshape(len(edges), 2, -1)).reshape(*directions.shape, -1)
    return np.sqrt(np.einsum("tdif,tdif->tdf", carried, carried)).swapaxes(0, 1) - 1


def _twist(rest: Points, moved: Points, shares: FloatArray) -> float:
    """How far the apical ring turns against the basal one, anticlockwise as seen from the apex."""

    def turn(weights: FloatArray) -> Rotation:
        after, before = (each - np.average(each, axis=0, weights=weights) for each in (moved, rest))
        return Rotation.align_vectors(after, before, weights)[0]

    apical, basal = (turn(shares[:, ring].sum(axis=1)) for ring in (APICAL, BASAL))
    return -(basal.inv() * apical).as_rotvec(degrees=True)[2]
