"""The group `norms`."""

from myocohort.store.declaration import SUBJECT, Group, Variable

_MEASURED = ("subject", "measure")
_EVERY_DEFINITION = "under the definition that is least extreme"

SCORES = (
    Variable("z", _MEASURED, "1", "The normal deviate with the same centile in the reference group"),
    Variable("centile", _MEASURED, "1", "How many in 100 of the reference would have a lower value"),
    Variable(
        "expected", _MEASURED, "as the measure", "The value that the reference predicts for this subject"
    ),
    Variable("range_low", _MEASURED, "as the measure", "The lower end of the range of 95 % of such subjects"),
    Variable("range_high", _MEASURED, "as the measure", "Its upper end"),
    Variable(
        "outside",
        _MEASURED,
        "1",
        "Whether the value, and its own interval if it has one, is outside that range. Missing without a `z`",
        exported="boolean",
    ),
    Variable(
        "same_route", _MEASURED, "1", "Whether the reference was measured by the subject's route", "bool"
    ),
    Variable(
        "zone_z",
        ("subject", "rv_strain", "zone"),
        "1",
        f"The z-score of a zone's strain, {_EVERY_DEFINITION}",
    ),
    Variable(
        "point_z",
        ("subject", "map_strain", "point"),
        "1",
        f"The z-score of a point's strain, {_EVERY_DEFINITION}",
        "float32",
    ),
    Variable("segment_z", ("subject", "lv_strain", "segment"), "1", "The z-score of an AHA segment's strain"),
    *(
        Variable(
            f"{region}_p_value",
            ("subject", region),
            "1",
            "Corrected for all regions, points and kinds of strain",
        )
        for region in ("zone", "segment")
    ),
)

NORMS = Group(
    "norms",
    "Each subject against the reference group, which for its own members is taken without them",
    (
        SUBJECT,
        Variable("measure", ("measure",), "1", "As in the group `measures`", "text"),
        Variable("zone", ("zone",), "1", "The right ventricle's zone", "text"),
        Variable("point", ("point",), "1", "The point's number, as in the group `rv`", "int64"),
        Variable("segment", ("segment",), "1", "The AHA segment, from 1 to 17", "int64"),
        *(
            Variable(name, (name,), "1", "The kind of engineering strain, at end-systole", "text")
            for name in ("rv_strain", "map_strain", "lv_strain")
        ),
        Variable("in_reference", ("subject",), "1", "Whether the subject is of the reference group", "bool"),
        *SCORES,
        *(
            Variable(
                f"{region}_abnormal",
                ("subject", region),
                "1",
                f"Whether `{region}_p_value` is under `limit`. Missing where it was not judged",
                exported="boolean",
            )
            for region in ("zone", "segment")
        ),
        Variable(
            "limit", (), "1", "0.05, or less where over 4 % of a large reference would be abnormal by that"
        ),
        Variable("covariate", ("covariate",), "1", "A number that the z-scores are adjusted for", "text"),
        Variable(
            "covariate_range",
            ("covariate", "bound"),
            "as the covariate",
            "The reference's least and greatest",
        ),
        Variable("term", ("term",), "1", "A column of the regressions", "text"),
        Variable(
            "norm_quantity", ("norm",), "1", "The measure, region, map or curve of one regression", "text"
        ),
        Variable("norm_route", ("norm",), "1", "The route by which its subjects were measured", "text"),
        Variable("norm_features", ("norm",), "1", "How many places it takes along `feature`", "int64"),
        Variable("term_products", ("norm", "term", "other_term"), "1", "X'X, over the reference"),
        Variable("feature_products", ("term", "feature"), "as the quantity", "X'Y, over the reference"),
        Variable("feature_squares", ("feature",), "as the quantity, squared", "The sum of squares of Y"),
    ),
)
