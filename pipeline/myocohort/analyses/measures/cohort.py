"""The stage `measures`."""

from typing import Annotated

import numpy as np
import xarray as xr

from myocohort.analyses.measures.stored import compute_measures
from myocohort.analyses.measures.variables import MEASURED
from myocohort.analyses.superseded import with_reasons
from myocohort.measures.registry import MEASURES
from myocohort.stages.arguments import Derived, Subjects
from myocohort.stages.declaring import stage


def _body_sizes(subjects: Subjects) -> dict[str, float | None]:
    return {each.name: each.bsa for each in subjects}


def _declared() -> list[object]:
    return [(name, each.unit, each.routes, each.version) for name, each in MEASURES.items()]


@stage(writes=MEASURED, analysis="measures", version=2)
def measures(
    rv: xr.Dataset | None,
    motion: xr.Dataset | None,
    cine: xr.Dataset | None,
    superseded: xr.Dataset | None,
    bsa: Annotated[dict[str, float | None], Derived(_body_sizes)],
    declared: Annotated[list[object], Derived(_declared)],
) -> xr.Dataset:
    groups = {
        name: each for name, each in (("rv", rv), ("motion", motion), ("cine", cine)) if each is not None
    }
    sizes = xr.DataArray(np.array(list(bsa.values()), float), {"subject": list(bsa)})
    return with_reasons(compute_measures(groups, sizes), superseded)
