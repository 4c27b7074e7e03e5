"""The order in which a reader should look at a cohort's trackings, and what became of each."""

import numpy as np

from myocohort.analyses.cine.decisions import REJECT
from myocohort.arrays import IntArray
from myocohort.outputs.results import Results
from myocohort.store.objects import ObjectCache, Result

COLOURS = "End-diastole (ED) above end-systole (ES), with the endocardium orange and the epicardium blue."
ORDER = "Failed trackings come first, then the most doubtful."


def worst_first(results: Results) -> IntArray:
    """The rows of the subjects that were tracked, here or at a site that shared its results."""
    cine = results["cine"]
    rows = np.flatnonzero(np.isfinite(cine("frames")))
    return rows[np.lexsort((-cine("doubt")[rows], cine("failed_checks")[rows] == ""))]


def pictured(results: Results) -> IntArray:
    """Those of them that have a picture."""
    rows = worst_first(results)
    return rows[~results.pooled[rows]]


def stored_trackings(results: Results, chosen: IntArray | None) -> dict[int, tuple[Result, Result]]:
    """By row and worst first, the prepared images and the tracking of the `chosen` rows, or of all."""
    cine, rows = results["cine"], pictured(results)
    images, trackings = (ObjectCache(results.store, name) for name in ("cine_prepare", "cine_demons"))
    return {
        row: (Result(images, cine("image_key")[row]), Result(trackings, key))
        for row in (rows if chosen is None else rows[np.isin(rows, chosen)]).tolist()
        if (key := cine("tracking_key")[row])
    }


def decided(results: Results, row: int) -> dict[str, str]:
    """The `decision`, `reader`, `decided_at` and `note` that hold for the subject's contours; or nothing."""
    if not ((review := results.get("review")) and review("applies")[row]):
        return {}
    return {name: str(review(name)[row]) for name in ("decision", "reader", "decided_at", "note")}


def outcome(results: Results, row: int) -> str:
    cine, decision = results["cine"], decided(results, row)
    by = f" by {decision['reader']}" if decision.get("reader") else ""
    if decision.get("decision") == REJECT:
        return f"rejected{by}"
    if not cine("kept")[row]:
        return "set aside"
    state = "kept although it failed" if cine("failed_checks")[row] else "passed"
    return f"{state}, accepted{by}" if decision else state
