"""The group `pool`: whose results came from which share, and what the report says of that."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Annotated

from myocohort.analyses.sharing.columns import named_columns
from myocohort.cohort.columns import cell
from myocohort.inputs.study import Study
from myocohort.outputs import words
from myocohort.outputs.blocks import Text
from myocohort.outputs.results import Results
from myocohort.stages.arguments import Derived
from myocohort.stages.declaring import stage
from myocohort.stages.stage import LeftOut, StageNotes
from myocohort.store.declaration import SUBJECT, Group, Variable
from myocohort.store.writing import GroupWriter

POOL = Group(
    "pool",
    "Which subjects are known only by the results that their site shared",
    (SUBJECT, Variable("share", ("subject",), "1", "The name of its share; empty if it has none", "text")),
)


@dataclass(frozen=True)
class _Origins:
    subjects: list[str]
    shares: list[str]
    lacking: list[LeftOut]


def _origins(study: Study) -> _Origins | None:
    names = [each.name for each in study.subjects]
    shares = [each.pooled.share.name if each.pooled else "" for each in study.subjects]
    return _Origins(names, shares, list(_lacking_columns(study))) if study.pool else None


@stage(writes=POOL, analysis="pool", version=1, screening=True)
def pool(origins: Annotated[_Origins, Derived(_origins)], writer: GroupWriter) -> StageNotes:
    writer.write({"subject": origins.subjects, "share": origins.shares})
    return StageNotes(left_out=origins.lacking)


def _lacking_columns(study: Study) -> Iterator[LeftOut]:
    filled: dict[str, set[str]] = {}
    for column in named_columns(study.settings):
        having = [each for each in study.subjects if cell(each, column) is not None]
        if having:
            filled[column] = {each.pooled.share.location for each in having if each.pooled}
    for share in study.pool:
        if absent := [column for column, files in filled.items() if share.location not in files]:
            yield LeftOut(
                "pool",
                f"The share {share.stem} has no values of {words.listed(absent)}, which this study uses. If "
                "the site has them, it can list them as `columns` under [share], and share again.",
            )


def findings(results: Results) -> Iterator[Text]:
    yield Text(
        f"{_pooled(results)} came as results that their sites shared. They have no meshes or images here, so "
        "their own hearts cannot be drawn, and they are in no analysis of shape."
    )


def methods(results: Results, _: Callable[..., str]) -> Iterator[str]:
    yield f"{_pooled(results)} were measured at their own sites, which shared only the results."


def _pooled(results: Results) -> str:
    return words.counted(int((results.pooled & results.table["counted"]).sum()), "subject")
