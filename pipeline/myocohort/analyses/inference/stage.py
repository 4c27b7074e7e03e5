"""The stage `effects`: tasks that each answer questions about one source of features."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated

import numpy as np
import xarray as xr

from myocohort.analyses.inference.questions import questions_of
from myocohort.analyses.inference.testing import Multiplicity, Uncorrected, correct, fit_each
from myocohort.analyses.inference.variables import COLUMNS, EFFECTS
from myocohort.cohort.design import TRACKED_SIZES, in_drawing_order
from myocohort.cohort.features import FeatureSource, sources
from myocohort.cohort.question import Question
from myocohort.cohort.reference import group_names
from myocohort.cohort.schedule import Schedule
from myocohort.cohort.settings import MOST_GROUPS, MOST_VISITS, GroupsSettings
from myocohort.inputs.study import Study
from myocohort.motion.size import tracked_sizes
from myocohort.stages.arguments import Derived, Seed
from myocohort.stages.declaring import stage
from myocohort.stages.engine import Engine, Task
from myocohort.stages.stage import CannotCompute, LeftOut, StageNotes
from myocohort.store.writing import GroupWriter


def _beyond_the_limits(study: Study) -> list[LeftOut]:
    left_out = []
    if (count := len(group_names(study.subjects))) > MOST_GROUPS:
        reason = f"The table has {count} groups; at most {MOST_GROUPS} are compared."
        left_out.append(LeftOut("groups", reason))
    if Schedule.of(study).visits[MOST_VISITS:]:
        left_out.append(LeftOut("visits", f"Only each person's first {MOST_VISITS} visits are compared."))
    return left_out


def _asked(study: Study) -> list[Question] | None:
    if not (questions := questions_of(study)) and (left_out := _beyond_the_limits(study)):
        raise CannotCompute(left_out[0].reason)
    return questions or None


@stage(writes=EFFECTS, analysis="groups", version=4)
def effects(
    subjects: xr.Dataset,
    measures: xr.Dataset,
    rv: xr.Dataset | None,
    motion: xr.Dataset | None,
    rv_harmonised: xr.Dataset | None,
    uncertainty: xr.Dataset | None,
    questions: Annotated[Sequence[Question], Derived(_asked)],
    left_out: Annotated[Sequence[LeftOut], Derived(_beyond_the_limits)],
    settings: GroupsSettings,
    seed: Seed,
    engine: Engine,
    writer: GroupWriter,
) -> StageNotes:
    correction, count = Multiplicity(settings.alpha, settings.permutations, seed), subjects.sizes["subject"]
    sizes = np.zeros((count, 2)) if motion is None else np.nan_to_num(tracked_sizes(motion))
    columns = {name: ("subject", each) for name, each in zip(TRACKED_SIZES, sizes.T, strict=True)}
    subjects = in_drawing_order(subjects.assign(columns), measures)
    strains, tasks = list(dict.fromkeys(settings.measures)), []
    for source in sources(measures, rv, motion, rv_harmonised, uncertainty, strains):
        asked = [each for each in questions if source.kind in each.kinds]
        # Measures take many models each, and maps take long to read.
        batches = [[each] for each in asked] if source.kind == "measure" else [asked] if asked else []
        memory = 256 * 2**20 + 8 * (8 * source.values + 1000 * (count + source.values // count))
        tasks += [Task(_fit, (source, subjects, batch, correction), memory) for batch in batches]
    # The largest first, so that the workers end together.
    order = sorted(range(len(tasks)), key=lambda at: -tasks[at].memory)
    fitted = dict(zip(order, engine.run("Testing", [tasks[at] for at in order]), strict=True))
    rows = correct([part for at in sorted(fitted) for part in fitted[at]], correction.alpha)
    texts = {name: "" for name, each in COLUMNS.items() if each.dtype == "text"}
    rows = rows.astype({name: object if name in texts else float for name in COLUMNS}).fillna(texts)
    facts = {"questions": list(map(asdict, questions)), **asdict(correction)}
    if compared := [each.tested.reference for each in questions if each.topic == "groups"]:
        facts["reference"] = compared[0]
    writer.write(xr.Dataset({name: ("effect", rows[name].to_numpy()) for name in COLUMNS}, attrs=facts))
    return StageNotes(left_out=left_out)


def _fit(
    source: FeatureSource, subjects: xr.Dataset, questions: Sequence[Question], correction: Multiplicity
) -> list[Uncorrected]:
    return fit_each(source.read(), subjects, questions, correction)
