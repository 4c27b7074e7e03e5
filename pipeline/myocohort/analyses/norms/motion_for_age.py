"""A new left ventricle beside what the reference group's age model expects."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from myocohort.analyses.age.design import EVERYONE
from myocohort.analyses.age.prediction import StoredModels
from myocohort.arrays import FloatArray
from myocohort.motion.flow import flow
from myocohort.motion.model import Anatomy, from_tensor
from myocohort.motion.segments import REGIONS
from myocohort.motion.size import ALONG_THE_AXIS, shortening_is_assumed
from myocohort.motion.timing import TIMES, align
from myocohort.regression.analysis.trajectory import motion_at
from myocohort.stages.stage import Run
from myocohort.store.groups import is_complete, open_group


@dataclass(frozen=True)
class MotionForAge:
    """`error` is the model's root mean square error, in years. `doubt` says why not to rely on the age.

    `inward` (segment,) is how much farther each segment moves inward than is expected at the subject's age,
    in per cent of the ventricle's radius. It is NaN without an age, or for a route that the model never saw,
    and at the apex of a cine without long axes.
    """

    predicted_age: float
    error: float
    inward: FloatArray
    doubt: str


def motion_for_age(store: str, reference: str | None, run: Run) -> dict[str, MotionForAge]:
    """For the subjects that `run` has fitted, if the store has a model of age for the reference."""
    if not (is_complete(store, "age") and "motion" in run.fingerprints):
        return {}
    models = open_group(store, "age", chunks=None)
    name = reference if models.attrs["by_group"] else EVERYONE
    if name not in models["model"].values.tolist() or "age" not in models["response"].values.tolist():
        return {}
    model, motion = models.sel(model=name), open_group(run.study.store, "motion", chunks=None)
    ages = {each.name: each.age for each in run.study.subjects}
    routes, of_age = model["site_route"].values[model["site_subjects"].values > 0], model.sel(response="age")

    found = {}
    for each in StoredModels(store, name).predict(run)["predictions"]:
        heart, age, predicted = (
            motion.sel(subject=each["subject"]),
            ages[each["subject"]],
            each["predicted"]["age"],
        )
        known, inward = str(heart["stratum"].values) in routes.tolist(), np.full(REGIONS, np.nan)
        if known and age is not None:
            inward = _more_than_expected(heart, model, age)
        doubt = _doubt(of_age, predicted) if known else "the age model has seen no motion by this route"
        found[each["subject"]] = MotionForAge(predicted, float(of_age["error"]), inward, doubt)
    return found


def _doubt(model: xr.Dataset, predicted: float) -> str:
    low, high = model["response_range"].values
    if not model["beats_baseline"]:
        return "the age model was not shown to do better than the mean age"
    return "" if low <= predicted <= high else f"it is outside the model's ages, {low:.1f} to {high:.1f}"


def _more_than_expected(heart: xr.Dataset, model: xr.Dataset, age: float) -> FloatArray:
    """Both motions are taken on the subject's own anatomy, at its size."""
    volume, peak = float(heart["end_diastolic_volume"]), float(model["peak_phase"])
    own = align(heart["unaligned_polyaffine"].values, heart["peak_phase"].values, peak)
    expected, anatomy = motion_at(model, [age], volume)[0], Anatomy.of(heart)
    if assumed := shortening_is_assumed(heart):
        own[ALONG_THE_AXIS] = expected[ALONG_THE_AXIS]
    more = _inward(anatomy, own, peak) - _inward(anatomy, expected, peak)
    return np.append(more[:-1], np.nan) if assumed else more


def _inward(anatomy: Anatomy, polyaffine: FloatArray, phase: float) -> FloatArray:
    """How far each segment's middle has moved into the wall's spheroid, in % of its radius."""
    spheroid, angles = anatomy.weights.spheroid, anatomy.weights.means
    major = spheroid.centre + anatomy.frame.length / 2
    minor = np.sqrt(major**2 - spheroid.focus**2)
    directions = angles / np.linalg.norm(angles, axis=1, keepdims=True)
    middles, outward = directions * (minor, minor, major), directions / (minor, minor, major)
    middles[:, 2] += spheroid.centre
    moved = flow(anatomy.weights, from_tensor(polyaffine)[round(phase * TIMES)], middles) - middles
    return -100 / minor * np.sum(moved * outward, axis=1) / np.linalg.norm(outward, axis=1)
