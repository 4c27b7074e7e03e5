"""The analyses, and the order in which their stages run."""

from collections.abc import Collection
from graphlib import TopologicalSorter
from importlib import import_module

from myocohort.analyses.analysis import Analysis
from myocohort.stages.stage import CohortStage, Stage
from myocohort.store.declaration import Group

# In the order of the report.
_FOLDERS = (
    "lookup",
    "subjects",
    "measures",
    "rv",
    "uncertainty",
    "lv",
    "harmonisation",
    "inference",
    "age",
    "norms",
    "sweep",
    "cine",
    "quality",
    "sharing",
    "corrections",
)
_DECLARED = [import_module(f"{__package__}.{name}.analysis").ANALYSIS for name in _FOLDERS]
ANALYSES: list[Analysis] = [each for own in _DECLARED for each in (own if isinstance(own, tuple) else [own])]


def declared_groups() -> list[Group]:
    """Every group that a store can have, by name."""
    found = [stage.group for stage in all_stages() if isinstance(stage, CohortStage)]
    return sorted(found, key=lambda group: group.name)


def all_stages() -> list[Stage]:
    """Each after those that it needs."""
    found = {stage.name: stage for each in ANALYSES for stage in each.stages}
    order = TopologicalSorter({name: stage.needs for name, stage in found.items()}).static_order()
    return [found[name] for name in order]


def stage_titles() -> dict[str, str]:
    """By stage, what a reader calls its analysis. The stage that answers every question has its own title."""
    return {stage.name: each.title for each in ANALYSES for stage in each.stages} | {"effects": "statistics"}


def leading_to(names: Collection[str]) -> list[Stage]:
    """The named stages and all that they need, in order."""
    wanted, chosen = set(names), []
    for stage in reversed(all_stages()):
        if stage.name in wanted:
            wanted.update(stage.needs)
            chosen.append(stage)
    return chosen[::-1]
