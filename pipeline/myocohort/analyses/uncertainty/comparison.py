"""The comparisons as tasks: one aligns and fits for each, then many decode and place."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from myocohort.analyses.uncertainty.cohort import ComparedMaps, Method, StrainCohort, floor_sample
from myocohort.analyses.uncertainty.stored_maps import StoredMaps
from myocohort.arrays import FloatArray, IntArray
from myocohort.errors import InputError
from myocohort.fingerprint import fingerprint
from myocohort.stages.batches import in_batches
from myocohort.stages.engine import Engine, Task
from myocohort.stages.in_process import read_only
from myocohort.stages.stage import CannotCompute
from myocohort.store.objects import Result
from myocohort.uncertainty import memory
from myocohort.uncertainty.alignment import Alignment
from myocohort.uncertainty.decoder import decode, decode_placed
from myocohort.uncertainty.deviates import quasi_random_deviates
from myocohort.uncertainty.embedding import embed
from myocohort.uncertainty.ladder import FitArray, Ladder, fit_scales, plan_ladder
from myocohort.uncertainty.placement import Extension, place

_SUBJECTS_PER_TASK = 32
_BESIDES = 2**28
# The coordinator holds each fit twice while it shares it, and Ray's object store is a part of the memory.
_SHARE_OF_MEMORY = 8


@dataclass(frozen=True)
class _Fit:
    descriptors: FloatArray
    alignment: Alignment
    extension: Extension | None
    ladder: Ladder
    inverses: FitArray
    coefficients: FitArray
    basis: FloatArray


def check_memory(engine: Engine, subjects: int, points: int, descriptors: int, method: Method) -> None:
    needed = memory.peak_bytes(subjects, points, descriptors, method.dims, method.draws)
    if needed > (available := engine.memory()):
        raise CannotCompute(
            f"{memory.shortfall(subjects, needed, available)} Lower `training` in [uncertainty], or run on a "
            "larger machine."
        )


def compute_comparisons(
    engine: Engine,
    cohort: StrainCohort,
    compared: Mapping[str, ComparedMaps],
    method: Method,
    stored: set[str],
) -> dict[str, InputError]:
    """Cache whatever is not `stored`. Returns the comparisons that cannot be done, with the reason."""
    missing = {each.result.key: each for each in compared.values() if each.keys - stored}
    if not missing:
        return {}
    shape, most = (
        (len(cohort.rows), cohort.rv.sizes["point"]),
        max(len(each.maps) for each in missing.values()),
    )
    check_memory(engine, *shape, most, method)
    together = max(1, engine.memory() // (_SHARE_OF_MEMORY * memory.fit_bytes(*shape)))
    faults: dict[str, InputError] = {}
    for some in in_batches(list(missing.values()), together):
        faults |= _compute_together(engine, cohort, some, method, stored)
    return {name: faults[each.result.key] for name, each in compared.items() if each.result.key in faults}


def _compute_together(
    engine: Engine, cohort: StrainCohort, compared: Sequence[ComparedMaps], method: Method, stored: set[str]
) -> dict[str, InputError]:
    shape, most = (len(cohort.rows), cohort.rv.sizes["point"]), max(len(each.maps) for each in compared)
    needed = _BESIDES + memory.peak_bytes(*shape, most, method.dims, method.draws)
    unfitted = [each for each in compared if each.keys - {each.floor.key} - stored]
    floors = {each.floor.key: each for each in compared if each.floor.key not in stored}
    common = (cohort.maps, cohort.rows, method)
    tasks = [Task(_try_fit, (each.maps, bool(each.placed), *common), needed) for each in unfitted]
    tasks += [
        Task(
            _cache_floor,
            (each.floor, [each.maps[0]] * len(each.maps), _deviates(method, each), *common),
            needed,
        )
        for each in floors.values()
    ]
    # A floor fails only where its comparison does.
    fits = engine.run("Aligning strain maps", tasks)[: len(unfitted)]
    stored.update(floors)

    faults, decoding, joining = {}, list[Task](), []
    for each in unfitted:
        fit = fits.pop(0)
        if isinstance(fit, InputError):
            faults[each.result.key] = fit
            continue
        decoding += _decoding_tasks(engine, cohort, each, method, fit, stored)
        if each.result.key not in stored:
            parts = [part for part, _ in _parts(each.result, shape[0])]
            arguments = (each.result, parts, engine.share(fit.alignment.latent), fit.alignment.eigenvalue)
            joining.append(Task(_join, arguments, _BESIDES + 4 * fit.descriptors.nbytes))
        del fit
    engine.run("Uncertainty", decoding)
    engine.run("Storing the uncertainty", joining)
    return faults


def _deviates(method: Method, compared: ComparedMaps) -> FloatArray:
    return quasi_random_deviates(method.draws, len(compared.maps), method.seed)


def _parts(result: Result, subjects: int) -> list[tuple[Result, IntArray]]:
    """Each task caches its own subjects, so a run that is killed half way takes up the others."""
    blocks = np.split(np.arange(subjects), range(_SUBJECTS_PER_TASK, subjects, _SUBJECTS_PER_TASK))
    return [(Result(result.cache, fingerprint(result.key, block)), block) for block in blocks]


def _decoding_tasks(
    engine: Engine, cohort: StrainCohort, compared: ComparedMaps, method: Method, fit: _Fit, stored: set[str]
) -> Iterator[Task]:
    _, subjects, points = fit.descriptors.shape
    needed = _BESIDES + memory.decoding_bytes(subjects, points, method.draws, fit.ladder.shared_scales)
    shared = map(engine.share, (fit.alignment.latent, fit.descriptors, fit.coefficients, fit.basis))
    common = (_deviates(method, compared), fit.ladder, *shared)
    if compared.result.key not in stored:
        inverses = engine.share(fit.inverses)
        for part, block in _parts(compared.result, subjects):
            if part.key not in stored:
                yield Task(_decode_part, (part, block, *common, inverses), needed)
    if known := fit.extension:
        extension = [engine.share(each) for each in (known.widths, known.columns, known.own, known.linked)]
        for number, part in compared.placed.items():
            if part.key not in stored:
                whose = (cohort.maps, compared.maps, cohort.others[number])
                yield Task(_place_part, (part, *whose, *common, *extension), needed)


def _try_fit(
    maps: Sequence[str], extended: bool, stored: StoredMaps, rows: IntArray, method: Method
) -> _Fit | InputError:
    descriptors = stored.read(maps, rows)
    try:
        alignment, extension = embed(descriptors, *method.of_alignment, extended)
    except InputError as fault:
        return fault
    ladder = plan_ladder(points := alignment.latent[0])
    fitted = map(read_only, fit_scales(points, descriptors[0], ladder))
    return _Fit(read_only(descriptors), alignment, extension, ladder, *fitted)


def _cache_floor(
    floor: Result,
    copies: Sequence[str],
    deviates: FloatArray,
    stored: StoredMaps,
    rows: IntArray,
    method: Method,
) -> None:
    if isinstance(fit := _try_fit(copies, False, stored, rows, method), _Fit):
        data, latent = fit.descriptors[0], fit.alignment.latent
        sample = floor_sample(data)
        spread = decode(
            latent, 0, data, deviates, fit.ladder, fit.inverses, fit.coefficients, fit.basis, sample
        )
        floor.cache.put(floor.key, {"subjects": sample, "uncertainty": spread})


def _decode_part(
    part: Result,
    subjects: IntArray,
    deviates: FloatArray,
    ladder: Ladder,
    latent: FloatArray,
    descriptors: FloatArray,
    coefficients: FitArray,
    basis: FloatArray,
    inverses: FitArray,
) -> None:
    spread = decode(latent, 0, descriptors[0], deviates, ladder, inverses, coefficients, basis, subjects)
    part.cache.put(part.key, {"uncertainty": spread})


def _place_part(
    part: Result,
    stored: StoredMaps,
    maps: Sequence[str],
    rows: IntArray,
    deviates: FloatArray,
    ladder: Ladder,
    latent: FloatArray,
    descriptors: FloatArray,
    coefficients: FitArray,
    basis: FloatArray,
    *extension: FloatArray,
) -> None:
    placed, remoteness = place(Extension(*extension), list(descriptors), list(stored.read(maps, rows)))
    spread = decode_placed(placed, latent[0], deviates, ladder, coefficients, basis)
    part.cache.put(part.key, {"uncertainty": spread, "latent": placed, "remoteness": remoteness})


def _join(result: Result, parts: Sequence[Result], latent: FloatArray, eigenvalue: FloatArray) -> None:
    uncertainty = np.concatenate([part.load()["uncertainty"] for part in parts])
    result.cache.put(result.key, {"uncertainty": uncertainty, "latent": latent, "eigenvalue": eigenvalue})
