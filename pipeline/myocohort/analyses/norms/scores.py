"""From what the reference expects to z-scores, and to the regions that are called abnormal."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import xarray as xr
from scipy import special

from myocohort.analyses.norms.quantities import LV_STRAINS, MAP_STRAINS, RV_STRAINS
from myocohort.analyses.norms.reference import AT_A_NEW_SITE, Expectation
from myocohort.arrays import Arrays, FloatArray
from myocohort.measures.registry import MEASURES
from myocohort.motion.segments import REGIONS
from myocohort.statistics.prediction import z_score

ALPHA = 0.05
UNUSUAL_Z = float(special.ndtri(1 - ALPHA / 2))
# How the three searches share the false alarms.
_SHARES = np.array([0.1, 0.6, 0.3])
# Under ALPHA, because a share of a few hundred subjects is itself uncertain.
_SHARE_OF_THE_REFERENCE = 0.04


def labels_of(sources: Mapping[str, xr.Dataset]) -> Arrays:
    """The coordinates of `scores`."""
    labels = {"measure": np.array([name for name in MEASURES if name in sources["measures"]])}
    if "rv" in sources:
        labels |= {name: sources["rv"][name].values for name in ("zone", "point")}
        labels |= {"rv_strain": np.array(RV_STRAINS), "map_strain": np.array(MAP_STRAINS)}
    if "motion" in sources:
        labels |= {"segment": np.arange(1, REGIONS + 1), "lv_strain": np.array(LV_STRAINS)}
    return labels


def scores(expected: Mapping[str, Expectation], sources: Mapping[str, xr.Dataset]) -> Arrays:
    """The variables of the group `norms` that have a row for each subject, less the verdicts."""
    measures = [each for name, each in expected.items() if name in MEASURES]
    z = np.column_stack([_z(each) for each in measures])
    found = {
        "z": z,
        "centile": 100 * special.ndtr(z),
        "same_route": np.column_stack([each.same_route for each in measures]),
        **_ranges(measures, sources["measures"]),
    }

    # Each search gives a p-value for each region, corrected for that search: zones, points and segments.
    zones = sources["rv"].sizes["zone"] if "rv" in sources else 0
    searches = [np.full((len(z), size), np.nan) for size in (zones, zones, REGIONS)]
    if "rv" in sources:
        by_zones = [expected[f"rv_zone/{at}"] for at in range(zones)]
        found["zone_z"] = np.stack([_z(each) for each in by_zones], axis=-1)
        found["point_z"] = _z(expected["rv_map"])
        searches[0] = _two_sided(np.stack([_z(_to_judge(each)) for each in by_zones], axis=-1))
        focal = _to_judge(expected["rv_focal"])
        t = _under_every_definition(focal).reshape(len(z), -1)
        in_zone = np.tile(sources["rv"]["point_zone"].values, len(MAP_STRAINS))
        weakest = np.column_stack(
            [np.fmax.reduce(t[:, in_zone == at], axis=1, initial=np.nan) for at in range(zones)]
        )
        searches[1] = t.shape[1] * special.stdtr(focal.prediction.degrees, -weakest)
    if "motion" in sources:
        segments = [[expected[f"lv_{strain}/{at}"] for at in range(REGIONS)] for strain in LV_STRAINS]
        found["segment_z"] = np.array([[_z(each) for each in row] for row in segments]).transpose(2, 0, 1)
        judged = np.array([[_z(_to_judge(each)) for each in row] for row in segments])
        searches[2] = _two_sided(judged.transpose(2, 0, 1))

    done = np.column_stack([np.isfinite(each).any(axis=1) for each in searches]) * _SHARES
    by_zone, by_point, by_segment = (
        np.minimum(each * done.sum(axis=1, keepdims=True) / share, 1)
        for each, share in zip(searches, _SHARES, strict=True)
    )
    if "zone_z" in found:
        found["zone_p_value"] = np.fmin(by_zone, by_point)
    if "segment_z" in found:
        found["segment_p_value"] = by_segment
    return found


def _ranges(expected: Sequence[Expectation], measures: xr.Dataset) -> Arrays:
    """A value that has an interval, as a tracked one does, is `outside` its range only if all of that is."""
    names = [each.quantity.name for each in expected]
    values = np.hstack([each.quantity.features for each in expected])
    low, high = np.concatenate([each.prediction.range() for each in expected], axis=-1)
    positive = np.array([MEASURES[name].plausible[0] >= 0 for name in names]) & (values >= 0)
    low = np.where(positive, np.maximum(low, 0), low)
    least, most = (measures[end].sel(measure=names).values for end in ("low", "high"))
    judged = np.isfinite(values) & np.hstack([each.prediction.scale > 0 for each in expected])
    outside = (np.fmax(most, values) < low) | (np.fmin(least, values) > high)
    return {
        "expected": np.hstack([each.prediction.expected for each in expected]),
        "range_low": low,
        "range_high": high,
        "outside": np.where(judged, outside, np.nan),
    }


def is_abnormal(p_values: FloatArray, limit: float) -> FloatArray:
    """1 or 0, and NaN for a region that was not judged."""
    return np.where(np.isfinite(p_values), p_values < limit, np.nan)


def limit_for(least: FloatArray) -> float:
    """The p-value under which a region is abnormal, from the `least` of each subject of the reference.

    Real strain has longer tails than Student's. A reference that is large enough shows by how much.
    """
    least = np.sort(least[np.isfinite(least)])
    allowed = int(_SHARE_OF_THE_REFERENCE * (len(least) + 1))
    return min(ALPHA, float(least[allowed - 1])) if allowed > 1 else ALPHA


def _to_judge(expectation: Expectation) -> Expectation:
    """With a wider range for a site that the reference lacks, and none for such a route.

    The spread between a few sites does not serve here: it leaves tails so long that no lesion would pass the
    correction for all regions.
    """
    at_home = expectation.adjusted.get(f"{expectation.quantity.ventricle}_site", False)
    factor = np.where(expectation.same_route, np.where(at_home, 1, AT_A_NEW_SITE), np.nan)
    wider = replace(expectation.prediction, scale=expectation.prediction.scale * factor[:, None])
    return replace(expectation, prediction=wider)


def _under_every_definition(expectation: Expectation) -> FloatArray:
    """t, shaped as the values. Of (subject, strain, definition, ...), the least extreme definition's."""
    quantity = expectation.quantity
    t = expectation.prediction.t(quantity.features).reshape(quantity.values.shape)
    return t if t.ndim < 3 else np.maximum(t.min(axis=2), 0) + np.minimum(t.max(axis=2), 0)


def _z(expectation: Expectation) -> FloatArray:
    t = _under_every_definition(expectation)
    return z_score(t.reshape(len(t), -1), expectation.prediction.degrees).reshape(t.shape)


def _two_sided(z: FloatArray) -> FloatArray:
    """(subject, region), from (subject, strain, region), by Bonferroni's correction."""
    return np.isfinite(z).sum(axis=(1, 2))[:, None] * 2 * special.ndtr(-np.fmax.reduce(np.abs(z), axis=1))
