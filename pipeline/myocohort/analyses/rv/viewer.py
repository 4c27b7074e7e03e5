"""The right ventricle that beats in the report: each group's mean, and as many subjects as the page holds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from myocohort.analyses.rv.heart import LIMIT, SHOWN_MEASURES, RightHeart, with_maps
from myocohort.arrays import BoolArray, FloatArray, IntArray
from myocohort.geometry.procrustes import rigid_fit
from myocohort.outputs import words
from myocohort.outputs.blocks import Viewer
from myocohort.outputs.figures.colours import Scale
from myocohort.outputs.results import Results, spread_over
from myocohort.outputs.series import by_chunk
from myocohort.outputs.stored import Stored
from myocohort.strain.measures import DIRECTED
from myocohort.strain.regions import END_SYSTOLIC_PHASE, PHASES, by_phase
from myocohort.uncertainty.floor import above_floor

_FEWEST_POINTS, _MOST_POINTS = 600, 2000
_MOST_SUBJECTS = 125
# Each takes 2.7 bytes of the page.
_MOST_NUMBERS = 5_000_000
# The subjects' cards take their room first.
_NUMBERS_OF_A_CARD, _LEAST_NUMBERS = 350, 1_000_000
_TIMES = PHASES[:-1:2]
_SYSTOLE = int(np.abs(_TIMES - END_SYSTOLIC_PHASE).argmin())
# The shapes of a beat are sums of so many displacements, which takes half the room of the shapes themselves.
_MODES = 4


@dataclass(frozen=True)
class _Beat:
    """One heart at `_TIMES`. Of a partial cycle, only end-diastole and end-systole mean anything.

    `points` is (time, point, 3). Each map has values (time, point) and the whole ventricle's (time,), in per
    cent; one that is known only at end-systole has a single time.
    """

    points: NDArray[Any]
    volumes: NDArray[Any]
    fraction: float
    maps: list[tuple[NDArray[Any], NDArray[Any]]]
    whole_cycle: bool

    @classmethod
    def mean_of(cls, beats: Sequence["_Beat"]) -> "_Beat":
        maps = [
            (np.mean([values for values, _ in same], axis=0), np.mean([whole for _, whole in same], axis=0))
            for same in zip(*(each.maps for each in beats), strict=True)
        ]
        return cls(
            np.mean([each.points for each in beats], axis=0),
            np.mean([each.volumes for each in beats], axis=0),
            float(np.mean([each.fraction for each in beats])),
            maps,
            all(each.whole_cycle for each in beats),
        )


def drawable(results: Results) -> BoolArray:
    return with_maps(results["rv"]) & ~results.pooled


def viewer(results: Results) -> Viewer:
    everyone = drawable(results)
    heart, rows = _what_fits(results)
    caption = (
        "Drag the heart or use the arrow keys to turn it, and point at it to read a value. Every cycle is "
        f"stretched so that end-systole falls at {100 * END_SYSTOLIC_PHASE:.0f} %."
    )
    if len(rows) < everyone.sum():
        caption += (
            f" The page holds {len(rows)} of the {everyone.sum():,} hearts, taken at even steps through each "
            "group without later visits or repeat readings, and the means here are of those. Any other can "
            "be exported for ParaView."
        )
    if results.pooled.any():
        caption += " Pooled subjects have no surfaces, so they are not here, nor in these means."
    if lost := int((np.isfinite(results["rv"]("frames")) & ~results.pooled).sum() - everyone.sum()):
        caption += f" This leaves out {words.counted(lost, 'subject')} without maps, which ParaView can show."
    data = partial(_data, results, heart, rows)
    return Viewer("rv", "The beating right ventricle", caption + heart.thinning, data)


def _what_fits(results: Results) -> tuple[RightHeart, IntArray]:
    """Points are given up before subjects are. A small group keeps its share of the room."""
    rv, everyone = results["rv"], drawable(results)
    per_point = 3 * (1 + _MODES) + len(_TIMES) - 1 + len(_strains(rv)) + len(_disagreements(results))
    numbers = max(_MOST_NUMBERS - _NUMBERS_OF_A_CARD * len(everyone), _LEAST_NUMBERS)
    room = numbers // (per_point * min(everyone.sum(), _MOST_SUBJECTS))
    heart = RightHeart.of(rv, min(max(room, _FEWEST_POINTS), _MOST_POINTS))
    left = min(numbers // (per_point * len(heart.thinned.kept)), _MOST_SUBJECTS)
    if everyone.sum() <= left:
        return heart, np.flatnonzero(everyone)
    groups, rows = sorted(results.by_group(everyone & rv("in_mean")), key=lambda each: len(each.rows)), []
    for done, group in enumerate(groups):
        rows.append(spread_over(group.rows, max(left // (len(groups) - done), 1)))
        left -= len(rows[-1])
    return heart, np.sort(np.concatenate(rows))


def _strains(rv: Stored) -> list[tuple[str, int]]:
    """Each map of strain: its measure, and the position of its definition."""
    count = len(rv.labels("definition"))
    return [(name, at) for name in SHOWN_MEASURES for at in range(count if name in DIRECTED else 1)]


def _disagreements(results: Results) -> list[tuple[str, str]]:
    """Each map of disagreement: its comparison and its variable. They follow the maps of strain."""
    if not (group := results.get("uncertainty")):
        return []
    shown = above_floor(group.dataset)
    return [
        (comparison, name)
        for comparison in group.labels("comparison")
        for name in ("direct_sd", "uncertainty")
        if name == "direct_sd" or comparison in shown
    ]


def _beats(results: Results, kept: IntArray, rows: IntArray) -> list[_Beat]:
    """The strain of a hundred hearts lies in as many chunks, which can be the whole cohort's."""
    rv = results["rv"]
    parts = results.for_each(
        "Drawing hearts", _beats_in_chunk, by_chunk(rv, "points", rows), rv, kept, size=4
    )
    beats = [beat for part in parts for beat in part]
    for comparison, name in _disagreements(results):
        read = partial(results["uncertainty"], subject=rows, comparison=comparison)
        values, means = 100 * read(name, point=kept), 100 * read(f"regional_{name}", region=0)
        for beat, own, mean in zip(beats, values[:, None], means[:, None], strict=True):
            beat.maps.append((own, mean))
    return beats


def _beats_in_chunk(rows: IntArray, rv: Stored, kept: IntArray) -> list[_Beat]:
    def read(name: str) -> NDArray[Any]:
        return rv(name, subject=slice(rows[0], rows[-1] + 1))[rows - rows[0]]

    # Interpolation in time is linear, so it is one matrix (frame, time) for each subject.
    frames = (rv(name, subject=rows).astype(int) for name in ("frames", "ed_frame", "es_frame"))
    clocks = [by_phase(np.eye(count), ed, es)[:, :-1:2] for count, ed, es in zip(*frames, strict=True)]

    def timed(name: str, part: Any = ...) -> list[NDArray[Any]]:
        """Time takes the place of the frames, which are the last dimension."""
        return [
            (each[part][..., : len(clock)] @ clock).astype(np.float32)
            for each, clock in zip(read(name), clocks, strict=True)
        ]

    shapes = []
    for points, clock in zip(read("points"), clocks, strict=True):
        cycle = np.tensordot(clock.T, points[: len(clock)], 1)
        rotation, shift = rigid_fit(cycle[0], rv("mean_shape"))
        shapes.append(cycle[:, kept] @ rotation + shift)
    fields = {name: timed(f"{name}_strain", np.s_[..., kept, :]) for name in SHOWN_MEASURES}
    wholes, measures = timed("regional_strain", np.s_[:, :, 0]), rv.labels("measure")
    maps = [
        [
            (100 * (field[at] if name in DIRECTED else field).T, 100 * whole[measures.index(name), at])
            for field, whole in zip(fields[name], wholes, strict=True)
        ]
        for name, at in _strains(rv)
    ]
    volumes, whole_cycles = timed("volume"), np.isfinite(rv("volume_by_phase", subject=rows, phase=0))
    return [
        _Beat(
            shapes[at],
            volumes[at],
            100 * float(rv("ejection_fraction")[row]),
            [each[at] for each in maps],
            bool(whole_cycles[at]),
        )
        for at, row in enumerate(rows)
    ]


def _heart(label: str, subject: str | None, beat: _Beat) -> dict[str, object]:
    """To save room, only a subject's first map follows the beat. All of a mean's maps of strain do."""
    times = list(range(len(_TIMES))) if beat.whole_cycle else [0, _SYSTOLE]
    moves = (beat.points[times] - beat.points[0]).reshape(len(times), -1)
    weights = np.linalg.eigh(moves @ moves.T).eigenvectors[:, -_MODES:]
    maps = []
    for at, (values, whole) in enumerate(beat.maps):
        own = [0] if len(whole) == 1 else [_SYSTOLE] if subject is not None and at else times
        maps.append({"times": len(own), "values": values[own], "whole": _listed(whole[own])})
    return {
        "label": label,
        "subject": subject,
        "phases": _TIMES[times].tolist(),
        "peak": times.index(_SYSTOLE),
        "rest": beat.points[0],
        "modes": weights.T @ moves,
        "weights": weights.round(5).tolist(),
        "volumes": _listed(beat.volumes[times]),
        "fraction": beat.fraction,
        "maps": maps,
    }


def _listed(values: NDArray[Any]) -> list[float]:
    return [round(value, 4) for value in values.tolist()]


def _choices(results: Results, beats: Sequence[_Beat]) -> Iterator[dict[str, object]]:
    """What the heart can be coloured by. Each has a list of maps for each definition, on one scale."""

    def at_systole(places: Sequence[int]) -> FloatArray:
        maps = [beat.maps[at][0] for beat in beats for at in places]
        return np.array([values[min(_SYSTOLE, len(values) - 1)] for values in maps])

    strains, disagreements = _strains(results["rv"]), _disagreements(results)
    for measure in SHOWN_MEASURES:
        label = words.capital(words.MEASURES[measure])
        places = [at for at, (name, _) in enumerate(strains) if name == measure]
        scale = Scale.of_strain(f"{label} (%)", at_systole(places), 98)
        maps = [[{"title": label, "at": at, "scale": scale, "digits": 1}] for at in places]
        yield {"label": label, "maps": maps, "caution": ""}
    for comparison in dict(disagreements):
        pair = []
        for at, (own, name) in enumerate(disagreements, len(strains)):
            if own == comparison:
                title = "Direct SD" if name == "direct_sd" else "Uncertainty"
                scale = Scale.from_zero(f"{title} (%)", at_systole([at]), 90)
                pair.append({"title": title, "at": at, "scale": scale, "digits": 2})
        caution = LIMIT if len(pair) > 1 else ""
        yield {"label": f"SD: {words.comparison(comparison)}", "maps": [pair], "caution": caution}


def _data(results: Results, heart: RightHeart, rows: IntArray) -> dict[str, object]:
    rv = results["rv"]
    beats = dict(zip(rows.tolist(), _beats(results, heart.thinned.kept, rows), strict=True))
    hearts = []
    for group in results.by_group(rv("in_mean") & drawable(results)):
        own = [beats[row] for row in group.rows.tolist() if row in beats]
        if 2 * len(whole := [each for each in own if each.whole_cycle]) > len(own):
            own = whole
        count = f"{len(own)} of {len(group.rows):,}" if len(own) < len(group.rows) else f"n = {len(own)}"
        hearts.append(_heart(f"Mean: {group.name} ({count})", None, _Beat.mean_of(own)))
    for row, (name, group) in zip(beats, results.table.iloc[rows][["subject", "group"]].values, strict=True):
        hearts.append(_heart(f"{name} ({group})" if group else name, name, beats[row]))
    return {
        "hearts": hearts,
        "definitions": [words.spaced(name) for name in rv.labels("definition")],
        "choices": list(_choices(results, list(beats.values()))),
        "views": {side: view.tolist() for side, view in heart.views.items()},
        "surface": {
            "triangles": heart.thinned.triangles,
            "landmarks": heart.landmarks,
            "places": heart.places,
            "sides": heart.sides,
        },
    }
