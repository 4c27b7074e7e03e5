"""What is compared with the reference: the measures, regional strain, strain maps and curves."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr

from myocohort.arrays import FloatArray
from myocohort.measures.declaration import BY_TRACKING
from myocohort.measures.registry import MEASURES
from myocohort.motion.segments import REGIONS
from myocohort.store.groups import is_complete, open_group
from myocohort.strain.regions import PHASES, WHOLES, by_phase

SOURCES = ("measures", "rv", "motion")
RV_STRAINS = ("longitudinal", "circumferential", "area")
STORED_RV_STRAINS = ["longitudinal_engineering", "circumferential_engineering", "area"]
MAP_STRAINS = RV_STRAINS[:2]
THICKENING = "radial"
LV_STRAINS = ("longitudinal", "circumferential", THICKENING)
CURVES = {
    "rv_longitudinal/curve": "RV longitudinal strain (%)",
    "rv_volume/curve": "RV volume (ml)",
    "lv_longitudinal/curve": "LV longitudinal strain (%)",
    "lv_circumferential/curve": "LV circumferential strain (%)",
    "lv_volume/curve": "LV volume (ml)",
}

_FEWEST_FRAMES = 6


@dataclass(frozen=True)
class ScoredQuantity:
    """`values` (subject, ...) that a subject has all or none of, and each subject's `route` to them.

    `name` starts with the ventricle. With `whole` (subject,), they are adjusted for that too.
    """

    name: str
    values: FloatArray
    route: np.ndarray
    whole: FloatArray | None = None

    @property
    def ventricle(self) -> str:
        return self.name[:2]

    @property
    def is_regional(self) -> bool:
        return self.name not in MEASURES and self.name not in CURVES

    @property
    def features(self) -> FloatArray:
        return self.values.reshape(len(self.values), -1)

    @property
    def routes(self) -> np.ndarray:
        """Empty for a subject that lacks the values."""
        return np.where(np.isfinite(self.features).all(axis=1), self.route, "")


def open_sources(
    store: str, rows: slice = slice(None), groups: Sequence[str] = SOURCES
) -> dict[str, xr.Dataset]:
    """Those rows of the groups that are compared, lazily."""
    names = [name for name in groups if is_complete(store, name)]
    return {name: open_group(store, name, chunks=None).isel(subject=rows) for name in names}


def quantities(sources: Mapping[str, xr.Dataset]) -> dict[str, ScoredQuantity]:
    """Strain is engineering strain, in per cent."""
    measures = sources["measures"]
    by_measure = measures["route"].values.astype(object).T
    if "motion" in sources:
        by_measure = np.where(
            np.isin(by_measure, BY_TRACKING), sources["motion"]["stratum"].values, by_measure
        )
    routes = dict(zip(measures["measure"].values, by_measure, strict=True))
    found = [ScoredQuantity(name, measures[name].values, routes[name]) for name in MEASURES if name in routes]
    found += _right(sources["rv"]) if "rv" in sources else []
    found += _left(sources["motion"], measures) if "motion" in sources else []
    return {each.name: each for each in found}


def _right(rv: xr.Dataset) -> Iterator[ScoredQuantity]:
    route = np.full(rv.sizes["subject"], "meshes", object)
    regional = 100 * rv["regional_strain_es"].sel(measure=STORED_RV_STRAINS).values
    for zone in range(regional.shape[-1] - len(WHOLES)):
        yield ScoredQuantity(f"rv_zone/{zone}", regional[..., len(WHOLES) + zone], route)
    maps = 100 * rv["strain_es"].sel(measure=STORED_RV_STRAINS[:2]).values.astype(np.float64)
    yield ScoredQuantity("rv_map", maps, route)
    yield ScoredQuantity("rv_focal", maps, route, whole=regional[:, :2, 0, 0].mean(axis=1))
    curves = rv["regional_strain_by_phase"].sel(measure=STORED_RV_STRAINS[0]).isel(definition=0, region=0)
    yield ScoredQuantity("rv_longitudinal/curve", 100 * curves.values.astype(np.float64), route)
    yield ScoredQuantity("rv_volume/curve", rv["volume_by_phase"].values, route)


def segment_strain(motion: xr.Dataset, measures: xr.Dataset) -> FloatArray:
    """(subject, strain, segment) at end-systole, in per cent.

    Not all data determine longitudinal strain, although the fitted model always has one.
    """
    values = 100 * np.stack([motion[f"{name}_engineering_strain_es"].values for name in LV_STRAINS], axis=1)
    values[measures["lv_gls"].isnull().values, LV_STRAINS.index("longitudinal")] = np.nan
    return values


def _left(motion: xr.Dataset, measures: xr.Dataset) -> Iterator[ScoredQuantity]:
    route = motion["stratum"].values.astype(object)
    for strain, values in zip(LV_STRAINS, segment_strain(motion, measures).swapaxes(0, 1), strict=True):
        yield from (ScoredQuantity(f"lv_{strain}/{at}", values[:, at], route) for at in range(REGIONS))

    frames, diastole, systole = (motion[name].values for name in ("frames", "ed_frame", "es_frame"))
    whole_cycles = np.flatnonzero((frames >= _FEWEST_FRAMES) & ~motion["partial_cycle"].values)
    route = np.where(motion["route"].values == "cine", route, "meshes")
    strains = {
        name: 100 * motion[f"global_endocardial_{name}_strain_curve"].values for name in LV_STRAINS[:2]
    }
    for name, by_frame in (strains | {"volume": motion["volume"].values}).items():
        curves = np.full((len(route), len(PHASES)), np.nan)
        for row in whole_cycles:
            curves[row] = by_phase(by_frame[row, : int(frames[row])], int(diastole[row]), int(systole[row]))
        yield ScoredQuantity(f"lv_{name}/curve", curves, route)
