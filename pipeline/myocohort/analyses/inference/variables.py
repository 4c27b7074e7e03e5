"""The group `effects`."""

from myocohort.store.declaration import Group, Variable

_ROW = ("effect",)


def _text(name: str, meaning: str) -> Variable:
    return Variable(name, _ROW, "1", meaning, "text")


def _number(name: str, meaning: str, units: str = "1") -> Variable:
    return Variable(name, _ROW, units, meaning)


def _count(name: str, meaning: str) -> Variable:
    return Variable(name, _ROW, "1", meaning, exported="whole")


_UNIT = "as in `unit`"
YES_OR_NO = ("finding", "under_all_definitions")

EFFECTS = Group(
    "effects",
    "A row for each test of groups, outcomes, visits and slopes. What was not tested is missing",
    (
        _text("topic", "`groups`, `outcomes`, `visits` or `slopes`"),
        _text("question", "Such as `groups`, `change`, `difference in change`, `age` or an outcome's name"),
        _text("model", "`linear`, `logistic`, `cox` or `paired`"),
        _text("group", "The group that is compared, or in which the question is asked"),
        _text("reference", "The group or the visit that it is compared with"),
        _text("visit", "For a change, the later visit"),
        _text("feature", "A measure, a kind of strain, or a map of disagreement"),
        _text(
            "kind", "`measure`, `zone`, `segment`, `point`, `phase`, `disagreement` or `disagreement point`"
        ),
        _text("place", "The zone, segment or point"),
        _text("definition", "The definition of right-ventricular strain, where it matters"),
        _number("phase", "For the kind `phase`, the time as a share of the cycle"),
        _text("family", "The tests of the question that are corrected together"),
        _text("site", "Empty for the whole study; else the site at which alone the effect is estimated"),
        _text("unit", "The feature's unit, or `partial correlation` for a place against an outcome"),
        _count("n", "The subjects in the model"),
        _number(
            "estimate",
            "The group less the reference; a change; a slope for one unit of the column; or for an outcome, "
            "the slope, odds ratio or hazard ratio for a value that is one `sd` higher",
            _UNIT,
        ),
        _number("low", "The lower end of its 95 % interval, not corrected", _UNIT),
        _number("high", "The upper end", _UNIT),
        _number("p", "The p-value of this test alone"),
        _number("corrected_p", "Corrected for the family"),
        _number("finding", "Whether the corrected p-value is at most `alpha`: 1 or 0 in the store"),
        _text("verdict", "`tested`, or why there is no test"),
        _number("heterogeneity_p", "Small if the sites' effects differ; not corrected"),
        _number("under_all_definitions", "Whether there is a finding of one sign under every definition"),
        _text("adjustment", "What the model is adjusted for"),
        _text("note", "Who is left out or has little weight, and why"),
        _count("n_asked", "The people whom the question is about, with a value or without"),
        _count("n_informative", "The subjects who have any weight in the estimate"),
        _count("n_group", "Those of the model in the group"),
        _count("n_reference", "Those in the reference"),
        _count("events", "Those who had the event"),
        _number("mean", "In the group or at the visit, adjusted only for mixed routes", _UNIT),
        _number("sd", "The standard deviation (n - 1); for a change, that of the changes", _UNIT),
        _number("mean_reference", "The mean in the reference", _UNIT),
        _number("sd_reference", "Its standard deviation", _UNIT),
        _number("effect_size", "Hedges' g: a difference in residual SDs"),
        _number("effect_size_low", "The lower end of its 95 % interval"),
        _number("effect_size_high", "The upper end"),
        _number("hazards_p", "Small if the hazard ratio changes over time"),
        _number("auc", "Cross-validated, within sites, of the measure with the covariates"),
        _number("baseline_auc", "The same of the covariates alone"),
    ),
)
COLUMNS = {each.name: each for each in EFFECTS.variables}
