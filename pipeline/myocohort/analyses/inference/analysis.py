"""One stage answers every question. Each topic has its own sentences and its own section of the report."""

from typing import Any

from myocohort.analyses.analysis import Analysis
from myocohort.analyses.inference import exports, faults, section, sentences
from myocohort.analyses.inference.answers import answers
from myocohort.analyses.inference.stage import effects
from myocohort.analyses.inference.variables import EFFECTS
from myocohort.cohort import schedule
from myocohort.cohort.question import Topic
from myocohort.cohort.settings import GroupsSettings, OutcomesSettings, VisitsSettings


def _topic(topic: Topic, title: str, **declared: Any) -> Analysis:
    return Analysis(
        name=topic,
        title=title,
        groups=[EFFECTS],
        findings=lambda results: sentences.findings(answers(results, topic)),
        section=lambda results: section.section(answers(results, topic)),
        methods=lambda results, cite: section.methods(answers(results, topic), cite),
        **{"stages": [], **declared},
    )


ANALYSIS = (
    _topic(
        "groups",
        "group comparison",
        settings={"groups": GroupsSettings},
        faults=faults.of_groups,
        stages=[effects],
        tables=exports.tables,
    ),
    _topic("outcomes", "outcomes", settings={"outcomes": OutcomesSettings}, faults=faults.of_outcomes),
    _topic("visits", "change between visits", settings={"visits": VisitsSettings}, faults=schedule.faults),
    _topic("slopes", "slopes"),
)
