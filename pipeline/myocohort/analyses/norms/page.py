"""One patient on one printable page, which needs no script and loads nothing."""

import base64
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import jinja2
import numpy as np

from myocohort import __version__
from myocohort.analyses.norms.patients import Patient
from myocohort.analyses.rv.heart import RightHeart
from myocohort.measures.registry import MEASURES
from myocohort.outputs import words
from myocohort.outputs.figures.colours import GREY, Scale, series_colour
from myocohort.outputs.figures.drawing import encode
from myocohort.outputs.figures.figure import Figure
from myocohort.outputs.figures.parts import Axis, BullsEye, Chart, Series, SurfaceView
from myocohort.strain.regions import PHASES

_TITLES = {"lv": "Left ventricle", "rv": "Right ventricle"}
_Z_END = 4
_PAGE_INCHES = 10.5
# A panel's width, that of the colour bar, and the height.
_INCHES = {Chart: (2.1, 0, 1.95), SurfaceView: (1.5, 0.75, 1.95), BullsEye: (2.25, 0.75, 2.4)}


@dataclass(frozen=True)
class _Row:
    """`place` is the z-score's along its bar, in per cent, or None."""

    label: str
    value: str
    usual: str
    z: str
    centile: str
    place: float | None
    outside: bool


def patient_page(patient: Patient, heart: RightHeart | None, simulated: str) -> str:
    """`heart` is the study's right ventricle, and `simulated` what is to be said if its data are."""
    subject = patient.subject
    about = [
        subject.age is not None and f"age {subject.age:g}",
        subject.sex and f"sex {subject.sex}",
        subject.bsa and f"body surface area {subject.bsa:.2f} m²",
        subject.site and f"site {subject.site}",
    ]
    tables: dict[str, list[_Row]] = {}
    for name in patient.measures:
        tables.setdefault(_TITLES[MEASURES[name].ventricle], []).append(_row(patient, name))
    figures = [list(each) for each in (_curves(patient), _right(patient, heart), _left(patient))]
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    return environment.from_string(Path(__file__).with_suffix(".html").read_text("utf-8")).render(
        patient=patient,
        about=words.capital(", ".join(str(each) for each in about if each)),
        verdicts=patient.verdicts(),
        tables=tables,
        figures=[[_picture(each) for each in row] for row in figures if row],
        other_route=any(
            np.isfinite(each.expected).all() and not each.same_route for each in patient.measures.values()
        ),
        simulated=simulated,
        version=__version__,
    )


def _row(patient: Patient, name: str) -> _Row:
    measure, (value, usual, z_text) = MEASURES[name], patient.cells(name)
    z, centile = (patient.score(kind, name) for kind in ("z", "centile"))
    known = bool(np.isfinite(z))
    return _Row(
        words.capital(measure.heading.removeprefix(f"{measure.ventricle.upper()} ").removeprefix("global ")),
        value,
        usual,
        z_text + ("\N{DAGGER}" if known and not patient.measures[name].same_route else ""),
        "< 1" if centile < 1 else "> 99" if centile > 99 else words.number(centile, 0),
        50 + 45 * float(np.clip(z / _Z_END, -1, 1)) if known else None,
        name in patient.unusual,
    )


def _picture(figure: Figure) -> tuple[Figure, float, str]:
    """With its width as a share of the page's. Every panel has the same size, and so has all text."""
    each, colour_bar, height = _INCHES[type(figure.panels[0])]
    width = len(figure.panels) * each + colour_bar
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


def _z_scale(values: Sequence[np.ndarray]) -> Scale:
    return replace(
        Scale.centred("z-score", [_Z_END]), clipped=any((np.abs(each) > _Z_END).any() for each in values)
    )


def _right(patient: Patient, heart: RightHeart | None) -> Iterator[Figure]:
    if heart is None or patient.direct_sd is None or patient.scores["point_z"].isnull().all():
        return
    maps = patient.scores["point_z"]
    panels = [
        heart.seen(f"{str(strain).capitalize()}, {side}", side, values)
        for strain, values in zip(maps["map_strain"].values, maps.values, strict=True)
        for side in heart.views
    ]
    caption = "RV strain, by the least extreme of its definitions. Red shortens less than expected."
    yield Figure("rv-z", "Right ventricle", caption, panels, len(panels), _z_scale(list(maps.values)))
    panels = [heart.seen(f"Direct SD, {side}", side, patient.direct_sd) for side in heart.views]
    scale = Scale.from_zero("SD of strain (%)", patient.direct_sd, 95).favouring_small()
    caption = "How far the definitions of longitudinal strain disagree."
    yield Figure("rv-direct-sd", "Direct SD", caption, panels, 2, scale)


def _left(patient: Patient) -> Iterator[Figure]:
    if "segment_z" not in patient.scores:
        return
    z, abnormal = patient.scores["segment_z"], patient.scores["segment_abnormal"].values
    sizes = np.nan_to_num(np.abs(z.values))
    panels = [
        BullsEye(f"{str(strain).capitalize()} strain", values, 0, abnormal & (size == sizes.max(axis=0)))
        for strain, values, size in zip(z["lv_strain"].values, z.values, sizes, strict=True)
        if size.any()
    ]
    if panels:
        caption = "LV z-scores. Red is weaker, but for radial strain blue is. An asterisk means abnormal."
        yield Figure("lv-z", "Left ventricle", caption, panels, len(panels), _z_scale(list(z.values)))
    if patient.for_age and np.isfinite(inward := patient.for_age.inward).all():
        scale = Scale.centred("% of the radius", [*inward, 20])
        caption = "Less inward motion than expected at this age is red."
        yield Figure("lv-age", "Motion for age", caption, [BullsEye("Shortfall for age", -inward)], 1, scale)
