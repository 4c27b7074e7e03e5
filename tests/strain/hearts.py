"""Right ventricles to test with, and the ways in which exports of one heart differ."""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy.spatial.transform import Rotation

from myocohort.analyses.rv.route import OnTemplate, RightRoute
from myocohort.analyses.rv.stored_template import rv_labels
from myocohort.analyses.rv.variables import RV
from myocohort.geometry.cycle import Stated
from myocohort.geometry.locating import Locator
from myocohort.inputs.frame_files import find_frames
from myocohort.inputs.mesh_sequence import read_sequence
from myocohort.inputs.meshes.writing import vtp_bytes
from myocohort.simulate.cohort import simulate_subject
from myocohort.simulate.design import Design
from myocohort.simulate.heart import Heart
from myocohort.simulate.surfaces import right_ventricle_mesh
from myocohort.strain.directions import longitudinal_directions
from myocohort.strain.mapping.template import map_wall
from myocohort.strain.regions import region_members, regional_strain
from myocohort.strain.rest import Rest
from myocohort.strain.ventricle import Landmarks, strain_along

TURN = Rotation.from_rotvec([0.4, -1.1, 2.0]).as_matrix()


def simulated(index=0, frames=5):
    """Points (frame, point, 3) and triangles of a coarse simulated ventricle."""
    subject = simulate_subject(Design(lv=False, coarse=True, frames=frames), index)
    return subject.tracked("rv").astype(float), np.array(subject.surface("rv").triangles, np.int64)


@cache
def patient(shared):
    found = read_sequence(find_frames(f"{shared}/data/bivme-patient/patient1_RV_ENDOCARDIAL_*.vtk"))
    return found.points, found.triangles


@cache
def tomtec(shared):
    """The larger shape first."""
    names = (f"{shared}/data/tomtec-template/synthetic_{name}.vtk" for name in ("es", "ed"))
    found = [read_sequence(find_frames(name)) for name in names]
    return np.concatenate([each.points for each in found]), found[0].triangles


def rewound(triangles, random):
    """In another order, each from any corner and in either sense."""
    return random.permuted(random.permutation(triangles), axis=1)


def renumbered(points, triangles, random):
    """Also gives each point's new number."""
    new = random.permutation(points.shape[1])
    return points[:, np.argsort(new)], new[triangles], new


def untidy(points, triangles, random):
    """With three unused points in front, copies of the points along a seam, and triangles of no area."""
    count = points.shape[1]
    patch = points[0, triangles, 0].mean(axis=1) > np.median(points[0, :, 0])
    split = np.where(patch[:, None], triangles + count, triangles)
    a, b, _ = triangles[~patch][0]
    split = np.r_[split, [[a, a, b], [a, b, b + count]], split[:1]]
    seam = np.isin(split - count, triangles[~patch])
    split = np.where((split >= count) & ~seam, split - count, split)
    return np.concatenate([points[:, :3] + 7, points, points], axis=1), rewound(split + 3, random)


def closed(points, triangles, rims):
    """With a fan over each rim. The fans' centres are the last points."""
    centres = np.stack([points[:, rim].mean(axis=1) for rim in rims], axis=1)
    fans = [np.c_[rim, np.roll(rim, 1), np.full(len(rim), points.shape[1] + i)] for i, rim in enumerate(rims)]
    return np.concatenate([points, centres], axis=1), np.concatenate([triangles, *fans])


def warped(points, random):
    """A smooth change of shape, and of how much the heart contracts."""
    waves, phases = random.normal(size=(3, 3)) / 50, random.uniform(0, 6, 3)
    moving = points[0] + random.uniform(0.8, 1.1) * (points - points[0])
    return (moving + 2 * np.sin(moving @ waves + phases)) @ Rotation.random(rng=random).as_matrix()


def write_frames(folder, points, triangles):
    folder.mkdir(parents=True, exist_ok=True)
    for number, frame in enumerate(points):
        (folder / f"rv_{number}.vtp").write_bytes(vtp_bytes(frame, triangles))
    return folder


def analyse(points, triangles, stated=None, landmarks=None):
    """The route, taken as far as the strain."""
    route = RightRoute.of(points, triangles, stated or Stated(), landmarks)
    assert route.strain.fields.size
    return route


def wall_strain(wall, points, ed_frame):
    """On a wall whose landmarks are known."""
    rest = Rest.of(wall, points[ed_frame])
    return strain_along(rest, points, longitudinal_directions(rest))


def on_template(points, triangles, template):
    """The variables of a ventricle that alone has its mesh."""
    prepared = RightRoute.of(points, triangles, Stated()).prepared
    opened = Landmarks().opened(prepared)
    mapped = map_wall(template, opened, prepared["ed_points"][opened.kept], prepared["triangles"])
    route = RightRoute(prepared, OnTemplate(template, mapped, mapped.wall.kept))
    return RV.of_one(rv_labels(template, len(points)) | route.variables(None, template.shape))


def regional(analysed):
    """(measure, definition, region, frame)."""
    zones = analysed.placed.template.zones
    return regional_strain(
        analysed.strain.fields,
        region_members(zones.point_zone, zones.septal),
        analysed.strain.point_area,
    )


@cache
def second_patient(shared):
    found = np.load(f"{shared}/data/bivme-patient2/patient2.npz")
    return found["rv"], found["rv_cells"]


@cache
def mesh_of(count):
    """The simulator's reference ventricle on a mesh of so many points."""
    return right_ventricle_mesh(count, round(0.85 * count**0.5), round(0.56 * count**0.5))


def remeshed(count, index=0, **design):
    """A simulated heart at end-diastole and end-systole, without noise, on a mesh of so many points."""
    heart = simulate_subject(Design(lv=False, sites=1, **design), index).heart
    return heart.place(mesh_of(count).points, [0, heart.cycle.end_systole]), mesh_of(count).triangles


def buckled(count):
    """A ventricle that is bent into an S, which no template fits."""
    points = Heart().place(mesh_of(count).points, [0, 0.35])
    return points + np.sin(points[..., 2:] / 13) * [0, 40, 0], mesh_of(count).triangles


def template_of(points, triangles):
    """In the ventricle's own axes."""
    route = RightRoute.of(points, triangles, Stated())
    return replace(route.placed.template, shape=route.rest.points.astype(float))


def nearest_places(template, points):
    """The places on a template's wall that are nearest some points, whichever way they face."""
    return Locator(template.shape, template.wall.triangles).nearest(points, np.zeros_like(points))
