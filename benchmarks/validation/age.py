"""How the age model behaves over many synthetic cohorts, through the same functions as the stage `age`.

python -m benchmarks.validation.age [intervals] [slopes]    # those that are no table of the manual
"""

import sys
from dataclasses import replace

import numpy as np
from scipy.stats import kstest

from myocohort import NPLS
from myocohort.regression.analysis.slope_difference import compare_slopes
from myocohort.regression.combat import ComBat
from myocohort.regression.draws import bootstrap_counts
from tests.regression import cohorts
from tests.regression.cohorts import PLANTED_REGIONS, blind_to_sites, recipe, recovered, synthetic

CONFOUNDED = {"sites": 3, "age_gap": 15, "bias": 1}


def _uniformity(values) -> str:
    """p-values come in steps of 0.05, so they are spread over their step for Kolmogorov and Smirnov."""
    values = np.array(values)
    smooth = values - np.random.default_rng(0).uniform(0, 0.05, len(values))
    shares = ", ".join(f"<= {level}: {(values <= level).mean():.1%}" for level in (0.05, 0.2, 0.5))
    return f"{shares}; uniform, p = {kstest(smooth, 'uniform').pvalue:.2f} ({len(values)} cohorts)"


def p_values(count=2000):
    yield "subjects", "cohorts with p ≤ 0.05 (%)"
    for title, design in {
        "45 at one site": {},
        "10 at one site": {"subjects": 10},
        "45 at three confounded sites": CONFOUNDED,
        "the same, with a confounded covariate": CONFOUNDED | {"covariate": 1},
    }.items():
        made = [synthetic(seed, effect=0, **design) for seed in range(count)]
        found = [
            cohorts.p_value(each.tensor, each.cohort, recipe(seed, permutations=19, most_components=2))
            for seed, each in enumerate(made)
        ]
        yield title, f"{100 * np.mean(np.array(found) <= 0.05):.1f}"


def intervals(count=300):
    for title, design in {
        "10": {"subjects": 10},
        "20": {"subjects": 20},
        "45": {},
        "200": {"subjects": 200},
        "18 at three confounded sites": CONFOUNDED | {"subjects": 18},
        "45 at three confounded sites": CONFOUNDED,
    }.items():
        found = [
            cohorts.coverage(synthetic(seed, **design), recipe(seed, bootstraps=400)) for seed in range(count)
        ]
        slope, trajectory, planted = np.mean(found, axis=0)
        print(f"{title}: trajectory {trajectory:.1%}, slope {slope:.1%}, in planted regions {planted:.1%}")
    for subjects in (45, 200):
        found = [
            _through_the_model(synthetic(seed, subjects, effect=0.5), seed) for seed in range(count // 5)
        ]
        share, covered = np.mean(found, axis=0)
        print(f"{subjects}, R^2 x the model's slope: {share:.2f} of the truth, covers {covered:.1%} there")


def _through_the_model(made, seed):
    """The alternative to least squares: the slope of a one-component model, times its training R^2."""

    def slope(rows):
        model = NPLS(1, scale=True).fit(made.tensor[rows], made.cohort.responses[rows])
        return model.slope_[0] * model.explained_y_[-1]

    everyone = np.arange(len(made.tensor))
    drawn = [
        slope(np.repeat(everyone, each.astype(int)))
        for each in bootstrap_counts(0 * everyone, seed, range(60))
    ]
    inside = np.abs(slope(everyone) - made.slope) <= 2 * np.std(drawn, axis=0, ddof=1)
    return recovered(slope(everyone), made.slope), inside[:, PLANTED_REGIONS, 1:].mean()


def _means(count, **design):
    """For each way, its error, its baseline's, the share of p <= 0.05, and the slope that it recovers."""
    found = [_four_ways(synthetic(seed, **design), recipe(seed)) for seed in range(count)]
    return {way: np.mean([each[way] for each in found], axis=0) for way in found[0]}


def sites_without_effect(count=100):
    yield "no true effect", "error", "baseline", "cohorts with p ≤ 0.05 (%)", "false slope"
    for way, (error, baseline, alarms, slope) in _means(count, effect=0, **CONFOUNDED).items():
        yield way, f"{error:.1f}", f"{baseline:.1f}", f"{100 * alarms:.0f}", f"{slope:.2f}"


def sites_with_effect(count=100):
    apart, alike = _means(count, **CONFOUNDED), _means(count, sites=3, bias=1, mimic=False)
    yield "a true effect", "error", "slope", "error at equal ages", "slope at equal ages"
    for way in ("harmonise = false", "default"):
        cells = ((f"{each[way][0]:.1f}", f"{each[way][3]:.2f}") for each in (apart, alike))
        yield way, *(cell for pair in cells for cell in pair)


def _four_ways(made, how):
    cohort, ages = made.cohort, made.cohort.responses
    flat = made.tensor.reshape(len(ages), -1)
    once = ComBat.fit(flat, cohort.sites, ages).apply(flat, cohort.sites, ages).reshape(made.tensor.shape)
    ways = {
        "pooled, blind to sites": (made.tensor, blind_to_sites(cohort), how),
        "ComBat once on everyone, then pooled": (once, blind_to_sites(cohort), how),
        "harmonise = false": (made.tensor, cohort, replace(how, harmonise=False)),
        "default": (made.tensor, cohort, how),
    }
    found = {}
    for way, given in ways.items():
        errors = cohorts.held_out(*given).errors(given[1])
        slope = recovered(cohorts.line(*given)["slope"])
        found[way] = errors["error"][0], errors["baseline_error"][0], cohorts.p_value(*given) <= 0.05, slope
    return found


def slopes(count=2000):
    for title, first, second in (
        ("equal slopes", {}, {}),
        (
            "equal slopes, 20 against 60, twice the spread in the 20",
            {"subjects": 20, "spread": 2},
            {"subjects": 60},
        ),
        ("equal slopes, three sites", CONFOUNDED, CONFOUNDED),
        ("a slope against none", {}, {"effect": 0}),
    ):
        found = []
        for seed in range(count):
            one, other = synthetic(2 * seed, **first), synthetic(2 * seed + 1, **second)
            given = (one.tensor, other.tensor, one.cohort, other.cohort, recipe(seed, permutations=19))
            found.append(compare_slopes(*given)["slope_difference_p_value"])
        print(f"Two groups, {title}: {_uniformity(found)}", flush=True)


if __name__ == "__main__":
    experiments = {each.__name__: each for each in (intervals, slopes)}
    for name in sys.argv[1:] or experiments:
        experiments[name]()
