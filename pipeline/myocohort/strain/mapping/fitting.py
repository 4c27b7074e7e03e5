"""Laying one form on another: by an affine map, then by bending, and then by ever more local changes."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from myocohort.arrays import FloatArray, Points
from myocohort.geometry.locating import SurfacePlaces
from myocohort.geometry.measures import area_vectors, point_normals, triangle_areas, unit
from myocohort.strain.mapping.form import Form, ring_weights, way_round

# Beside the whole wall's weight of 1.
_APEX_WEIGHT, _RIMS_WEIGHT, _HELD = 0.02, 0.2, 100.0
_AFFINE_ROUNDS, _BENDING_ROUNDS = 3, 9
_REACHES, _LAST_REACH, _ROUNDS = (0.14, 0.07), 0.03, 2
_CRUSHED, _MOST_OPENINGS = 0.15, 30


@dataclass(frozen=True)
class Stretched:
    """A form's `points` under the affine map that fits it to `onto`, and the RMS `misfit` that remains."""

    onto: Form
    points: Points
    misfit: float


def stretch(form: Form, onto: Form) -> Stretched:
    """Apex is drawn to apex, rim to rim, and each other point to what is most like it."""
    spread, wanted = (np.sqrt(each.shares @ each.points**2) for each in (form, onto))
    return _fitted(form, onto, form.points * wanted / spread, _AFFINE_ROUNDS, bending=False)


def _fitted(form: Form, onto: Form, points: Points, rounds: int, bending: bool) -> Stretched:
    """Matching and least squares in turn. With `bending`, the crescent can also open or close, as it does
    when a septum flattens: y gains a term in x squared."""
    affine = np.c_[form.points, np.ones(len(points))]
    bases = affine, np.c_[affine, form.points[:, 0] ** 2] if bending else affine, affine
    weights = _weights(form, _RIMS_WEIGHT / sum(map(len, form.rims)))
    for _ in range(rounds):
        goals = _with_landmarks(form, onto, _matches(form, points, onto), _on_rims(form, points, onto))
        points = np.column_stack(
            [
                basis @ np.linalg.solve(basis.T * weights @ basis, basis.T * weights @ goal)
                for basis, goal in zip(bases, goals.T, strict=True)
            ]
        )
    return Stretched(onto, points, float(np.sqrt(weights @ ((goals - points) ** 2).sum(axis=1))))


def settle(form: Form, start: Stretched) -> SurfacePlaces:
    """Where each point of the form comes to lie on the other. The rims are held on the rims throughout."""
    onto, triangles = start.onto, form.wall.triangles
    points = _fitted(form, onto, start.points, _BENDING_ROUNDS, bending=True).points
    weights, on_rims = _weights(form, _HELD), _on_rims(form, points, onto)

    def toward(goals: Points, start: Points, reach: float) -> Points:
        return start + form.smoothed(_with_landmarks(form, onto, goals, on_rims) - start, weights, reach)

    def nearest(points: Points) -> SurfacePlaces:
        return onto.locator.nearest(points, point_normals(points, triangles))

    points = toward(points, points, _REACHES[0])
    for reach in _REACHES:
        before = points
        for _ in range(_ROUNDS):
            points = toward(_matches(form, points, onto), before, reach)
    for _ in range(_ROUNDS):
        points = toward(nearest(points).carry(onto.points), points, _LAST_REACH)
    places = nearest(points)
    rims = np.concatenate(form.rims)
    places.corners[rims], places.weights[rims] = on_rims.corners, on_rims.weights
    _unfold(form, onto, places)
    return places


def area_ratios(form: Form, onto: Form, places: SurfacePlaces) -> FloatArray:
    """Each triangle's area where it lies on the other form, over its own: negative where it is folded over.

    A triangle with all its corners on a rim has the area that the rim's curve gives it, and counts as 1.
    """
    triangles = form.wall.triangles
    outward = unit(places.carry(onto.normals)[triangles].sum(axis=1))
    laid = np.einsum("ti,ti->t", area_vectors(places.carry(onto.points), triangles), outward)
    on_rim = np.isin(triangles, np.concatenate(form.rims)).all(axis=1)
    return np.where(on_rim, 1, laid / triangle_areas(form.points, triangles))


def _unfold(form: Form, onto: Form, places: SurfacePlaces) -> None:
    """Open crushed and folded triangles, in place: their corners move away from the opposite sides."""
    triangles, count = form.wall.triangles, len(form.points)
    free = ~np.isin(np.arange(count), np.concatenate(form.rims))
    areas = triangle_areas(form.points, triangles)
    for _ in range(_MOST_OPENINGS):
        ratios = area_ratios(form, onto, places)
        if not (crushed := ratios < _CRUSHED).any():
            return
        points, normals, corners = places.carry(onto.points), places.carry(onto.normals), triangles[crushed]
        opposite = points[corners[:, [2, 0, 1]]] - points[corners[:, [1, 2, 0]]]
        slopes = free[corners, None] * np.cross(unit(normals[corners].sum(axis=1))[:, None], opposite) / 2
        lacking = (2 * _CRUSHED - ratios[crushed]) * areas[crushed]
        steps = slopes * (lacking / ((slopes**2).sum(axis=(1, 2)) + areas[crushed] / 10))[:, None, None]
        np.add.at(points, corners, steps / np.bincount(corners.ravel())[corners, None])
        loose = np.unique(corners[free[corners]])
        moved = onto.locator.nearest(points[loose], unit(normals[loose]))
        places.corners[loose], places.weights[loose] = moved.corners, moved.weights


def _weights(form: Form, on_rim: float) -> FloatArray:
    weights = form.shares.copy()
    weights[form.wall.apex] += _APEX_WEIGHT
    weights[np.concatenate(form.rims)] = on_rim
    return weights


def _with_landmarks(form: Form, onto: Form, goals: Points, on_rims: SurfacePlaces) -> Points:
    goals = goals.copy()
    goals[form.wall.apex] = onto.points[onto.wall.apex]
    goals[np.concatenate(form.rims)] = on_rims.carry(onto.points)
    return goals


def _matches(form: Form, points: Points, onto: Form) -> Points:
    """For each point, the mean of the point that it chooses and of those that choose it. Without the
    second kind, nothing would be drawn into a bulge of the other form."""
    features = form.features(points)
    chosen = onto.points[onto.tree.query(features)[1]]
    choice = KDTree(features, balanced_tree=False).query(onto.tree.data)[1]
    drawn = np.column_stack([np.bincount(choice, onto.shares * each, len(points)) for each in onto.points.T])
    total = form.shares + np.bincount(choice, onto.shares, len(points))
    return (form.shares[:, None] * chosen + drawn) / total[:, None]


def _on_rims(form: Form, points: Points, onto: Form) -> SurfacePlaces:
    """The points of both rims, spaced by length along the other's, and turned to agree best with `points`."""
    corners, weights = [], []
    for rim, other in zip(form.rims, onto.rims, strict=True):
        way, other_way = way_round(form.points[rim]), way_round(onto.points[other])
        turn = np.angle(np.vdot(_ellipse(points[rim], way), _ellipse(onto.points[other], other_way)))
        position = np.interp((way[:-1] + turn / (2 * np.pi)) % 1, other_way, np.arange(len(other_way)))
        before, part = position.astype(int), position % 1
        corners.append(other[np.c_[before, before + 1, before] % len(other)])
        weights.append(np.c_[1 - part, part, np.zeros(len(rim))])
    return SurfacePlaces(np.concatenate(corners), np.concatenate(weights))


def _ellipse(ring: Points, way: FloatArray) -> FloatArray:
    """The ring's first Fourier coefficient, (3,), which is complex."""
    weights = ring_weights(way)
    return weights * np.exp(2j * np.pi * way[:-1]) @ (ring - weights @ ring)
