"""The review page: one offline page for the cohort, and a script for each subject that it loads on demand."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

import numpy as np

from myocohort.analyses.cine.decisions import contours_name
from myocohort.analyses.cine.review import ORDER, decided, outcome, stored_trackings
from myocohort.analyses.cine.settings import CineSettings
from myocohort.arrays import IntArray
from myocohort.inputs.table.name_copies import copy_of
from myocohort.measures.registry import MEASURES
from myocohort.outputs import words
from myocohort.outputs.results import Job, Results
from myocohort.store.objects import Result

_ASSETS = Path(__file__).parent / "assets"
_ENDS = ("low", "high")
_SHOWN = ("lv_edv", "lv_esv", "lv_ef", "lv_mass", "lv_gcs_midwall", "lv_gls")
# The label, the setting with the limit, the factor, the decimals, and what the check means.
_CHECKS = {
    "mismatch_after": (
        *("Mismatch (SD)", "most_mismatch", 1, 2),
        "How unlike end-diastole the worst frame looks once the tracked motion is undone. It is high where "
        "the wall was lost or an image is spoilt.",
    ),
    "wall_volume_change": (
        *("Change of wall volume (%)", "most_wall_volume_change", 100, 0),
        "Muscle keeps its volume, so a large change means that one contour has slipped.",
    ),
    "least_jacobian": (
        *("Least Jacobian", "least_jacobian", 1, 2),
        "The strongest local squeezing of the wall. Near zero, the tracked wall folds.",
    ),
    "drift": (
        *("Drift (mm)", "most_drift", 1, 1),
        "How far from its start the wall ends the beat.",
    ),
}


def review_jobs(results: Results, folder: Path, chosen: IntArray | None) -> Iterator[Job]:
    """`index.html`, and `hearts/`. Without `chosen` rows, of all cines."""
    import jinja2

    if not (stored := stored_trackings(results, chosen)):
        return
    (folder / "hearts").mkdir(parents=True)
    remarks, listed = _remarks(results), []
    for place, (row, (images, tracking)) in enumerate(stored.items()):
        yield partial(_write_beat, images, tracking, folder / "hearts", place)
        listed.append(_subject(results, row, remarks) | {"contours": contours_name(images)})
    settings = results.settings_of(CineSettings)
    checks = [(label, getattr(settings, limit), meaning) for label, limit, *_, meaning in _CHECKS.values()]
    page = jinja2.Template((_ASSETS / "review.html").read_text("utf-8"), autoescape=True).render(
        order=ORDER,
        checks=checks,
        pattern=settings.decisions,
        data=_json(listed),
        style=(_ASSETS / "review.css").read_text("utf-8"),
        script=(_ASSETS / "review.js").read_text("utf-8"),
    )
    (folder / "index.html").write_text(page, "utf-8")


def _write_beat(images: Result, tracking: Result, folder: Path, place: int) -> None:
    from myocohort.analyses.cine.playback import panels
    from myocohort.analyses.cine.route import CineRoute

    route = CineRoute(images.load(), tracking.load())
    beat = {
        "panels": list(map(vars, panels(route))),
        "volumes": route.tracked["tracked_volume"].round(1).tolist(),
        "frameMs": route.stack.frame_ms,
    }
    (folder / f"{place}.js").write_text(f"heartLoaded({place},{_json(beat)})", "utf-8")


def _json(value: object) -> str:
    """Safe inside a script element, which only a `<` could end."""
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")


def _remarks(results: Results) -> dict[str, list[str]]:
    """By subject: why it was set aside, and its flags."""
    found: dict[str, list[str]] = defaultdict(list)
    for entry in results.record["set_aside"]:
        found[entry["subject"]] += [words.capital(entry["reason"])] if entry["analysis"] == "motion" else []
    if quality := results.get("quality"):
        flags = (quality.labels(f"flag_{name}") for name in ("subject", "reason"))
        for name, reason in zip(*flags, strict=True):
            found[name].append(reason)
    return found


def _subject(results: Results, row: int, remarks: Mapping[str, list[str]]) -> dict[str, object]:
    cine, name = results["cine"], results.table["subject"][row]
    return {
        "name": name,
        "copy": copy_of(name) or "",
        "folder": results.file_name(row),
        "group": results.table["group"][row],
        "site": results.table["site"][row],
        "outcome": outcome(results, row),
        "failed": bool(cine("failed_checks")[row]),
        "remarks": [*remarks.get(name, ()), *_cautions(results, row)],
        "ed": int(cine("ed_frame")[row]),
        "es": int(cine("es_frame")[row]),
        "measures": list(_measures(results, row)),
        "checks": [
            words.number(f * cine(check)[row], digits) for check, (_, _, f, digits, _) in _CHECKS.items()
        ],
        "stored": decided(results, row),
    }


def _cautions(results: Results, row: int) -> Iterator[str]:
    cine, review = results["cine"], results.get("review")
    if cine("long_axes_used")[row] < cine("long_axes")[row]:
        yield "A long axis was not used: it does not show what the slices do where it crosses them."
    if review and review("decision")[row] and not review("applies")[row]:
        yield f"Its earlier contours were {review('decision')[row]}ed. These need a new decision."


def _measures(results: Results, row: int) -> Iterator[tuple[str, str]]:
    """With the 95 % interval of those that have one, and then the doubt by which the list is ordered."""
    for name in _SHOWN:
        if (measures := results.get("measures")) and np.isfinite(value := measures(name)[row]):
            each, (low, high) = MEASURES[name], (measures(end, subject=row, measure=name) for end in _ENDS)
            within = f" ({words.interval(low, high, 0)})" if np.isfinite(low) else ""
            label = words.capital(each.label.removeprefix("LV "))
            yield label, f"{words.number(value, each.digits)} {each.unit}{within}"
    yield "Expected Dice at end-systole", words.number(1 - results["cine"]("doubt")[row], 2)
