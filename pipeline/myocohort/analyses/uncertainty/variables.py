"""The uncertainty of end-systolic strain, and how it changes with the method's settings."""

from myocohort.store.declaration import SUBJECT, Group, Variable

_LABELS = (
    SUBJECT,
    Variable(
        "comparison", ("comparison",), "1", "The name of a set of strain maps that are compared", "text"
    ),
    Variable("point", ("point",), "1", "The point's number, as in the group `rv`", "int64"),
)

_SUMMARISED = (
    Variable(
        "uncertainty",
        ("comparison", "subject", "point"),
        "1",
        "The SD of the reference strain over the decoded draws. It changes with the cohort and leaves out "
        "tracking error, so it is no error bar on one measurement: read it beside `direct_sd`",
    ),
    Variable(
        "direct_sd",
        ("comparison", "subject", "point"),
        "1",
        "The plain SD (n - 1) between the subject's own strain maps",
    ),
    Variable(
        "regional_uncertainty",
        ("comparison", "subject", "region"),
        "1",
        "The mean of `uncertainty`, weighted by the subject's end-diastolic area",
        exported="percent",
    ),
    Variable(
        "regional_direct_sd",
        ("comparison", "subject", "region"),
        "1",
        "The mean of `direct_sd`, weighted by the subject's end-diastolic area",
        exported="percent",
    ),
)
SUMMARISED = tuple(variable.name for variable in _SUMMARISED)

READ_TWICE = "longitudinal_engineering/long_axis"
_REGION = Variable("region", ("region",), "1", "`global`, `free_wall`, `septum`, then the zones", "text")
_FLOOR_SHARE = Variable(
    "floor_share",
    ("comparison",),
    "1",
    "The mean uncertainty that copies of the reference would give, over that of the same subjects. Near 1, "
    "the uncertainty says nothing about how the maps disagree",
)

READINGS = Group(
    "readings",
    f"First against second readings of the right ventricle's {READ_TWICE} strain. The comparisons are "
    "`vendors` (other meshes), `readers` and `readings`. A pair's values are in its second reading's row",
    (
        *_LABELS,
        _REGION,
        *_SUMMARISED[2:],
        Variable("mean_direct_sd", ("comparison", "point"), "1", "The mean SD (n - 1) of the two readings"),
        _FLOOR_SHARE,
    ),
)

RV_DIGESTS = Group(
    "rv_digests",
    "What tells a run whose strain maps have changed",
    (
        SUBJECT,
        Variable("digest", ("subject",), "1", "A digest of `rv/strain_es`; empty without maps", "text"),
    ),
)

UNCERTAINTY = Group(
    "uncertainty",
    "The uncertainty of right-ventricular strain at end-systole, by manifold alignment. Strain is a fraction",
    (
        *_LABELS,
        _REGION,
        Variable("xyz", ("xyz",), "1", "The Cartesian axis", "text"),
        Variable("mode", ("mode",), "1", "The mode of shape and uncertainty, from 1", "int64"),
        Variable("deviation", ("deviation",), "1", "How many SD of its score a mode is drawn at", "int64"),
        Variable(
            "descriptor_name",
            ("comparison", "descriptor"),
            "1",
            "The strain maps compared, as measure/definition. The first is the reference",
            "text",
        ),
        Variable(
            "in_model",
            ("subject",),
            "1",
            "Whether the subject is in the means. A repeat reading or a later visit is not",
            "bool",
        ),
        Variable(
            "trained",
            ("subject",),
            "1",
            "Whether the subject is in the training set, which is aligned. The others are placed among them",
            "bool",
        ),
        Variable(
            "remoteness",
            ("comparison", "subject"),
            "1",
            "A placed subject's distance from the nearest training subject, in widths of the affinity",
        ),
        Variable(
            "outside",
            ("subject",),
            "1",
            "Whether a `remoteness` is over 1. The training set then says little about this subject",
            "bool",
        ),
        *_SUMMARISED,
        *(
            Variable(
                f"{prefix}_{variable.name}",
                ("comparison", variable.dims[-1]),
                "1",
                f"The cohort's {summary} of `{variable.name}`",
            )
            for variable in _SUMMARISED
            for prefix, summary in (("mean", "mean"), ("sd", "standard deviation (n - 1)"))
        ),
        Variable(
            "population_sd", ("comparison", "point"), "1", "The SD (n - 1) of the reference between subjects"
        ),
        *(
            Variable(
                f"correlation_with_{name}",
                ("comparison",),
                "1",
                f"Pearson's correlation over the points between `mean_uncertainty` and `{other}`",
            )
            for name, other in (("population_sd", "population_sd"), ("direct_sd", "mean_direct_sd"))
        ),
        Variable(
            "floor",
            ("comparison", "point"),
            "1",
            "The mean uncertainty that the method gives when every map is a copy of the reference, over a "
            "sample of up to 64 subjects. It is high in small cohorts",
        ),
        _FLOOR_SHARE,
        Variable(
            "latent",
            ("comparison", "descriptor", "subject", "dimension"),
            "1",
            "Each strain map's place in the comparison's latent space",
        ),
        Variable("eigenvalue", ("comparison", "dimension"), "1", "The eigenvalue of each latent dimension"),
        Variable(
            "shape_mode",
            ("comparison", "mode", "deviation", "point", "xyz"),
            "mm",
            "The end-diastolic shape along a mode of PLS between shape and uncertainty",
        ),
        Variable(
            "uncertainty_mode",
            ("comparison", "mode", "deviation", "point"),
            "1",
            "The uncertainty that goes with `shape_mode`. The mode is linear, so it can pass below zero",
        ),
        Variable(
            "shape_score", ("comparison", "subject", "mode"), "mm", "A training subject's shape along a mode"
        ),
        Variable(
            "uncertainty_score",
            ("comparison", "subject", "mode"),
            "1",
            "A training subject's map along a mode",
        ),
        Variable(
            "mode_correlation",
            ("comparison", "mode"),
            "1",
            "The correlation of the two scores, among the subjects that the mode was fitted to: optimistic",
        ),
        Variable(
            "mode_share",
            ("comparison", "mode"),
            "1",
            "The mode's share of the squared covariance between shape and uncertainty",
        ),
    ),
)
