"""A 95 % interval for each volume, mass and ejection fraction that no reader drew.

It is the range in which a reader's contours would put the value. Its half width, the margin, grows with
the tracking's `doubt`. `benchmarks/validation/cine_intervals.py` fits the constants to the
manual contours of ACDC (Bernard et al., IEEE TMI 2018), on which the network was not trained.
"""

import numpy as np
import xarray as xr

from myocohort.arrays import FloatArray

MARGINS = {
    "tracked": {"lv_ef": 50.0, "lv_esv": 0.5},
    "automatic": {"lv_ef": 52.0, "lv_esv": 0.6, "lv_edv": 0.4, "lv_mass": 1.2},
}
"""For each unit of `difficulty`: in points of EF, or as a share of what `SCALES` names."""
SCALES = {"lv_esv": "lv_edv", "lv_edv": "lv_edv", "lv_mass": "lv_mass"}

_INDEXED = {"lv_esv": "lv_esvi", "lv_edv": "lv_edvi", "lv_mass": "lv_mass_index"}
_READERS_OWN = 0.1


def difficulty(doubt: FloatArray) -> FloatArray:
    """Readers differ among themselves even where the tracking is beyond doubt."""
    return _READERS_OWN + doubt


def with_intervals(measures: xr.Dataset, doubt: FloatArray) -> xr.Dataset:
    """Adds `low` and `high` (subject, measure) to what `evaluate` gives. `doubt` is (subject)."""
    names, routes = measures["measure"].values.tolist(), measures["route"].values
    low, high = np.full((2, *routes.shape), np.nan)
    for route, margins in MARGINS.items():
        for name, slope in margins.items():
            if name not in names or not (rows := routes[:, names.index(name)] == route).any():
                continue
            margin = slope * difficulty(doubt) * (measures[SCALES[name]].values if name in SCALES else 1)
            share = margin[rows] / measures[name].values[rows]
            for each in (name, _INDEXED.get(name, name)):
                values, column = measures[each].values[rows], names.index(each)
                low[rows, column] = np.maximum(values * (1 - share), 0)
                high[rows, column] = np.minimum(values * (1 + share), 100 if each == "lv_ef" else np.inf)
    return measures.assign(low=(("subject", "measure"), low), high=(("subject", "measure"), high))
