"""One row of the subjects table."""

from dataclasses import astuple, dataclass, field
from typing import Literal, TypeAlias

from myocohort.inputs.share.file import Share
from myocohort.inputs.share.manifest import SharedRow

Covariate: TypeAlias = float | str | None


@dataclass(frozen=True)
class Timing:
    """What is stated about one ventricle's frames. They count from zero, in the order of the files."""

    ed_frame: int | None = None
    es_frame: int | None = None
    frame_ms: float | None = None

    def filled_from(self, other: "Timing") -> "Timing":
        """What this states, and `other`'s where it states nothing."""
        pairs = zip(astuple(self), astuple(other), strict=True)
        return Timing(*(theirs if own is None else own for own, theirs in pairs))


@dataclass(frozen=True)
class CineChoices:
    """What the table states about one cine. None leaves it to the `[cine]` settings."""

    cavity_label: int | None = None
    wall_label: int | None = None
    rv_label: int | None = None
    apex_slice: Literal["first", "last"] | None = None
    series: str | None = None
    accept_tracking: bool | None = None
    mirrored: bool | None = None


@dataclass(frozen=True)
class Pooled:
    """The `place` of a subject among the rows of another site's share."""

    share: Share
    place: int

    @property
    def row(self) -> SharedRow:
        return self.share.manifest.subjects[self.place]


@dataclass(frozen=True)
class Subject:
    """None stands for an empty cell. Inputs are locations: a folder, a pattern or a file.

    `septum` is a direction, or the location of a right ventricle from the same acquisition.
    `vendor` has those of `rv_edv`, `rv_esv` (ml), `rv_ef` (per cent) and `lv_edv`, .. that the table gives.
    `covariates` holds every other column: numbers where the whole column is numeric, else text.
    `participant`, `visit` and `reader` are among them too; the field `visit` needs a participant column.
    `reader` is who made this reading.
    `bsa` is the table's, or else Mosteller's from height and weight.
    `accept` keeps a subject whose frames, size or shape of chamber would set it aside.
    `remarks` are sentences on cells that could not be used, but refuse nothing.
    A `pooled` subject has no inputs: its results come from a share.
    """

    name: str
    site: str | None = None
    group: str | None = None
    age: float | None = None
    sex: str | None = None
    bsa: float | None = None
    units: str | None = None
    septum: tuple[float, float, float] | str | None = None
    rv: str | None = None
    lv_endo: str | None = None
    lv_epi: str | None = None
    cine: str | None = None
    labels: str | None = None
    es_labels: str | None = None
    long_axis: str | None = None
    long_axis_labels: str | None = None
    rv_timing: Timing = Timing()
    lv_timing: Timing = Timing()
    cine_choices: CineChoices = CineChoices()
    exclude: bool = False
    accept: bool = False
    repeat_of: str | None = None
    reader: str | None = None
    participant: str | None = None
    visit: str | None = None
    vendor: dict[str, float] = field(default_factory=dict)
    covariates: dict[str, Covariate] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()
    later_visit: bool = False
    pooled: Pooled | None = None

    @property
    def counted(self) -> bool:
        """Whether the row enters means and models: a person does once, by their first visit and reading."""
        return not self.exclude and self.repeat_of is None and not self.later_visit
