"""Volumes and ejection fraction, which both ventricles have alike."""

from collections.abc import Iterator
from operator import itemgetter

from myocohort.measures.declaration import ROUTES, Formula, Measure, Need

BODY_SIZE = Need.known("bsa", "The body surface area is not given.")
_DIASTOLE = Need.known(
    "end_diastolic_volume", "It has no contour at end-diastole, or one that lacks a slice."
)
_SYSTOLE = Need.known("end_systolic_volume", "It has no contour at end-systole, or one that lacks a slice.")
_full, _empty = itemgetter("end_diastolic_volume"), itemgetter("end_systolic_volume")


def indexed(formula: Formula) -> Formula:
    return lambda hearts: formula(hearts) / hearts["bsa"]


def volume_measures(side: str) -> Iterator[Measure]:
    for name, phase, volume, need, plausible, plausible_index in (
        ("edv", "diastol", _full, _DIASTOLE, (30, 450), (20, 250)),
        ("esv", "systol", _empty, _SYSTOLE, (5, 400), (3, 220)),
    ):
        label = f"{side.upper()} end-{phase}ic volume"
        yield Measure(
            f"{side}_{name}",
            label,
            "ml",
            volume,
            meaning=f"The cavity's volume at end-{phase}e",
            plausible=plausible,
            routes=list(ROUTES),
            needs=[need],
            digits=0,
            main=name == "edv",
        )
        yield Measure(
            f"{side}_{name}i",
            f"{label} index",
            "ml/m²",
            indexed(volume),
            meaning=f"`{side}_{name}` over body surface area",
            plausible=plausible_index,
            routes=list(ROUTES),
            needs=[need, BODY_SIZE],
        )
    yield Measure(
        f"{side}_sv",
        f"{side.upper()} stroke volume",
        "ml",
        lambda hearts: _full(hearts) - _empty(hearts),
        meaning="End-diastolic less end-systolic volume",
        plausible=(5, 250),
        routes=list(ROUTES),
        needs=[_DIASTOLE, _SYSTOLE],
        digits=0,
    )
    yield Measure(
        f"{side}_ef",
        f"{side.upper()} ejection fraction",
        "%",
        lambda hearts: 100 * (1 - _empty(hearts) / _full(hearts)),
        meaning="Stroke volume over end-diastolic volume",
        plausible=(10, 85),
        routes=list(ROUTES),
        needs=[_DIASTOLE, _SYSTOLE],
        main=True,
    )
