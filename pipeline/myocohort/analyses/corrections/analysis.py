"""Pooled subjects get the group `superseded` from their shares. A migration writes it for a store's own."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

import xarray as xr

from myocohort.analyses.analysis import Analysis
from myocohort.analyses.sharing.upgrading import SharedParts, parts_to_upgrade, upgrade_of
from myocohort.analyses.superseded import SUPERSEDED, superseded_of
from myocohort.outputs import words
from myocohort.outputs.blocks import Text
from myocohort.outputs.results import Results
from myocohort.stages.arguments import Derived, Subjects
from myocohort.stages.declaring import stage
from myocohort.store.migration.corrections import VERSION


@dataclass(frozen=True)
class _Earlier:
    """All the `subjects`, and by share those who came in an earlier format."""

    subjects: Sequence[str]
    shares: Sequence[Mapping[str, SharedParts]]


def _earlier(subjects: Subjects) -> _Earlier | None:
    shares: dict[str, dict[str, SharedParts]] = {}
    for each in subjects:
        if each.pooled and (parts := parts_to_upgrade(each)):
            shares.setdefault(each.pooled.share.digest, {})[each.name] = parts
    return _Earlier([each.name for each in subjects], list(shares.values())) if shares else None


@stage(writes=SUPERSEDED, analysis="corrections", version=VERSION)
def superseded(earlier: Annotated[_Earlier, Derived(_earlier)]) -> xr.Dataset:
    upgrades = [(list(share), upgrade_of(list(share.values()))) for share in earlier.shares]
    return superseded_of(upgrades, earlier.subjects)


def findings(results: Results) -> Iterator[Text]:
    found = results["superseded"]
    applies = found("applies")
    if not applies.any():
        return
    yield Text(
        f"Some values of {words.counted(int(applies.any(axis=1).sum()), 'scan')} are missing, because an "
        "earlier release measured them. They enter no result until those subjects are run again.",
        "caution",
    )
    for reason, count in zip(found.labels("reason"), applies.sum(axis=0).tolist(), strict=True):
        yield Text(f"{reason} ({words.counted(count, 'scan')}).", "caution")


ANALYSIS = Analysis(
    name="corrections",
    title="values of an earlier release",
    groups=[SUPERSEDED],
    stages=[superseded],
    role="check",
    findings=findings,
)
