"""The results over the grid."""

from myocohort.analyses.age.variables import AGE, coordinate
from myocohort.analyses.uncertainty.variables import UNCERTAINTY
from myocohort.store.declaration import Group, Variable

_EACH = ("model", "response")

SWEEP_AGE = Group(
    "sweep_age",
    "The age model over a grid of settings, with one dimension for each that is swept",
    (
        *(AGE[name] for name in _EACH),
        coordinate("variant", "The variant of the model"),
        coordinate("components", "The number of components", "int64"),
        coordinate("scale", "Whether the affine parameters are scaled", "bool"),
        coordinate("alpha", "The weight of the motion fit's incompressibility penalty", "float64"),
        coordinate("beta", "The weight of its penalty on neighbouring segments", "float64"),
        Variable(
            "error",
            (*_EACH, "..."),
            AGE["error"].units,
            "The outer loop's error. The least of many is optimistic",
        ),
        Variable("baseline_error", (*_EACH, "..."), AGE["error"].units, "The error without motion"),
        Variable("explained_response", ("model", "..."), "1", "The share of training variance explained"),
        Variable("parameters", ("model", "..."), "1", "The number of weights"),
    ),
)


SWEEP_UNCERTAINTY = Group(
    "sweep_uncertainty",
    "The uncertainty over a grid of settings. Each swept parameter is one more dimension",
    (
        *(UNCERTAINTY[name] for name in ("subject", "comparison", "point")),
        coordinate("neighbours", "The neighbour that sets the affinities' width", "int64"),
        coordinate(
            "correspondences", "The links kept per subject between two descriptors; 0 means all", "int64"
        ),
        coordinate("mu", "The weight of the links between descriptors", "float64"),
        coordinate("dims", "The most latent dimensions", "int64"),
        Variable("mean_uncertainty", ("comparison", "point", "..."), "1", "The cohort's mean uncertainty"),
        Variable("sd_uncertainty", ("comparison", "point", "..."), "1", "Its SD (n - 1) between subjects"),
        Variable(
            "global_uncertainty",
            ("comparison", "subject", "..."),
            "1",
            "The subject's uncertainty over the whole surface, weighted by end-diastolic area",
        ),
        Variable(
            "mean_global_uncertainty", ("comparison", "..."), "1", "The cohort's mean of `global_uncertainty`"
        ),
        Variable(
            "correlation_with_study",
            ("comparison", "..."),
            "1",
            "Pearson's correlation over the points with the mean map under the study's own settings",
        ),
    ),
)
