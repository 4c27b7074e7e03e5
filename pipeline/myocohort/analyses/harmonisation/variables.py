"""Strain harmonised across sites."""

from myocohort.analyses.rv.variables import RV
from myocohort.store.declaration import SUBJECT, Group, Variable

HARMONISED = ("strain_es", "regional_strain_es", "regional_strain_peak")

RV_HARMONISED = Group(
    "rv_harmonised",
    "Right-ventricular strain without the sites' location and scale, by ComBat. The raw values are in `rv`",
    (
        SUBJECT,
        *(RV[name] for name in ("measure", "definition", "region", "point", *HARMONISED)),
        Variable("corrected", ("subject",), "1", "False without a result, or alone at a site", "bool"),
    ),
)
