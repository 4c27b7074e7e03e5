"""False alarms and power of the group comparison, and what unequal spread does to the uncertainty maps.

python -m benchmarks.validation.groups [alarms] [power] [spread]

Cohorts are drawn from pools of simulated right ventricles at three biased sites.
"""

import sys
from dataclasses import dataclass
from functools import cache

import numpy as np

from myocohort import estimate_uncertainty
from myocohort.regression.combat import ComBat
from myocohort.simulate.cohort import simulate_cohort
from myocohort.simulate.design import Design
from myocohort.simulate.truth import rv_patch
from myocohort.statistics.contrast import Contrast, estimate
from myocohort.statistics.permutation import map_maxima, overall_maxima, p_values, shuffle_keys
from myocohort.strain.measures import MEASURES, field_numbers
from myocohort.strain.regions import region_weights
from tests.strain.hearts import analyse, wall_strain

POOL, SHUFFLES, REGIONS = 900, 199, 11
COMPARED = [MEASURES.index(name) for name in ("longitudinal", "circumferential", "area")]


@dataclass(frozen=True)
class Pool:
    """`strain` is (subject, measure, definition, regions and then points), at end-systole."""

    strain: np.ndarray
    site: np.ndarray
    age: np.ndarray
    patient: np.ndarray


@cache
def pool(group_effect: float = 0) -> Pool:
    design = Design(subjects=POOL, lv=False, coarse=True, frames=5, group_effect=group_effect)
    rows, first = [], None
    for subject in simulate_cohort(design):
        points = subject.tracked("rv")[[subject.ed_frame, subject.es_frame]]
        first = first or analyse(points, subject.surface("rv").triangles)
        strain = wall_strain(first.placed.template.wall, points, 0)
        at_points = strain.fields[field_numbers(len(strain.fields))[COMPARED], :, 1]
        weights = region_weights(
            first.placed.template.zones.point_zone, first.placed.template.zones.septal, strain.point_area
        )
        values = np.concatenate([at_points @ weights.T, at_points], axis=-1)
        rows.append((values, int(subject.site.name[-1]) - 1, subject.age, subject.group == "patient"))
    return Pool(*map(np.array, zip(*rows, strict=True)))


def compare(values, patient, site, age, seed):
    """The estimates, the overall p-values and the p-values within each map, all shaped like a subject."""
    width = values.shape[-1]
    starts = np.ravel([(start, start + REGIONS) for start in range(0, values[0].size, width)])
    contrast = Contrast.of(patient, site, age[:, None])
    residuals = contrast.residuals(values.reshape(len(values), -1))
    effect, rows = estimate(contrast, residuals), np.arange(len(values))
    maxima = map_maxima(contrast, residuals, starts, shuffle_keys(seed, SHUFFLES, len(rows), rows))
    maps = np.searchsorted(starts, np.arange(values[0].size), "right") - 1
    found = [p_values(effect.t, maps, each) for each in (overall_maxima(maxima), maxima)]
    return effect, *(each.reshape(values.shape[1:]) for each in found)


def alarms(cohorts: int = 500) -> None:
    hearts = pool()
    cases = {
        # subjects, share of patients at each site, and the patients' spread
        "60, even": (60, (0.5, 0.5, 0.5), 1),
        "18, even": (18, (0.5, 0.5, 0.5), 1),
        "60, uneven": (60, (0.2, 0.5, 0.8), 1),
        "60, uneven, older patients": (60, (0.2, 0.5, 0.8), 1),
        "60, uneven, harmonised": (60, (0.2, 0.5, 0.8), 1),
        "60, uneven, site ignored": (60, (0.2, 0.5, 0.8), 1),
        "60, twice the spread": (60, (0.5, 0.5, 0.5), 2),
        "45 and 15, twice the spread": (60, (0.25, 0.25, 0.25), 2),
        "45 and 15, half the spread": (60, (0.25, 0.25, 0.25), 0.5),
    }
    typical = np.array([hearts.strain[hearts.site == site].mean(axis=0) for site in range(3)])
    for case, (subjects, shares, spread) in cases.items():
        found = []
        for seed in range(cohorts):
            random, each = np.random.default_rng(seed), subjects // 3
            rows = np.concatenate(
                [random.choice(np.flatnonzero(hearts.site == s), each, False) for s in range(3)]
            )
            site, age, values = hearts.site[rows], hearts.age[rows], hearts.strain[rows]
            rank = (
                (random.normal(size=subjects) - ("older" in case) * age / 17)
                .reshape(3, each)
                .argsort()
                .argsort()
            )
            patient = (rank < each * np.array(shares)[:, None]).ravel()
            values[patient] += (spread - 1) * (values - typical[site])[patient]
            if "harmonised" in case:
                kept = np.c_[patient, age]
                for measure in range(len(COMPARED)):
                    flat = values[:, measure].reshape(subjects, -1)
                    flat = ComBat.fit(flat, site, kept).apply(flat, site, kept)
                    values[:, measure] = flat.reshape(values[:, measure].shape)
            effect, overall, in_map = compare(values, patient, site * ("ignored" not in case), age, seed)
            covered = (effect.interval.prod(axis=1) <= 0).mean()
            found.append((overall.min() <= 0.05, in_map[0, 0, REGIONS:].min() <= 0.05, covered))
        print(
            case, "- any finding {:.1%}, in one map {:.1%}, coverage {:.1%}".format(*np.mean(found, axis=0))
        )


def power(cohorts: int = 100) -> None:
    patch = rv_patch(coarse=True)
    for size in (1, 0.3):
        hearts, found = pool(size), []
        # Patients are 20, 50 and 80 % of the three sites.
        wanted = [(s, p, n if p else 20 - n) for s, n in enumerate((4, 10, 16)) for p in (False, True)]
        for seed in range(cohorts):
            random = np.random.default_rng(seed)
            cells = [(np.flatnonzero((hearts.site == s) & (hearts.patient == p)), n) for s, p, n in wanted]
            rows = np.concatenate([random.choice(cell, n, False) for cell, n in cells])
            _, p, _ = compare(
                hearts.strain[rows], hearts.patient[rows], hearts.site[rows], hearts.age[rows], seed
            )
            at = (p <= 0.05).all(axis=1).any(axis=0)[REGIONS:]
            found.append((at[patch > 0].any(), at[patch > 0.5].mean(), at[patch == 0].sum(), at.sum()))
        detected, core, outside, total = np.mean(found, axis=0)
        print(
            f"effect {size}: found in {detected:.0%}; {core:.0%} of its core; {outside / total:.1%} outside"
        )


def spread() -> None:
    for factor in (2, 4):
        unequal_spread(factor)


def unequal_spread(factor: float, cohorts: int = 50, subjects: int = 80) -> None:
    """What the definitions share varies `factor` times as much among patients; their differences stay."""
    hearts, found = pool(), []
    patient = np.arange(subjects) % 2 == 1
    for seed in range(cohorts):
        rows = np.random.default_rng(seed).choice(POOL, subjects, False)
        maps = hearts.strain[rows, 0, :, REGIONS:]
        shared = maps.mean(axis=1, keepdims=True)
        maps[patient] += (factor - 1) * (shared - shared.mean(axis=0))[patient]
        result = estimate_uncertainty(list(maps.swapaxes(0, 1)))
        at_points = np.stack([result["uncertainty"], result["direct_sd"]], axis=1)
        values = np.concatenate(
            [at_points.mean(axis=-1, keepdims=True).repeat(REGIONS, -1), at_points], axis=-1
        )
        effect, p, _ = compare(values, patient, hearts.site[rows], hearts.age[rows], seed)
        sign = np.sign(effect.difference).reshape(p.shape) * (p <= 0.05)
        ratio = at_points[patient].mean(axis=(0, 2)) / at_points[~patient].mean(axis=(0, 2))
        found.append((*ratio, *sign.any(axis=1), (sign.prod(axis=0) > 0).any()))
    print(
        f"spread x {factor}:",
        "patients over controls: uncertainty {:.2f}, direct SD {:.2f}; cohorts with a finding: "
        "uncertainty {:.0%}, direct SD {:.0%}, both at one place {:.0%}".format(*np.mean(found, axis=0)),
    )


if __name__ == "__main__":
    for experiment in (alarms, power, spread):
        if experiment.__name__ in sys.argv[1:] or not sys.argv[1:]:
            experiment()
