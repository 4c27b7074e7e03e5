"""Subjects tracked from cine MRI: how their trackings fared, and their contours."""

from collections.abc import Callable, Iterator

import numpy as np

from myocohort.analyses.cine.accuracy import TRACKED_EF
from myocohort.analyses.cine.decisions import ACCEPT, REJECT
from myocohort.analyses.cine.review import COLOURS, ORDER, outcome, pictured, worst_first
from myocohort.arrays import IntArray
from myocohort.motion.cine.walls import NO_SEPTUM
from myocohort.outputs import words
from myocohort.outputs.blocks import Block, Section, Table, Text
from myocohort.outputs.figures.figure import Figure
from myocohort.outputs.figures.parts import Picture
from myocohort.outputs.references import RADAU, RONNEBERGER
from myocohort.outputs.results import Results
from myocohort.segmentation.network import BUILT_IN

_MOST_PICTURES = 4
_CHECKS = {
    "mismatch_before": ("Mismatch, untracked (SD)", 1, 2),
    "mismatch_after": ("Mismatch, tracked (SD)", 1, 2),
    "wall_volume_change": ("Change of wall volume (%)", 100, 0),
    "least_jacobian": ("Least Jacobian", 1, 2),
    "drift": ("Drift (mm)", 1, 1),
    "ejection_fraction": ("Ejection fraction (%)", 100, 1),
}


def findings(results: Results) -> Iterator[Text]:
    cine = results["cine"]
    rows = worst_first(results)
    failed, kept = cine("failed_checks")[rows] != "", cine("kept")[rows]
    finding = (
        f"{(~failed).sum():,} of {words.counted(len(rows), 'tracking')} from cine MRI passed their checks."
    )
    if overruled := int((failed & kept).sum()):
        finding += (
            f" {overruled:,} that failed {'was' if overruled == 1 else 'were'} kept at the user's request."
        )
    yield Text(finding, "caution" if failed.any() else "paragraph")
    if automatic := int((cine("segmenter")[rows] != "").sum()):
        yield Text(
            f"The contours of {words.counted(automatic, 'scan')} are automatic: a network found them, and no "
            "reader drew them. Look at them on the export's review page before you publish."
        )
    yield from _reviewed(results)
    if tracked := int((kept & np.isnan(cine("lv_end_systolic_volume")[rows])).sum()):
        yield Text(f"End-systole was tracked, not drawn, in {words.counted(tracked, 'scan')}. {TRACKED_EF}")
    unnamed = np.isnan(cine("mirrored")) | (cine("septum_source") == NO_SEPTUM)
    if count := int((kept & unnamed[rows]).sum()):
        yield Text(
            f"In {words.counted(count, 'scan')}, neither the header nor the heart shows which wall is which, "
            "so most segments have no strain. The columns `mirrored` and `septum` can state it."
        )
    if unused := int((cine("long_axes_used") < cine("long_axes"))[rows].sum()):
        yield Text(
            f"In {words.counted(unused, 'scan')}, a long-axis view was left out: it has too few "
            "frames, or does not show what the short-axis slices do where it crosses them.",
            "caution",
        )


def _decisions(results: Results) -> tuple[int, int, int]:
    """How many were accepted, rejected, and decided on with other contours than they have now."""
    if not (review := results.get("review")):
        return 0, 0, 0
    holding = review("decision")[review("applies")]
    tracked = np.isfinite(results["cine"]("frames"))
    lapsed = (review("decision") != "") & ~review("applies") & tracked
    return int((holding == ACCEPT).sum()), int((holding == REJECT).sum()), int(lapsed.sum())


def _reviewed(results: Results) -> Iterator[Text]:
    accepted, rejected, lapsed = _decisions(results)
    if accepted or rejected:
        yield Text(
            f"On review, readers accepted {accepted:,} and rejected {rejected:,}, which have no measures."
        )
    if lapsed:
        yield Text(
            f"The contours of {words.counted(lapsed, 'scan')} have changed since a reader decided on them. "
            "That decision no longer holds, so review them again.",
            "caution",
        )


def methods(results: Results, cite: Callable[..., str]) -> Iterator[str]:
    cine = results["cine"]
    for network in sorted(set(cine("segmenter")[cine("kept")]) - {""}):
        whose, _, digest = network.rpartition(" ")
        scans = words.counted(int((cine("kept") & (cine("segmenter") == network)).sum()), "scan")
        by = f"a network of the study's own (digest {digest})"
        if whose == BUILT_IN:
            by = (
                f"a two-dimensional U-Net {cite(RONNEBERGER)} (digest {digest}), trained on the Sunnybrook "
                f"Cardiac Data {cite(RADAU)} and on generated images"
            )
        yield f"In {scans}, the end-diastolic contours were automatic: they were found by {by}."
    yield (
        "In cine MRI, the endocardium and epicardium were tracked from their end-diastolic contours as "
        "smooth surfaces, guided by the contours of any other frames, and the polyaffine model was fitted to "
        "them."
    )
    accepted, rejected, _ = _decisions(results)
    if accepted or rejected:
        yield (
            f"The contours of {accepted + rejected:,} of {words.counted(len(pictured(results)), 'scan')} "
            f"were reviewed by eye, and {rejected:,} rejected."
        )
    if (cine("long_axes_used") > 0).any():
        yield "Longitudinal strain was measured from the mitral ring and the apex in long-axis views."


def section(results: Results) -> Section:
    contours = [_contours(results, rows)] if len(rows := pictured(results)) else []
    blocks: list[Block] = [*findings(results), *contours, _checks(results, worst_first(results))]
    return Section("cine", "Cine MRI", blocks)


def _contours(results: Results, rows: IntArray) -> Figure:
    from myocohort.analyses.cine.pictures import png_bytes

    shown = rows[:_MOST_PICTURES]
    panels = [
        Picture(f"{name}: {outcome(results, row)}", png_bytes(picture))
        for row, name, picture in zip(
            shown, results.names(shown), results["cine"]("picture", subject=shown), strict=True
        )
    ]
    caption = f"{COLOURS} {ORDER}"
    if len(rows) > len(shown):
        caption += f" These are {len(shown)} of {len(rows):,}; the export's review page plays them all."
    # One to a row: side by side they would be shrunk, and their lines would break up.
    return Figure("cine-contours", "The tracked contours", caption, panels, 1)


def _checks(results: Results, rows: IntArray) -> Table:
    cine = results["cine"]
    lines = [
        [
            name,
            f"{words.capital(outcome(results, row))}. {cine('failed_checks')[row]}".removesuffix(". "),
            *(
                words.number(factor * cine(check)[row], digits)
                for check, (_, factor, digits) in _CHECKS.items()
            ),
        ]
        for row, name in zip(rows, results.names(rows), strict=True)
    ]
    header = ["Subject", "Outcome", *(label for label, *_ in _CHECKS.values())]
    note = (
        "Mismatch is the difference from the end-diastolic image, in SDs of its brightness around the wall."
    )
    return Table.listing("cine-checks", "The checks of each tracking", header, lines, note, 2)
