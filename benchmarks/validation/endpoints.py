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

from myocohort.statistics.effects import TESTED, Sample, fit
from myocohort.statistics.permutation import corrected, holm, shuffle_keys

SUBJECTS, SHUFFLES, NULL_COHORTS, PLANTED_COHORTS = 90, 199, 1000, 200
MEASURES, OUTCOME_MEASURES = 30, {"linear": 6, "logistic": 6, "cox": 3}
ROWS = np.arange(SUBJECTS)
SITE = ROWS // 30
# The map of each feature, in each family of maps.
MAPS = {"zones": np.arange(33) // 11, "points": np.arange(300) // 100}


def fitted(method, values, sample, seed, maps=None, routes=0, families=(slice(None),)):
    """The columns of the fits, with `corrected_p` within each of the `families`."""
    maps = np.arange(values.shape[1]) if maps is None else maps
    routes, keys = (
        np.broadcast_to(routes, values.T.shape).T,
        partial(shuffle_keys, seed, SHUFFLES, len(values)),
    )
    fits = fit(method, values, routes, sample, maps, keys)
    found = fits.columns | {"corrected_p": np.full(len(maps), np.nan)}
    for family in families:
        if len(own := np.arange(len(maps))[family][found["verdict"][family] == TESTED]):
            tests = (found[name][own] for name in ("p", "t", "freedom", "few"))
            found["corrected_p"][own] = corrected(*tests, maps[own], fits.maxima)
    return found


def sample(column, sites=0, covariates=None, times=0, model="linear"):
    column = np.asarray(column, float)
    covariates = np.empty((len(column), 0)) if covariates is None else covariates
    return Sample(column, sites + np.zeros(len(column), int), covariates, times + 0 * column, model=model)


def covers(found, truth=0):
    """The share of the intervals that hold the truth."""
    made = found["verdict"] == TESTED
    return np.mean(((found["low"] <= truth) & (truth <= found["high"]))[made]) if made.any() else np.nan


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

    def compared(self, values):
        families = slice(2), slice(2, None)
        found = fitted(
            "difference", values, sample(self.patient, SITE, self.age), self.seed, families=families
        )
        return [found[name] for name in ("corrected_p", "low", "high")]


def alarm(p):
    return np.nanmin(p, initial=1) <= 0.05


def by_family(name, p, low, high, plain):
    """The first measure is a primary one, and the last is not. A planted effect is in both."""
    return {
        f"{name}, primary": (alarm(p[:2]), np.mean(low[:2] * high[:2] <= 0), p[0], plain[0]),
        f"{name}, other": (alarm(p[2:]), np.mean(low[2:] * high[2:] <= 0), p[-1], plain[-1]),
    }


def groups(cohort, effect):
    values = cohort.values(MEASURES)
    values[:, [0, -1]] += effect * cohort.patient[:, None]
    plain = stats.ttest_ind(values[cohort.patient], values[~cohort.patient], equal_var=False).pvalue
    found = by_family("groups", *cohort.compared(values), plain)
    for name, maps in MAPS.items():
        values = cohort.values(len(maps))
        values[:, 0] += effect * cohort.patient
        fits = fitted("difference", values, sample(cohort.patient, SITE, cohort.age), cohort.seed, maps)
        plain = stats.ttest_ind(values[cohort.patient, 0], values[~cohort.patient, 0], equal_var=False).pvalue
        found[f"groups, {name}"] = alarm(p := fits["corrected_p"]), covers(fits), p[0], plain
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
    known = partial(sample, observed, times=np.minimum(onset, end), model=model)
    fits = fitted("outcome", values, known(SITE, cohort.age), cohort.seed)
    if (fits["verdict"] != TESTED).any():
        return {}
    p, plain = fits["corrected_p"], fitted("outcome", values[:, :1], known(), cohort.seed)["p"][0]
    found = {f"{model}, measures": (alarm(p), covers(fits, model != "linear"), p[0], plain)}
    if model == "cox":
        found["cox, proportional hazards"] = fits["hazards_p"][0] <= 0.05, np.nan, np.nan, np.nan
    for name, maps in MAPS.items():
        features = np.c_[values[:, 0], cohort.values(len(maps) - 1)]
        fits = fitted("correlation", features, known(SITE, cohort.age), cohort.seed, maps)
        found[f"{model}, {name}"] = alarm(p := fits["corrected_p"]), covers(fits), p[0], plain
    return found


def visits(cohort, effect):
    """People's own levels last from one visit to the next. The plain test takes visits for two groups."""
    level = 1.5 * cohort.values(MEASURES)
    before, after = (level + 0.6 * cohort.values(MEASURES) for _ in range(2))
    after[:, [0, -1]] += 0.6 * effect * cohort.patient[:, None]
    change = after - before
    fits = [fitted("change", change[own], sample(own[own]), 0) for own in (cohort.patient, ~cohort.patient)]
    low, high, p = (np.array([each[name] for each in fits]) for name in ("low", "high", "p"))
    by_holm = np.c_[holm(p[:, :2]), holm(p[:, 2:])]
    found = by_family(
        "change",
        by_holm[0],
        low[0],
        high[0],
        stats.ttest_ind(after[cohort.patient], before[cohort.patient]).pvalue,
    )
    for name, part in (("primary", by_holm[:, :2]), ("other", by_holm[:, 2:])):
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
    between = fitted(
        "slope", values[: len(rows)], sample(years, SITE[rows]), cohort.seed, np.arange(51) // 17
    )
    within = fitted("slope within", values, sample(ages, np.tile(rows, 2)), cohort.seed)
    plain = stats.linregress(years, values[: len(rows), 0]).pvalue
    return {
        f"age, {name} persons": (alarm(fits["corrected_p"]), covers(fits), fits["corrected_p"][0], other)
        for name, fits, other in (("between", between, plain), ("within", within, np.nan))
    }


def gathered(experiment, cohorts, effect, confounded):
    runs = [found for seed in range(cohorts) if (found := experiment(Cohort(seed, confounded), effect))]
    return {name: np.array([each[name] for each in runs], float).T for name in runs[0]}


def scale(subjects=10_000, measures=35, points=822):
    """Processor time with the default 1,999 permutations, where measures are missing in four patterns."""
    random, rows = np.random.default_rng(0), np.arange(subjects)
    site, age, values = rows % 3, random.normal(size=(subjects, 1)), random.normal(size=(subjects, measures))
    gaps = np.where(random.random((subjects, 4)) < 0.02, np.nan, 0)[:, np.arange(measures) % 4]
    death = sample(random.random(subjects) < 0.3, site, age, random.integers(1, 2000, subjects), "cox")
    strain, keys = random.normal(size=(subjects, 3 * points)), partial(shuffle_keys, 0, 1999, subjects)
    routes, maps = np.zeros(strain.shape, int), np.arange(3 * points) // points
    each = partial(fit, values=values + gaps, routes=routes[:, :measures], keys=keys)
    for name, work in {
        "two groups, every measure": lambda: each("difference", sample=sample(rows % 2, site, age)),
        "paired changes": lambda: each("change", sample=sample(rows)),
        "a Cox model of every measure": lambda: each("outcome", sample=death),
        "one strain's points": lambda: fit("correlation", strain, routes, death, maps, keys),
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


of_groups = partial(rates, groups)
of_outcomes = partial(rates, partial(outcome, "linear"), partial(outcome, "logistic"))
of_survival = partial(rates, partial(outcome, "cox"))
of_visits = partial(rates, visits)
of_age = partial(rates, age)

if __name__ == "__main__":
    scale()
