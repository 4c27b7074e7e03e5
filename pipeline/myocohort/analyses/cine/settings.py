"""The `[cine]` table of the study file."""

from typing import Literal

from pydantic import Field, field_validator

from myocohort.inputs.images.series_numbers import series_ranges
from myocohort.inputs.settings.section import SettingsTable, TypedPath
from myocohort.motion.cine.checks import Limits


class CineSettings(SettingsTable):
    """Tracking from cine MRI. The first seven keys are also columns, whose cells override them."""

    cavity_label: int | None = Field(
        None, ge=1, description="The left-ventricular cavity's label. Default: worked out from the shapes."
    )
    wall_label: int | None = Field(
        None, ge=0, description="The myocardium's label, or 0 for none. Default: the one around the cavity."
    )
    rv_label: int | None = Field(
        None,
        ge=0,
        description="The right ventricle's label, or 0 for none. Default: the one beside the wall.",
    )
    apex_slice: Literal["first", "last"] | None = Field(
        None, description="The end of the label file's slices with the apex. Default: the narrower end."
    )
    series: str | None = Field(
        None,
        coerce_numbers_to_str=True,
        description='The DICOM series of the cine, as "7" or "7-11,13"; the column is `cine_series`. '
        "Default: the cine on the labels' grid.",
    )
    mirrored: bool | None = Field(
        None,
        description="Whether the header shows the heart as in a mirror. Default: no, unless the header has "
        "lost its orientation; then the right ventricle tells.",
    )
    accept_tracking: bool = Field(False, description="Keep subjects whose tracking fails the checks below.")
    segmenter: TypedPath | None = Field(
        None,
        description="An ONNX network of your own for the cines without labels, relative to the study file. "
        "Default: the one that comes with myocohort.",
    )
    decisions: TypedPath = Field(
        "review_decisions*.csv",
        description="The files that readers saved from the review page, relative to the study file.",
    )
    most_mismatch: float = Field(
        0.85,
        gt=0,
        description="The largest mismatch of a tracked frame, in SDs of the image around the wall.",
    )
    most_wall_volume_change: float = Field(
        25, gt=0, description="The largest change of the wall's volume over the cycle, in per cent."
    )
    least_jacobian: float = Field(
        0.05, description="The smallest local ratio of volumes, in the wall at any frame."
    )
    most_drift: float = Field(
        2, gt=0, description="How far the wall may end from where it began after one cycle, RMS in mm."
    )

    @property
    def limits(self) -> Limits:
        return Limits(self.most_mismatch, self.most_wall_volume_change, self.least_jacobian, self.most_drift)

    @field_validator("series")
    @classmethod
    def _is_a_list(cls, text: str | None) -> str | None:
        if text is not None:
            series_ranges(text)
        return text
