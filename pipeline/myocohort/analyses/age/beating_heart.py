"""The left ventricle beating as the age model expects."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from myocohort.analyses.age.stored_models import Model, volume_of
from myocohort.analyses.lv.beating import stored_ventricle, typical_subject
from myocohort.arrays import FloatArray, Points, Triangles
from myocohort.geometry.measures import point_areas
from myocohort.motion.model import from_tensor
from myocohort.motion.segments import SEGMENT_NAMES
from myocohort.outputs import words
from myocohort.outputs.blocks import Block, Viewer
from myocohort.outputs.figures.colours import Scale
from myocohort.outputs.figures.figure import Figure
from myocohort.outputs.figures.parts import Landmark, Places, SurfaceView
from myocohort.outputs.figures.surfaces import Thinned, view_from
from myocohort.outputs.results import Results

_AGES = 5
_POINTS_IN_ALL = 1000
_MOST_MODELS = 6
_STRAIN = "Area strain of the endocardium (%)"
# The anatomical frame has x toward the septum, y toward the anterior wall and z toward the base.
_VIEWS = {
    "From the anterior wall": view_from((0, 1, 0)),
    "From the inferior wall": view_from((0, -1, 0)),
    "From the apex": view_from((0, 0, -1), (0, 1, 0)),
}
_SIDES = {
    "anterior wall": (0, 1, 0),
    "inferior wall": (0, -1, 0),
    "septum": (1, 0, 0),
    "lateral wall": (-1, 0, 0),
    "base": (0, 0, 1),
    "apex": (0, 0, -1),
}


@dataclass(frozen=True)
class _Heart:
    """What the page's viewer shows of one model. `peak` is the time of end-systole.

    `points` is (age, time, point, 3), in the anatomical frame. Area strain is in per cent: `strain` round
    each point, `segments` (age, time, segment), and `whole` (age, time).
    """

    label: str
    digits: int
    ages: list[float]
    points: Points
    strain: FloatArray
    whole: FloatArray
    segments: FloatArray
    places: Places
    phases: list[float]
    peak: int
    triangles: Triangles
    landmarks: Sequence[Landmark]


def beating_blocks(results: Results, models: list[Model]) -> list[Block]:
    """For the models that have a subject with meshes to lend its anatomy."""
    motion = results["motion"]
    meshed = (motion("route") != "cine") & ~results.pooled
    lenders = [
        (model, typical_subject(motion.dataset, results.names(rows)))
        for model in models
        if len(rows := model.members.rows[meshed[model.members.rows]])
    ][:_MOST_MODELS]
    if not lenders:
        return []
    hearts = [_beating(results, model, subject, _POINTS_IN_ALL // len(lenders)) for model, subject in lenders]
    what, at_peak = models[0].what, np.concatenate([each.strain[:, each.peak].ravel() for each in hearts])
    lent = words.listed(f"{subject} for {model.who}" for model, subject in lenders)
    caption = (
        f"The endocardium of a subject of typical size ({lent}), moved as the model expects at each {what}, "
        "within the range that was studied. It compares different people; it does not follow anyone over "
        "time. The model smooths the motion, so its strain is a little weaker than the meshes' own."
    )
    caption = " ".join([caption, *(model.assumption for model, _ in lenders)]).strip()
    data = {
        "what": words.capital(what),
        "unit": models[0].unit,
        "scale": Scale.of_strain(_STRAIN, at_peak, 98),
        "views": {name: view.tolist() for name, view in _VIEWS.items()},
        "sides": _SIDES,
        "hearts": hearts,
    }
    viewer = Viewer("lv", f"The beating left ventricle against {what}", caption, lambda: data)
    return [viewer, _change([model for model, _ in lenders], hearts)]


def _change(models: list[Model], hearts: list[_Heart]) -> Figure:
    changes, panels = [each.strain[-1, each.peak] - each.strain[0, each.peak] for each in hearts], []
    for model, each, change in zip(models, hearts, changes, strict=True):
        ages = f"{words.interval(each.ages[0], each.ages[-1], model.digits)} {model.unit}"
        panels += [
            SurfaceView(
                f"{each.label}, {ages}: {side.lower()}",
                each.points[0, 0],
                each.triangles,
                view,
                change,
                landmarks=each.landmarks,
                places=each.places,
                sides=_SIDES,
            )
            for side, view in _VIEWS.items()
        ]
    caption = (
        f"The expected end-systolic area strain at the highest {models[0].what} less that at the lowest. "
        "It is an estimate without an interval, and small patches are likely to be noise."
    )
    shown = np.concatenate(changes * len(_VIEWS))
    scale = Scale.centred("Change of area strain (percentage points)", shown, 99)
    return Figure(
        "age-change", f"How contraction changes with {models[0].what}", caption, panels, len(_VIEWS), scale
    )


def _beating(results: Results, model: Model, subject: str, most_points: int) -> _Heart:
    ventricle = stored_ventricle(results.store, subject, endocardium_only=True)
    thinned = Thinned.of(ventricle.points, ventricle.triangles, most_points)
    least, most = model("response_range").tolist()
    rest, ages = ventricle.points[thinned.kept], np.linspace(least, most, _AGES)
    times = np.union1d(0, np.arange(model.peak % 2, len(model("time")), 2))
    motions = model.motion(ages, volume_of(results["motion"].dataset, subject))
    moved = [ventricle.anatomy.carry(from_tensor(each[..., times]), rest) for each in motions]
    points, segment = ventricle.frame.to_local(np.array(moved)), ventricle.segment[thinned.kept] - 1
    areas = np.array([[point_areas(each, thinned.triangles) for each in cycle] for cycle in points])
    local = ventricle.frame.to_local(rest)
    middle = np.abs(local[:, 2]) / ventricle.frame.length
    marks = {
        "apex": -local[:, 2],
        "septum": local[:, 0] - 100 * middle,
        "anterior": local[:, 1] - 100 * middle,
    }
    return _Heart(
        label=model.members.label,
        digits=0 if model.response == "age" and most - least > 10 else model.digits,
        ages=ages.tolist(),
        points=points,
        strain=_strain(areas),
        whole=100 * (areas.sum(axis=-1) / areas[0, 0].sum() - 1),
        segments=_strain(areas @ np.eye(len(SEGMENT_NAMES))[segment]),
        places=Places([f"{name} segment" for name in SEGMENT_NAMES], segment),
        phases=model("time")[times].tolist(),
        peak=times.tolist().index(model.peak),
        triangles=thinned.triangles,
        landmarks=[Landmark(name, [int(score.argmax())]) for name, score in marks.items()],
    )


def _strain(areas: FloatArray) -> FloatArray:
    """From (age, time, ...). What thinning has left without a triangle has none."""
    return 100 * (areas / np.where(areas[:, :1] > 0, areas[:, :1], np.nan) - 1)
