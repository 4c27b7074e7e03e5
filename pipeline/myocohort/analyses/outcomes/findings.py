"""What goes with each outcome, in a sentence or two."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

import numpy as np

from myocohort.analyses import wording
from myocohort.analyses.outcomes.figures import main_figure
from myocohort.analyses.outcomes.stored_outcomes import ESTIMATES, StoredOutcome, outcomes_of
from myocohort.motion.segments import SEGMENT_NAMES
from myocohort.outputs import words
from myocohort.outputs.blocks import Text
from myocohort.outputs.results import Results
from myocohort.statistics.comparison import NO_VALUES
from myocohort.strain.regions import WHOLES


def findings(results: Results) -> list[Text]:
    return [finding(each) for each in sorted(outcomes_of(results), key=lambda each: not each.found)]


def finding(outcome: StoredOutcome) -> Text:
    if not outcome.tested:
        reasons = Counter(each for each in outcome("verdict").tolist() if each not in ("", NO_VALUES))
        reason = reasons.most_common(1)[0][0] if reasons else NO_VALUES
        return Text(f"There is no model of {outcome.name}: {reason}.", "caution")
    ventricles = [outcome.measure(outcome.found[0]).ventricle] if outcome.found else ["rv", "lv"]
    places = words.listed(place for side, place in _places(outcome) if side in ventricles)
    if not outcome.found:
        tested = [outcome.measure(at).label for at in outcome.tested]
        what = " or ".join(tested) if len(tested) < 3 else f"any of {len(tested)} measures"
        local = f" Local strain does go with it, most clearly in the {places}." if places else ""
        return Text(f"No link was found between {outcome.name} and {what}.{local}{_separating(outcome)}")
    first, *others = outcome.found
    measure, estimate = outcome.measure(first), outcome("estimate")[first]
    more = "higher" if estimate > (0 if outcome.model == "linear" else 1) else "lower"
    what = {"linear": more, "logistic": f"{more} odds of", "cox": f"a {more} risk of"}[outcome.model]
    interval = words.interval(outcome("low")[first], outcome("high")[first], outcome.digits)
    link = f"{words.capital(wording.comparative(measure, 1))} {measure.label} goes with {what} {outcome.name}"
    size = (
        f"{ESTIMATES[outcome.model]} {words.number(estimate, outcome.digits)} per "
        f"{wording.amount(measure, outcome('sd')[first])}"
    )
    n, events = outcome("n")[first], outcome("events")[first]
    basis = f"n = {n:,.0f}" if outcome.model == "linear" else f"n = {n:,.0f}, {events:,.0f} events"
    said = f"{link} ({size}, 95 % interval {interval}; {basis}; {outcome.text('adjustment')})"
    if (agreeing := outcome.definitions_with_finding(first)) is not None:
        said += f", {'under' if agreeing.all() else 'but not under'} every definition of strain"
    if others:
        said += f"; {words.counted(len(others), 'more measure')} {'are' if others[1:] else 'is'} linked"
    said += f". The link is clearest in the {places}." if places else "."
    return Text(said + _separating(outcome), picture=partial(main_figure, outcome), brief=f"{link} ({size}).")


def _separating(outcome: StoredOutcome) -> str:
    """The strongest measures of all have no estimate, and must not pass for the weakest."""
    verdicts = outcome("verdict").tolist()
    labels = [outcome.measure(at).label for at, each in enumerate(verdicts) if each.startswith("separation")]
    return (
        f" With {words.some_of(labels, 2)} it is foretold without error, so there is no ratio."
        if labels
        else ""
    )


def _places(outcome: StoredOutcome) -> Iterator[tuple[str, str]]:
    if "region_correlation" in outcome.group:
        regions = outcome.group.labels("region")
        found = outcome.found_at("region") & ~np.isin(regions, WHOLES)
        if found.any():
            at = np.where(found, np.abs(outcome("region_correlation")[:, 0]), 0).max(axis=0).argmax()
            yield "rv", f"RV {words.region(regions[at])}"
    if "segment_correlation" in outcome.group and (found := outcome.found_at("segment")).any():
        at = np.where(found, np.abs(outcome("segment_correlation")), 0).max(axis=0).argmax()
        yield "lv", f"LV {SEGMENT_NAMES[at]} segment"
