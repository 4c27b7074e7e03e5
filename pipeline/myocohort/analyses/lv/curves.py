"""The left ventricle's volume and global strain over the cycle, by group."""

from collections.abc import Mapping

import numpy as np

from myocohort.arrays import BoolArray
from myocohort.measures.curves import GlobalCurve, curves_of
from myocohort.measures.registry import MEASURES, leading
from myocohort.outputs import words
from myocohort.outputs.charts import PHASE
from myocohort.outputs.figures.colours import series_colour
from myocohort.outputs.figures.figure import Figure
from myocohort.outputs.figures.parts import Axis, Chart, Series
from myocohort.outputs.results import Results
from myocohort.strain.regions import END_SYSTOLIC_PHASE, PHASES, by_phase


def curve_figures(results: Results, strata: Mapping[str, BoolArray]) -> list[Figure]:
    """`strata` has the subjects of each kind of measurement, by the words that tell it from the others."""
    motion = results["motion"]
    curves, charts = list(curves_of("lv", motion.dataset)), []
    for kind, rows in strata.items():
        own = {each.name: each for each in curves if rows[list(each.cycles)].any()}
        shown = [name for name in own if name not in MEASURES] + leading([n for n in own if n in MEASURES])
        charts += [_chart(results, own[name], rows, kind) for name in shown]
    if not charts:
        return []
    caption = (
        "Mean and one SD either side. Each subject's cycle is stretched so that end-systole falls at "
        f"{100 * END_SYSTOLIC_PHASE:.0f} %."
    )
    if lacking := int((motion("in_mean") & motion("partial_cycle")).sum()):
        caption += f" This leaves out {words.counted(lacking, 'subject')} without a whole cycle."
    title = "Left-ventricular volume and global strain over the cycle"
    return [Figure("lv-curves", title, caption, charts, 3 if len(charts) == 3 else 2)]


def _chart(results: Results, curve: GlobalCurve, among: BoolArray, kind: str) -> Chart:
    systoles = results["motion"]("es_frame") - results["motion"]("ed_frame")
    series = []
    for group in results.by_group(among & np.isin(np.arange(len(among)), list(curve.cycles))):
        values = np.array([by_phase(curve.cycles[row], 0, int(systoles[row])) for row in group.rows])
        mean, sd = values.mean(axis=0), values.std(axis=0, ddof=1) if len(values) > 1 else None
        band = None if sd is None else (mean - sd, mean + sd)
        series.append(Series("line", 100 * PHASES, mean, series_colour(group.colour), group.name, band))
    axis = Axis("Volume (ml)") if curve.unit == "ml" else Axis("Strain (%)", zero_line=True)
    return Chart(words.capital(curve.label.removeprefix("LV ")) + kind, PHASE, axis, series)
