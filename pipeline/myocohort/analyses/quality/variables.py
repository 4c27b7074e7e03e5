"""Quality control: flags, agreement with the vendor and between readings, and summaries by site."""

from myocohort.store.declaration import SUBJECT, Group, Variable

_OWN = "as in measure_units"
_MEASURED = ("subject", "route", "measure")
_AGREEMENT = ("comparison", "route", "measure")
_BY_SITE = ("site", "route", "measure")
SIDES = ("rv", "lv")
TRACKING_FIGURES = (
    *("excursion", "usual_jerk", "drift", "jump", "jump_frame", "flipped", "flipped_frame"),
    *(f"{phase}_spread_{axis}" for phase in ("ed", "es") for axis in (1, 2, 3)),
)

QUALITY = Group(
    "quality",
    "Flags, agreement with the vendor and between readings, and summaries by site. A flag excludes no one",
    (
        SUBJECT,
        Variable("ventricle", ("ventricle",), "1", "`rv` or `lv`", "text"),
        Variable(
            "tracking_figure", ("tracking_figure",), "1", "What is measured of a mesh's tracking", "text"
        ),
        Variable(
            "tracking",
            ("subject", "ventricle", "tracking_figure"),
            "mm, or a count",
            "The figures on which the checks of the tracking and of repeated data rest",
        ),
        Variable(
            "shape",
            ("subject", "ventricle"),
            "1",
            "The distance from the mean shape (rv; if pooled, from its site's), or the sphericity (lv)",
        ),
        Variable("check", ("check",), "1", "What is checked; a measure's name stands for its range", "text"),
        Variable("check_units", ("check",), "1", "The unit of each check's value", "text"),
        Variable(
            "value", ("subject", "ventricle", "check"), "as in check_units", "The value, where it can be had"
        ),
        Variable("flagged", ("subject", "ventricle", "check"), "1", "Whether it raised a flag", "bool"),
        Variable("flag_subject", ("flag",), "1", "The flags as a list, in the table's order: who", "text"),
        Variable("flag_ventricle", ("flag",), "1", "Which ventricle", "text"),
        Variable("flag_check", ("flag",), "1", "Which check", "text"),
        Variable("flag_value", ("flag",), "as in check_units", "The value that raised it"),
        Variable("flag_reason", ("flag",), "1", "The reason, as a sentence with the value in it", "text"),
        Variable("route", ("route",), "1", "`rv`, or the left ventricle's: they are never pooled", "text"),
        Variable(
            "measure",
            ("measure",),
            "1",
            "Volumes, EF and global Green-Lagrange strain, then the clinical measures",
            "text",
        ),
        Variable("measure_units", ("measure",), "1", "The unit of each measure", "text"),
        Variable("measured", _MEASURED, _OWN, "Each subject's main measures"),
        Variable(
            "comparison",
            ("comparison",),
            "1",
            "`vendor`; `within A` for A's second reading less the first; `between B and A` for B's less "
            "A's; without readers, `repeat_1` for each subject's first repeat, `repeat_2` for its second, ..",
            "text",
        ),
        Variable(
            "compared_with",
            ("comparison", *_MEASURED),
            _OWN,
            "What `measured` is compared with: the vendor's value, or the other reading",
        ),
        Variable("pairs", _AGREEMENT, "1", "The number of subjects compared", "int64"),
        Variable("bias", _AGREEMENT, _OWN, "The mean of `measured` less `compared_with`"),
        Variable("difference_sd", _AGREEMENT, _OWN, "The standard deviation of that difference"),
        Variable("lower_limit", _AGREEMENT, _OWN, "The lower 95 % limit of agreement (Bland-Altman)"),
        Variable("upper_limit", _AGREEMENT, _OWN, "The upper 95 % limit of agreement"),
        Variable("icc", _AGREEMENT, "1", "ICC(2,1): the absolute agreement of single readings"),
        Variable("icc_lower", _AGREEMENT, "1", "The lower end of its 95 % interval"),
        Variable("icc_upper", _AGREEMENT, "1", "The upper end of its 95 % interval"),
        Variable(
            "coefficient_of_variation",
            _AGREEMENT,
            "1",
            "The SD within a subject, bias included, over the size of the mean",
            exported="percent",
        ),
        Variable(
            "smallest_detectable_change",
            _AGREEMENT,
            _OWN,
            "2.77 SDs within a subject: 95 % of the differences between two readings are smaller",
        ),
        Variable("site", ("site",), "1", "The site; empty for subjects without one", "text"),
        Variable("site_subjects", ("site",), "1", "Subjects in the table, less repeat readings", "int64"),
        Variable("site_excluded", ("site",), "1", "How many of them the table excludes", "int64"),
        Variable("site_set_aside", ("site",), "1", "How many were set aside from either ventricle", "int64"),
        Variable("site_flagged", ("site",), "1", "How many have a flag", "int64"),
        Variable("site_count", _BY_SITE, "1", "How many have the measure", "int64"),
        Variable("site_mean", _BY_SITE, _OWN, "The site's mean, before any harmonisation"),
        Variable("site_sd", _BY_SITE, _OWN, "The site's standard deviation (n - 1)"),
    ),
)
