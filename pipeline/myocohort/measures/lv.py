"""The left ventricle's measures. Strain is engineering strain at end-systole."""

from operator import itemgetter

import xarray as xr

from myocohort.measures.declaration import ROUTES, Formula, Measure, Need
from myocohort.measures.timing import filling_measures, strain_rates, timing_measures, whole_cycle
from myocohort.measures.volumes import BODY_SIZE, indexed, volume_measures

_GRAMS_PER_ML = 1.05
_LONGITUDINAL = "global_endocardial_longitudinal_strain_curve"
_CIRCUMFERENTIAL = "global_endocardial_circumferential_strain_curve"
_CYCLE = whole_cycle(lambda hearts: ~hearts["partial_cycle"])
_LONG_AXIS = Need(
    lambda hearts: hearts[_LONGITUDINAL].notnull().any("frame"),
    "Short-axis images do not show how the base descends. It takes two long-axis cines or more.",
)
_WHOLE_WALL = (
    "It takes the outer face of the whole wall: a wall label, or an epicardium and, if that wraps both "
    "ventricles, the right ventricle in the same frames and coordinates (in a table `septum`, else `rv`)."
)
_WALL_VOLUME = Need.known("wall_volume", _WHOLE_WALL)
_MIDWALL_RINGS = "global_midwall_circumferential_strain_curve"
_MIDWALL = Need(lambda hearts: hearts[_MIDWALL_RINGS].notnull().any("frame"), _WHOLE_WALL)


def _percent(curve: str) -> Formula:
    return lambda hearts: 100 * hearts[curve]


def _at_end_systole(curve: str) -> Formula:
    return lambda hearts: 100 * hearts[curve].where(hearts["frame"] == hearts["es_frame"]).max("frame")


def _mass(hearts: xr.Dataset) -> xr.DataArray:
    return _GRAMS_PER_ML * hearts["wall_volume"]


def _without_the_cap(values: xr.DataArray) -> xr.DataArray:
    return values.sel(region=slice(1, 16))


DECLARED = (
    *volume_measures("lv"),
    Measure(
        "lv_mass",
        "LV mass",
        "g",
        _mass,
        meaning="The wall's volume at end-diastole, septum included, times 1.05 g/ml",
        plausible=(20, 450),
        routes=list(ROUTES),
        needs=[_WALL_VOLUME],
        digits=0,
    ),
    Measure(
        "lv_mass_index",
        "LV mass index",
        "g/m²",
        indexed(_mass),
        meaning="`lv_mass` over body surface area",
        plausible=(15, 230),
        routes=list(ROUTES),
        needs=[_WALL_VOLUME, BODY_SIZE],
    ),
    Measure(
        "lv_max_wall_thickness",
        "LV greatest wall thickness",
        "mm",
        itemgetter("max_wall_thickness"),
        meaning="At any place of segments 1 to 16, at end-diastole",
        plausible=(3, 45),
        needs=[Need.known("max_wall_thickness", _WHOLE_WALL)],
        main=True,
        still=True,
    ),
    Measure(
        "lv_wall_thickness",
        "LV mean thickness of the thickest segment",
        "mm",
        lambda hearts: hearts["wall_thickness"].max("region"),
        meaning="At end-diastole. The criterion of 15 mm for hypertrophy does not apply to a mean",
        plausible=(2, 40),
        needs=[
            Need(
                lambda hearts: _without_the_cap(hearts["wall_thickness"]).notnull().all("region"), _WHOLE_WALL
            )
        ],
        yields_to="lv_max_wall_thickness",
        still=True,
        version=2,
    ),
    Measure(
        "lv_gls_midwall",
        "LV mid-wall global longitudinal strain",
        "%",
        _at_end_systole("global_midwall_longitudinal_strain_curve"),
        curve=_percent("global_midwall_longitudinal_strain_curve"),
        meaning="The relative change of length of the meridians halfway across the end-diastolic wall",
        plausible=(-35, 0),
        routes=["meshes"],
        needs=[_MIDWALL],
        main=True,
    ),
    Measure(
        "lv_gcs_midwall",
        "LV mid-wall global circumferential strain",
        "%",
        _at_end_systole(_MIDWALL_RINGS),
        curve=_percent(_MIDWALL_RINGS),
        meaning="The relative change of length of the rings halfway across the end-diastolic wall",
        plausible=(-40, 0),
        needs=[_MIDWALL],
        main=True,
    ),
    Measure(
        "lv_gls",
        "LV endocardial global longitudinal strain",
        "%",
        _at_end_systole(_LONGITUDINAL),
        curve=_percent(_LONGITUDINAL),
        meaning="The mean by area over the endocardium",
        plausible=(-40, 0),
        needs=[_LONG_AXIS],
        main=True,
        yields_to="lv_gls_midwall",
    ),
    Measure(
        "lv_gcs",
        "LV endocardial global circumferential strain",
        "%",
        _at_end_systole(_CIRCUMFERENTIAL),
        curve=_percent(_CIRCUMFERENTIAL),
        meaning="The mean by area over the endocardium",
        plausible=(-60, 0),
        yields_to="lv_gcs_midwall",
    ),
    Measure(
        "lv_grs",
        "LV radial wall thickening",
        "%",
        lambda hearts: 100 * hearts["wall_thickening"],
        curve=_percent("global_radial_engineering_strain_curve"),
        meaning="Global radial strain: the relative change of thickness, in the segments with both faces",
        plausible=(0, 150),
        needs=[Need.known("wall_thickening", "It takes the wall's outer face.")],
    ),
    Measure(
        "lv_mapse",
        "MAPSE",
        "mm",
        lambda hearts: hearts["mitral_excursion"],
        meaning="How much nearer the apex the mitral centre is at end-systole",
        plausible=(0, 35),
        needs=[_LONG_AXIS],
    ),
    Measure(
        "lv_twist",
        "LV twist",
        "degrees",
        lambda hearts: hearts["twist"],
        meaning="The apical ring's rotation less the basal ring's, anticlockwise as seen from the apex",
        plausible=(-20, 40),
        routes=["meshes"],
    ),
    *timing_measures(
        "lv",
        lambda hearts: hearts[_LONGITUDINAL],
        lambda hearts: _without_the_cap(hearts["endocardial_longitudinal_strain"]),
        "segments 1 to 16",
        [_LONG_AXIS, *_CYCLE],
    ),
    *strain_rates(
        "lv_circumferential", "LV endocardial circumferential {}", itemgetter(_CIRCUMFERENTIAL), _CYCLE
    ),
    *filling_measures("lv", _CYCLE),
)
