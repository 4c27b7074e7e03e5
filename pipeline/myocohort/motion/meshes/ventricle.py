"""One left ventricle's tracked surfaces: prepared once, then fitted with any penalties."""

from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from myocohort.arrays import Arrays, BoolArray, FloatArray, IntArray, Points, Triangles, Values, as_arrays
from myocohort.errors import InputError, about
from myocohort.geometry.cleaning import Surface, clean_surface
from myocohort.geometry.cycle import Stated, end_frames, without_closing_copy
from myocohort.geometry.measures import MM3_PER_ML
from myocohort.geometry.plausibility import require_in_step, require_possible
from myocohort.motion.faces import Faces
from myocohort.motion.fit import fit_cycle, fit_error
from myocohort.motion.frame import AnatomicalFrame
from myocohort.motion.function import endocardial_function
from myocohort.motion.meshes.landmarks import (
    AORTIC_AZIMUTH,
    find_landmarks,
    mirrored,
    orient,
    toward_right_ventricle,
)
from myocohort.motion.meshes.outer_wall import Opposite, OutwardSurface, bulge_azimuth, left_part, septal_part
from myocohort.motion.meshes.patches import coarse_cavity, patch_means, patch_numbers
from myocohort.motion.summary import Cavity, follow, summarise
from myocohort.motion.thickness import between_the_faces
from myocohort.motion.wall import Wall


@dataclass(frozen=True)
class Tracked:
    """A surface as its files have it. `points` is (frame, point, 3), in millimetres."""

    points: Points
    triangles: Triangles


Septum: TypeAlias = Tracked | tuple[float, float, float] | None


@dataclass(frozen=True)
class _Face:
    """The part of one surface that bounds the wall. `beneath` each point is one of the endocardium."""

    surface: Surface
    tracks: Points
    areas: FloatArray
    beneath: IntArray
    kept: BoolArray


def prepare(
    endocardium: Tracked,
    epicardium: Tracked | None = None,
    septum: Septum = None,
    stated: Stated | None = None,
) -> Arrays:
    """Check the surfaces, and reduce them to plain arrays that `fit_ventricle` takes.

    `septum` is a direction, or a right ventricle of the same acquisition. Where that is tracked through the
    same frames and the epicardium wraps it, its septal face completes the wall.

    `points` and `triangles` are the clean endocardium. `tracks`, in anatomical coordinates, `areas` and
    `normals` are the patches'. `surface_*` is the whole wall, with `points` at end-diastole and end-systole
    and `tracks` in every frame. `surface_face` is 0 on the endocardium, 1 on the epicardium and 2 on the
    right ventricle. `on_wall_<face>` tells which of the files' points belong to it.
    """
    given = len(endocardium.points)
    points, stated = without_closing_copy(endocardium.points, stated or Stated())

    def in_step(other: Tracked) -> Tracked:
        return replace(other, points=other.points[: len(points)]) if len(other.points) == given else other

    endocardium, epicardium = in_step(endocardium), epicardium and in_step(epicardium)
    septum = in_step(septum) if isinstance(septum, Tracked) else septum
    with about("endocardium"):
        surface = clean_surface(endocardium.points, endocardium.triangles)
        volumes = surface.volume / MM3_PER_ML
        ed, es = end_frames(volumes, stated.ed_frame, stated.es_frame)
        tracks = endocardium.points[:, surface.file_point]
        require_possible("lv", tracks, surface, stated)
        inner = OutwardSurface.of(tracks[ed], surface.triangles)
        marks = find_landmarks(inner.points, inner.triangles, surface.rims)

    right = septum if isinstance(septum, Tracked) else None
    direction: FloatArray | None
    if right:
        shape = right.points[ed if len(right.points) == len(volumes) else 0]
        direction = toward_right_ventricle(marks.apex, marks.mitral_centre, shape, right.triangles)
    else:
        direction = None if septum is None else np.array(septum)
    frame = orient(marks, direction)

    faces = [
        _Face(surface, tracks, inner.areas, np.arange(len(inner.areas)), np.ones(len(inner.areas), bool))
    ]
    if epicardium:
        faces += _outer_faces(frame, inner, epicardium, septum, ed, len(volumes))
    for name, face in zip(("epicardium", "right ventricle"), faces[1:], strict=False):
        with about(name):
            require_in_step(face.tracks, tracks[:, face.beneath], stated)
    numbers = [patch_numbers(frame.to_local(face.tracks[ed]), frame.length) for face in faces]
    means = [
        (
            patch_means(each, face.areas, face.tracks),
            patch_means(each, face.areas, inner.normals[face.beneath]),
        )
        for each, face in zip(numbers, faces, strict=True)
    ]
    cavity = coarse_cavity(numbers[0], inner.areas, inner.points, inner.triangles, surface.rims)
    aorta = marks.aortic_centre
    whole = _whole_surface(faces, ed, es)
    values: Values = {
        "route": "wall" if epicardium else "endocardium",
        "septum_source": "right ventricle" if right else "aortic rim" if septum is None else "direction",
        "aortic_azimuth": np.nan if aorta is None else np.degrees(frame.azimuth(aorta)),
        "topology": surface.topology,
        "handedness": surface.handedness,
        "shown_unmirrored": septum is not None and aorta is not None and 0 < frame.azimuth(aorta) < np.pi / 2,
        "origin": frame.origin,
        "axes": frame.axes,
        "length": frame.length,
        "ed_frame": ed,
        "es_frame": es,
        "es_stated": stated.es_frame is not None,
        "frame_ms": stated.frame_ms or np.nan,
        "volume": volumes,
        "points": tracks.astype(np.float32),
        "triangles": surface.triangles.astype(np.int32),
        "tracks": frame.to_local(np.concatenate([places for places, _ in means], axis=1)).astype(np.float32),
        "normals": np.concatenate([normals for _, normals in means]),
        "areas": np.concatenate([np.bincount(n, f.areas) for n, f in zip(numbers, faces, strict=True)]),
        "cavity_points": cavity[0],
        "cavity_triangles": cavity[1].astype(np.int32),
        **whole,
    }
    prepared = as_arrays(values)
    wall_of(prepared)
    geometry = {**between_the_faces(frame, faces_of(prepared), es)}
    if np.isfinite(geometry["wall_volume"]) and faces[1].kept.all():
        # An epicardium of the left ventricle alone encloses the wall exactly.
        geometry["wall_volume"] = faces[1].surface.volume[ed] / MM3_PER_ML - volumes[ed]
    return as_arrays(
        {**prepared, **geometry, **endocardial_function(frame, tracks, surface.triangles, ed, es)}
    )


def faces_of(prepared: Arrays) -> Faces:
    tracks, triangles, face = (prepared[f"surface_{part}"] for part in ("tracks", "triangles", "face"))
    return Faces(tracks, triangles, face, int(prepared["ed_frame"]))


def wall_of(prepared: Arrays) -> Wall:
    """Raises InputError if a part of the ventricle is missing."""
    frame = AnatomicalFrame(prepared["origin"], prepared["axes"], float(prepared["length"]))
    points = frame.to_world(prepared["tracks"][prepared["ed_frame"]])
    return Wall.of(
        frame, points, prepared["areas"], prepared["normals"], solid=str(prepared["route"]) == "wall"
    )


def fit_ventricle(prepared: Arrays, alpha: float, beta: float) -> Arrays:
    """The variables of the group `motion` that depend on the model."""
    wall, ed, es = wall_of(prepared), int(prepared["ed_frame"]), int(prepared["es_frame"])
    tracks = np.roll(prepared["tracks"], -ed, axis=0).astype(float)
    volumes = np.roll(prepared["volume"], -ed)
    matrices = fit_cycle(wall, tracks, alpha, beta)
    cavity = Cavity(prepared["cavity_points"], prepared["cavity_triangles"], volumes[0])
    stated = Stated(
        ed, es if prepared["es_stated"] else None, np.nan_to_num(prepared["frame_ms"]).item() or None
    )
    ends = wall.frame.to_local(prepared["surface_points"])
    return {
        **summarise(wall, matrices, follow(wall, matrices), cavity, stated, tracks=tracks, volumes=volumes),
        "fit_error": fit_error(wall, matrices[es - ed], ends, prepared["surface_areas"]),
    }


def _outer_faces(
    frame: AnatomicalFrame, inner: OutwardSurface, epicardium: Tracked, septum: Septum, ed: int, frames: int
) -> list[_Face]:
    if len(epicardium.points) != frames:
        raise InputError(
            f"The epicardium has {len(epicardium.points)} frames, but the endocardium has {frames}.",
            "Give the same frames of both.",
            "frames differ",
        )

    def face(
        tracked: Tracked, surface: Surface, sheet: OutwardSurface, opposite: Opposite, kept: BoolArray
    ) -> _Face:
        tracks = tracked.points[:, surface.file_point[kept]]
        return _Face(surface, tracks, sheet.areas[kept], opposite.nearest[kept], kept)

    def beside(tracked: Tracked, name: str) -> tuple[Surface, OutwardSurface, Opposite]:
        with about(name):
            surface = clean_surface(tracked.points, tracked.triangles)
        sheet = OutwardSurface.of(tracked.points[ed, surface.file_point], surface.triangles)
        return surface, sheet, Opposite.of(sheet, inner)

    surface, sheet, opposite = beside(epicardium, "epicardium")
    bulge = bulge_azimuth(frame, sheet, inner)
    # In a mirror image, the aortic rim puts the septum twice its own azimuth away from the true one.
    if septum is None and bulge is not None and abs(bulge - 2 * AORTIC_AZIMUTH) < AORTIC_AZIMUTH:
        raise mirrored("Its aortic rim lies on the inferior side of the right ventricle in its epicardium")
    kept, wraps_both = left_part(frame, sheet, opposite)
    faces = [face(epicardium, surface, sheet, opposite, kept)]
    if wraps_both and isinstance(septum, Tracked) and len(septum.points) == frames:
        surface, sheet, opposite = beside(septum, "right ventricle")
        if (kept := septal_part(frame, opposite)).any():
            faces.append(face(septum, surface, sheet, opposite, kept))
    return faces


def _whole_surface(faces: list[_Face], ed: int, es: int) -> Arrays:
    triangles, before = [], 0
    for face in faces:
        whole = face.surface.triangles[face.kept[face.surface.triangles].all(axis=1)]
        triangles.append(before + (np.cumsum(face.kept) - 1)[whole])
        before += len(face.areas)
    tracks = np.concatenate([face.tracks for face in faces], axis=1)
    return {
        "surface_tracks": tracks,
        "surface_points": tracks[[ed, es]],
        "surface_triangles": np.concatenate(triangles).astype(np.int32),
        "surface_areas": np.concatenate([face.areas for face in faces]),
        "surface_face": np.repeat(np.arange(len(faces), dtype=np.int8), [len(each.areas) for each in faces]),
        **{
            f"on_wall_{number}": np.append(face.kept, False)[face.surface.point_of]
            for number, face in enumerate(faces)
        },
    }
