"""The values of format 1 that enter no result until their subject is run again, and why.

To add one, add an entry to `CORRECTIONS`. Migrated stores and pooled shares then both follow it.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from myocohort.arrays import BoolArray


@dataclass(frozen=True)
class OldValues:
    """What format 1 holds of some subjects. `old["cine/long_axes"]` is (subject), and NaN if not stored."""

    groups: Mapping[str, xr.Dataset]

    def __getitem__(self, path: str) -> NDArray[Any]:
        group, name = path.split("/")
        if path in self:
            return self.groups[group][name].values
        return np.full(next(iter(self.groups.values())).sizes["subject"], np.nan)

    def __contains__(self, path: str) -> bool:
        group, name = path.split("/")
        return name in self.groups.get(group, ())

    def has(self, group: str) -> BoolArray:
        return np.isfinite(self[f"{group}/frames"])

    def by_route(self, *routes: str) -> BoolArray:
        return np.isin(self["motion/route"].astype(object), routes)

    def closes_with_a_copy(self, group: str) -> BoolArray:
        """Whose last frame repeats their first."""
        if not (has := self.has(group)).any():
            return has
        volume = self[f"{group}/volume"]
        last = np.nan_to_num(self[f"{group}/frames"] - 1).clip(0, volume.shape[1] - 1).astype(int)
        return (last > 1) & np.isclose(volume[np.arange(len(last)), last], volume[:, 0], rtol=1e-7)

    @property
    def before_0_3(self) -> bool:
        return "motion/stratum" not in self and "rv/mesh_name" not in self


@dataclass(frozen=True)
class Correction:
    """For the subjects `of` which it holds, these `variables` of the group `motion` become missing.

    `reason` stands beside those of the `measures` that then have no value. Both lists may use `*`. Without
    `variables`, it only says why format 1 cannot give the measures.
    """

    name: str
    reason: str
    of: Callable[[OldValues], BoolArray]
    variables: tuple[str, ...] = ()
    measures: tuple[str, ...] = ()


def matching(names: Iterable[object], patterns: Iterable[str]) -> list[str]:
    patterns = list(patterns)
    return [str(name) for name in names if any(fnmatchcase(str(name), each) for each in patterns)]


_TENSOR = ("polyaffine", "unaligned_polyaffine", "peak_phase")
_ALONG = (
    "lv_gls",
    "lv_mapse",
    "lv_systolic_strain_rate",
    "lv_diastolic_strain_rate",
    "lv_time_to_peak",
    "lv_dispersion",
)
_AROUND = ("lv_gcs", "lv_circumferential_*")

# Where two give a reason for one measure, the later stands.
CORRECTIONS = (
    Correction(
        "tricuspid_excursion",
        "Releases before 0.3.0 did not measure the tricuspid valve's excursion",
        lambda old: old.has("rv") & old.before_0_3,
        measures=("rv_tapse",),
    ),
    Correction(
        "tracked_faces",
        "Releases before 0.3.0 did not measure the wall or the tracked endocardium, and took drift otherwise",
        lambda old: old.has("motion") & old.before_0_3,
        ("drift",),
        (*_ALONG, *_AROUND, "lv_mass*", "lv_wall_thickness", "lv_grs", "lv_twist"),
    ),
    Correction(
        "both_faces",
        "Releases before 0.4.0 did not measure mid-wall strain or the wall's greatest thickness, and their "
        "radial strain by segment was too low",
        lambda old: old.by_route("wall", "cine"),
        ("*radial_*",),
        ("*_midwall", "lv_max_wall_thickness"),
    ),
    Correction(
        "closing_copy",
        "Releases before 0.4.0 counted a last frame that repeats the first as time in the motion's tensor",
        lambda old: old.closes_with_a_copy("motion"),
        (*_TENSOR, "peak_time"),
    ),
    Correction(
        "frame_duration",
        "Releases before 0.4.0 could take a NIfTI's repetition time for the time between a cine's frames",
        lambda old: old.by_route("cine") & np.isfinite(old["motion/frame_ms"]),
        ("frame_ms", "peak_time"),
        ("lv_*_rate", "lv_time_to_peak", "lv_dispersion"),
    ),
    Correction(
        "orientation_lost",
        "Releases before 0.4.0 could swap the anterior and inferior walls of a cine whose header had lost "
        "its orientation",
        lambda old: old.by_route("cine") & (old["cine/orientation_lost"] == 1),
        (*_TENSOR, "longitudinal_*", "circumferential_*", "endocardial_*"),
        ("lv_dispersion",),
    ),
    Correction(
        "assumed_shortening",
        "Releases before 0.3.0 gave a longitudinal strain for a cine without long axes, which was assumed",
        lambda old: old.by_route("cine") & old.before_0_3,
        ("*longitudinal_*",),
        _ALONG,
    ),
    Correction(
        "long_axes",
        "Releases before 0.4.0 found too weak a longitudinal strain where a long axis was out of step with "
        "the stack",
        lambda old: old.by_route("cine") & (old["cine/long_axes_used"] > 0),
        (*_TENSOR, "*longitudinal_*", "mitral_excursion"),
        _ALONG,
    ),
    Correction(
        "later_labels",
        "Releases before 0.4.0 found too weak a strain where end-systolic labels lacked the apical slice, or "
        "their frame was not stated",
        lambda old: old.by_route("cine") & (old["cine/labelled_frames"] > 1),
        (*_TENSOR, "*circumferential_*"),
        _AROUND,
    ),
)

VERSION = (1, [(each.name, each.reason, each.variables, each.measures) for each in CORRECTIONS])
"""Of the stages that apply them. Raise the number when a condition or `values.upgrade` changes."""
