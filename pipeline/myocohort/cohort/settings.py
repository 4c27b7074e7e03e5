"""The `[groups]`, `[outcomes.NAME]` and `[visits]` tables of the study file."""

from typing import Annotated

from pydantic import BeforeValidator, ConfigDict, Field, RootModel

from myocohort.inputs.settings.section import SettingsTable, Several
from myocohort.strain.measures import StrainKind

MOST_GROUPS = 20
MOST_PAIRS = 30
MOST_OUTCOMES = 20
MOST_VISITS = 12


class GroupsSettings(SettingsTable):
    """Comparing the table's groups. The comparison is always adjusted for site."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    reference: str | None = Field(
        None,
        description="The group that each other group is compared with. Default: the one whose name says "
        "no more than control, healthy, normal or volunteers. Required if there is not just one such group.",
    )
    pairs: tuple[tuple[str, str], ...] = Field(
        (),
        max_length=MOST_PAIRS,
        description='More pairs to compare in every measure, such as [["HCM", "DCM"]].',
    )
    primary: Several[str] = Field(
        (),
        description='The measures that the study is about, such as ["rv_edvi", "rv_ef"]. Their p-values are '
        "corrected as a family of their own, here and between visits.",
    )
    adjust_for_age: bool = Field(
        True, description="Adjust for age, where four fifths of both groups have one."
    )
    covariates: Several[str] = Field(
        (), description='More columns to adjust for, of numbers or of text, such as ["sex", "bsa"].'
    )
    measures: Several[StrainKind] = Field(
        ("longitudinal_engineering", "circumferential_engineering", "area"),
        min_length=1,
        description="The kinds of right-ventricular strain that are tested by zone and by point.",
    )
    permutations: int = Field(1999, ge=99, le=100_000, description="Permutations behind the p-values.")
    alpha: float = Field(
        0.05, gt=0, le=0.2, description="The chance, in each family of tests, of any false finding."
    )


class OutcomeSettings(SettingsTable):
    """One outcome. Its models are always within sites."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    column: str = Field(
        description="The outcome's column: numbers, two values, or with a `time` several kinds of event."
    )
    event: Annotated[str | None, BeforeValidator(lambda v: str(v).lower() if isinstance(v, bool) else v)] = (
        Field(
            None,
            description="The value that counts. Required for two values, unless 0/1, yes/no or true/false.",
        )
    )
    time: str | None = Field(
        None, description="The column of times to the event or the end of follow-up, for a survival model."
    )
    censored: Several[str] | None = Field(
        None,
        description="Where the column has more than two values, those that mean no event. The others compete "
        "with the event. Default: 0, no, none, alive, censored, withdrawn or lost to follow-up.",
    )
    measures: Several[str] = Field((), description="The measures to relate to the outcome. Default: all.")
    covariates: Several[str] = Field((), description='Columns to adjust for, such as ["age", "sex"].')


class OutcomesSettings(RootModel[dict[str, OutcomeSettings]]):
    """Each outcome under a name of the user's choice."""

    model_config = ConfigDict(frozen=True)

    root: dict[str, OutcomeSettings] = Field({}, max_length=MOST_OUTCOMES)


class VisitsSettings(SettingsTable):
    """People with several rows, which the columns `participant` and `visit` tell apart."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    order: Several[str] = Field(
        (),
        max_length=MOST_VISITS,
        description='The visits from first to last, such as ["baseline", "12 months"]. Required unless they '
        "are numbers or ISO dates.",
    )
