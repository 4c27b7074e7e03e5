"""What a section of the report is made of, besides figures."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from myocohort.outputs.figures.figure import Figure

MOST_POINTS = 1000
"""The most subjects in one scatter plot. Figures that are quoted beside it are still of everyone."""

_MOST_LISTED = 200


@dataclass(frozen=True)
class Text:
    """A `caution` limits what may be concluded, and stands once in a report. A `quotation` is to be copied.

    A finding may have a `picture` of one to three panels, which stands beside it on the front page and is
    made only for the page and the exports, and a `brief` form for the terminal. One that is `asked` for by
    the study's design, as by second readings, ranks with the answers whatever its analysis's role.
    """

    text: str
    kind: Literal["paragraph", "caution", "quotation"] = "paragraph"
    picture: Callable[[], Figure] | None = field(default=None, compare=False, kw_only=True)
    brief: str = field(default="", compare=False, kw_only=True)
    asked: bool = field(default=False, compare=False, kw_only=True)


@dataclass(frozen=True)
class Table:
    """The first `text_columns` hold words, and the others numbers.

    Findings are `marked` by their rows, or as `marked_cells` by (row, column). Both count from zero.
    """

    name: str
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    text_columns: int = 1
    marked: Collection[int] = ()
    marked_cells: Collection[tuple[int, int]] = ()

    @classmethod
    def listing(
        cls,
        name: str,
        title: str,
        header: Sequence[str],
        rows: Sequence[Sequence[str]],
        note: str = "",
        text_columns: int = 3,
    ) -> "Table":
        """A list of subjects, which is cut short for a large cohort."""
        if len(rows) > _MOST_LISTED:
            note += f" These are the first {_MOST_LISTED} of {len(rows):,}; the export lists them all."
        return cls(name, title, header, rows[:_MOST_LISTED], note, text_columns)


@dataclass(frozen=True)
class Viewer:
    """What the reader works with. `kind` names its script; `data` is read only for the page."""

    kind: Literal["rv", "lv", "subjects"]
    title: str
    caption: str
    data: Callable[[], Mapping[str, object]]

    @property
    def name(self) -> str:
        return f"{self.kind}-viewer"


Block: TypeAlias = Text | Table | Figure | Viewer


@dataclass(frozen=True)
class Section:
    """It opens on demand. A `shortcut` is the text of a link to it at the top of the page."""

    name: str
    title: str
    blocks: Sequence[Block]
    shortcut: str = ""


def thinning(count: int, most: int = MOST_POINTS) -> str:
    """What a caption says of a scatter plot of so many subjects."""
    said = f" At most {most:,} subjects of each kind are drawn, at even steps through the table."
    return said if count > most else ""
