"""The stage `norms`: the reference group's sums, and every subject's z-scores."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from myocohort.analyses.norms.adjustment import Terms, people_of
from myocohort.analyses.norms.quantities import CURVES, SOURCES, open_sources, quantities
from myocohort.analyses.norms.reference import FEWEST_SUBJECTS, Norms, Reference, norms_of
from myocohort.analyses.norms.scores import labels_of, limit_for, scores
from myocohort.analyses.norms.variables import NORMS, SCORES
from myocohort.arrays import BoolArray, FloatArray
from myocohort.cohort.reference import reference_group
from myocohort.inputs.subject import Subject
from myocohort.stages.engine import Engine, Task
from myocohort.stages.stage import CohortStage, Run, Work
from myocohort.store.groups import annotate
from myocohort.store.writing import GroupWriter

_METHOD = 1
_VALUES_PER_TASK = 2**19
_TASK_BYTES = 2**29 + 2**28


def plan(run: Run) -> Work | None:
    if "measures" not in run.fingerprints:
        return None
    name, subjects = reference_group(run.study), run.study.subjects
    members = np.array([each.counted and each.group == name for each in subjects])
    if members.sum() < FEWEST_SUBJECTS:
        return None
    inputs = {
        "method": _METHOD,
        **{group: run.fingerprints[group] for group in SOURCES if group in run.fingerprints},
        "reference": [name, members],
        "age, sex, size and site": [(each.age, each.sex, each.bsa, each.site) for each in subjects],
    }
    return Work(inputs, partial(_compute, subjects, name, members))


def _compute(
    subjects: Sequence[Subject], name: str | None, members: BoolArray, engine: Engine, writer: GroupWriter
) -> None:
    sources = open_sources(writer.store)
    people, labels = people_of(subjects, sources), labels_of(sources)
    terms = Terms.of([each for each, member in zip(people, members, strict=True) if member])
    size = max(1, _VALUES_PER_TASK // max(len(labels.get("point", ())), 512))
    blocks = [slice(start, start + size) for start in range(0, len(people), size)]
    parts = [(rows, terms.matrix(people[rows]), members[rows]) for rows in blocks]
    tasks = [Task(_sums, (writer.store, *part), _TASK_BYTES) for part in parts if part[2].any()]
    reference = Reference.of(terms, engine.run("Describing the reference group", tasks))
    writer.write({"subject": [each.name for each in subjects], "in_reference": members})
    annotate(writer.store, NORMS.name, reference=name)
    if not reference.norms:
        return

    writer.write({**labels, **reference.variables()})
    sizes = {dim: len(values) for dim, values in labels.items()} | {"subject": len(subjects)}
    writer.allocate([each.name for each in SCORES if sizes.keys() >= set(each.dims)], sizes, size)
    found = engine.run(
        "Z-scores", [Task(_write_scores, (writer, reference, *part), _TASK_BYTES) for part in parts]
    )
    p_values = {region: np.concatenate([each[region] for each in found]) for region in found[0]}
    least = np.fmin.reduce(np.column_stack([np.full(len(members), np.nan), *p_values.values()]), axis=1)
    limit = limit_for(least[members])
    writer.write({"limit": limit} | {f"{region}_abnormal": each < limit for region, each in p_values.items()})


def _sums(store: str, rows: slice, matrix: FloatArray, members: BoolArray) -> Norms:
    return norms_of(quantities(open_sources(store, rows)).values(), matrix, members)


def _write_scores(
    writer: GroupWriter, reference: Reference, rows: slice, matrix: FloatArray, members: BoolArray
) -> Mapping[str, FloatArray]:
    sources = open_sources(writer.store, rows)
    compared = [each for each in quantities(sources).values() if each.name not in CURVES]
    found = scores({each.name: reference.expect(each, matrix, members) for each in compared}, sources)
    writer.write_rows(rows.start, found)
    return {name.removesuffix("_p_value"): each for name, each in found.items() if name.endswith("_p_value")}


STAGE = CohortStage(NORMS, "norms", SOURCES, plan)
