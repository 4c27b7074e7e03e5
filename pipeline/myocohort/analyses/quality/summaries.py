"""The main measures: their agreement with the vendor and between readings, and their means by site."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import astuple

import numpy as np
import xarray as xr

from myocohort.analyses.quality.flags import vendor_values
from myocohort.analyses.quality.repeats import repeat_pairs
from myocohort.analyses.quality.ventricles import CHECKED, CheckedVentricle
from myocohort.arrays import FloatArray, Values
from myocohort.inputs.subject import Subject
from myocohort.measures.registry import MEASURES
from myocohort.statistics.agreement import intraclass_correlation, limits_of_agreement, measurement_error

_FEWEST_PAIRS = 3
_AGREEMENT = ("bias", "difference_sd", "lower_limit", "upper_limit", "icc", "icc_lower", "icc_upper")
_ERROR = ("coefficient_of_variation", "smallest_detectable_change")


def summaries(
    subjects: Sequence[Subject],
    ventricles: Sequence[CheckedVentricle],
    measures: xr.Dataset,
    flagged: set[str],
    set_aside: set[str],
) -> Values:
    rows = {each.name: row for row, each in enumerate(subjects)}
    routes = list(dict.fromkeys(each.route for each in ventricles))
    units = CHECKED | {name: each.unit for name, each in MEASURES.items()}
    measured, vendor = np.full((2, len(subjects), len(routes), len(units)), np.nan)
    declared = measures[list(MEASURES)].to_dataarray().values.T
    sides = np.array([each.ventricle for each in MEASURES.values()])
    for each in ventricles:
        place = rows[each.subject.name], routes.index(each.route)
        measured[place] = np.r_[each.measures, np.where(sides == each.side, declared[place[0]], np.nan)]
        if each.subject.repeat_of is None:
            vendor[place][:3] = vendor_values(each)
    compared = ({"vendor": vendor} if np.isfinite(vendor).any() else {}) | _repeats(subjects, measured)
    counted = {
        "subjects": set(rows),
        "excluded": {each.name for each in subjects if each.exclude},
        "set_aside": set_aside,
        "flagged": flagged,
    }
    return {
        "route": routes,
        "measure": list(units),
        "measure_units": list(units.values()),
        "measured": measured,
        **(_agreement(measured, compared) if compared else {}),
        **_by_site(subjects, measured, counted),
    }


def _repeats(subjects: Sequence[Subject], measured: FloatArray) -> dict[str, FloatArray]:
    compared = {}
    for name, pairs in repeat_pairs(subjects).items():
        later, earlier = np.transpose(pairs)
        compared[name] = np.full_like(measured, np.nan)
        compared[name][later] = measured[earlier]
    return compared


def _agreement(measured: FloatArray, compared: Mapping[str, FloatArray]) -> Values:
    others = np.array(list(compared.values()))
    paired = np.isfinite(others + measured)
    figures = np.full((len(_AGREEMENT + _ERROR), len(others), *measured.shape[1:]), np.nan)
    for comparison, route, measure in np.argwhere(paired.sum(axis=1) >= _FEWEST_PAIRS):
        both = paired[comparison, :, route, measure]
        ours, other = measured[both, route, measure], others[comparison, both, route, measure]
        figures[:, comparison, route, measure] = (
            *astuple(limits_of_agreement(ours - other)),
            *intraclass_correlation(np.column_stack([ours, other])),
            *measurement_error(np.column_stack([ours, other])),
        )
    return {
        "comparison": list(compared),
        "compared_with": others,
        "pairs": paired.sum(axis=1),
        **dict(zip(_AGREEMENT + _ERROR, figures, strict=True)),
    }


def _by_site(
    subjects: Sequence[Subject], measured: FloatArray, counted: Mapping[str, Collection[str]]
) -> Values:
    members: dict[str, list[int]] = {}
    for row, each in enumerate(subjects):
        if each.repeat_of is None and not each.later_visit:
            members.setdefault(each.site or "", []).append(row)
    values = [np.ma.masked_invalid(measured[rows]) for rows in members.values()]
    return {
        "site": list(members),
        **{
            f"site_{what}": [sum(subjects[row].name in names for row in rows) for rows in members.values()]
            for what, names in counted.items()
        },
        "site_count": [each.count(axis=0) for each in values],
        "site_mean": [each.mean(axis=0).filled(np.nan) for each in values],
        "site_sd": [each.std(axis=0, ddof=1).filled(np.nan) for each in values],
    }
