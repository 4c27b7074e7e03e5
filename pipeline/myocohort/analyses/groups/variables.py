"""Differences between the table's groups."""

from myocohort.analyses.rv.variables import RV
from myocohort.store.declaration import Group, Variable

SOURCES = {
    "strain": ("measure", "definition"),
    "uncertainty": ("comparison",),
    "direct_sd": ("comparison",),
    "motion": ("direction",),
    "motion_engineering": ("direction",),
}
"""What is compared, and the dimensions that tell its maps apart."""

LEVELS = {source: ("segment",) if "motion" in source else ("region", "point") for source in SOURCES}

FAMILIES = {
    ("strain", "region"): "zones and segments",
    ("motion_engineering", "segment"): "zones and segments",
    ("strain", "point"): "points",
    ("motion", "segment"): "segments in Green-Lagrange strain",
    **{
        (name, level): "maps of disagreement"
        for name in ("uncertainty", "direct_sd")
        for level in LEVELS[name]
    },
}
"""By source and level: the tests whose p-values are corrected together."""

_WHAT = {
    "strain": "right-ventricular strain at end-systole",
    "uncertainty": "the uncertainty by manifold alignment",
    "direct_sd": "the direct SD between a subject's strain maps",
    "motion": "left-ventricular Green-Lagrange strain at end-systole",
    "motion_engineering": "left-ventricular engineering strain at end-systole",
}


def _of_source(source: str) -> list[Variable]:
    what, lead = _WHAT[source], SOURCES[source][0]
    variables = [
        Variable(f"{source}_subjects", ("group", lead), "1", f"How many subjects have {what}", "int64"),
        Variable(f"{source}_verdict", ("contrast", lead), "1", "`tested`, or why there is no test", "text"),
        Variable(
            f"{source}_confounding",
            ("contrast", lead),
            "1",
            "The share of the variance of group membership that site and covariates explain",
        ),
    ]
    if "point" in LEVELS[source]:
        variables += [
            Variable(f"{source}_point_subjects", ("group", lead), "1", "How many have it by point", "int64"),
            Variable(f"{source}_point_verdict", ("contrast", lead), "1", "The verdict by point", "text"),
        ]
    for level in LEVELS[source]:
        name, dims = f"{source}_{level}", (*SOURCES[source], level)
        each, bounds = ("contrast", *dims), ("contrast", *dims, "bound")
        variables += [
            Variable(f"{name}_mean", ("group", *dims), "1", f"The group's plain mean of {what}"),
            Variable(f"{name}_sd", ("group", *dims), "1", "Its standard deviation (n - 1) between subjects"),
            Variable(
                f"{name}_difference",
                each,
                "1",
                f"The group less the reference, adjusted, in {what}",
                exported="percent",
            ),
            Variable(
                f"{name}_interval",
                bounds,
                "1",
                "The difference's 95 % interval, not corrected",
                exported="percent",
            ),
            Variable(f"{name}_effect_size", each, "1", "Hedges' g: the difference in residual SDs"),
            Variable(f"{name}_effect_size_interval", bounds, "1", "Its 95 % interval, not corrected"),
            Variable(f"{name}_family_p_value", each, "1", f"Corrected for all {FAMILIES[source, level]}"),
            Variable(
                f"{name}_family_finding",
                each,
                "1",
                "Whether that is at most `alpha`, as in the report",
                "bool",
            ),
            Variable(
                f"{name}_p_value", each, "1", "Corrected for every comparison in this group of the store"
            ),
            Variable(f"{name}_map_p_value", each, "1", f"Corrected only for the {level}s of this one map"),
            Variable(
                f"{name}_finding", each, "1", "Whether this stricter p-value is at most `alpha`", "bool"
            ),
        ]
    return variables


GROUPS = Group(
    "groups",
    "Each group against the reference group, adjusted for site and covariates. Strain is a fraction",
    (
        Variable("group", ("group",), "1", "The group's name; the reference comes first", "text"),
        Variable("contrast", ("contrast",), "1", "The group that is compared with the reference", "text"),
        Variable("bound", ("bound",), "1", "The end of an interval", "text"),
        *(RV[name] for name in ("measure", "definition", "region", "point")),
        Variable("comparison", ("comparison",), "1", "As in the group `uncertainty`", "text"),
        Variable("direction", ("direction",), "1", "The direction of left-ventricular strain", "text"),
        Variable("segment", ("segment",), "1", "The AHA segment, from 1 to 17", "int64"),
        *(variable for source in SOURCES for variable in _of_source(source)),
        *(
            variable
            for level in LEVELS["strain"]
            for variable in (
                Variable(
                    f"strain_{level}_under_all_definitions",
                    ("contrast", "measure", level),
                    "1",
                    "Whether there is a finding, of the same sign, under every definition",
                    "bool",
                ),
                Variable(
                    f"uncertainty_{level}_backed_by_direct_sd",
                    ("contrast", "comparison", level),
                    "1",
                    "Whether uncertainty and direct SD both have a finding, of the same sign. The "
                    "uncertainty also follows how much a group's strain varies, so a finding in it alone "
                    "does not show that the group is measured less reliably",
                    "bool",
                ),
            )
        ),
    ),
)

_PAIRED, _DESCRIBED, _UNIT = ("pair", "measure"), ("group", "measure"), "as the measure"

COMPARISONS = Group(
    "comparisons",
    "Pairs of groups in every measure, adjusted for site, route and covariates",
    (
        GROUPS["group"],
        Variable("measure", ("measure",), "1", "The measure, as in the group `measures`", "text"),
        Variable("pair", ("pair",), "1", "The two groups that are compared", "text"),
        Variable("pair_group", ("pair",), "1", "The group that is compared", "text"),
        Variable("pair_reference", ("pair",), "1", "The group that it is compared with", "text"),
        Variable("primary", ("measure",), "1", "Whether the measure is in the primary family", "bool"),
        Variable("subjects", _DESCRIBED, "1", "How many subjects have the measure", "int64"),
        Variable("mean", _DESCRIBED, _UNIT, "The mean, adjusted only for the route where routes are mixed"),
        Variable("sd", _DESCRIBED, _UNIT, "The standard deviation (n - 1), likewise"),
        Variable(
            "n_informative",
            _PAIRED,
            "1",
            "The subjects on whom a difference rests: those whose site and route have both groups",
            "int64",
        ),
        Variable("difference", _PAIRED, _UNIT, "The group less the reference, adjusted"),
        Variable("low", _PAIRED, _UNIT, "The lower end of its 95 % interval, not corrected"),
        Variable("high", _PAIRED, _UNIT, "The upper end"),
        Variable("p", _PAIRED, "1", "The p-value of this test alone"),
        Variable(
            "corrected_p", _PAIRED, "1", "Corrected for all pairs, in the primary or the other measures"
        ),
        Variable("finding", _PAIRED, "1", "Whether the corrected p-value is at most `alpha`", "bool"),
        Variable("effect_size", _PAIRED, "1", "Hedges' g: the difference in residual SDs"),
        Variable("effect_size_low", _PAIRED, "1", "The lower end of its 95 % interval"),
        Variable("effect_size_high", _PAIRED, "1", "The upper end"),
        Variable("verdict", _PAIRED, "1", "`tested`, or why there is no test", "text"),
    ),
)
