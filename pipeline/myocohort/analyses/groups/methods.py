"""How the comparisons were computed, in sentences for a manuscript."""

from collections.abc import Callable, Iterator
from itertools import compress

from myocohort.analyses.groups.stored_pairs import pairs_of
from myocohort.analyses.wording import adjusted_for, measures_in
from myocohort.cohort.settings import GroupsSettings
from myocohort.outputs import words
from myocohort.outputs.references import WESTFALL
from myocohort.outputs.results import Results
from myocohort.statistics.comparison import TESTED


def methods(results: Results, cite: Callable[..., str]) -> Iterator[str]:
    if not any(TESTED in each.verdicts for pair in pairs_of(results) for each in pair if each):
        return
    families = "for all comparisons together"
    if measures := results.get("comparisons"):
        primary = [each.label for each in compress(measures_in(measures), measures("primary"))]
        first = f"the primary measures, {words.listed(primary)}; the other" if primary else "the"
        families = f"within families ({first} global measures; zones and segments; points)"
    permutations = results.settings_of(GroupsSettings).permutations
    facts = (measures or results["groups"]).attrs
    yield (
        f"Groups were compared by linear models, {adjusted_for(facts['adjusted_for'])}, with "
        "heteroscedasticity-consistent (HC2) standard errors and Hedges' g as the effect size. P-values were "
        f"corrected {families} by the maximum statistic {cite(WESTFALL)}, over "
        f"{permutations:,} permutations and as many random changes of sign, "
        f"whichever gave the larger, with significance at {facts['alpha']:g}."
    )
