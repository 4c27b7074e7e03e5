"""The subjects table, as it was read."""

from myocohort.store.declaration import SUBJECT, Group, Variable

_EACH = ("subject",)

SUBJECTS = Group(
    "subjects",
    "The subjects table, as it was read",
    (
        SUBJECT,
        Variable("site", _EACH, "1", "The centre that acquired the subject", "text"),
        Variable("group", _EACH, "1", "The clinical group", "text"),
        Variable("sex", _EACH, "1", "Sex, as in the table", "text"),
        Variable("age", _EACH, "year", "Age"),
        Variable("bsa", _EACH, "m2", "Body surface area"),
        Variable("excluded", _EACH, "1", "Whether the table excludes the subject", "bool"),
        Variable("repeat_of", _EACH, "1", "The subject of which this row is a second reading", "text"),
        Variable("participant", _EACH, "1", "The person, where the table has this column", "text"),
        Variable("visit", _EACH, "1", "The participant's visit, as in the table", "text"),
        Variable("scheduled_visit", _EACH, "1", "The visit as it is compared; dates are counted off", "text"),
        Variable("later_visit", _EACH, "1", "Not the person's first visit, so in no mean or model", "bool"),
        Variable("numeric_column", ("numeric_column",), "1", "The table's other columns of numbers", "text"),
        Variable("number", ("subject", "numeric_column"), "as in the table", "Their values"),
        Variable("text_column", ("text_column",), "1", "The table's other columns of text", "text"),
        Variable("text", ("subject", "text_column"), "1", "Their values", "text"),
    ),
)

_SITE = ("site",)

SITES = Group(
    "sites",
    "How age and group are spread over the sites, with each person counted once",
    (
        Variable("site", _SITE, "1", "The site; empty for subjects without one", "text"),
        Variable("group", ("group",), "1", "The group; empty for subjects without one", "text"),
        Variable("subjects", ("site", "group"), "1", "How many subjects there are", "int64"),
        Variable("age_count", _SITE, "1", "How many of a site's subjects have an age", "int64"),
        Variable("age_mean", _SITE, "year", "The mean age at the site"),
        Variable("age_sd", _SITE, "year", "The standard deviation (n - 1) of age at the site"),
        Variable("age_share", (), "1", "The share of the variance of age that lies between sites"),
        Variable("age_p_value", (), "1", "From the analysis of variance of age by site"),
        Variable("group_association", (), "1", "Cramér's V of site and group: 1 if one tells the other"),
        Variable("group_p_value", (), "1", "Of the association, among random tables with the same totals"),
    ),
)
