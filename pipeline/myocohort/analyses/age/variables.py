"""Motion against age, or against other responses."""

from typing import Literal

from myocohort.store.declaration import SUBJECT, Group, Variable

_Y = "as the response"
_X = "as polyaffine, at the standard volume"
_SLOPE = f"{_X}, per unit of the response"
_MOTION = ("affine", "region", "time")
_EACH = ("model", "response")
_COMPONENT = ("model", "component")


def coordinate(
    name: str, meaning: str, dtype: Literal["text", "int64", "float64", "bool"] = "text"
) -> Variable:
    return Variable(name, (name,), "1", meaning, dtype)


def _weights(name: str, dims: tuple[str, ...], what: str) -> tuple[Variable, Variable]:
    return (
        Variable(f"{name}_weight", (*_COMPONENT, *dims), "1", f"Each component's unit vector over {what}"),
        Variable(
            f"{name}_weight_interval",
            (*_COMPONENT, *dims, "bound"),
            "1",
            f"The 95 % bootstrap interval of `{name}_weight`",
        ),
    )


_MODEL = coordinate("model", "The group that a model is fitted to, or `all`")
_RESPONSE = coordinate("response", "The column that is modelled")

_COORDINATES = (
    SUBJECT,
    _MODEL,
    _RESPONSE,
    coordinate("affine", "The entry of a segment's 3 x 4 matrix, as in the motion group"),
    coordinate("region", "The AHA segment", "int64"),
    coordinate("time", "Phase: the fraction of the cycle since end-diastole", "float64"),
    coordinate("term", "The function of the motion: x alone, or with the variant's nonlinear terms"),
    coordinate("component", "A component, or the model made of it and those before it; from one", "int64"),
    coordinate("site", "The site, with the route of measurement where the cohort mixes routes"),
    coordinate("covariate", "A numeric covariate, or `column=value` for a value of a text column"),
    coordinate(
        "method", "`npls`, `tucker`, `pls_cca`, and with several sites `pooled`: N-way PLS blind to them"
    ),
    coordinate("bound", "The lower and the upper end of an interval or a range"),
    coordinate("size", "The cube root of the end-diastolic volume of the `cavity` or of the `wall`"),
    coordinate("pair", "Two groups, as `second - first`"),
)

_SUBJECTS = (
    Variable("predicted_age", ("subject",), "year", "Age by a model that never saw the subject"),
    Variable(
        "predicted", ("subject", "response"), _Y, "Each response, by a model that never saw the subject"
    ),
    Variable("observed", ("subject", "response"), _Y, "The response, as in the table; text is 1 or 0"),
    Variable(
        "baseline",
        ("subject", "response"),
        _Y,
        "The prediction without motion: the training mean of the subject's site, adjusted for covariates",
    ),
    Variable(
        "predicted_site_out", ("subject", "response"), _Y, "Each response, by a model that never saw the site"
    ),
    Variable("subject_model", ("subject",), "1", "The model that the subject is in", "text"),
    Variable("subject_site", ("subject",), "1", "What counts as the subject's site", "text"),
    Variable(
        "fold_components",
        ("subject",),
        "1",
        "The components chosen with the subject held out",
        exported="whole",
    ),
    Variable("score", ("subject", "component"), "1", "The subject's scores in the final model"),
)

_ERRORS = (
    Variable("subjects", ("model",), "1", "How many subjects the model is fitted to", "int64"),
    Variable(
        "assumed_shortening", ("model",), "1", "How many of them have a cine without long axes", "int64"
    ),
    Variable("folds", ("model",), "1", "Outer folds; as many as subjects is leave-one-out", "int64"),
    Variable("error", _EACH, _Y, "Root mean square error of the outer loop"),
    Variable("baseline_error", _EACH, _Y, "Root mean square error without motion: the error to beat"),
    Variable(
        "auc", _EACH, "1", "For a response of two values: of the outer loop's predictions, within sites"
    ),
    Variable("predicted_value", ("response",), "1", "The one of the two values that is predicted", "text"),
    Variable("mean_error", _EACH, _Y, "Root mean square error of the training mean over all sites"),
    Variable("p_value", _EACH, "1", "From permutations within sites, each with its own choice of components"),
    Variable(
        "beats_baseline", _EACH, "1", "Whether the error is below the baseline's, with p <= 0.05", "bool"
    ),
    Variable(
        "error_ratio", _EACH, "1", "The permutation test's statistic: cross-validated error / baseline's"
    ),
    Variable("permuted_error_ratio", (*_EACH, "permutation"), "1", "`error_ratio` in each permutation"),
    Variable("training_error", (*_COMPONENT, "response"), _Y, "The final model's error on its own subjects"),
    Variable("test_error", (*_COMPONENT, "response"), _Y, "The outer folds' error at a fixed size"),
    Variable(
        "method_error",
        ("model", "method", "component", "response"),
        _Y,
        "Each method's error on the same folds",
    ),
    Variable("method_parameters", ("model", "method", "component"), "1", "Each method's number of weights"),
    Variable("canonical_correlation", _COMPONENT, "1", "Of unfolded PLS scores and responses, in training"),
)

_SITES = (
    Variable("site_name", ("site",), "1", "The site, as in the table", "text"),
    Variable("site_route", ("site",), "1", "The route of measurement", "text"),
    Variable("site_subjects", ("model", "site"), "1", "The model's subjects at each site", "int64"),
    Variable("site_mean", ("model", "site", "response"), _Y, "The mean response at each site"),
    Variable("site_share", _EACH, "1", "The share of the response's variance that site accounts for"),
    Variable("site_p_value", _EACH, "1", "From the analysis of variance of the response by site"),
    Variable("site_confounded", _EACH, "1", "Whether sites differ in the response, with p <= 0.05", "bool"),
    Variable("site_out_error", ("model", "site", "response"), _Y, "The error at a site that was left out"),
    Variable(
        "site_out_baseline_error",
        ("model", "site", "response"),
        _Y,
        "The error, at a site that was left out, of the mean of the others",
    ),
)

_FINAL_MODEL = (
    Variable("components", ("model",), "1", "The components of the final model", "int64", "whole"),
    Variable("parameters", ("model",), "1", "The number of weights in the final model", "int64"),
    Variable("explained_response", _COMPONENT, "1", "Cumulative share of training variance, within sites"),
    Variable(
        "explained_motion", _COMPONENT, "1", "Cumulative share of the variance of the preprocessed motion"
    ),
    *_weights("affine", ("affine",), "the affine parameters"),
    *_weights("region", ("region",), "the segments"),
    *_weights("time", ("time",), "the frames"),
    *_weights("term", ("term",), "the terms"),
    *_weights("unfolded", _MOTION, "all of the motion, in the unfolded variant"),
    Variable("restart_agreement", _COMPONENT, "1", "The share of random starts that reach the kept optimum"),
    Variable(
        "restart_explained",
        (*_COMPONENT, "restart"),
        "1",
        "The response's explained variance when every component has one random start",
    ),
    Variable("peak_phase", (), "1", "The phase of the cycle to which peak contraction is aligned"),
    Variable("standard_volume", (), "ml", "The end-diastolic volume to which every motion is scaled"),
    Variable(
        "size_slope",
        ("model", "size", *_MOTION),
        f"{_X}, per cm",
        "The trend in size that cines are freed of",
    ),
    Variable("size_mean", ("model", "size"), "cm", "The cines' mean size"),
    Variable(
        "size_range", ("model", "size", "bound"), "cm", "The sizes beyond which the trend is not continued"
    ),
    Variable("coefficient", (*_EACH, *_MOTION, "term"), _Y, "Of each raw term, for a site not in the model"),
    Variable("intercept", _EACH, _Y, "The intercept for a site not in the model"),
    Variable(
        "site_coefficient",
        ("model", "site", "response", *_MOTION, "term"),
        _Y,
        "Of each raw term, with the site's harmonisation",
    ),
    Variable("site_intercept", ("model", "site", "response"), _Y, "The intercept for the site"),
    Variable("covariate_coefficient", (*_EACH, "covariate"), _Y, "Per unit; NaN for a value never met"),
)

_TRAJECTORY = (
    Variable("response_mean", _EACH, _Y, "The mean over the model's subjects"),
    Variable("response_sd", _EACH, _Y, "The response's standard deviation (n - 1)"),
    Variable("response_range", (*_EACH, "bound"), _Y, "The response's least and greatest value"),
    Variable("mean_motion", ("model", *_MOTION), _X, "The expected motion at the mean response"),
    Variable("slope", (*_EACH, *_MOTION), _SLOPE, "How the expected motion changes, within sites"),
    Variable("model_slope", (*_EACH, *_MOTION), _SLOPE, "The slope along which predictions round-trip"),
    Variable("mean_motion_se", ("model", *_MOTION), _X, "The bootstrap standard error of the mean motion"),
    Variable("slope_se", (*_EACH, *_MOTION), _SLOPE, "The bootstrap standard error of the slope"),
    Variable(
        "mean_slope_correlation",
        (*_EACH, *_MOTION),
        "1",
        "Between the bootstrap errors of the mean motion and the slope",
    ),
    Variable("interval_factor", ("model",), "1", "Standard errors on each side of a 95 % interval"),
    Variable(
        "region_effect", (*_EACH, "region"), "1", "The share of a segment's scaled variance on the slope"
    ),
    Variable("shared_range", ("pair", "bound"), _Y, "The values of the first response that two groups share"),
    Variable("shared_subjects", ("pair", "member"), "1", "Each group's subjects in that range", "int64"),
    Variable(
        "shared_slope", ("pair", "member", *_MOTION), _SLOPE, "The first group's slope, then the second's"
    ),
    Variable(
        "slope_difference_se",
        ("pair", *_MOTION),
        _SLOPE,
        "The standard error of the difference between the two slopes",
    ),
    Variable("slope_difference_p_value", ("pair",), "1", "For any difference between the two slopes"),
)

AGE = Group(
    "age",
    "Motion against age by N-way partial least squares",
    (*_COORDINATES, *_SUBJECTS, *_ERRORS, *_SITES, *_FINAL_MODEL, *_TRAJECTORY),
)
