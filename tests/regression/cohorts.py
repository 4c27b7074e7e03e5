"""Small synthetic cohorts with a planted slope, and the parts of the analysis that are repeated on them."""

from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

from myocohort.analyses.age.design import recipe_of
from myocohort.analyses.age.group_analysis import GroupAnalysis
from myocohort.analyses.age.settings import AgeSettings
from myocohort.analyses.age.task_queue import TaskQueue
from myocohort.regression.analysis import permutation_test, trajectory, validation
from myocohort.regression.analysis.cohort import Cohort

DIMS = (4, 6, 7)
PLANTED_REGIONS = [1, 2]
PATTERN = np.einsum("a,r,t->art", [1, -0.5, 0.7, 0.2], [0, 1, 0.8, 0, 0, 0], np.sin(np.linspace(0, 3, 7)))
"""Per 20 years. It is zero in the first frame, as all motion is."""
QUICK = {"most_components": 3, "folds": 5, "permutations": 39, "bootstraps": 40, "restarts": 3, "batch": 50}


def whole(made, **changes):
    """One group's analysis, with its tasks run one after the other."""
    queue = TaskQueue(SimpleNamespace(run=lambda _, tasks: [task.function(*task.args) for task in tasks]))
    return analysed(queue, made.tensor, made.cohort, recipe(**changes))


def analysed(queue, tensor, cohort, how):
    analysis = GroupAnalysis(queue, tensor, cohort, how)
    queue.run("Folds")
    analysis.queue_second_round()
    queue.run("Bootstrap")
    return analysis.results()


def recipe(seed=0, **changes):
    return recipe_of(AgeSettings(**QUICK | changes), seed)


@dataclass(frozen=True)
class Synthetic:
    tensor: np.ndarray
    cohort: Cohort
    slope: np.ndarray
    at_fifty: np.ndarray


def synthetic(
    seed, subjects=45, sites=1, effect=1.0, age_gap=0.0, bias=0.0, mimic=True, spread=1.0, covariate=0.0
):
    """Sites lie `age_gap` years apart, and their `bias` has a part that mimics ageing, unless it is to be
    unrelated to age. With a `covariate`, body size grows with age and acts on the motion as age would."""
    random = np.random.default_rng(seed)
    site = np.arange(subjects) % sites
    rank = site - (sites - 1) / 2
    age = random.uniform(30, 70, subjects) + age_gap * rank
    shifts = bias * (0.5 * random.standard_normal((sites, *DIMS)))
    shifts += bias * np.multiply.outer(rank[:sites] if mimic else random.permutation(rank[:sites]), PATTERN)
    habits = np.einsum("fa,fr,ft->fart", *(random.standard_normal((3, size)) for size in DIMS))
    individual = 0.3 * np.tensordot(random.standard_normal((subjects, 3)), habits, axes=1)
    noise = (
        0.6 * random.standard_normal((subjects, *DIMS)) * 1.3 ** (np.sign(bias) * rank)[:, None, None, None]
    )
    size = (age - 50) / 20 + 0.5 * random.standard_normal(subjects)
    strength = effect * (age - 50) / 20 + covariate * size
    moving = np.arange(DIMS[2]) > 0
    tensor = (
        2 + shifts[site] + spread * (individual + noise) + np.multiply.outer(strength, PATTERN)
    ) * moving
    cohort = Cohort(age[:, None], site, site, size[:, None] if covariate else np.empty((subjects, 0)))
    return Synthetic(tensor, cohort, effect * PATTERN / 20, (2 + shifts[site].mean(axis=0)) * moving)


def blind_to_sites(cohort):
    one = np.zeros_like(cohort.sites)
    return Cohort(cohort.responses, one, one, cohort.covariates)


def p_value(tensor, cohort, how):
    folds, numbers = validation.inner_folds(cohort, how, cohort.everyone), range(1 + how.permutations)
    squares = [permutation_test.permuted_squares(tensor, cohort, how, rows, numbers) for rows in folds]
    return permutation_test.p_value(permutation_test.error_ratios(squares, len(numbers)))[0]


def held_out(tensor, cohort, how):
    folds = [validation.hold_out(tensor, cohort, how, rows) for rows in validation.outer_folds(cohort, how)]
    return validation.gather(cohort, how, folds)


def line(tensor, cohort, how):
    sums = trajectory.bootstrapped_line(tensor, cohort, how, range(how.bootstraps))
    return trajectory.line(tensor, cohort, how) | trajectory.line_errors(sums, cohort, how)


def coverage(made, how):
    """The shares of moving features whose interval holds the truth: the slope's, and the trajectory's at the
    mean age and 2 SD either side; then the slope's in the planted regions alone."""
    ages, found = made.cohort.responses[:, 0], line(made.tensor, made.cohort, how)
    away = ages.std() * np.array([-2, 0, 2])[:, None, None, None]
    added, at_mean = away * found["slope_se"], found["mean_motion_se"]
    variance = added**2 + 2 * found["mean_slope_correlation"] * added * at_mean + at_mean**2
    truth = made.at_fifty + (ages.mean() + away - 50) * made.slope
    missed = found["mean_motion"] + away * found["slope"] - truth
    inside = np.abs(missed) <= found["interval_factor"] * np.sqrt(variance.clip(min=0))
    slope = np.abs(found["slope"][0] - made.slope) <= found["interval_factor"] * found["slope_se"][0]
    return slope[..., 1:].mean(), inside[..., 1:].mean(), slope[:, PLANTED_REGIONS, 1:].mean()


def recovered(slope, planted=PATTERN / 20):
    """The part of a slope that lies along the planted one: 1 is all of it."""
    return np.vdot(slope, planted) / np.vdot(planted, planted)
