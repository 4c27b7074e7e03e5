"""Every measure by name. The store, the report, the exports and the statistics all go through this."""

from collections.abc import Collection
from difflib import get_close_matches

from myocohort.errors import InputError
from myocohort.measures import lv, rv
from myocohort.measures.declaration import Measure

MEASURES = {each.name: each for each in (*lv.DECLARED, *rv.DECLARED)}


def leading(names: Collection[str]) -> list[str]:
    """Of the measures that a study or a subject has, those to speak of first.

    Endocardial strain follows the ejection fraction, and calls a thick wall strong. So it yields to the
    mid-wall's, as a segment's mean thickness does to the greatest.
    """
    return [name for name in names if MEASURES[name].yields_to not in names]


def measure_named(name: str) -> Measure:
    """For a name that a user gave. One that is not declared is an InputError."""
    if (key := name.strip().lower()) not in MEASURES:
        nearest = get_close_matches(key[:100], MEASURES, 1)
        remedy = f"Did you mean `{nearest[0]}`?" if nearest else f"The measures are: {', '.join(MEASURES)}."
        raise InputError(f"There is no measure {name[:100]!r}.", remedy, "unknown measure")
    return MEASURES[key]
