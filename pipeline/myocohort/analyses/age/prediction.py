"""The stored models applied to new subjects, with the training cohort's alignment, scaling and sites."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import TypedDict

import numpy as np
import xarray as xr

from myocohort.analyses.age.design import ANALYSIS, EVERYONE, NO_GROUP
from myocohort.analyses.age.stored_models import model_named
from myocohort.analyses.age.variables import AGE
from myocohort.analyses.cine.settings import CineSettings
from myocohort.analyses.lv.cohort import FITS
from myocohort.analyses.lv.settings import MotionSettings
from myocohort.arrays import Arrays, FloatArray
from myocohort.cohort.columns import cell
from myocohort.errors import InputError
from myocohort.inputs.study import Study
from myocohort.inputs.subject import Subject
from myocohort.inputs.table.columns import known_spelling
from myocohort.motion.size import resized, shortening_is_assumed, tracked_sizes
from myocohort.motion.timing import align
from myocohort.regression.analysis.cine_correction import CineCorrection
from myocohort.regression.variants import stack
from myocohort.stages.stage import Run, SetAside
from myocohort.store.groups import open_group

_USED = (
    *("coefficient", "intercept", "site_coefficient", "site_intercept", "covariate_coefficient"),
    *("site_subjects", "site_route", "site_name", "peak_phase", "standard_volume", "response_range"),
    *("size_slope", "size_mean", "size_range", "mean_motion", "error", "baseline_error", "beats_baseline"),
)


class PredictedSubject(TypedDict):
    """One subject by one model. `predicted` has each response."""

    subject: str
    model: str
    predicted_age: float | None
    predicted: dict[str, float]
    site_known: bool
    notes: list[str]


class ModelError(TypedDict):
    model: str
    response: str
    error: float
    baseline_error: float
    beats_baseline: bool


class Predictions(TypedDict):
    predictions: list[PredictedSubject]
    models: list[ModelError]
    cautions: list[str]
    set_aside: list[dict[str, str]]


class StoredModels:
    """A store's age models; or, with `group`, that one for everybody."""

    def __init__(self, store: str, group: str | None = None) -> None:
        stored = open_group(store, AGE.name, chunks=None)
        self._models = stored[[name for name in _USED if name in stored]].load()
        self._names: list[str] = self._models["model"].values.tolist()
        self._trained = stored["subject_model"].to_series()
        self._forced = None if group is None else model_named(group, self._names)

    def study_of(self, study: Study, subjects: tuple[Subject, ...]) -> Study:
        """New subjects, to be fitted as the training subjects were, whatever the study file says by now."""
        if not any(each.lv_endo or each.cine for each in subjects):
            raise InputError(
                "The table names no left ventricle.", "Give a column lv_endo, or cine and labels."
            )
        as_trained = {
            "motion": MotionSettings(**self._models.attrs["motion_settings"]),
            "cine": CineSettings(**self._models.attrs["cine_settings"]),
        }
        return replace(study, settings=study.settings.model_copy(update=as_trained), subjects=subjects)

    def predict(self, run: Run) -> Predictions:
        """From a run that has fitted the new subjects' motion."""
        fitted = {name: result for stage in FITS for name, result in run.results.get(stage, {}).items()}
        predictions, set_aside = [], list(run.set_aside)
        for subject in (each for each in run.study.subjects if each.name in fitted):
            try:
                predictions += list(self._predictions(subject, fitted[subject.name].load()))
            except InputError as fault:
                set_aside.append(SetAside.of(subject.name, ANALYSIS, fault))
        used = self._models.sel(model=sorted({each["model"] for each in predictions}))
        table = used[["error", "baseline_error", "beats_baseline"]].to_dataframe().reset_index()
        cautions = [
            f"The model {each.model} was not shown to predict {each.response} better than its baseline: its "
            "predictions say little about a subject's motion."
            for each in table.itertuples()
            if not each.beats_baseline
        ]
        told = fitted.keys() | {entry.subject for entry in set_aside}
        if absent := [each.name for each in run.study.subjects if each.name not in told]:
            cautions.append(f"Excluded, or without a left ventricle: {', '.join(absent)}.")
        return {
            "predictions": predictions,
            "models": table.to_dict("records"),
            "cautions": cautions,
            "set_aside": [asdict(entry) for entry in set_aside],
        }

    def _predictions(self, subject: Subject, motion: Arrays) -> Iterator[PredictedSubject]:
        if not np.isfinite(motion["peak_phase"]):
            raise InputError(
                "its frames cover only part of a cycle, or its walls cannot be named.",
                "Export a whole cycle. For a cine without an orientation, state `mirrored` and `septum`.",
                "partial cycle",
            )
        group = known_spelling("group", subject.group or NO_GROUP, self._names)
        own = self._forced or (group if self._models.attrs["by_group"] else EVERYONE)
        for name in [own] if own else self._names:
            model = self._models.sel(model=name)
            site, note = _site(model, subject, str(motion["stratum"]))
            features = stack(_as_modelled(motion, model), model.attrs["variant"]).ravel()
            coefficient, intercept = (
                model[part].values if site is None else model[f"site_{part}"].values[site]
                for part in ("coefficient", "intercept")
            )
            values = intercept + coefficient.reshape(len(intercept), -1) @ features
            values += _adjustment(model, subject)
            predicted = dict(zip(model["response"].values.tolist(), values.tolist(), strict=True))
            notes = [note] if note else []
            notes += [] if own else ["Its group has no model of its own, so each model is applied."]
            if self._trained.get(subject.name) == name:
                notes.append("A subject of this name trained the model, which may flatter the prediction.")
            for response, (low, high) in zip(predicted, model["response_range"].values, strict=True):
                if not low <= predicted[response] <= high:
                    notes.append(
                        f"The predicted {response} is outside the model's range, {low:g} to {high:g}."
                    )
            yield {
                "subject": subject.name,
                "model": name,
                "predicted_age": predicted.get("age"),
                "predicted": predicted,
                "site_known": site is not None,
                "notes": notes,
            }


def _as_modelled(motion: Arrays, model: xr.Dataset) -> FloatArray:
    """(affine, region, time): one subject's motion, treated as those were that the model learnt from."""
    aligned = align(motion["unaligned_polyaffine"], motion["peak_phase"], float(model["peak_phase"]))
    standard = resized(aligned, motion["end_diastolic_volume"], model["standard_volume"].values)[None]
    sizes, assumed = tracked_sizes(motion)[None], shortening_is_assumed(motion)[None]
    return CineCorrection.of(model).apply(standard, sizes, assumed)[0]


def _site(model: xr.Dataset, subject: Subject, route: str) -> tuple[int | None, str]:
    """The place of the subject's site among the model's, or else what that means for the prediction."""
    met = np.flatnonzero((model["site_subjects"].values > 0) & (model["site_route"].values == route))
    names = {model["site_name"].values[index]: int(index) for index in met}
    if (name := known_spelling("site", subject.site or "", names)) is not None:
        return names[name], ""
    if not names:
        return (
            None,
            f"The model has seen no motion by this route ({route}). No correction; do not rely on it.",
        )
    where = f"The model has not seen site {subject.site} ({route})" if subject.site else "No site is given"
    return None, f"{where}, so no site correction was made."


def _adjustment(model: xr.Dataset, subject: Subject) -> FloatArray:
    """What the subject's covariates add to each response."""
    added = np.zeros(model.sizes["response"])
    for column in model.attrs["covariate_columns"]:
        slopes = model["covariate_coefficient"].dropna("covariate")
        labels, value = slopes["covariate"].values.tolist(), cell(subject, column)
        levels = [label.partition("=")[2] for label in labels if label.startswith(f"{column}=")]
        text = f"{value:g}" if isinstance(value, float) else value or NO_GROUP
        if column in labels and isinstance(value, float):
            added += value * slopes.sel(covariate=column).values
        elif (level := known_spelling(column, text, levels)) is not None:
            added += slopes.sel(covariate=f"{column}={level}").values
        else:
            raise InputError(
                f"the model is adjusted for {column}, which is {'empty' if value is None else repr(value)}.",
                f"Give one of {', '.join(levels)}."
                if levels
                else "Give a number in every cell of the column.",
                "unusable covariate",
            )
    return added
