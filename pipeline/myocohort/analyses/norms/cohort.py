"""The stage `norms`: the reference group's sums, and every subject's z-scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
import xarray as xr

from myocohort.analyses.norms.adjustment import COVARIATES, Terms, people_of
from myocohort.analyses.norms.quantities import CURVES, open_sources, quantities
from myocohort.analyses.norms.reference import FEWEST_SUBJECTS, Norms, Reference, norms_of
from myocohort.analyses.norms.scores import is_abnormal, labels_of, limit_for, scores
from myocohort.analyses.norms.variables import NORMS, SCORES
from myocohort.arrays import BoolArray, FloatArray
from myocohort.cohort.design import known_enough
from myocohort.cohort.reference import reference_group
from myocohort.inputs.study import Study
from myocohort.inputs.subject import Subject
from myocohort.outputs import words
from myocohort.stages.arguments import Derived
from myocohort.stages.declaring import stage
from myocohort.stages.engine import Engine, Task
from myocohort.stages.stage import CannotCompute
from myocohort.store.groups import annotate
from myocohort.store.writing import GroupWriter

_VALUES_PER_TASK = 2**19
_TASK_BYTES = 2**29 + 2**28


@dataclass(frozen=True)
class ReferenceDesign:
    """`subjects` have only their site and what is adjusted for. `notes` say who and what was left out."""

    subjects: Sequence[Subject]
    reference: str | None
    members: BoolArray
    notes: Sequence[str]


def reference_design(subjects: Sequence[Subject], name: str | None) -> ReferenceDesign:
    """As in every model, one who lacks a covariate is left out, unless so many do that it is dropped.

    It is dropped too if the reference would be too small without them.
    """
    members = np.array([each.counted and each.group == name for each in subjects])
    if members.sum() < FEWEST_SUBJECTS:
        whom = f"the reference group, {name}," if name else "the study"
        raise CannotCompute(
            f"Nobody has a z-score or a reference range. They take {FEWEST_SUBJECTS} subjects, and {whom} "
            f"has {members.sum()}."
        )
    table = pd.DataFrame({each: [getattr(one, each) for one in subjects] for each in COVARIATES})
    table["group"], notes, kept = name or "the study", list[str](), []
    for covariate in known_enough(
        table[members], [each for each in COVARIATES if table[each].notna().any()], notes
    ):
        lacking, what = members & table[covariate].isna().to_numpy(), words.response(covariate)
        if members.sum() - lacking.sum() < FEWEST_SUBJECTS:
            notes.append(f"it is not adjusted for {what}, which too few have")
            continue
        kept.append(covariate)
        members = members & ~lacking
        if lacking.any():
            notes.append(f"it leaves out {lacking.sum():,} without {what}")
    described = [
        Subject(each.name, site=each.site, **{covariate: getattr(each, covariate) for covariate in kept})
        for each in subjects
    ]
    return ReferenceDesign(described, name, members, notes)


def _design(study: Study, measures: xr.Dataset) -> ReferenceDesign:
    return reference_design(study.subjects, reference_group(study))


@stage(writes=NORMS, analysis="norms", version=3)
def norms(
    measures: xr.Dataset,
    rv: xr.Dataset | None,
    motion: xr.Dataset | None,
    design: Annotated[ReferenceDesign, Derived(_design)],
    engine: Engine,
    writer: GroupWriter,
) -> None:
    given = {"measures": measures, "rv": rv, "motion": motion}
    sources, members = {name: each for name, each in given.items() if each is not None}, design.members
    people, labels = people_of(design.subjects, sources), labels_of(sources)
    terms = Terms.of([each for each, member in zip(people, members, strict=True) if member])
    size = max(1, _VALUES_PER_TASK // max(len(labels.get("point", ())), 512))
    blocks = [slice(start, start + size) for start in range(0, len(people), size)]
    parts = [(list(sources), rows, terms.matrix(people[rows]), members[rows]) for rows in blocks]
    tasks = [Task(_sums, (writer.store, *part), _TASK_BYTES) for part in parts if part[-1].any()]
    reference = Reference.of(terms, engine.run("Describing the reference group", tasks))
    if not reference.norms:
        raise CannotCompute(
            f"Nobody has a z-score or a reference range. They take {FEWEST_SUBJECTS} subjects of the "
            "reference who were measured, and by one route."
        )
    writer.write({"subject": [each.name for each in design.subjects], "in_reference": members})
    annotate(writer.store, NORMS.name, reference=design.reference, notes=list(design.notes))
    writer.write({**labels, **reference.variables()})
    sizes = {dim: len(values) for dim, values in labels.items()} | {"subject": len(people)}
    writer.allocate([each.name for each in SCORES if sizes.keys() >= set(each.dims)], sizes, size)
    found = engine.run(
        "Z-scores", [Task(_write_scores, (writer, reference, *part), _TASK_BYTES) for part in parts]
    )
    p_values = {region: np.concatenate([each[region] for each in found]) for region in found[0]}
    least = np.fmin.reduce(np.column_stack([np.full(len(members), np.nan), *p_values.values()]), axis=1)
    limit = limit_for(least[members])
    abnormal = {f"{region}_abnormal": is_abnormal(each, limit) for region, each in p_values.items()}
    writer.write({"limit": limit} | abnormal)


def _sums(store: str, groups: Sequence[str], rows: slice, matrix: FloatArray, members: BoolArray) -> Norms:
    return norms_of(quantities(open_sources(store, rows, groups)).values(), matrix, members)


def _write_scores(
    writer: GroupWriter,
    reference: Reference,
    groups: Sequence[str],
    rows: slice,
    matrix: FloatArray,
    members: BoolArray,
) -> Mapping[str, FloatArray]:
    sources = open_sources(writer.store, rows, groups)
    compared = [each for each in quantities(sources).values() if each.name not in CURVES]
    found = scores({each.name: reference.expect(each, matrix, members) for each in compared}, sources)
    writer.write_rows(rows.start, found)
    return {name.removesuffix("_p_value"): each for name, each in found.items() if name.endswith("_p_value")}
