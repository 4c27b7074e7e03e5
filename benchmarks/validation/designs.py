"""False alarms and coverage with few patients, corrected subjects, missing ages and small sites."""

from functools import partial

import numpy as np

from benchmarks.validation.endpoints import alarm, covers, fitted, sample
from myocohort.statistics.heterogeneity import heterogeneity_p
from tests.analyses.inference.cohorts import answered

COHORTS, MEASURES = 1000, 30


def measures(random, subjects, skewed=False):
    """Of unit SD, with a correlation of a half."""
    shape = subjects, MEASURES
    own = (random.gamma(4, size=shape) - 4) / 2 if skewed else random.normal(size=shape)
    return (own + random.normal(size=(subjects, 1))) / np.sqrt(2)


def rates(experiment):
    """In per cent, of what `experiment(random, seed)` gives for each cohort."""
    found = [experiment(np.random.default_rng(seed), seed) for seed in range(COHORTS)]
    return [f"{100 * each:.1f}" for each in np.nanmean(np.array(found, float), axis=0)]


def compared(values, patient, seed, routes=0):
    found = fitted("difference", values, sample(patient), seed, routes=routes)
    return alarm(found["corrected_p"]), covers(found)


def unequal_spread():
    """Groups with the same means, of which the first has three times the SD."""

    def experiment(patient, skewed, random, seed):
        return compared(measures(random, 40, skewed) * np.where(patient, 3, 1)[:, None], patient, seed)

    yield "subjects", "false alarms", "coverage", "false alarms, skewed", "coverage, skewed"
    for first in (20, 12, 8, 6, 4, 3):
        found = [rates(partial(experiment, np.arange(40) < first, skewed)) for skewed in (False, True)]
        yield f"{first} against {40 - first}", *found[0], *found[1]


def corrected_subjects():
    """20 patients and 20 controls. Those who are corrected read higher by so many SDs."""

    def experiment(corrected, offset, random, seed):
        return compared(measures(random, 40) + offset * corrected[:, None], row < 20, seed, 1 * corrected)

    row = np.arange(40)
    yield "corrected", "false alarms, 1 SD", "coverage", "false alarms, 2 SD", "coverage"
    for patients, controls in ((1, 0), (2, 0), (5, 0), (10, 0), (15, 0), (8, 2)):
        corrected = (row < patients) | (row >= 40 - controls)
        found = [rates(partial(experiment, corrected, offset)) for offset in (1, 2)]
        who = f"{patients} of the patients" + (f", {controls} of the controls" if controls else "")
        yield who, *found[0], *found[1]


def _without_an_age(lacking, random, seed):
    row = np.arange(30)
    age = np.where(row >= 30 - lacking, np.nan, random.normal(50, 12, 30))
    values, group = (
        measures(random, 30) + np.nan_to_num(age, nan=50)[:, None] / 40,
        np.where(row < 15, "patient", "control"),
    )
    found = answered(values, group=group, age=age, permutations=199, seed=seed)
    return found.finding.max(), np.mean(found.low * found.high <= 0)


def _sites_alike(sites, size, random, seed):
    """Patients are a third of each site, and vary twice as much. Later sites are noisier."""
    patient, fits = np.arange(size) < size // 3, []
    for site in range(sites):
        values = (
            measures(random, size) * np.where(patient, 2, 1)[:, None] * (1 + site / sites) + patient[:, None]
        )
        fits.append(fitted("difference", values, sample(patient), seed, families=()))
    numbers = np.array([[each[name] for each in fits] for name in ("estimate", "error", "freedom")])
    alarms = [heterogeneity_p(*numbers[..., at]) <= 0.05 for at in range(MEASURES)]
    return np.mean(alarms), np.mean([covers(each, 1) for each in fits])


def missing_ages_and_sites():
    yield "design", "false alarms", "coverage"
    for lacking in (3, 14):
        yield f"{lacking} of 15 controls without an age", *rates(partial(_without_an_age, lacking))
    for sites, size in ((2, 20), (5, 18)):
        yield (
            f"whether {sites} sites of {size} disagree, in one measure",
            *rates(partial(_sites_alike, sites, size)),
        )


def _small_sites(random, value, logarithm):
    sites = np.arange(150) // 6
    return sample(
        logarithm * value + random.normal(size=25)[sites] / 2 > random.logistic(size=150),
        sites,
        model="logistic",
    )


def _competing(random, value, logarithm):
    """The competing event is as common as the other, and goes with a higher value."""
    times = random.exponential(np.exp([-logarithm * value, -0.7 * value, 0 * value]))
    return sample(times.argmin(axis=0) == 0, times=times.min(axis=0), model="cox")


def ratios():
    """One measure of 150 subjects. False alarms are at a ratio of 1, and the rest at one of 2 for each SD."""
    yield "design", "false alarms", "coverage", "median ratio"
    for name, design in (("25 sites of 6, logistic", _small_sites), ("a competing event, Cox", _competing)):
        null, planted = [], []
        for seed in range(COHORTS):
            value = (random := np.random.default_rng(seed)).normal(size=150)
            value /= value.std(ddof=1)
            for found, ratio in ((null, 1), (planted, 2)):
                found.append(fitted("outcome", value[:, None], design(random, value, np.log(ratio)), seed))
        shares = (
            np.mean([alarm(each["p"]) for each in null]),
            np.nanmean([covers(each, 2) for each in planted]),
        )
        median = np.nanmedian([each["estimate"] for each in planted])
        yield name, *(f"{100 * each:.1f}" for each in shares), f"{median:.2f}"
