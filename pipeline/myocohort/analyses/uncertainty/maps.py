"""From the comparisons in the cache to the arrays of the store."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass

import numpy as np
import xarray as xr

from myocohort.analyses.uncertainty.cohort import ComparedMaps, StrainCohort
from myocohort.analyses.uncertainty.stored_maps import StoredMaps, read_areas, read_rows
from myocohort.analyses.uncertainty.variables import SUMMARISED
from myocohort.arrays import BoolArray, FloatArray, IntArray
from myocohort.stages.engine import Engine, Task
from myocohort.store.objects import Result
from myocohort.store.writing import GroupWriter
from myocohort.strain.regions import region_weights
from myocohort.uncertainty.modes import DEVIATIONS, MODES, shape_modes
from myocohort.uncertainty.placement import FARTHEST

_FEWEST_SHAPES = MODES + 1


@dataclass(frozen=True)
class _Layout:
    """What is the same for every block of rows. `latent` is (descriptor, dimension), the most of each."""

    stored: StoredMaps
    comparisons: list[Sequence[str]]
    latent: tuple[int, int]
    point_zone: IntArray
    septal: BoolArray
    template_areas: FloatArray


@dataclass(frozen=True)
class _Piece:
    """The subjects at `taken` in a result go to the rows `to` of a block, in comparison `number`."""

    number: int
    result: Result
    taken: IntArray
    to: IntArray


def write_maps(
    engine: Engine,
    writer: GroupWriter,
    cohort: StrainCohort,
    compared: Mapping[str, ComparedMaps],
    left_out: Collection[str],
) -> None:
    rv, maps = cohort.rv, [each.maps for each in compared.values()]
    done = {number: each for number, (name, each) in enumerate(compared.items()) if name not in left_out}
    most = max(map(len, maps))
    writer.write(
        {
            **{name: rv[name].values for name in ("subject", "point", "region", "xyz")},
            "comparison": list(compared),
            "descriptor_name": [[*each, *[""] * (most - len(each))] for each in maps],
            "in_model": cohort.counted,
            "trained": np.isin(np.arange(len(cohort.counted)), cohort.rows),
            "mode": np.arange(1, MODES + 1),
            "deviation": DEVIATIONS,
        }
    )
    row_bytes = 8 * rv.sizes["point"]
    needed = 2**28 + 32 * len(cohort.rows) * row_bytes
    store = cohort.maps.store if "aligned_points" in rv else None
    tasks = [
        Task(_of_the_training_set, (store, cohort.rows, each.result, each.floor), needed)
        for each in done.values()
    ]
    found = dict(zip(done, engine.run("Shape and uncertainty", tasks), strict=True))
    for name in next(iter(found.values()), {}):
        values = {
            n: cohort.in_table_order(each[name]) if name.endswith("_score") else each[name]
            for n, each in found.items()
        }
        writer.write({name: _padded(values, len(maps))})

    dimensions = max((len(each["eigenvalue"]) for each in found.values()), default=0)
    sizes = {str(dim): size for dim, size in rv.sizes.items()}
    sizes |= {"comparison": len(maps), "descriptor": most, "dimension": dimensions}
    writer.allocate(
        [*SUMMARISED, "remoteness", "outside", *(["latent"] if done else [])], sizes, cohort.blocks[0].stop
    )
    needed = 2**28 + (2 * len(cohort.rows) + 100 * cohort.blocks[0].stop) * row_bytes
    layout = _Layout(
        cohort.maps,
        maps,
        (most, dimensions),
        rv["point_zone"].values,
        rv["septal"].values,
        cohort.template_areas,
    )
    tasks = [
        Task(
            _write_rows, (writer, layout, block, cohort.counted[block], _pieces(cohort, done, number)), needed
        )
        for number, block in enumerate(cohort.blocks)
    ]
    writer.write(_summaries(writer, cohort, maps, engine.run("Assembling uncertainty", tasks)))


def _pieces(cohort: StrainCohort, done: Mapping[int, ComparedMaps], block: int) -> list[_Piece]:
    start, stop, others = cohort.blocks[block].start, cohort.blocks[block].stop, cohort.others[block]
    taken = np.flatnonzero((cohort.rows >= start) & (cohort.rows < stop))
    return [
        _Piece(n, each.result, taken, cohort.rows[taken] - start) for n, each in done.items() if len(taken)
    ] + [
        _Piece(n, each.placed[block], np.arange(len(others)), others - start)
        for n, each in done.items()
        if block in each.placed
    ]


def _write_rows(
    writer: GroupWriter, layout: _Layout, rows: slice, counted: BoolArray, pieces: Sequence[_Piece]
) -> dict[str, FloatArray]:
    """Gives the sum and the sum of squares of each summarised variable, over those who are `counted`."""
    distinct = list(dict.fromkeys(name for maps in layout.comparisons for name in maps))
    strain = dict(zip(distinct, layout.stored.read(distinct, rows), strict=True))
    direct = np.array(
        [np.std([strain[name] for name in maps], axis=0, ddof=1) for maps in layout.comparisons]
    )
    uncertainty, remoteness = np.full_like(direct, np.nan), np.full(direct.shape[:2], np.nan)
    latent = np.full((len(direct), layout.latent[0], len(counted), layout.latent[1]), np.nan)
    for piece in pieces:
        stored = piece.result.load()
        descriptors, _, dimensions = stored["latent"].shape
        uncertainty[piece.number, piece.to] = stored["uncertainty"][piece.taken]
        latent[piece.number][:descriptors, piece.to, :dimensions] = stored["latent"][:, piece.taken]
        remoteness[piece.number, piece.to] = stored.get("remoteness", np.nan)

    areas = read_areas(layout.stored.store, rows, layout.template_areas)
    weights = region_weights(layout.point_zone, layout.septal, areas)
    maps = {"uncertainty": uncertainty, "direct_sd": direct}
    maps |= {f"regional_{name}": np.einsum("srp,csp->csr", weights, each) for name, each in maps.items()}
    others = {"remoteness": remoteness, "outside": np.sum(remoteness > FARTHEST, axis=0) > 0}
    writer.write_rows(rows.start, maps | others | ({"latent": latent} if latent.size else {}))
    return {
        name: np.array([np.sum(each[:, counted] ** power, axis=1) for power in (1, 2)])
        for name, each in maps.items()
    }


def _summaries(
    writer: GroupWriter,
    cohort: StrainCohort,
    maps: Sequence[Sequence[str]],
    sums: Sequence[Mapping[str, FloatArray]],
) -> xr.Dataset:
    references = [each[0].split("/") for each in maps]
    population = [cohort.rv["sd_strain_es"].sel(measure=m, definition=d).values for m, d in references]
    summaries, count = (
        xr.Dataset({"population_sd": (("comparison", "point"), population)}),
        cohort.counted.sum(),
    )
    for name in SUMMARISED:
        total, squares = np.sum([each[name] for each in sums], axis=0)
        dims = writer.group[f"mean_{name}"].dims
        summaries[f"mean_{name}"] = dims, total / count
        summaries[f"sd_{name}"] = dims, np.sqrt((squares - total**2 / count).clip(0) / (count - 1))
    for name, other in (("population_sd", "population_sd"), ("direct_sd", "mean_direct_sd")):
        summaries[f"correlation_with_{name}"] = map_correlation(
            summaries["mean_uncertainty"], summaries[other]
        )
    return summaries


def map_correlation(one: xr.DataArray, other: xr.DataArray) -> xr.DataArray:
    """Pearson's, over the points. NaN where a map is missing or flat."""
    one, other = (each - each.mean("point", skipna=False) for each in (one, other))
    product = xr.dot(one, one, dim="point") * xr.dot(other, other, dim="point")
    return xr.dot(one, other, dim="point") / product.where(product > 0) ** 0.5


def _of_the_training_set(
    store: str | None, rows: IntArray, result: Result, floor: Result
) -> dict[str, FloatArray]:
    """The eigenvalues, the floor and, from those who have coordinates in `store`, the modes of shape."""
    stored, sample = result.load("uncertainty", "eigenvalue"), floor.load()
    uncertainty = stored["uncertainty"]
    share = sample["uncertainty"].mean() / (uncertainty[sample["subjects"]].mean() or np.nan)
    found = {
        "eigenvalue": stored["eigenvalue"],
        "floor": sample["uncertainty"].mean(axis=0),
        "floor_share": np.array(share),
    }
    if store is None:
        return found
    shapes = read_rows(store, "aligned_points", rows).astype(np.float64)
    known = np.isfinite(shapes).all(axis=(1, 2))
    if known.sum() < _FEWEST_SHAPES:
        return found
    modes = asdict(shape_modes(shapes[known], uncertainty[known]))
    for name in ("shape_score", "uncertainty_score"):
        scores = np.full((len(rows), MODES), np.nan)
        scores[known] = modes[name]
        modes[name] = scores
    return found | modes


def _padded(arrays: Mapping[int, FloatArray], count: int) -> FloatArray:
    """The arrays at their numbers along a new first axis, NaN where one is absent or smaller."""
    stack = np.full((count, *map(max, zip(*(each.shape for each in arrays.values()), strict=True))), np.nan)
    for number, each in arrays.items():
        stack[number, ...][tuple(map(slice, each.shape))] = each
    return stack
