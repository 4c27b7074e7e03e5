"""One patient on one printable page, which needs no script and loads nothing."""

import base64
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import jinja2
import numpy as np

from myocohort import __version__
from myocohort.analyses.cine.pictures import png_bytes
from myocohort.analyses.cine.review import COLOURS
from myocohort.analyses.norms import wording
from myocohort.analyses.norms.patients import Patient
from myocohort.analyses.norms.quantities import LV_STRAINS, THICKENING
from myocohort.analyses.rv.heart import RightHeart
from myocohort.measures.registry import MEASURES
from myocohort.outputs import words
from myocohort.outputs.figures.colours import GREY, Scale, series_colour
from myocohort.outputs.figures.drawing import encode
from myocohort.outputs.figures.figure import Figure
from myocohort.outputs.figures.parts import Axis, BullsEye, Chart, Picture, Series, SurfaceView
from myocohort.strain.regions import PHASES

_PAGE_INCHES = 10.5
# A panel's width, that of the colour bar, and the height.
_INCHES = {Chart: (2.1, 0, 1.6), SurfaceView: (1.5, 0.75, 1.7), BullsEye: (2.25, 0.75, 2.4)}
# A page with more has its tables side by side, in smaller type and with shorter names.
_MOST_LINES, _LINES_OF_A_PICTURE = 42, 8
_ABBREVIATIONS = {
    "global ": "",
    "endocardial": "endo.",
    "longitudinal": "long.",
    "circumferential": "circ.",
    "end-diastolic volume": "EDV",
    "end-systolic volume": "ESV",
    "diastolic strain rate": "diast. SR",
    "systolic strain rate": "syst. SR",
}


@dataclass(frozen=True)
class _Row:
    """`place` is the z-score's along its bar, in per cent, or None."""

    label: str
    value: str
    expected: str
    z: str
    place: float | None
    outside: bool


def patient_page(patient: Patient, heart: RightHeart | None, simulated: str, run_on: str) -> str:
    """`heart` is the study's right ventricle, `simulated` what is to be said if its data are, and `run_on`
    the day of its run."""
    subject = patient.subject
    about = [
        subject.age is not None and f"age {subject.age:g}",
        subject.sex and f"sex {subject.sex}",
        subject.bsa and f"body surface area {subject.bsa:.2f} m²",
        subject.site and f"site {subject.site}",
    ]
    tables: dict[str, list[_Row]] = {}
    rows = [row for each in (_left(patient), _right(patient, heart), _curves(patient)) if (row := list(each))]
    contours = [] if patient.cine is None else Picture("", png_bytes(patient.cine["picture"].values)).strips()
    lines = len([*patient.measures, *patient.cautions, *patient.flags])
    crowded = lines + _LINES_OF_A_PICTURE * (len(rows) + bool(contours)) > _MOST_LINES
    for name in patient.measures:
        title = words.capital(wording.VENTRICLES[MEASURES[name].ventricle])
        tables.setdefault(title, []).append(_row(patient, name, crowded))
    abnormal, others = patient.in_words
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    return environment.from_string(Path(__file__).with_suffix(".html").read_text("utf-8")).render(
        patient=patient,
        about=words.capital(", ".join(str(each) for each in about if each)),
        abnormal=abnormal,
        others=others,
        tables=tables,
        note=_note(patient, [row for own in tables.values() for row in own]),
        figures=[[_picture(each) for each in row] for row in rows],
        contours=contours,
        colours=COLOURS,
        crowded=crowded,
        simulated=simulated,
        today=date.today().isoformat(),
        run_on=run_on,
        version=__version__,
    )


def _row(patient: Patient, name: str, crowded: bool) -> _Row:
    measure, (value, usual, z_text), z = MEASURES[name], patient.cells(name), patient.score("z", name)
    known = bool(np.isfinite(z))
    label = wording.short_label(name)
    for word, short in _ABBREVIATIONS.items() if crowded else ():
        label = label.replace(word, short)
    return _Row(
        f"{words.capital(label)} ({measure.unit})",
        value,
        f"{words.number(patient.score('expected', name), measure.digits)} ({usual})"
        if known
        else words.MISSING,
        z_text + ("\N{DAGGER}" if known and not patient.score("same_route", name) else ""),
        50 + 45 * float(np.clip(z / wording.Z_SCALE.high, -1, 1)) if known else None,
        name in patient.unusual,
    )


def _note(patient: Patient, rows: Sequence[_Row]) -> str:
    said = [
        patient.adjusted_for and f"What is expected allows for {words.listed(patient.adjusted_for)}.",
        patient.intervals and "After a value stands its own 95 % interval.",
        any(sum(MEASURES[name].plausible) < 0 for name in patient.measures)
        and "Shortening is negative strain, so its z is positive where it is weak.",
        any("\N{DAGGER}" in row.z for row in rows)
        and "\N{DAGGER} The reference was measured by another route.",
    ]
    return " ".join(str(each) for each in said if each)


def _picture(figure: Figure) -> tuple[Figure, float, str]:
    """With its width as a share of the page's. Every panel has the same size, and so has all text."""
    each, colour_bar, height = _INCHES[type(figure.panels[0])]
    width = len(figure.panels) * each + colour_bar * (1 if figure.scale else len(figure.panels))
    drawn = replace(figure, title="").draw()
    drawn.suptitle("").set_visible(False)
    for axes, panel in zip(drawn.axes, figure.panels, strict=False):
        axes.set_title(panel.title.replace(", ", ",\n").replace(" strain (", "\nstrain ("), size=9.5)
    drawn.set_size_inches(width, height)
    return figure, 100 * width / _PAGE_INCHES, base64.b64encode(encode(drawn, "png")).decode()


def _curves(patient: Patient) -> Iterator[Figure]:
    charts = []
    for label, each in patient.curves.items():
        expected = Series("line", PHASES, each.expected, GREY, bounds=(each.low, each.high))
        own = Series("line", PHASES, each.value, series_colour(1))
        charts.append(Chart(label, Axis(""), Axis(""), [expected, own]))
    if charts:
        caption = (
            "One cycle, with end-systole at 0.4. Orange: this heart. Grey: expected, with the 95 % range."
        )
        yield Figure("curves", "Curves", caption, charts, len(charts))


def _right(patient: Patient, heart: RightHeart | None) -> Iterator[Figure]:
    if heart is None or patient.direct_sd is None or patient.scores["point_z"].isnull().all():
        return
    maps = patient.scores["point_z"]
    panels = [
        heart.seen(f"{str(strain).capitalize()}, {side}", side, values)
        for strain, values in zip(maps["map_strain"].values, maps.values, strict=True)
        for side in heart.views
    ]
    yield Figure("rv-z", "Right ventricle", wording.MAP, panels, len(panels), wording.Z_SCALE)
    panels = [heart.seen(f"Direct SD, {side}", side, patient.direct_sd) for side in heart.views]
    scale = Scale.from_zero("SD of strain (%)", patient.direct_sd, 95)
    caption = "How far the definitions disagree."
    yield Figure("rv-direct-sd", "Direct SD", caption, panels, 2, scale)


def _left(patient: Patient) -> Iterator[Figure]:
    if patient.segments is None or not np.isfinite(patient.segments).any():
        return
    z = patient.scores["segment_z"].values
    starred = wording.starred(z, patient.scores["segment_abnormal"].values)
    scored, panels = np.isfinite(z).any(), []
    for at, (name, own) in enumerate(zip(LV_STRAINS, wording.strain_scales(patient.segments), strict=True)):
        if np.isfinite(strain := patient.segments[at]).any():
            eye = BullsEye(f"{name.capitalize()} (%)", z[at], 0, starred[at], name == THICKENING, strain)
            panels.append(eye if scored else replace(eye, values=strain, scale=own))
    caption = wording.SEGMENTS if scored else wording.UNSCORED_SEGMENTS
    caption += wording.ASTERISK if starred.any() else ""
    yield Figure("lv-z", "Left ventricle", caption, panels, len(panels), wording.Z_SCALE if scored else None)
    if patient.for_age and np.isfinite(inward := patient.for_age.inward).any():
        scale = Scale.centred("% of the radius", [*inward, 20])
        eye = BullsEye("Inward motion", inward, thickens=True)
        yield Figure("lv-age", "Motion for age", "Against that expected at this age.", [eye], 1, scale)
