"""The columns that mean something, and what their cells may hold."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import TypeAlias

from myocohort.inputs.table.numbers import number

INPUTS = ("rv", "lv_endo", "lv_epi", "cine", "labels")
CINE_EXTRAS = ("es_labels", "long_axis", "long_axis_labels")
PATHS = (*INPUTS, *CINE_EXTRAS, "septum")
NAMES = ("subject", "site", "group", "repeat_of", "participant", "visit", "reader")
ALSO_COVARIATES = ("participant", "visit", "reader")
VENDOR = tuple(f"{side}_{measure}" for side in ("rv", "lv") for measure in ("edv", "esv", "ef"))

# Without the other column these are covariates: beside meshes, `long_axis` is a length.
_NEEDS = {"visit": "participant", **dict.fromkeys([*CINE_EXTRAS, "mirrored"], "cine")}
# Registries have columns such as `visits` and `accepts`, which are no slips.
_EVERYDAY_WORDS = ("accept", "participant", "visit", "long_axis", "reader")
_UNITS = {
    f"{prefix}{stem}": short
    for prefix, short in (("milli", "mm"), ("centi", "cm"), ("", "m"))
    for stem in ("metre", "metres", "meter", "meters")
} | {short: short for short in ("mm", "cm", "m")}
_YES_OR_NO = dict.fromkeys(["yes", "y", "true", "t", "x", "1", "1.0", "1,0"], True) | dict.fromkeys(
    ["no", "n", "false", "f", "0", "0.0", "0,0"], False
)
_STATED_UNIT = re.compile(r"^(age)_(?:years?|yrs?|y)$|^(bsa)_m[2²]$|^(vendor_.._e.v)_ml$")
_DATE = re.compile(r"\d+([-/.])\d+\1\d+|\d+/\d+|\d+[-. ]+[^\W\d]{3,}\.?|[^\W\d]{3,}[-. ]+\d+")
_MISTAKEN = {
    "centre": "site",
    "center": "site",
    **dict.fromkeys(["excl", "excluded", "exclusion"], "exclude"),
    **{f"{side}_{end}": f"{side}_{end}_frame" for side in ("rv", "lv") for end in ("ed", "es")},
    "repeat": "repeat_of",
    "lv": "lv_endo",
    "endo": "lv_endo",
    "epi": "lv_epi",
    "rv_endo": "rv",
    **{name: f"rv_{name} or lv_{name}" for name in ("ed_frame", "es_frame", "frame_ms")},
    **{f"vendor_{name}": f"vendor_rv_{name} or vendor_lv_{name}" for name in ("edv", "esv", "ef")},
    **{f"{name}_vendor": f"vendor_{name}" for name in VENDOR},
}


Cell: TypeAlias = str | float | tuple[float, ...] | None
"""What a known column's cell stands for: text, a number, yes or no, a direction, or nothing."""


@dataclass(frozen=True)
class ColumnKind:
    """`parse` gives None for a cell that is not what `expected` describes."""

    expected: str
    parse: Callable[[str], Cell]


def _between(least: float, most: float, unit: str) -> ColumnKind:
    def parse(text: str) -> float | None:
        value = number(text)
        return value if value is not None and least <= value <= most else None

    return ColumnKind(f"a number from {least:g} to {most:g} ({unit})", parse)


def _whole(least: int) -> ColumnKind:
    def parse(text: str) -> int | None:
        value = number(text)
        return int(value) if value is not None and value.is_integer() and least <= value < 2**31 else None

    return ColumnKind(f"a whole number, {least} or more", parse)


def _per_cent(text: str) -> float | None:
    value = number(text.removesuffix("%").strip())
    if value is None or not 0 < value <= 100:
        return None
    return 100 * value if value < 1 else value


def _septum(text: str) -> tuple[float, ...] | str | None:
    bare = text.strip("()[] ")
    if not re.fullmatch(r"[-+\N{MINUS SIGN}0-9eE.,;\s]+", bare):
        return text
    for separator in (r"\s*;\s*", r",?\s+", r"\s*,\s*"):
        parts = [number(part) for part in re.split(separator, bare)]
        if len(values := tuple(part for part in parts if part is not None)) == len(parts) == 3:
            return values if any(values) else None
    return text if bare.isdigit() else None


_FLAG = ColumnKind("yes or no", lambda text: _YES_OR_NO.get(text.lower()))
KINDS = {
    **dict.fromkeys([*NAMES, "sex"], ColumnKind("text", str)),
    "cine_series": ColumnKind(
        "series numbers but a date. A spreadsheet makes a date of 7-18, so write 7 to 18",
        lambda text: None if _DATE.fullmatch(text) else text,
    ),
    **dict.fromkeys([*INPUTS, *CINE_EXTRAS], ColumnKind("a path", str)),
    "age": _between(0, 130, "years"),
    "bsa": _between(0.05, 5, "square metres"),
    "units": ColumnKind("mm, cm or m", lambda text: _UNITS.get(text.lower())),
    "septum": ColumnKind("a direction, as three numbers, or the path of a right ventricle", _septum),
    **{f"{side}_{phase}_frame": _whole(0) for side in ("rv", "lv") for phase in ("ed", "es")},
    **{f"{side}_frame_ms": _between(1, 1000, "milliseconds") for side in ("rv", "lv")},
    "exclude": _FLAG,
    "accept": _FLAG,
    **{f"vendor_{name}": _between(0.1, 1500, "ml") for name in VENDOR if name.endswith("v")},
    **{f"vendor_{side}_ef": ColumnKind("a percentage", _per_cent) for side in ("rv", "lv")},
    "cavity_label": _whole(1),
    "wall_label": _whole(0),
    "rv_label": _whole(0),
    "apex_slice": ColumnKind(
        "first or last", lambda text: {"first": "first", "last": "last"}.get(text.lower())
    ),
    "accept_tracking": _FLAG,
    "mirrored": _FLAG,
}


def column_name(heading: str) -> str:
    """A heading as the product knows it: "LV endo" is `lv_endo`, and "Age (years)" is `age`."""
    name = re.sub(r"[\W_]+", "_", heading.casefold()).strip("_") or heading.strip()
    stated = _STATED_UNIT.match(name)
    return "".join(stated.groups("")) if stated else name


def known_columns(present: Collection[str]) -> list[str]:
    """Those of a table's columns that mean something to the product."""
    return [name for name in present if name in KINDS and _NEEDS.get(name, name) in present]


def spelling_key(column: str, text: str) -> str:
    """The same for cells that differ only in case, spacing, coding or a full stop, and for M and male."""
    key = " ".join(unicodedata.normalize("NFKC", text).casefold().rstrip(".").split())
    return {"m": "male", "f": "female"}.get(key, key) if column == "sex" else key


def known_spelling(column: str, text: str, known: Iterable[str]) -> str | None:
    """The one of `known` that `text` is a spelling of."""
    return next((each for each in known if spelling_key(column, each) == spelling_key(column, text)), None)


def meant_column(name: str, present: Collection[str]) -> str | None:
    """The missing column that an unknown one is a slip for. Read as a covariate, it would have no effect."""
    if name in KINDS:
        return None
    if name in _MISTAKEN:
        return None if set(_MISTAKEN[name].split(" or ")) & set(present) else _MISTAKEN[name]
    for known in KINDS:
        if known in (*present, *_EVERYDAY_WORDS) or ("labels" in known and "cine" not in present):
            continue
        if name.replace("_", "") in (known.replace("_", ""), f"{known}s") or _one_slip(name, known):
            return known
    return None


def _one_slip(name: str, known: str) -> bool:
    """Two letters swapped; or, in a longer word, one that is wrong, missing or extra."""
    if any(name == known[:i] + known[i + 1] + known[i] + known[i + 2 :] for i in range(len(known) - 1)):
        return len(known) > 3 or known == "age"
    if len(known) < 5 or any(letter.isdigit() for letter in name):
        return False
    shorter = [[word[:i] + word[i + 1 :] for i in range(len(word))] for word in (name, known)]
    return known in shorter[0] or name in shorter[1] or any(a == b for a, b in zip(*shorter, strict=False))
