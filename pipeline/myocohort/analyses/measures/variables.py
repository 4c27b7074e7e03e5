"""The group `measures`, with a variable for each declared measure."""

from myocohort.measures.registry import MEASURES
from myocohort.store.declaration import SUBJECT, Group, Variable

_EACH = ("subject", "measure")

MEASURED = Group(
    "measures",
    "The clinical measures, in the units that clinicians read. Strain is engineering strain",
    (
        SUBJECT,
        *(
            Variable(name, ("subject",), each.unit, f"{each.label}. {each.meaning}")
            for name, each in MEASURES.items()
        ),
        Variable("measure", ("measure",), "1", "The name of a measure", "text"),
        Variable(
            "route", _EACH, "1", "What gave the value: `meshes`, `labels`, `tracked` or `automatic`", "text"
        ),
        Variable("missing", _EACH, "1", "Why there is no value", "text"),
        *(
            Variable(
                end,
                _EACH,
                "as the measure",
                f"The {side} end of the 95 % interval of a volume, mass or EF that no reader drew",
            )
            for end, side in (("low", "lower"), ("high", "upper"))
        ),
        Variable("definition", ("definition",), "1", "The definition of the longitudinal direction", "text"),
        Variable(
            "by_definition",
            (*_EACH, "definition"),
            "as the measure",
            "A right-ventricular measure under each definition. Its own variable has the first",
        ),
    ),
)
