"""The group `superseded`: whose values enter no result because of a correction, and what they were."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import xarray as xr

from myocohort.analyses.lv.variables import MOTION
from myocohort.store.declaration import SUBJECT, Group, Variable
from myocohort.store.migration.corrections import CORRECTIONS, matching
from myocohort.store.migration.values import Upgrade

_EACH = ("correction",)
_WITHHELD = [pattern for each in CORRECTIONS for pattern in each.variables]

SUPERSEDED = Group(
    "superseded",
    "Values of an earlier release that enter no result until their subject is run again",
    (
        SUBJECT,
        Variable("correction", _EACH, "1", "A short name for what has been corrected or added", "text"),
        Variable("reason", _EACH, "1", "What was wrong or lacking", "text"),
        Variable("applies", ("subject", "correction"), "1", "Whether it holds for the subject", "bool"),
        *(
            replace(each, meaning=f"As the earlier release had it. {each.meaning}")
            for each in MOTION.variables
            if matching([each.name], _WITHHELD)
        ),
    ),
)


_NAMES = {each.name for each in SUPERSEDED.variables}


def superseded_of(upgrades: Sequence[tuple[Sequence[str], Upgrade]], subjects: Sequence[str]) -> xr.Dataset:
    """Each upgrade is of the subjects that are named beside it."""
    parts = []
    for names, each in upgrades:
        old = each.withheld[[name for name in each.withheld if name in _NAMES]]
        # Sites differ in their number of frames.
        old = old.assign_coords({dim: np.arange(size) for dim, size in old.sizes.items()})
        parts.append(
            old.assign_coords(subject=list(names)).assign(applies=(SUPERSEDED["applies"].dims, each.applies))
        )
    whole = xr.concat(parts, "subject", data_vars="all", join="outer")
    whole = whole.reindex(subject=list(subjects), fill_value={"applies": False})
    whole = whole.drop_vars(whole.coords.keys() - {"subject"}).assign(
        correction=[each.name for each in CORRECTIONS], reason=(_EACH, [each.reason for each in CORRECTIONS])
    )
    return whole.isel(correction=whole["applies"].any("subject").values)


def with_reasons(measures: xr.Dataset, superseded: xr.Dataset | None) -> xr.Dataset:
    """The group `measures`, in which `missing` names the correction that took a value out."""
    if superseded is None:
        return measures
    missing = measures["missing"].transpose("subject", "measure").values.astype(object)
    names, held = measures["measure"].values.tolist(), superseded["correction"].values.tolist()
    for each in (each for each in CORRECTIONS if each.name in held):
        applies = superseded["applies"].sel(correction=each.name).values
        cells = np.outer(applies, np.isin(names, matching(names, each.measures))) & (missing != "")
        missing[cells] = f"{each.reason}. Run the subject again."
    return measures.assign(missing=(("subject", "measure"), missing))
