"""The right ventricle's measures. Strain is engineering strain at end-systole, under each definition."""

import xarray as xr

from myocohort.measures.declaration import Formula, Measure, Need
from myocohort.measures.timing import timing_measures, whole_cycle
from myocohort.measures.volumes import volume_measures
from myocohort.strain.regions import WHOLES

_LONGITUDINAL = "longitudinal_engineering"
_SIDES = Need(
    lambda hearts: hearts["septal"].any() & ~hearts["septal"].all(),
    "The zones do not tell the septum from the free wall.",
)


def _strain(kind: str, region: str, variable: str = "regional_strain_es") -> Formula:
    return lambda hearts: 100 * hearts[variable].sel(measure=kind, region=region, drop=True)


def _curves(hearts: xr.Dataset) -> xr.DataArray:
    return hearts["regional_strain"].sel(measure=_LONGITUDINAL, drop=True)


DECLARED = (
    *volume_measures("rv"),
    Measure(
        "rv_gls",
        "RV endocardial global longitudinal strain",
        "%",
        _strain(_LONGITUDINAL, "global"),
        curve=_strain(_LONGITUDINAL, "global", "regional_strain"),
        meaning="The mean by area over the whole wall",
        plausible=(-45, 0),
        main=True,
    ),
    Measure(
        "rv_gcs",
        "RV endocardial global circumferential strain",
        "%",
        _strain("circumferential_engineering", "global"),
        curve=_strain("circumferential_engineering", "global", "regional_strain"),
        meaning="The mean by area over the whole wall",
        plausible=(-45, 0),
    ),
    Measure(
        "rv_free_wall_strain",
        "RV endocardial free-wall strain",
        "%",
        _strain(_LONGITUDINAL, "free_wall"),
        curve=_strain(_LONGITUDINAL, "free_wall", "regional_strain"),
        meaning="Longitudinal strain, the mean by area over the whole free wall, outflow tract included",
        plausible=(-50, 0),
        needs=[_SIDES],
    ),
    Measure(
        "rv_septal_strain",
        "RV endocardial septal strain",
        "%",
        _strain(_LONGITUDINAL, "septum"),
        meaning="Longitudinal strain, the mean by area over the septum",
        plausible=(-45, 5),
        needs=[_SIDES],
    ),
    Measure(
        "rv_area_strain",
        "RV endocardial area strain",
        "%",
        lambda hearts: 100 * hearts["global_area_strain"],
        meaning="The relative change of the wall's area, which depends on no definition",
        plausible=(-65, 0),
    ),
    Measure(
        "rv_tapse",
        "TAPSE",
        "mm",
        lambda hearts: hearts["tricuspid_excursion"],
        meaning="How much nearer the apex the lateral tricuspid rim is at end-systole",
        plausible=(0, 45),
        needs=[_SIDES],
    ),
    *timing_measures(
        "rv",
        lambda hearts: _curves(hearts).sel(region="global", drop=True),
        lambda hearts: _curves(hearts).drop_sel(region=list(WHOLES)),
        "the zones",
        whole_cycle(lambda hearts: hearts["volume_by_phase"].notnull().all("phase")),
    ),
)
