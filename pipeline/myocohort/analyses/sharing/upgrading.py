"""Taking the values of a share in an earlier format through the migration."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
import xarray as xr

from myocohort.analyses.sharing.variables import SHARED
from myocohort.inputs.share.file import SharedResult
from myocohort.inputs.share.manifest import VERSION, Part
from myocohort.inputs.subject import Subject
from myocohort.store.migration.values import Upgrade, upgrade
from myocohort.store.writing import missing_value, numpy_dtype

SharedParts: TypeAlias = Mapping[Part, SharedResult]


def parts_to_upgrade(subject: Subject) -> SharedParts | None:
    """A correction of one part can depend on another."""
    if (pooled := subject.pooled) is None or pooled.share.manifest.version == VERSION:
        return None
    parts = [part for part in pooled.row.results if part != "quality"]
    return {part: pooled.share.result(pooled.place, part) for part in parts} or None


def upgrade_of(rows: Sequence[SharedParts]) -> Upgrade:
    """Of some subjects of one share. Maps are not looked at."""
    groups: dict[str, xr.Dataset] = {}
    for part in dict.fromkeys(part for row in rows for part in row):
        declared = [each for each in SHARED[part] if "point" not in each.dims]
        arrays: dict[str, np.ndarray] = {}
        for at, values in ((at, row[part].read()) for at, row in enumerate(rows) if part in row):
            for each in (each for each in declared if each.name in values):
                if each.name not in arrays:
                    shape = (len(rows), *values[each.name].shape)
                    arrays[each.name] = np.full(shape, missing_value(each), numpy_dtype(each))
                arrays[each.name][at] = values[each.name]
        groups[part] = xr.Dataset(
            {each.name: (each.dims, arrays[each.name]) for each in declared if each.name in arrays}
        )
    return upgrade(groups)
