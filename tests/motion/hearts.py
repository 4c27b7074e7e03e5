"""Left ventricles to test with: simulated ones, altered as exports are, and the real patient's."""

from functools import cache

import numpy as np
from scipy.spatial.transform import Rotation

from myocohort.analyses.lv.route import LeftRoute
from myocohort.analyses.lv.settings import MotionSettings
from myocohort.geometry.cycle import Stated
from myocohort.inputs.frame_files import find_frames
from myocohort.inputs.mesh_sequence import read_sequence
from myocohort.inputs.meshes.writing import vtp_bytes
from myocohort.motion.frame import anatomical_frame
from myocohort.motion.meshes.outer_wall import OutwardSurface
from myocohort.motion.meshes.ventricle import Tracked, prepare
from myocohort.motion.wall import Wall
from myocohort.simulate.anatomy import APEX, BASE
from myocohort.simulate.heart import Heart
from myocohort.simulate.surfaces import reference_surface

HEART = Heart()
SEPTUM = (1.0, 0.0, 0.0)
DEFAULTS = MotionSettings()
FRAME = anatomical_frame(np.array([0, 0, APEX]), np.array([0, 0, BASE]), SEPTUM)
TURN, SHIFT = Rotation.from_rotvec([0.7, -1.9, 0.4]).as_matrix(), np.array([120.0, -45.0, 310.0])


def tracked(name="lv_endo", phases=None, heart=HEART, coarse=False):
    """By default, end-diastole and end-systole."""
    surface = reference_surface(name, coarse)
    phases = [0, heart.cycle.end_systole] if phases is None else phases
    return Tracked(heart.place(surface.points, np.asarray(phases)), surface.triangles)


def cycle(frames, start=0):
    return (np.arange(frames) + start) % frames / frames


def wall(solid=False):
    """The reference heart's vertices, whose coordinates are anatomical."""
    surfaces = map(reference_surface, ("lv_endo", "lv_epi")[: 1 + solid])
    sheets = [OutwardSurface.of(surface.points, surface.triangles) for surface in surfaces]
    parts = (
        np.concatenate([getattr(each, name) for each in sheets]) for name in ("points", "areas", "normals")
    )
    return Wall.of(FRAME, *parts, solid=solid)


def smooth_matrices(seed, spread=0.04):
    """A contraction of the usual size, different in each segment."""
    random = np.random.default_rng(seed)
    common = np.array([[-0.3, 0.05, 0, 1], [-0.05, -0.3, 0, -1], [0, 0, -0.17, -7]])
    return common + random.normal(0, spread, (17, 3, 4)) * (1, 1, 1, 20)


def fitted(*surfaces, septum=SEPTUM, **frames):
    prepared = prepare(*surfaces, septum=septum, stated=Stated(**frames))
    return LeftRoute(prepared).variables(DEFAULTS)


def moved(surface, turn=TURN, shift=SHIFT):
    return Tracked(surface.points @ turn.T + shift, surface.triangles)


def mirrored(surface):
    return moved(surface, np.diag([1, -1, 1]), 0)


def with_hole(surface, azimuth=41, height=33, radius=9):
    """By default, an aortic valve. The surface is in the reference heart's coordinates."""
    rest = surface.points[0]
    around = np.angle(np.exp(1j * (np.arctan2(rest[:, 1], rest[:, 0]) - np.radians(azimuth))))
    away = np.hypot(around * np.hypot(rest[:, 0], rest[:, 1]), rest[:, 2] - height)
    return Tracked(surface.points, surface.triangles[away[surface.triangles].mean(axis=1) > radius])


def subdivided(name, chosen=lambda centres: np.ones(len(centres), bool), times=1):
    """The same heart, with a new point in the middle of each chosen triangle."""
    surface = reference_surface(name)
    points, triangles = surface.points, surface.triangles
    for _ in range(times):
        centres = points[triangles].mean(axis=1)
        split = chosen(centres)
        new = len(points) + np.arange(split.sum())
        thirds = [np.column_stack([triangles[split][:, [i, (i + 1) % 3]], new]) for i in range(3)]
        points, triangles = np.vstack([points, centres[split]]), np.vstack([triangles[~split], *thirds])
    return Tracked(HEART.place(points, np.array([0, HEART.cycle.end_systole])), triangles)


def bulging(epicardium, millimetres, still):
    """Pushed out at the septum; if `still`, that part does not move with the left ventricle."""
    rest = epicardium.points[0]
    inside = (rest[:, 0] > 0.7 * np.abs(rest[:, 1])) & (rest[:, 2] > -35)
    points = epicardium.points.copy()
    if still:
        points[:, inside] = rest[inside]
    points[:, inside, 0] += millimetres
    return Tracked(points, epicardium.triangles), inside


@cache
def patient(shared):
    """The endocardium, the epicardium of both ventricles, and the right ventricle."""
    names = ("LV_ENDOCARDIAL", "EPICARDIAL", "RV_ENDOCARDIAL")
    read = (read_sequence(find_frames(f"{shared}/data/bivme-patient/*_{name}_*.vtk")) for name in names)
    return tuple(Tracked(each.points, each.triangles) for each in read)


def write_frames(folder, surface, stem="lv"):
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{stem}_{frame}.vtp" for frame in range(len(surface.points))]
    for path, points in zip(paths, surface.points, strict=True):
        path.write_bytes(vtp_bytes(points, surface.triangles))
    return [str(path) for path in paths]
