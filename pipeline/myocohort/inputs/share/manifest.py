"""What `share.json` holds. Every word of a share is in it; the other members are bare numbers."""

from typing import Annotated, Any, Final, Literal, Self, TypeAlias

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from myocohort.inputs.limits import MOST_CELLS, MOST_COLUMNS, MOST_POINTS, MOST_SUBJECTS

FORMAT: Final = "myocohort share"
VERSION = 2
FEWEST_IN_SHAPE = 5
LONGEST_TEXT = 2000

Line: TypeAlias = Annotated[str, Field(max_length=LONGEST_TEXT, pattern=r"^[^\x00-\x1f\x7f]*$")]
Name: TypeAlias = Annotated[Line, Field(min_length=1)]
Part: TypeAlias = Literal["rv", "motion", "cine", "quality"]
Penalty: TypeAlias = Literal["alpha", "beta"]
Count: TypeAlias = Annotated[int, Field(ge=0, le=MOST_CELLS)]
Millimetres: TypeAlias = Annotated[float, Field(ge=-1e4, le=1e4)]
Layout: TypeAlias = dict[str, tuple[Literal["<f4", "<f8", "?"], tuple[Count, ...]]]
"""The variables of one member in their order, each with its type and shape."""


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class SharedShape(_Entry):
    """A mean of right ventricles at end-diastole, on the template's points."""

    people: int = Field(ge=FEWEST_IN_SHAPE, le=MOST_SUBJECTS)
    points: list[tuple[Millimetres, Millimetres, Millimetres]]


class SharedTemplate(_Entry):
    """The mesh, landmarks and zones of the site's maps. They have no `shape` if too few people gave it."""

    uncropped_point: list[Count] = Field(min_length=4, max_length=MOST_POINTS)
    triangles: list[tuple[Count, Count, Count]] = Field(max_length=MOST_CELLS)
    apex: Count
    tricuspid_rim: list[Count] = Field(min_length=3)
    pulmonary_rim: list[Count] = Field(min_length=3)
    zone: list[Name] = Field(min_length=1)
    septal: list[bool]
    point_zone: list[Count]
    zone_source: Literal["constructed", "tomtec", "user"]
    shape: SharedShape | None

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        points, zones = len(self.uncropped_point), len(self.zone)
        if not (
            np.array_equal(np.unique(self.triangles), np.arange(points))
            and max(self.apex, *self.tricuspid_rim, *self.pulmonary_rim) < points
            and len(self.point_zone) == points
            and max(self.point_zone) < zones == len(self.septal) == len(set(self.zone))
            and (self.shape is None or len(self.shape.points) == points)
        ):
            raise ValueError("its points, triangles, landmarks and zones do not fit together")
        return self


class SharedRow(_Entry):
    """One row of the site's table. `code` stays the same whenever the site shares it, whatever its `name`.

    `results` has the words of each part whose numbers are in the member `<part>/<code>`. `set_aside` has the
    cause, for each ventricle that the site could not analyse.
    """

    code: str = Field(pattern=r"^[0-9a-z]{1,32}$")
    name: Name
    site: Name | None = None
    group: Name | None = None
    age: float | None = Field(None, ge=0, le=130)
    sex: Name | None = None
    bsa: float | None = Field(None, gt=0, le=10)
    exclude: bool = False
    repeat_of: Name | None = None
    participant: Name | None = None
    visit: Name | None = None
    vendor: dict[Name, Annotated[float, Field(gt=0)]] = {}
    covariates: dict[Name, float | Name | None] = Field({}, max_length=MOST_COLUMNS)
    results: dict[Part, dict[str, Line]] = {}
    set_aside: dict[Literal["rv", "motion"], Name] = {}


class Manifest(_Entry):
    """`settings` are those that changed a subject's own values, by table and key.

    `mean_shape` is that of the site's own subjects. The template's may be another site's.
    """

    format: Literal["myocohort share"]
    version: int
    release: Name
    settings: dict[Literal["motion"], dict[Penalty, float]]
    template: SharedTemplate | None
    mean_shape: SharedShape | None
    layouts: dict[Part, Layout]
    subjects: list[SharedRow] = Field(min_length=1, max_length=MOST_SUBJECTS)

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        rows = self.subjects
        if not len(rows) == len({each.name for each in rows}) == len({each.code for each in rows}):
            raise ValueError("two subjects have one name or one code")
        first = {each.name for each in rows if each.repeat_of is None}
        if any(each.repeat_of not in first for each in rows if each.repeat_of):
            raise ValueError("a subject repeats no first reading")
        if {part for each in rows for part in each.results} - self.layouts.keys():
            raise ValueError("a subject has results whose layout is not given")
        if any("quality" not in each.results for each in rows if each.results.keys() & {"rv", "motion"}):
            raise ValueError("a ventricle lacks the figures of its quality")
        points = len(self.template.point_zone) if self.template else 0
        if ("rv" in self.layouts and not points) or (
            self.mean_shape and len(self.mean_shape.points) != points
        ):
            raise ValueError("its right ventricles do not fit its template")
        return self


def record_type(layout: Layout) -> np.dtype[Any]:
    return np.dtype([(name, kind, tuple(shape)) for name, (kind, shape) in layout.items()])
