"""The `[age]` table of the study file."""

from collections.abc import Iterator
from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from myocohort.cohort.columns import column_faults, column_names
from myocohort.errors import InputError
from myocohort.inputs.settings.section import SettingsTable, Several
from myocohort.inputs.study import Study

Variant: TypeAlias = Literal["unfolded", "tensor", "quadratic", "trigonometric", "quadratic_trigonometric"]
Components: TypeAlias = Annotated[int, Field(ge=1, le=50, strict=True)]


class AgeSettings(SettingsTable):
    """The `[age]` table."""

    responses: Several[str] = Field(
        ("age",),
        min_length=1,
        description="The columns that motion is modelled against: numbers, or two values, which get an AUC.",
    )
    covariates: Several[str] = Field(
        (), description='Columns to adjust for, of numbers or of text, such as ["sex", "bsa"].'
    )
    by_group: bool = Field(
        True, description="One model for each group. If false there is one model, adjusted for the group."
    )
    harmonise: bool = Field(
        True,
        description="Harmonise sites with ComBat and fit within them. If false the raw values are pooled; "
        "the baseline and the permutations still respect the sites.",
    )
    variant: Variant = Field(
        "tensor",
        description="`unfolded` (a matrix), `tensor`, or the tensor with nonlinear terms stacked on it: "
        "`quadratic`, `trigonometric` or `quadratic_trigonometric`.",
    )
    scale: bool = Field(True, description="Divide each of the 12 affine parameters by its overall SD.")
    components: Literal["cross-validation", "variance"] | Components = Field(
        "cross-validation",
        description="A number, or a rule: `cross-validation` takes the fewest within one standard error of "
        "the best, `variance` the fewest that explain 98 % of the training variance.",
    )
    most_components: Components = Field(8, description="The most components that a rule may choose.")
    folds: int | None = Field(
        None, ge=2, description="Outer folds. Default: leave-one-out up to 60 subjects, and 10 above that."
    )
    inner_folds: int = Field(
        5, ge=2, le=100, description="Folds for choosing components, for permutations and for comparisons."
    )
    permutations: int = Field(499, ge=19, le=100_000, description="Permutations behind the p-value.")
    bootstraps: int = Field(1000, ge=20, le=100_000, description="Resamples behind the 95 % intervals.")
    restarts: int = Field(100, ge=0, le=10_000, description="Random starts of the final model's iteration.")
    comparisons: bool = Field(
        True, description="Also fit a Tucker decomposition, and unfolded PLS with CCA, on the same folds."
    )
    batch: int = Field(
        32, ge=1, le=1000, description="Resamples that advance together. It changes only speed and memory."
    )


def faults(study: Study) -> Iterator[InputError]:
    """Of the named columns. A table without ages is no fault, unless the study file asks for them."""
    settings = study.settings.of(AgeSettings)
    responses, covariates = column_names(settings.responses), column_names(settings.covariates)
    for column in (name for name in covariates if name in responses):
        yield InputError(
            f"[age]: the column {column!r} is named twice.",
            "A column is either a response or a covariate.",
            "unusable column",
        )
    if "responses" in settings.model_fields_set:
        yield from column_faults("[age]", responses, study.subjects, "number or two values")
    yield from column_faults("[age]", [name for name in covariates if name not in responses], study.subjects)
