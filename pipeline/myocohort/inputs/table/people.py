"""Rows that are one person's visits."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from myocohort.inputs.table.columns import Cell

OF_THE_PERSON = ("site", "group", "sex")


def held_for_each_visit(cells: Sequence[Cell], participants: Sequence[Cell]) -> list[Cell]:
    """A value that stands in only some of a person's rows, as REDCap exports it, fills their empty cells."""
    stated: dict[Cell, set[Cell]] = defaultdict(set)
    for cell, person in zip(cells, participants, strict=True):
        if cell and person:
            stated[person].add(cell)
    agreed = {person: values.pop() for person, values in stated.items() if len(values) == 1}
    return [cell or agreed.get(person) for cell, person in zip(cells, participants, strict=True)]


def likely_participant(columns: Mapping[str, Sequence[str]]) -> str | None:
    """The column whose values repeat most, but never at one visit. A measurement's repeat only by chance."""
    people = {
        name: len(set(cells))
        for name, cells in columns.items()
        if all(cells) and len(set(cells)) < len(set(zip(cells, columns["visit"], strict=True))) == len(cells)
    }
    return min(people, key=people.__getitem__, default=None)
