"""What is wrong with the keys and values of a study file, in the user's terms."""

from collections import defaultdict
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any, get_args

from pydantic import BaseModel, RootModel, ValidationError

from myocohort.errors import InputError

KEY_FAULTS = ("missing key", "unknown key", "wrong value")
_EXPECTED = {
    "tuple_type": "it should be a list, in square brackets",
    "model_type": "it should be a [table]",
    "dict_type": "it should be a [table]",
}


def explain(error: ValidationError, model: type[BaseModel]) -> list[InputError]:
    """One fault for each key."""
    known = _keys(model, [each["loc"] for each in error.errors()])
    faults, complaints = [], defaultdict(list)
    for each in error.errors():
        path = [part for part in each["loc"] if isinstance(part, str)]
        if each["type"] == "extra_forbidden":
            faults.append(_unknown(path, known))
        elif each["type"] == "missing":
            faults.append(InputError(f"{_shown(path)} is missing.", "Add it.", "missing key"))
        elif each["type"] == "too_short" and each["input"]:
            continue  # Only its faulty items, which have errors of their own, made the list too short.
        else:
            # pydantic adds the name of each alternative of a union to the path.
            while path and tuple(path) not in known:
                path.pop()
            # An address can hold a secret.
            hidden = isinstance(each["input"], dict) or "://" in str(each["input"])
            value = "" if hidden else f" = {each['input']!r:.60}"
            message = each["msg"].removeprefix("Value error, ").replace("Input should", "it should")
            complaints[_shown(path) + value].append(_EXPECTED.get(each["type"], message).rstrip("."))
    return faults + [
        InputError(
            f"{key}: {', or '.join(messages)}.", "Correct it, or remove it for the default.", "wrong value"
        )
        for key, messages in complaints.items()
    ]


def _keys(model: type[BaseModel], met: Sequence[tuple[int | str, ...]]) -> list[tuple[str, ...]]:
    """The path of every key and table. Names of the user's choice are taken from the paths `met`."""
    fields = model.model_fields
    if issubclass(model, RootModel):
        fields = {str(path[0]): fields["root"] for path in met if path} or {"NAME": fields["root"]}
    paths: list[tuple[str, ...]] = []
    for name, described in fields.items():
        below = [path[1:] for path in met if path[:1] == (name,)]
        paths.append((name,))
        paths += [(name, *path) for inner in models_in(described.annotation) for path in _keys(inner, below)]
    return paths


def models_in(annotation: Any) -> list[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [model for argument in get_args(annotation) for model in models_in(argument)]


def _unknown(path: list[str], known: list[tuple[str, ...]]) -> InputError:
    *table, key = path
    beside = [each[-1] for each in known if list(each[:-1]) == table]
    elsewhere = [each for each in known if each[-1] == key]
    if elsewhere:
        places = (
            f"under [{'.'.join(each[:-1])}]" if each[:-1] else "above the first table" for each in elsewhere
        )
        remedy = f"It belongs {' or '.join(places)}."
    elif nearest := get_close_matches(key.lower()[:100], beside, 1):
        remedy = f"Did you mean `{nearest[0]}`?"
    else:
        remedy = f"The keys there are: {', '.join(beside)}."
    return InputError(f"unknown key {_shown(path)}.", remedy, "unknown key")


def _shown(path: list[str]) -> str:
    return f"`{'.'.join(path)}`"
