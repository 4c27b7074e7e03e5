"""One ventricle's volumes and clinical measures, as the commands give them."""

from collections.abc import Mapping, Sequence

import xarray as xr

from myocohort.arrays import Json
from myocohort.measures.declaration import BY_TRACKING
from myocohort.measures.registry import MEASURES
from myocohort.outputs import words
from myocohort_services.cli.terminal import print_table, say

_OF_EVERY_HEART = {
    **{name: name for name in ("frames", "ed_frame", "es_frame")},
    "edv_ml": "end_diastolic_volume",
    "esv_ml": "end_systolic_volume",
    "ef": "ejection_fraction",
}


def heart_json(heart: xr.Dataset, variables: Mapping[str, str]) -> dict[str, Json]:
    """With the `variables`, each under its key.

    `measures` has the values, and `measure_details` each one's unit and route, or why it is missing.
    """
    found = {name: heart[name] for name in MEASURES if name in heart}
    details = {
        name: {"unit": MEASURES[name].unit}
        | {key: text for key, text in each.attrs.items() if key not in ("units", "long_name")}
        for name, each in found.items()
    }
    return {
        **{key: heart[name].values.tolist() for key, name in {**_OF_EVERY_HEART, **variables}.items()},
        "measures": {name: float(each) for name, each in found.items()},
        "measure_details": details,
    }


def end_files(heart: xr.Dataset, locations: Sequence[str]) -> dict[str, str]:
    return {f"{end}_file": locations[int(heart[f"{end}_frame"])] for end in ("ed", "es")}


def show_measures(heart: xr.Dataset, locations: Sequence[str] = ()) -> None:
    """`locations` has each frame's file."""
    for label, end, phase in (("End-diastole:", "ed", "diastolic"), ("End-systole: ", "es", "systolic")):
        frame = int(heart[f"{end}_frame"])
        file = f" ({locations[frame]})" if locations else ""
        say(f"{label} {heart[f'end_{phase}_volume']:.1f} ml, frame {frame}{file}")
    rows = []
    for measure in (each for each in MEASURES.values() if each.name in heart):
        value, details = float(heart[measure.name]), heart[measure.name].attrs
        note = details.get("missing", "From the tracking." if details.get("route") in BY_TRACKING else "")
        note = details.get("error", note)
        if values := details.get("by_definition", {}).values():
            note = f"{words.interval(min(values), max(values), measure.digits)} over the definitions"
        rows.append((measure.heading, words.number(value, measure.digits_near(value)), note))
    print_table(("Measure", "Value", ""), rows)
    for caution in heart.filter_by_attrs(caution=bool).values():
        say(f"Caution: {caution.attrs['caution']}")
