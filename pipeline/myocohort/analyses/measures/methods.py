"""The conventions of the clinical measures, for a manuscript. Only those that apply are said."""

from collections.abc import Callable, Iterator

from myocohort.analyses.measures.stored import measures_of
from myocohort.measures.registry import MEASURES
from myocohort.outputs.results import Results

_CONVENTIONS = {
    ("lv_mass",): "Mass was the wall's volume at end-diastole, septum included, times 1.05 g/ml.",
    ("lv_max_wall_thickness",): (
        "Wall thickness was the distance from the endocardium to the wall's outer face at end-diastole, and "
        "its maximum that at any place of AHA segments 1 to 16."
    ),
    (
        "lv_gcs",
        "rv_gcs",
    ): "Clinical strain was engineering strain from end-diastole to end-systole, not its peak.",
    ("lv_gcs",): "Endocardial strain was the mean by area over the tracked endocardium.",
    ("lv_gcs_midwall",): (
        "Mid-wall strain was the change of length of lines of tissue that lay halfway across the wall at "
        "end-diastole."
    ),
    ("lv_grs",): "Radial strain was the relative thickening between the wall's faces.",
    ("rv_free_wall_strain",): (
        "Right-ventricular free-wall strain was the mean over the whole endocardial free wall, and not over "
        "its section in a four-chamber view, so the cut-offs of 2D echocardiography do not apply."
    ),
    ("lv_mapse", "rv_tapse"): "Annular excursion was measured toward the apex in 3D, and exceeds M-mode's.",
    ("lv_early_filling",): (
        "Early filling was the share of the stroke volume that had returned halfway through diastole."
    ),
    ("lv_dispersion", "rv_dispersion"): (
        "Mechanical dispersion was the SD of the regions' times to peak strain, after smoothing in time. "
        "Regions whose strain had no clear peak were left out."
    ),
}
_VOLUMES = {
    "meshes": "Volumes of meshes were those inside the endocardium, closed at the valves.",
    "labels": "Volumes in contoured frames were those of the given contours, summed over the slices.",
    "automatic": "Where no contours were given, volumes came from automatic contours and their tracking.",
    "tracked": "Volumes in frames without contours came from the tracking, and not from a reader.",
}


def methods(results: Results, _: Callable[..., str]) -> Iterator[str]:
    table = measures_of(results).isel(subject=results.counted)
    volumes = [name for name in MEASURES if name[3:] in ("edv", "esv")]
    routes = set(table["route"].sel(measure=volumes).values.ravel().tolist())
    yield from (text for route, text in _VOLUMES.items() if route in routes)
    if routes - {"", "meshes"}:
        yield "Papillary muscles and trabeculae inside the endocardial contour counted as blood, not as mass."
    elif "meshes" in routes:
        yield "Any papillary muscles and trabeculae inside that surface counted as blood."
    for names, text in _CONVENTIONS.items():
        if any(table[name].notnull().any() for name in names):
            yield text
