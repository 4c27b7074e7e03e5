"""New subjects against the reference group that a store holds. Nothing is fitted to the cohort again."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr

from myocohort.analyses.norms import wording
from myocohort.analyses.norms.adjustment import NUMBERS, Person, people_of
from myocohort.analyses.norms.motion_for_age import MotionForAge, motion_for_age
from myocohort.analyses.norms.quantities import CURVES, open_sources, quantities, segment_strain
from myocohort.analyses.norms.reference import FEWEST_SUBJECTS, Expectation, Reference
from myocohort.analyses.norms.scores import is_abnormal, labels_of, scores
from myocohort.analyses.norms.section import adjusted_for, reference_in_words, unscored
from myocohort.analyses.norms.variables import NORMS
from myocohort.analyses.norms.wording import region_names
from myocohort.arrays import FloatArray, Json
from myocohort.errors import InputError
from myocohort.inputs.subject import Subject
from myocohort.measures.registry import MEASURES
from myocohort.outputs import words
from myocohort.outputs.results import Results
from myocohort.stages.stage import Run
from myocohort.store.groups import is_complete, open_group

_SMALL_REFERENCE = 40


@dataclass(frozen=True)
class Curve:
    """A subject's values beside the reference's 95 % range, all (phase,). NaN without a reference."""

    value: FloatArray
    expected: FloatArray
    low: FloatArray
    high: FloatArray


@dataclass(frozen=True)
class Patient:
    """`scores` is one subject of the group `norms`, and some `measures` have 95 % `intervals`.

    `segments` (strain, segment) and `direct_sd` (point,), of longitudinal strain, are in %. `cine` is the
    subject's part of that group. `cautions` limit the comparison, and `flags` are those of quality control.
    """

    subject: Subject
    reference: str
    adjusted_for: list[str]
    measures: dict[str, float]
    intervals: dict[str, tuple[float, float]]
    curves: dict[str, Curve]
    scores: xr.Dataset
    segments: FloatArray | None
    direct_sd: FloatArray | None
    cine: xr.Dataset | None
    for_age: MotionForAge | None
    cautions: list[str]
    flags: list[str]

    def score(self, kind: str, measure: str) -> float:
        """Such as its `z` or its `centile`."""
        return float(self.scores.variables[kind].values[self.scores.indexes["measure"].get_loc(measure)])

    def range(self, measure: str) -> tuple[float, float]:
        return self.score("range_low", measure), self.score("range_high", measure)

    @property
    def unusual(self) -> list[str]:
        """The measures outside the range of 95 % of the reference, the farthest first."""
        outside = [each for each in self.measures if self.score("outside", each) == 1]
        return sorted(outside, key=lambda each: -abs(self.score("z", each)))

    @property
    def abnormal(self) -> list[str]:
        """The names of the regions."""
        found = {
            region: self.scores[region].values[self.scores[f"{region}_abnormal"].values == 1].tolist()
            for region in {"zone", "segment"}.intersection(self.scores.dims)
        }
        return region_names(found.get("zone", []), found.get("segment", []))

    def cells(self, name: str) -> tuple[str, str, str]:
        """A measure's value with its interval, its 95 % range and its z, as text."""
        digits = MEASURES[name].digits
        value = words.number(self.measures[name], digits)
        value += f" ({words.interval(*self.intervals[name], 0)})" if name in self.intervals else ""
        return value, words.interval(*self.range(name), digits), words.number(self.score("z", name))

    @property
    def in_words(self) -> tuple[list[str], list[str]]:
        """What is abnormal, and what else there is to say."""
        own = {str(name): each.values for name, each in self.scores.variables.items()}
        abnormal, others = wording.verdicts(own, self.measures)
        if (age := self.for_age) and not age.doubt:
            others.append(
                f"The LV moves like one of age {age.predicted_age:.0f} (typical error {age.error:.0f} years)."
            )
        if self.cine is not None:
            others.append(wording.tracking({name: self.cine[name].item() for name in wording.OF_TRACKING}))
        return abnormal, others

    def verdicts(self) -> list[str]:
        return [text for part in self.in_words for text in part]

    def facts(self) -> dict[str, Json]:
        """What `compare --json` prints."""
        return {
            "subject": self.subject.name,
            **{kind: {each: self.score(kind, each) for each in self.measures} for kind in ("z", "centile")},
            "measures": self.measures,
            "intervals": self.intervals,
            "expected": {name: self.score("expected", name) for name in self.measures},
            "range": {name: self.range(name) for name in self.measures},
            "outside": self.unusual,
            "abnormal_regions": self.abnormal,
            "predicted_age": self.for_age.predicted_age if self.for_age else None,
            "inward_motion_for_age": self.for_age.inward.tolist() if self.for_age else None,
            "cautions": self.cautions,
            "flags": self.flags,
        }


def stored_reference(results: Results) -> Reference:
    norms = results.get(NORMS.name)
    if norms is None:
        raise InputError(
            f"{results.store} holds no reference ranges.",
            f"They take {FEWEST_SUBJECTS} or more measured subjects in the reference group.",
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
        p_values = scored[f"{region}_p_value"]
        scored[f"{region}_abnormal"] = p_values.dims, is_abnormal(p_values.values, float(norms("limit")))
    for_age = motion_for_age(results.store, norms.attrs["reference"], run)
    quality = open_group(run.study.store, "quality", chunks=None)
    members, whom = set(norms("subject")[norms("in_reference")].tolist()), reference_in_words(norms)
    covariates = adjusted_for(norms)
    measured, store = sources["measures"].load(), run.study.store
    segments = segment_strain(sources["motion"], measured) if "motion" in sources else None
    cines = open_group(store, "cine", chunks=None) if is_complete(store, "cine") else None

    patients = []
    for row, subject in enumerate(subjects):
        own = {name: each for name, each in expected.items() if each.quantity.routes[row]}
        if not own:
            continue
        cautions = [*_cautions(own, row, people[row], reference, covariates)]
        if (age := for_age.get(subject.name)) and age.doubt:
            cautions.append(
                f"The predicted age, {words.number(age.predicted_age)}, says little: {age.doubt}."
            )
        if subject.name in members:
            cautions.append(
                "A subject of this name is in the reference. If it is the same, its z-scores are too small."
            )
        values = {name: float(measured[name][row]) for name in MEASURES if name in own}
        patients.append(
            Patient(
                subject,
                whom,
                [each for each in covariates if each not in _lacking(own.values(), row)],
                values,
                _intervals(measured.isel(subject=row)),
                {label: _curve(own[key], row) for key, label in CURVES.items() if key in own},
                scored.isel(subject=row),
                None if segments is None else segments[row],
                own["rv_map"].quantity.values[row, 0].std(axis=0, ddof=1) if "rv_map" in own else None,
                cines.isel(subject=row).load()
                if cines is not None and cines["frames"][row].notnull()
                else None,
                age,
                cautions,
                quality["flag_reason"].values[quality["flag_subject"].values == subject.name].tolist(),
            )
        )
    return patients


def _intervals(measures: xr.Dataset) -> dict[str, tuple[float, float]]:
    ends = zip(*(measures[name].values.tolist() for name in ("measure", "low", "high")), strict=True)
    return {name: (low, high) for name, low, high in ends if np.isfinite(low)}


def _curve(expectation: Expectation, row: int) -> Curve:
    low, high = expectation.prediction.range()
    return Curve(
        expectation.quantity.features[row], expectation.prediction.expected[row], low[row], high[row]
    )


def _lacking(compared: Iterable[Expectation], row: int) -> set[str]:
    """What some of a subject's values are not adjusted for, in words."""
    names = {
        name
        for each in compared
        if each.others[row]
        for name, whose in each.adjusted.items()
        if not whose[row]
    }
    return {words.response(name) for name in names} | {"site" for name in names if name.endswith("_site")}


def _cautions(
    own: Mapping[str, Expectation], row: int, person: Person, reference: Reference, covariates: Sequence[str]
) -> Iterator[str]:
    compared = [each for each in own.values() if each.others[row]]
    for side, name in wording.VENTRICLES.items():
        measured, judged = (
            [each for each in among if each.quantity.ventricle == side] for among in (own.values(), compared)
        )
        if measured and not judged:
            yield f"The reference has too few {name}s to compare with."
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
    yield from _unadjusted(compared, row, person, reference, covariates)


def _unadjusted(
    compared: Sequence[Expectation], row: int, person: Person, reference: Reference, covariates: Sequence[str]
) -> Iterator[str]:
    lacking = _lacking(compared, row)
    known = {*covariates, *(["sex"] if "sex=" not in reference.terms.levels else [])} - {"site"}
    if unknown := sorted(known & lacking):
        yield f"Not adjusted for {words.listed(unknown)}: this subject lacks it, or too few others are alike."
    for name, value, (low, high) in zip(NUMBERS, person.numbers, reference.terms.ranges, strict=True):
        if value < low or value > high:
            yield (
                f"The {words.response(name)}, {value:.3g}, is outside the reference's {low:.3g} to "
                f"{high:.3g}, so the expected values are extrapolated."
            )
    if new_mesh := "rv site" in lacking and person.mesh not in {"", *reference.terms.meshes}:
        yield "The reference has no right ventricle on this mesh. Other software can shift local strain."
    if "lv site" in lacking or ("rv site" in lacking and not new_mesh):
        where = "The reference has too few subjects of this site" if person.site else "No site is given"
        yield f"{where}, so ranges are widened, as sites differ, and a region must stand out more."
