"""The report's section on the uncertainty of right-ventricular strain, with the direct SD beside it."""

import numpy as np
from numpy.typing import ArrayLike

from myocohort.analyses.rv.heart import FREE_WALL, LIMIT, RightHeart
from myocohort.analyses.rv.viewer import drawable
from myocohort.analyses.uncertainty.findings import (
    UNIT,
    disagreements,
    fragile_findings,
    is_of_definitions,
    main_comparison,
    maps_of,
)
from myocohort.arrays import FloatArray
from myocohort.outputs import words
from myocohort.outputs.blocks import Block, Section, Table, Text, thinning
from myocohort.outputs.figures.colours import GREY, Scale, series_colour
from myocohort.outputs.figures.figure import Figure
from myocohort.outputs.figures.parts import Axis, Chart, Series
from myocohort.outputs.results import Members, Results, spread_over
from myocohort.outputs.stored import Stored
from myocohort.uncertainty.floor import above_floor

_MOST_LINKED = 200
_TITLES = {"uncertainty": "Uncertainty", "direct_sd": "Direct SD"}


def _groups(results: Results) -> list[Members]:
    """Maps are of the first, which is the reference if there is one."""
    return results.by_group(results["uncertainty"]("in_model"))


def _mean(group: Stored, name: str, comparison: str, members: Members) -> FloatArray:
    """In percentage points, at each point or region."""
    return np.asarray(100 * group(name, comparison=comparison)[members.rows].mean(axis=0, dtype=float))


def _scale(values: ArrayLike) -> Scale:
    return Scale.from_zero(UNIT, values, 95)


def _withheld(group: Stored, names: list[str]) -> str:
    """Why these comparisons have no uncertainty to show."""
    shares = [group("floor_share", comparison=name) for name in names] if "floor_share" in group else []
    if not np.isfinite(shares).any():
        return "The manifold uncertainty could not be computed."
    return (
        "The manifold uncertainty is left out, because with these subjects and settings identical maps "
        f"would show {'up to ' if len(names) > 1 else ''}{100 * np.nanmax(shares):.0f} % as much."
    )


def section(results: Results) -> Section:
    blocks: list[Block] = [
        Text(
            "The direct SD is the plain standard deviation between several end-systolic strain maps of one "
            "heart, in percentage points of strain. It tells where they disagree."
        )
    ]
    for each in disagreements(results):
        blocks += [each.picture(), each.table()]
    blocks.append(fragile_findings(results))
    return Section(
        "uncertainty", "Uncertainty", blocks + (_blocks(results) if results.get("uncertainty") else [])
    )


def _blocks(results: Results) -> list[Block]:
    group = results["uncertainty"]
    heart, main = RightHeart.of(results["rv"]), main_comparison(group)
    names, shown = group.labels("comparison"), above_floor(group.dataset)
    definitions = [name for name in names if is_of_definitions(group, name)]
    blocks: list[Block] = []
    if shown:
        blocks += [
            Text(
                "The uncertainty, by manifold alignment, places each map among those of the other subjects, "
                "and gives the spread of the strain that is recovered from there. It tells in which hearts "
                "the maps disagree."
            ),
            Text(LIMIT, "caution"),
        ]
        if (group("in_model") & ~group("trained")).any():
            trained = f"{group('trained').sum():,} training subjects"
            blocks.append(Text(f"{trained} were aligned, and the others were placed among them."))
    if withheld := [name for name in names if name not in shown]:
        which = words.listed(map(words.comparison, withheld))
        blocks.append(Text(f"{_withheld(group, withheld)} This concerns {which}.", "caution"))
    for kind, title, alike in (
        ("definitions", "between definitions of one strain", definitions),
        ("components", "between different strains", [name for name in names if name not in definitions]),
    ):
        for what, among in (("direct_sd", alike), ("uncertainty", [name for name in alike if name in shown])):
            blocks += [_maps(results, heart, what, kind, title, among)] if among else []
    blocks += [_overview(results, shown), _zones(results, definitions or names, shown)]
    if main in shown:
        blocks += [_patterns(group, heart, main), *_modes(group, heart, main)]
    if shown:
        blocks.append(_latent(results, shown))
    return blocks


def _described(group: Stored, comparison: str) -> str:
    maps = maps_of(group, comparison)
    if is_of_definitions(group, comparison):
        return f"{words.MEASURES[maps[0][0]]} under {words.listed(words.spaced(each) for _, each in maps)}"
    return words.listed(f"{words.MEASURES[measure]} ({words.spaced(each)})" for measure, each in maps)


def _spread(group: Stored, members: Members, name: str, comparison: str, region: str = "global") -> str:
    return words.mean_sd(
        100 * group(f"regional_{name}", comparison=comparison, region=region)[members.rows], 2
    )


def _n(group: Stored) -> str:
    return f"n = {group('in_model').sum():,}"


def _overview(results: Results, shown: list[str]) -> Table:
    group, members = results["uncertainty"], _groups(results)[0]

    def row(name: str) -> list[str]:
        manifold = [
            _spread(group, members, "uncertainty", name),
            *(
                words.number(group(f"correlation_with_{what}", comparison=name), 2)
                for what in ("direct_sd", "population_sd")
            ),
        ]
        floor = group("floor_share", comparison=name) if "floor_share" in group else np.nan
        return [
            words.capital(words.comparison(name)),
            words.capital(_described(group, name)),
            _spread(group, members, "direct_sd", name),
            *(manifold if name in shown else ["left out", words.MISSING, words.MISSING]),
            words.number(100 * floor, 0),
        ]

    rows = [row(name) for name in group.labels("comparison")]
    header = ["Comparison", "Maps compared", "Direct SD (%)", "Uncertainty (%)"]
    header += ["r with the direct SD", "r with the SD between subjects", "Floor (% of the uncertainty)"]
    note = (
        f"Mean ± SD of the whole ventricle's value, for {members.label}. The uncertainty is that of the "
        "first map named. The correlations r are over the surface, and tell what the cohort's uncertainty "
        "map follows. The floor is the part of the uncertainty that identical maps would show too."
    )
    return Table("uncertainty-overview", "Uncertainty beside the direct SD", header, rows, note, 2)


def _maps(results: Results, heart: RightHeart, what: str, kind: str, title: str, names: list[str]) -> Figure:
    """Each of the two measures has its own scale, since the direct SD is often ten times the other."""
    group, (members, *others) = results["uncertainty"], _groups(results)
    maps = {words.comparison(name): _mean(group, what, name, members) for name in names}
    panels = [
        heart.seen(f"{words.capital(name)}: {side}", side, values)
        for side in heart.views
        for name, values in maps.items()
    ]
    caption = f"{words.capital(members.label)}: the mean at each point."
    if others and drawable(results).any():
        caption += " The beating right ventricle shows the other groups."
    if what == "uncertainty":
        caption += " It is high where strain varies between people: it is no map of disagreement."
    scale = _scale(list(maps.values()))
    name = f"{what.replace('_', '-')}-{kind}"
    return Figure(name, f"{_TITLES[what]} {title}", caption, panels, min(max(len(maps), 2), 4), scale)


def _patterns(group: Stored, heart: RightHeart, name: str) -> Figure:
    titles = {
        "mean_uncertainty": "Uncertainty",
        "mean_direct_sd": "Direct SD",
        "population_sd": "SD between subjects",
    }
    maps = {title: group(variable, comparison=name) for variable, title in titles.items()}
    maps = {title: values / (values.mean() or 1) for title, values in maps.items()}
    panels = [
        heart.seen(f"{title}: {side}", side, values) for side in heart.views for title, values in maps.items()
    ]
    direct, population = (
        words.number(group(f"correlation_with_{what}", comparison=name), 2)
        for what in ("direct_sd", "population_sd")
    )
    caption = (
        f"{words.capital(words.comparison(name))} ({_n(group)}). Each map is divided by its own mean, so "
        f"that patterns can be compared, but sizes cannot. The uncertainty correlates at {direct} with the "
        f"direct SD, and at {population} with the SD of strain between subjects."
    )
    scale = Scale.from_zero("Times the map's own mean", list(maps.values()), 97)
    return Figure("uncertainty-patterns", "What the uncertainty follows", caption, panels, 3, scale)


def _zones(results: Results, comparisons: list[str], shown: list[str]) -> Table:
    group, groups = results["uncertainty"], _groups(results)
    columns = [
        (name, what) for name in comparisons for what in _TITLES if name in shown or what == "direct_sd"
    ]
    rows = [
        [
            words.capital(words.region(region)) if members is groups[0] else "",
            members.label,
            *(_spread(group, members, what, name, region) for name, what in columns),
        ]
        for region in group.labels("region")
        for members in groups
    ]
    header = [
        f"{words.capital(words.comparison(name))}: {what.replace('_sd', ' SD')}" for name, what in columns
    ]
    title = "Disagreement between the maps (%) by zone"
    return Table("uncertainty-by-zone", title, ["Zone", "Group", *header], rows, "Mean ± SD.", 2)


def _latent(results: Results, comparisons: list[str]) -> Figure:
    group = results["uncertainty"]
    everyone = np.flatnonzero(group("in_model"))
    rows, colours, charts = spread_over(everyone, _MOST_LINKED), dict[str, str](), []
    latent = group("latent", subject=rows, dimension=[0, min(1, group.dataset.sizes["dimension"] - 1)])
    for name in comparisons:
        maps = maps_of(group, name)
        points = latent[group.labels("comparison").index(name), : len(maps)]
        points = points / (points.std() or 1)
        links = np.concatenate([points, points[: len(maps) > 2], points[:1] * np.nan]).transpose(2, 1, 0)
        series = [Series("faint", links[0].ravel(), links[1].ravel(), GREY)]
        for (measure, definition), (x, y) in zip(maps, points.transpose(0, 2, 1), strict=True):
            label = f"{words.spaced(measure)}, {words.spaced(definition)}"
            colour = colours.setdefault(label, series_colour(len(colours)))
            series.append(Series("points", x, y, colour, label, names=results.names(rows)))
        x_axis, y_axis = (Axis(f"Latent dimension {at} (arbitrary units)") for at in (1, 2))
        charts.append(Chart(words.capital(words.comparison(name)), x_axis, y_axis, series))
    caption = (
        f"A line links the maps of one subject ({_n(group)}): the longer it is, the more they disagree about "
        "where the subject lies in the cohort. Each comparison has a space of its own."
    )
    return Figure(
        "uncertainty-latent", "The latent spaces", caption + thinning(len(everyone), _MOST_LINKED), charts, 3
    )


def _modes(group: Stored, heart: RightHeart, name: str) -> list[Figure]:
    if "shape_mode" not in group:
        return []
    shapes, maps = group("shape_mode", comparison=name), 100 * group("uncertainty_mode", comparison=name)
    modes = np.flatnonzero(np.isfinite(shapes).all(axis=(1, 2, 3)))
    if not len(modes):
        return []
    panels = []
    for side, deviation in enumerate(group("deviation")):
        at = f"{deviation:+d} SD".replace("-", words.MINUS)
        panels += [
            heart.seen(f"Mode {m + 1}, {at}", FREE_WALL, maps[m, side], shape=shapes[m, side]) for m in modes
        ]
    fitted = np.isfinite(group("shape_score", comparison=name, mode=0)).sum()
    shares, correlations = (
        group(f"mode_{what}", comparison=name)[modes] for what in ("share", "correlation")
    )
    caption = (
        f"{words.capital(words.comparison(name))} (n = {fitted:,}). Each mode is a change of end-diastolic "
        "shape, coloured by the uncertainty that goes with it. The modes carry "
        f"{words.listed(f'{100 * s:.0f}' for s in shares)} % of the squared covariance, with r = "
        f"{words.listed(words.number(r, 2) for r in correlations)}; these are optimistic, being from the "
        f"subjects that the modes were fitted to."
    )
    scale = Scale.from_zero(UNIT, maps[modes], 95)
    return [
        Figure("uncertainty-modes", "How the uncertainty goes with shape", caption, panels, len(modes), scale)
    ]
