"""New subjects against the reference group that a store holds. Nothing is fitted to the cohort again."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr

from myocohort.analyses.norms.adjustment import NUMBERS, Person, people_of
from myocohort.analyses.norms.motion_for_age import MotionForAge, motion_for_age
from myocohort.analyses.norms.quantities import CURVES, open_sources, quantities
from myocohort.analyses.norms.reference import FEWEST_SUBJECTS, Expectation, Reference
from myocohort.analyses.norms.scores import labels_of, scores
from myocohort.analyses.norms.section import reference_in_words, region_names, unscored
from myocohort.analyses.norms.variables import NORMS
from myocohort.arrays import FloatArray, Json
from myocohort.errors import InputError
from myocohort.inputs.subject import Subject
from myocohort.measures.registry import MEASURES
from myocohort.outputs import words
from myocohort.outputs.results import Results
from myocohort.stages.stage import Run
from myocohort.statistics.prediction import Prediction
from myocohort.store.groups import open_group

_SMALL_REFERENCE = 40
_MOST_NAMED = 8
_VENTRICLES = {"rv": "right", "lv": "left"}


@dataclass(frozen=True)
class Reading:
    """A subject's values beside the reference's 95 % range, all (feature,). NaN without a reference."""

    value: FloatArray
    expected: FloatArray
    low: FloatArray
    high: FloatArray
    same_route: bool


@dataclass(frozen=True)
class Patient:
    """`scores` is one subject of the group `norms`. `direct_sd` (point,) is of longitudinal strain, in %.

    `cautions` limit the comparison, and `flags` are those of quality control.
    """

    subject: Subject
    reference: str
    measures: dict[str, Reading]
    curves: dict[str, Reading]
    scores: xr.Dataset
    direct_sd: FloatArray | None
    for_age: MotionForAge | None
    cautions: list[str]
    flags: list[str]

    def score(self, kind: str, measure: str) -> float:
        """Its `z` or its `centile`."""
        return float(self.scores[kind].sel(measure=measure))

    @property
    def unusual(self) -> list[str]:
        """The measures outside the range of 95 % of the reference, the farthest first."""
        outside = [each for each in self.measures if abs(self.score("centile", each) - 50) > 47.5]
        return sorted(outside, key=lambda each: -abs(self.score("z", each)))

    @property
    def abnormal(self) -> list[str]:
        """The names of the regions."""
        found = {
            region: self.scores[region].values[self.scores[f"{region}_abnormal"].values].tolist()
            for region in {"zone", "segment"}.intersection(self.scores.dims)
        }
        return region_names(found.get("zone", []), found.get("segment", []))

    def cells(self, name: str) -> tuple[str, str, str]:
        """A measure's value, its 95 % range and its z, as text."""
        reading, digits = self.measures[name], MEASURES[name].digits
        usual = words.interval(reading.low.item(), reading.high.item(), digits)
        return words.number(reading.value.item(), digits), usual, words.number(self.score("z", name))

    def verdicts(self) -> list[str]:
        """What was found, in a sentence or three."""
        scored = sum(np.isfinite(self.score("z", each)) for each in self.measures)
        said = [f"Outside the 95 % range: {len(self.unusual)} of {scored} measures."] if scored else []
        judged = [
            f"{name} ventricle"
            for name, region in (("right", "zone"), ("left", "segment"))
            if f"{region}_p_value" in self.scores and self.scores[f"{region}_p_value"].notnull().any()
        ]
        if self.abnormal:
            said.append(f"Abnormal strain: {words.some_of(self.abnormal, _MOST_NAMED)}.")
        elif judged:
            said.append(f"No region of the {' or the '.join(judged)} is abnormal.")
        if (age := self.for_age) and not age.doubt:
            said.append(
                f"The LV moves like one of age {age.predicted_age:.0f} (typical error {age.error:.0f} years)."
            )
        return said

    def facts(self) -> dict[str, Json]:
        """What `compare --json` prints."""
        return {
            "subject": self.subject.name,
            **{kind: {each: self.score(kind, each) for each in self.measures} for kind in ("z", "centile")},
            "measures": {name: each.value.item() for name, each in self.measures.items()},
            "range": {name: [each.low.item(), each.high.item()] for name, each in self.measures.items()},
            "abnormal_regions": self.abnormal,
            "predicted_age": self.for_age.predicted_age if self.for_age else None,
            "inward_motion_for_age": self.for_age.inward.tolist() if self.for_age else None,
            "cautions": self.cautions,
            "flags": self.flags,
        }


def stored_reference(results: Results) -> Reference:
    norms = results.get(NORMS.name)
    if norms is None or "term" not in norms:
        raise InputError(
            f"{results.store} holds no reference ranges.",
            f"They take {FEWEST_SUBJECTS} or more measured subjects in the reference group. If the study has "
            "them, it was run by an earlier version: run it again.",
            "no reference",
        )
    return Reference.stored(norms.dataset)


def compare_patients(results: Results, reference: Reference, run: Run) -> list[Patient]:
    """Those whom `run` has measured, in a store of its own and with the study's template."""
    if "measures" not in run.fingerprints:
        return []
    subjects, sources, norms = run.study.subjects, open_sources(run.study.store), results[NORMS.name]
    people, nobody = people_of(subjects, sources, reference.terms.meshes), np.zeros(len(subjects), bool)
    matrix = reference.terms.matrix(people)
    expected = {name: reference.expect(each, matrix, nobody) for name, each in quantities(sources).items()}
    scored = xr.Dataset(
        {name: (NORMS[name].dims, each) for name, each in scores(expected, sources).items()},
        labels_of(sources),
    )
    for region in (each for each in ("zone", "segment") if each in scored.dims):
        scored[f"{region}_abnormal"] = scored[f"{region}_p_value"] < norms("limit")
    for_age = motion_for_age(results.store, norms.attrs["reference"], run)
    quality = open_group(run.study.store, "quality", chunks=None)
    members, whom = set(norms("subject")[norms("in_reference")].tolist()), reference_in_words(norms)

    patients = []
    for row, subject in enumerate(subjects):
        own = {name: each for name, each in expected.items() if each.quantity.routes[row]}
        if not own:
            continue
        cautions = [*_cautions(own, row, people[row], reference)]
        if (age := for_age.get(subject.name)) and age.doubt:
            cautions.append(
                f"The predicted age, {words.number(age.predicted_age)}, says little: {age.doubt}."
            )
        if subject.name in members:
            cautions.append(
                "A subject of this name is in the reference. If it is the same, it looks too normal."
            )
        measures = {name: _reading(own[name], row) for name in MEASURES if name in own}
        curves = {label: _reading(own[key], row) for key, label in CURVES.items() if key in own}
        direct_sd = own["rv_map"].quantity.values[row, 0].std(axis=0, ddof=1) if "rv_map" in own else None
        flags = quality["flag_reason"].values[quality["flag_subject"].values == subject.name].tolist()
        patients.append(
            Patient(
                subject, whom, measures, curves, scored.isel(subject=row), direct_sd, age, cautions, flags
            )
        )
    return patients


def _reading(expectation: Expectation, row: int) -> Reading:
    whole = expectation.prediction
    own = Prediction(whole.expected[row], whole.scale[row], whole.degrees[row])
    (low, high), name = own.range(), expectation.quantity.name
    if name in MEASURES and MEASURES[name].plausible[0] >= 0:
        low = np.maximum(low, 0)
    return Reading(
        expectation.quantity.features[row], own.expected, low, high, bool(expectation.same_route[row])
    )


def _cautions(
    own: Mapping[str, Expectation], row: int, person: Person, reference: Reference
) -> Iterator[str]:
    compared = [each for each in own.values() if each.others[row]]
    for side, name in _VENTRICLES.items():
        measured, judged = (
            [each for each in among if each.quantity.ventricle == side] for among in (own.values(), compared)
        )
        if measured and not judged:
            yield f"The reference has too few {name} ventricles to compare with."
        elif lacking := [each.quantity.name for each in measured if not each.others[row]]:
            yield from unscored([each for each in lacking if each in MEASURES])
    if not all(each.same_route[row] for each in compared):
        yield (
            "The reference was measured by another route, as with meshes against cine MRI, or was tracked "
            "with other contours or views. That alone shifts values, so those z-scores are a rough guide, "
            "and no region is judged by them."
        )
    if "rv_zone/0" in own and "rv_map" not in own:
        yield "The right ventricle could not be mapped to the study's template, so it has no map."
    if not compared:
        return
    if (size := int(np.median([each.others[row] for each in compared]))) < _SMALL_REFERENCE:
        yield f"With {size} subjects in the reference, ranges are wide and mild disease can be missed."
    yield from _unadjusted(compared, row, person, reference)


def _unadjusted(
    compared: Sequence[Expectation], row: int, person: Person, reference: Reference
) -> Iterator[str]:
    lacking = {name for each in compared for name, whose in each.adjusted.items() if not whose[row]}
    if unknown := [words.response(name) for name in (*NUMBERS, "sex") if name in lacking]:
        yield f"Not adjusted for {words.listed(unknown)}: this subject or the reference lacks it."
    for name, value, (low, high) in zip(NUMBERS, person.numbers, reference.terms.ranges, strict=True):
        if value < low or value > high:
            yield (
                f"The {words.response(name)}, {value:.3g}, is outside the reference's {low:.3g} to "
                f"{high:.3g}, so the expected values are extrapolated."
            )
    if new_mesh := "rv_site" in lacking and person.mesh not in {"", *reference.terms.meshes}:
        yield "The reference has no right ventricle on this mesh. Other software can shift local strain."
    if "lv_site" in lacking or ("rv_site" in lacking and not new_mesh):
        where = "The reference has too few subjects of this site" if person.site else "No site is given"
        yield (
            f"{where}, so a difference between scanners is in the z-scores, and a region has to stand out "
            "more to be called abnormal."
        )
