"""False alarms, coverage and power of the tests of groups, outcomes and visits, beside plain tests.

Simulated cohorts of 90 at three sites. From the first site to the last, scanners read higher and noisier,
subjects are older, and there are more patients and more events. The plain tests ignore site and age and are
not corrected. They are valid only where sites are alike, so their power is measured there.

`python -m benchmarks.validation.endpoints` times the tests on 10,000 subjects.
"""

import time
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import stats

from myocohort.statistics.change import paired_change, slope_within
from myocohort.statistics.comparison import Columns, compare_columns, slopes_along
from myocohort.statistics.contrast import Contrast, NotComparable, estimate
from myocohort.statistics.outcome_maps import correlate
from myocohort.statistics.outcome_models import Outcome, associate
from myocohort.statistics.permutation import holm, map_maxima, overall_maxima, p_values, shuffle_keys

SUBJECTS, SHUFFLES, NULL_COHORTS, PLANTED_COHORTS = 90, 199, 1000, 200
MEASURES, OUTCOME_MEASURES = 30, {"linear": 6, "logistic": 6, "cox": 3}
ROWS = np.arange(SUBJECTS)
SITE = ROWS // 30
# The features of each family of maps, and the columns at which its maps start.
MAPS = {"zones": (33, [0, 11, 22]), "points": (300, [0, 100, 200])}


@dataclass
class Cohort:
    seed: int
    confounded: bool

    def __post_init__(self):
        self.random = np.random.default_rng(self.seed)
        self.rank = SITE if self.confounded else np.ones(SUBJECTS, int)
        self.patient = np.array([6, 15, 24])[self.rank] > ROWS % 30
        self.age = self.random.normal(45 + 5 * self.rank + 5 * self.patient * self.confounded, 12)[:, None]

    def values(self, count):
        """Correlated features of unit SD at the middle site. Every third one is skewed."""
        own = self.random.normal(size=(SUBJECTS, count))
        own[:, 2::3] = (self.random.gamma(4, size=own[:, 2::3].shape) - 4) / 2
        noise = (own + self.random.normal(size=(SUBJECTS, 1))) / np.sqrt(2)
        rank = self.rank[:, None]
        return noise * (0.8 + 0.2 * rank) + 0.7 * rank + self.confounded * self.age / 40

    def keys(self):
        return shuffle_keys(self.seed, SHUFFLES, SUBJECTS, ROWS)

    def compared(self, values):
        columns = Columns(values, np.broadcast_to(SITE[:, None], values.shape), np.arange(MEASURES) < 2)
        groups = np.where(self.patient, "patient", "control")
        found = compare_columns(columns, groups, [("patient", "control")], self.age, self.seed, SHUFFLES)
        return [found[name].values[0] for name in ("corrected_p", "low", "high")]


def alarm(p):
    return np.nanmin(p, initial=1) <= 0.05


def by_family(name, corrected, low, high, plain):
    """The first measure is a primary one, and the last is not. A planted effect is in both."""
    return {
        f"{name}, primary": (alarm(corrected[:2]), np.mean(low[:2] * high[:2] <= 0), corrected[0], plain[0]),
        f"{name}, other": (alarm(corrected[2:]), np.mean(low[2:] * high[2:] <= 0), corrected[-1], plain[-1]),
    }


def groups(cohort, effect):
    values = cohort.values(MEASURES)
    values[:, [0, -1]] += effect * cohort.patient[:, None]
    plain = stats.ttest_ind(values[cohort.patient], values[~cohort.patient], equal_var=False).pvalue
    found = by_family("groups", *cohort.compared(values), plain)
    contrast = Contrast.of(cohort.patient, SITE, cohort.age)
    for name, (count, starts) in MAPS.items():
        values = cohort.values(count)
        values[:, 0] += effect * cohort.patient
        residuals = contrast.residuals(values)
        fitted, maxima = estimate(contrast, residuals), map_maxima(contrast, residuals, starts, cohort.keys())
        p = np.maximum(p_values(fitted.t, starts, overall_maxima(maxima)), fitted.p)
        plain = stats.ttest_ind(values[cohort.patient, 0], values[~cohort.patient, 0], equal_var=False).pvalue
        found[f"groups, {name}"] = alarm(p), np.mean(fitted.interval.prod(axis=1) <= 0), p[0], plain
    return found


def outcome(model, cohort, effect):
    values, random = cohort.values(OUTCOME_MEASURES[model]), cohort.random
    risk = (
        0.6 * (cohort.rank - 1) + (cohort.age[:, 0] - 52) / 30 + effect * (values[:, 0] - values[:, 0].mean())
    )
    onset, end = random.exponential(np.exp(-risk)), random.uniform(0.2, 1.2, SUBJECTS)
    observed = {
        "linear": risk + random.normal(0, 1.2 + 0.3 * cohort.rank),
        "logistic": 1.0 * (risk + random.logistic(size=SUBJECTS) > 0.4),
        "cox": 1.0 * (onset < end),
    }[model]
    known = Outcome(model, observed, np.minimum(onset, end))
    try:
        fits = [associate(each, known, SITE, cohort.age) for each in values.T]
    except NotComparable:
        return {}
    none = 0 if model == "linear" else 1
    p, plain = (
        holm(np.array([each.p for each in fits])),
        associate(values[:, 0], known, 0 * SITE, values[:, :0]).p,
    )
    found = {f"{model}, measures": (alarm(p), np.mean([f.low <= none <= f.high for f in fits]), p[0], plain)}
    if model == "cox":
        found["cox, proportional hazards"] = fits[0].hazards_p <= 0.05, np.nan, np.nan, np.nan
    for name, (count, starts) in MAPS.items():
        features = np.c_[values[:, 0], cohort.values(count - 1)]
        maps = correlate(features, starts, known, SITE, cohort.age, cohort.keys())
        p = p_values(maps.t, starts, overall_maxima(maps.maxima))
        found[f"{model}, {name}"] = alarm(p), np.nan, p[0], plain
    return found


def visits(cohort, effect):
    """People's own levels last from one visit to the next. The plain test takes visits for two groups."""
    level = 1.5 * cohort.values(MEASURES)
    before, after = (level + 0.6 * cohort.values(MEASURES) for _ in range(2))
    after[:, [0, -1]] += 0.6 * effect * cohort.patient[:, None]
    change = after - before
    fits = [[paired_change(each) for each in change[own].T] for own in (cohort.patient, ~cohort.patient)]
    low, high, p = (
        np.array([[getattr(f, name) for f in own] for own in fits]) for name in ("low", "high", "p")
    )
    corrected = np.c_[holm(p[:, :2]), holm(p[:, 2:])]
    found = by_family(
        "change",
        corrected[0],
        low[0],
        high[0],
        stats.ttest_ind(after[cohort.patient], before[cohort.patient]).pvalue,
    )
    for name, part in (("primary", corrected[:, :2]), ("other", corrected[:, 2:])):
        found[f"change, {name}"] = alarm(part), *found[f"change, {name}"][1:]
    # Scanners drift, each in its own way.
    change += 0.4 * cohort.rank[:, None]
    plain = stats.ttest_ind(change[cohort.patient], change[~cohort.patient], equal_var=False).pvalue
    return found | by_family("difference in change", *cohort.compared(change), plain)


def age(cohort, effect):
    """51 segments of 21 subjects, who come back after two to eight years."""
    rows, random = ROWS[ROWS % 30 < 7], cohort.random
    years = random.normal(45 + 5 * cohort.rank, 12)[rows]
    ages = np.r_[years, years + random.uniform(2, 8, len(rows))]
    first = cohort.values(51)[rows]
    values = np.r_[first, first + 0.3 * (cohort.values(51) - cohort.values(51))[rows]]
    values[:, 0] += effect * ages / 12
    _, low, high, p = slopes_along(years, values[: len(rows)], np.tile(SITE[rows, None], 51), first[:, :0])
    plain = stats.linregress(years, values[: len(rows), 0]).pvalue
    within = [slope_within(each, ages, np.tile(rows, 2)) for each in values.T]
    own = holm(np.array([each.p for each in within]))
    return {
        "age, between persons": (alarm(holm(p)), np.mean(low * high <= 0), holm(p)[0], plain),
        "age, within persons": (alarm(own), np.mean([f.low * f.high <= 0 for f in within]), own[0], np.nan),
    }


def gathered(experiment, cohorts, effect, confounded):
    runs = [found for seed in range(cohorts) if (found := experiment(Cohort(seed, confounded), effect))]
    return {name: np.array([each[name] for each in runs], float).T for name in runs[0]}


def scale(subjects=10_000, measures=35, points=822):
    """Processor time with the default 1,999 permutations, where measures are missing in four patterns."""
    random, rows = np.random.default_rng(0), np.arange(subjects)
    site, age, values = rows % 3, random.normal(size=(subjects, 1)), random.normal(size=(subjects, measures))
    gaps = np.where(random.random((subjects, 4)) < 0.02, np.nan, 0)[:, np.arange(measures) % 4]
    columns = Columns(values + gaps, np.broadcast_to(site[:, None], values.shape), np.arange(measures) < 2)
    death = Outcome("cox", 1.0 * (random.random(subjects) < 0.3), random.integers(1, 2000, subjects) * 1.0)
    strain, keys = random.normal(size=(subjects, 3 * points)), shuffle_keys(0, 1999, subjects, rows)
    for name, work in {
        "two groups, every measure": lambda: compare_columns(columns, rows % 2, [(1, 0)], age, 0, 1999),
        "paired changes": lambda: [paired_change(each) for each in values.T],
        "a Cox model of every measure": lambda: [associate(each, death, site, age) for each in values.T],
        "one strain's points": lambda: correlate(strain, [0, points, 2 * points], death, site, age, keys),
    }.items():
        start = time.process_time()
        work()
        print(f"{name}: {time.process_time() - start:.1f} s", flush=True)


def rates(*experiments):
    yield "family", "false alarms", "plain test", "coverage", "power", "power, sites alike", "plain test"
    for experiment in experiments:
        null = gathered(experiment, NULL_COHORTS, 0, True)
        planted, alike = (gathered(experiment, PLANTED_COHORTS, 0.8, each) for each in (True, False))
        for family, (alarms, coverage, _, plain) in null.items():
            tests = plain, planted[family][2], *alike[family][2:]
            plain_alarms, *power = (np.where(np.isnan(p).all(), np.nan, p <= 0.05) for p in tests)
            shares = (100 * each.mean() for each in (alarms, plain_alarms, coverage, *power))
            yield family, *("" if np.isnan(each) else f"{each:.1f}" for each in shares)


def of_unequal_spread():
    """Groups with the same means at one site, of which the first has three times the SD."""
    yield "subjects", "symmetric measures", "skewed measures"
    for first, second in ((20, 20), (8, 32), (4, 36)):
        group, alarms = np.arange(first + second) < first, []
        for seed in range(NULL_COHORTS):
            random, shape = np.random.default_rng(seed), (len(group), MEASURES)
            for own in (random.normal(size=shape), (random.gamma(4, size=shape) - 4) / 2):
                values = (own + random.normal(size=(len(group), 1))) * np.where(group, 3, 1)[:, None]
                columns = Columns(values, np.zeros(shape, int), np.zeros(MEASURES, bool))
                found = compare_columns(columns, group, [(True, False)], values[:, :0], seed, SHUFFLES)
                alarms.append(alarm(found["corrected_p"].values))
        yield f"{first} against {second}", *(f"{100 * np.mean(alarms[kind::2]):.1f}" for kind in (0, 1))


of_groups = partial(rates, groups)
of_outcomes = partial(rates, partial(outcome, "linear"), partial(outcome, "logistic"))
of_survival = partial(rates, partial(outcome, "cox"))
of_visits = partial(rates, visits)
of_age = partial(rates, age)

if __name__ == "__main__":
    scale()
