"""Each model's subjects as the arrays that the mathematics takes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr

from myocohort.analyses.age.design import AgeDesign, no_model, without
from myocohort.arrays import FloatArray, IntArray
from myocohort.cohort.columns import Covariates
from myocohort.motion.size import shortening_is_assumed, tracked_sizes
from myocohort.regression.analysis.cohort import Cohort
from myocohort.stages.engine import Engine
from myocohort.stages.stage import CannotCompute, LeftOut
from myocohort.statistics.strata import Strata


@dataclass(frozen=True)
class Included:
    """One model's subjects, with their `rows` in the table. `sites` has the site and the route of measurement
    that each of the cohort's site numbers stands for, and `covariates` names its columns."""

    rows: IntArray
    sites: list[tuple[str, str]]
    covariates: list[str]
    cohort: Cohort


def include(design: AgeDesign, motion: xr.Dataset) -> tuple[dict[str, Included], list[LeftOut]]:
    """The groups that can be modelled, and the reasons for those who cannot. `motion` is the stored group.

    Subjects are in the order of their volumes, so that no fold or draw depends on their names.
    """
    row = {name: index for index, name in enumerate(motion["subject"].values)}
    peaks, routes, volumes = (
        motion[name].values for name in ("peak_phase", "stratum", "end_diastolic_volume")
    )
    sizes, assumed = tracked_sizes(motion), shortening_is_assumed(motion)
    timed = {name for name in design.motions if np.isfinite(peaks[row[name]])}
    included, hindered = {}, defaultdict(list)
    for group, candidates in design.groups.items():
        members = [each for each in candidates if each.name in timed]
        members.sort(key=lambda each: volumes[row[each.name]])
        rows = np.array([row[each.name] for each in members], dtype=np.int64)
        responses = design.response_values(members)
        places = _places([(each.site or "", str(routes[row[each.name]])) for each in members], responses)
        strata = [
            (*place, "" if design.tells_groups else each.group)
            for place, each in zip(places, members, strict=True)
        ]
        covariates = Covariates.of(members, design.covariates)
        cohort = Cohort(
            responses,
            _numbered(places),
            _numbered(strata),
            covariates.values,
            peaks[rows],
            np.sort([peaks[row[name]] for name in timed - {each.name for each in members}]),
            (sizes[rows], assumed[rows]) if np.isfinite(sizes[rows]).any() else None,
        )
        if why := cohort.obstacle(design.responses):
            hindered[why].append(group)
        else:
            included[group] = Included(rows, sorted(set(places)), list(covariates.labels), cohort)
    left_out = [*design.left_out, *(no_model(groups, why) for why, groups in hindered.items())]
    if partial_cycles := sorted(design.motions.keys() - timed):
        left_out.append(
            without(partial_cycles, "with only part of a cycle, or with walls that cannot be named")
        )
    return included, left_out


def require_memory(engine: Engine, motion: xr.Dataset, task_bytes: int) -> None:
    """Without workers, every group's tensor is held beside the task, and one also as it was read."""
    needed = 3 * motion["unaligned_polyaffine"].nbytes + task_bytes
    if needed > engine.memory():
        raise CannotCompute(
            f"The age model of {motion.sizes['subject']} subjects needs {needed / 2**30:.1f} GiB of memory, "
            f"and {engine.memory() / 2**30:.1f} GiB are free. Use a larger machine, or in [age] the variant "
            "`tensor`, fewer bootstraps or a smaller batch."
        )


def _places(own: Sequence[tuple[str, str]], responses: FloatArray) -> list[tuple[str, str]]:
    """Each one's site and route. Whoever is alone on a route, as after a correction, joins the others."""
    if not own:
        return []
    sites, routes = (np.unique(each, return_inverse=True) for each in zip(*own, strict=True))
    joined = Strata.of(sites[1], routes[1], responses[:, 0]).route
    return [(site, str(routes[0][route])) for (site, _), route in zip(own, joined, strict=True)]


def _numbered(labels: Sequence[tuple[str | None, ...]]) -> IntArray:
    number = {label: index for index, label in enumerate(sorted(set(labels)))}
    return np.array([number[label] for label in labels], dtype=np.int64)
