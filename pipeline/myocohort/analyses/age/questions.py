"""The slopes of the measures and of strain against the age model's responses, between and within persons."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from myocohort.analyses.age.design import follows_from_group, predicted_value
from myocohort.analyses.age.settings import AgeSettings
from myocohort.analyses.inference.questions import asks
from myocohort.cohort.columns import cell, column_names
from myocohort.cohort.design import NO_GROUP
from myocohort.cohort.question import Question, Term
from myocohort.inputs.study import Study
from myocohort.regression.recipe import FEWEST_SUBJECTS
from myocohort.statistics.contrast import FEWEST


@asks
def slopes(study: Study) -> Iterator[Question]:
    """In each group that is large enough for a model. Groups themselves have their own comparison.

    A cine's tracking errs differently in a small heart, so its slopes must also hold at equal size.
    """
    settings = study.settings.of(AgeSettings)
    responses, covariates = column_names(settings.responses), column_names(settings.covariates)
    known = [e for e in study.subjects if e.counted and all(cell(e, name) is not None for name in responses)]
    tells_groups = any(follows_from_group(known, name) for name in responses if name != "age")
    has_groups = any(each.group for each in known) and not tells_groups
    if has_groups and not settings.by_group and "group" not in covariates:
        covariates.append("group")
    among = {each.name: each.group or NO_GROUP if has_groups and settings.by_group else "" for each in known}
    sizes = Counter(among.values())
    for response in (name for name in responses if name != "group"):
        term, seen = (
            Term(response, predicted_value(study, response) or ""),
            defaultdict[str, set[object]](set),
        )
        for each in study.subjects:
            if each.participant and (each.counted or each.later_visit):
                seen[each.participant] |= {cell(each, response)} - {None}
        followed = Counter(
            among[each.name] for each in known if len(seen.get(each.participant or "", ())) > 1
        )
        others = [*covariates, *(name for name in responses if name != response)]
        for group in sorted(name for name, size in sizes.items() if size >= FEWEST_SUBJECTS):
            between = Question(response, term, others, among=group, kinds=["measure", "segment", "phase"])
            yield replace(between, also_at_equal_size=True)
            if followed[group] >= FEWEST:
                within = replace(between, name=f"{response} within persons", adjust_for=(), model="paired")
                yield replace(within, kinds=["measure", "segment"])
