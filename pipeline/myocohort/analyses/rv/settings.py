"""The `[strain]` table of the study file."""

from pathlib import PureWindowsPath
from typing import Annotated, Self

from pydantic import Field, field_serializer, model_validator

from myocohort.inputs.settings.section import SettingsTable, TypedPath

_Point = Annotated[int, Field(ge=0, strict=True)]


class StrainSettings(SettingsTable):
    """Landmarks and zones of the right ventricle. Points count from zero, as in your files."""

    template: TypedPath | None = Field(
        None,
        description="A file that `myocohort share` wrote. Every right ventricle is mapped to its points, "
        "landmarks and zones. Default: those of the study's commonest mesh.",
    )
    apex: _Point | None = Field(
        None, description="The point at the apex. Default: the farthest from the base on the mean shape."
    )
    tricuspid: tuple[_Point, ...] = Field(
        (),
        description="Points of the tricuspid valve: any on its rim if it is open; if it is closed, all of "
        "them or an unbroken ring around it, which are then cut out. Default: the longer rim, or TomTec's.",
    )
    pulmonary: tuple[_Point, ...] = Field((), description="The same for the pulmonary valve.")
    zones: dict[str, tuple[_Point, ...]] = Field(
        {},
        description="Your own zones, as a table [strain.zones] with a list of points for each name. Every "
        "point of the wall is in one of them. Default: the eight of Haddad et al.",
    )
    septal_zones: tuple[str, ...] | None = Field(
        None,
        description="Which of your zones make up the septum; the others are the free wall. Default: those "
        'with "sept" in their name.',
    )
    harmonise: bool = Field(
        False,
        description="Also store strain harmonised across sites by ComBat, and compare the groups on that. "
        "The raw values are kept.",
    )

    def __fingerprint__(self) -> object:
        """The order of the zones counts."""
        return self.model_dump(mode="json"), list(self.zones)

    @field_serializer("template")
    def _without_folders(self, path: str | None) -> str | None:
        """The report shows the settings."""
        return path and PureWindowsPath(path).name

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.template and (self.zones or self.apex is not None):
            raise ValueError("`template` brings its own apex and zones, so leave those out")
        if bool(self.tricuspid) != bool(self.pulmonary):
            raise ValueError("give the points of both valves, `tricuspid` and `pulmonary`, or of neither")
        if unknown := [name for name in self.septal_zones or () if name not in self.zones]:
            raise ValueError(f"`septal_zones` names {unknown[0]!r}, which is not in [strain.zones]")
        return self
