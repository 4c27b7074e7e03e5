"""Sites, flags, and agreement with the vendor and between readings."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import numpy as np

from myocohort.analyses.quality.repeats import BETWEEN, WITHIN
from myocohort.measures.registry import MEASURES
from myocohort.outputs import words
from myocohort.outputs.blocks import Block, Section, Table, Text, thinning
from myocohort.outputs.charts import bland_altman, in_rows
from myocohort.outputs.figures.figure import Figure
from myocohort.outputs.figures.parts import Chart
from myocohort.outputs.references import BLAND, SHROUT
from myocohort.outputs.results import Results
from myocohort.outputs.stored import Stored

# A label, a unit, the factor that gives that unit, and decimals. The vendor's volumes are compared under the
# first three names.
_MEASURES = {
    "end_diastolic_volume": ("end-diastolic volume", "ml", 1, 1),
    "end_systolic_volume": ("end-systolic volume", "ml", 1, 1),
    "ejection_fraction": ("ejection fraction", "%", 100, 1),
} | {
    name: (each.label.removeprefix(f"{each.ventricle.upper()} "), each.unit, 1, each.digits)
    for name, each in MEASURES.items()
    if name[3:] not in ("edv", "esv", "ef")
}
_CHECKS = {
    "volume": "an implausible volume",
    "ejection_fraction": "an implausible ejection fraction",
    "late_start": "frames that may start after end-diastole",
    "jump": "a jump between frames",
    "cine_tracking": "a failed tracking",
    "same_data": "the same data as another subject",
    **{f"vendor_{name}": f"an {name.upper()} unlike the vendor's" for name in ("edv", "esv", "ef")},
    **{name: f"an implausible {each.label}" for name, each in MEASURES.items()},
}
_DRAWN = ("end_diastolic_volume", "ejection_fraction")
_MOST_AGREEMENTS_DRAWN = 9
_MOST_SITES_DRAWN = 25


def section(results: Results) -> Section:
    quality = results["quality"]
    flags = Table.listing("flags", "Quality flags", ["Subject", "Ventricle", "Why"], listed_flags(quality))
    blocks: list[Block] = [*findings(results), flags]
    several_sites = len(quality.labels("site")) > 1
    if several_sites:
        blocks += [_site_counts(quality), *(_site_means(results, route) for route in quality.labels("route"))]
        blocks += [_site_figure(results)] if len(quality.labels("site")) <= _MOST_SITES_DRAWN else []
    if _has_agreement(quality):
        blocks += _agreement(results)
    return Section("quality", "Sites and quality" if several_sites else "Quality control", blocks)


def methods(results: Results, cite: Callable[..., str]) -> Iterator[str]:
    if _has_agreement(results["quality"]):
        yield (
            f"Agreement between readings is given as 95 % limits of agreement {cite(BLAND)} and as the "
            f"intraclass correlation ICC(2,1) {cite(SHROUT)}. The coefficient of variation is the "
            "within-subject SD over the mean, and the smallest detectable change is 2.77 times that SD."
        )


def listed_flags(quality: Stored) -> list[tuple[str, str, str]]:
    """Who, which ventricle, and why."""
    columns = (quality.labels(f"flag_{name}") for name in ("subject", "ventricle", "reason"))
    return [(name, side.upper(), reason) for name, side, reason in zip(*columns, strict=True)]


def _has_agreement(quality: Stored) -> bool:
    return "bias" in quality and bool(np.isfinite(quality("bias")).any())


def _ventricle(route: str) -> str:
    return "RV" if route == "rv" else f"LV ({words.ROUTES[route]})"


def findings(results: Results) -> Iterator[Text]:
    quality = results["quality"]
    yield from _between_readings(quality)
    flags = set(zip(quality.labels("flag_subject"), quality.labels("flag_check"), strict=True))
    if not flags:
        yield Text("No subject raised a quality flag.")
        return
    names = list(dict.fromkeys(quality.labels("flag_subject")))
    checks = Counter(check for _, check in sorted(flags)).most_common()
    why = words.listed(f"{_CHECKS.get(check, words.spaced(check))} ({count:,})" for check, count in checks)
    yield Text(
        f"{words.counted(len(names), 'subject')} raised a quality flag ({words.some_of(names, 8)}), for "
        f"{why}. A flag excludes no one, since patients are often outliers: the results include them.",
        "caution",
        brief=f"{words.counted(len(names), 'subject')} raised a quality flag ({words.some_of(names, 2)}).",
    )


def _between_readings(quality: Stored) -> Iterator[Text]:
    """For each comparison of readings, its ejection fractions. Those between readers come first."""
    comparisons = [each for each in quality.labels("comparison") if each != "vendor"]
    for comparison in sorted(comparisons, key=lambda each: each.startswith(WITHIN)):
        parts = []
        for route in quality.labels("route"):
            read = partial(quality, comparison=comparison, route=route, measure="ejection_fraction")
            if np.isfinite(read("lower_limit")):
                limits = words.interval(100 * read("lower_limit"), 100 * read("upper_limit"))
                parts.append(f"{limits} points in the {_ventricle(route)} (n = {read('pairs'):,})")
        if parts:
            whose = _described(comparison).partition(":")[0]
            whose = whose if comparison.startswith((WITHIN, BETWEEN)) else "Between readings"
            yield Text(
                f"{whose}, the limits of agreement of ejection fraction are {words.listed(parts)}.",
                asked=True,
            )


def _site_counts(quality: Stored) -> Table:
    columns = [quality(f"site_{name}") for name in ("subjects", "excluded", "set_aside", "flagged")]
    rows = [
        [site or "(no site)", *(f"{column[at]:,}" for column in columns)]
        for at, site in enumerate(quality.labels("site"))
    ]
    return Table("sites", "Subjects by site", ["Site", "Subjects", "Excluded", "Set aside", "Flagged"], rows)


def _site_means(results: Results, route: str) -> Table:
    """Group by group: a site with more patients would otherwise seem to measure differently."""
    quality, rows = results["quality"], []
    measured = quality("measured", route=route)
    known = np.isfinite(measured).any(axis=1) & results.counted
    sites, groups = results.split("site", known), results.by_group(known)
    cells = [[np.intersect1d(site.rows, group.rows) for site in sites] for group in groups]
    for name, values in zip(quality.labels("measure"), measured.T, strict=True):
        if name in _MEASURES and np.isfinite(values[known]).any():
            label, unit, factor, digits = _MEASURES[name]
            rows += [
                [
                    f"{words.capital(label)} ({unit})" if group is groups[0] else "",
                    group.name,
                    *(words.mean_sd(factor * values[each], digits) for each in own),
                ]
                for group, own in zip(groups, cells, strict=True)
            ]
    header = ["Measure", "Group", *(site.label for site in sites)]
    note = "Mean ± SD, before any harmonisation. Sites can differ by their scanners or by their subjects."
    return Table(f"sites-{route}", f"{_ventricle(route)} by site", header, rows, note, 2)


def _site_figure(results: Results) -> Figure:
    quality, charts = results["quality"], []
    for route, name in product(quality.labels("route"), _DRAWN):
        label, unit, factor, _ = _MEASURES[name]
        if np.isfinite(values := factor * quality("measured", route=route, measure=name)).any():
            axis = f"{words.capital(label)} ({unit})"
            charts.append(in_rows(results, "site", f"{_ventricle(route)} {label}", axis, values))
    caption = f"A point for each subject, before any harmonisation.{thinning(len(results.table))}"
    return Figure("sites-measures", "The main measures by site", caption, charts, 3)


def _described(comparison: str) -> str:
    if comparison.startswith(WITHIN):
        return f"Within reader {comparison.removeprefix(WITHIN)}: later less first"
    if comparison.startswith(BETWEEN):
        return f"Between readers {comparison.removeprefix(BETWEEN)}: the former less the latter"
    repeat = f"{words.capital(words.spaced(comparison))} less the first reading"
    return "Ours less the vendor's" if comparison == "vendor" else repeat


def _agreement(results: Results) -> list[Block]:
    quality, rows, charts = results["quality"], [], list[Chart]()
    for comparison, route, measure in product(*map(quality.labels, ("comparison", "route", "measure"))):
        read = partial(quality, comparison=comparison, route=route, measure=measure)
        if measure not in _MEASURES or not np.isfinite(read("bias")):
            continue
        label, unit, factor, digits = _MEASURES[measure]
        what = _described(comparison)
        label = f"{_ventricle(route)} {label}"
        cells = [
            words.number(factor * read("bias"), max(digits, 1)),
            words.interval(factor * read("lower_limit"), factor * read("upper_limit"), max(digits, 1)),
            f"{words.number(read('icc'), 2)} ({words.interval(read('icc_lower'), read('icc_upper'), 2)})",
            words.number(100 * read("coefficient_of_variation")),
            words.number(factor * read("smallest_detectable_change"), max(digits, 1)),
        ]
        rows.append([what, f"{label} ({unit})", f"{read('pairs'):,}", *cells])
        if measure in _DRAWN and len(charts) < _MOST_AGREEMENTS_DRAWN:
            ours = factor * quality("measured", route=route, measure=measure)
            others = factor * read("compared_with")
            paired = np.flatnonzero(np.isfinite(ours + others))
            charts.append(
                bland_altman(results, f"{label}: {what[0].lower()}{what[1:]}", ours, others, paired, unit)
            )
    header = [
        "Comparison",
        "Measure",
        "n",
        "Mean difference",
        "95 % limits of agreement",
        "ICC (95 % interval)",
        "CV (%)",
        "Smallest detectable change",
    ]
    title = "Agreement with other readings"
    note = (
        "ICC(2,1) is the absolute agreement of single readings. The coefficient of variation (CV) is the SD "
        "within a subject over the mean. In one patient, a change below the smallest detectable one cannot "
        "be told from a second reading."
    )
    table = Table("agreement", title, header, rows, note, 2)
    caption = f"Bland-Altman plots.{thinning(int(quality('pairs').max()))}"
    return [table, Figure("quality-agreement", title, caption, charts, 3)] if charts else [table]
