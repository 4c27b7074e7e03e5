"""From one exported right ventricle to its variables of the group `rv`, for `rv_strain` and for a study.

A study stores the prepared surface and the directions, and finds one template for everyone between the two.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from myocohort.arrays import Arrays, FloatArray, IntArray, Points, Triangles, Values
from myocohort.geometry.cycle import Stated, is_partial
from myocohort.geometry.procrustes import mean_shape, rigid_fit
from myocohort.strain.directions import longitudinal_directions
from myocohort.strain.excursion import tricuspid_excursion
from myocohort.strain.mapping.carrying import carried_strain, strain_by_region
from myocohort.strain.mapping.template import MappedWall, Template, make_template
from myocohort.strain.measures import DIRECTED, MEASURES, by_measure, field_numbers
from myocohort.strain.preparation import prepare
from myocohort.strain.regions import by_phase, peaks
from myocohort.strain.rest import Rest
from myocohort.strain.ventricle import Landmarks, Strain, strain_along


@dataclass(frozen=True)
class OnTemplate:
    """How a surface stands to a template. `kept` are its own numbers for the points of the `mapped` wall."""

    template: Template
    mapped: MappedWall
    kept: IntArray


@dataclass(frozen=True)
class RightRoute:
    """Each step is worked out from those above it when it is first needed, unless a study hands it in."""

    prepared: Arrays
    anatomy: Landmarks | OnTemplate
    stored_directions: FloatArray | None = None

    @classmethod
    def of(
        cls, points: Points, triangles: Triangles, stated: Stated, landmarks: Landmarks | None = None
    ) -> Self:
        """`points` is (frame, point, 3), in millimetres, as they were exported."""
        return cls(prepare(points, triangles, stated), landmarks or Landmarks())

    @cached_property
    def placed(self) -> OnTemplate:
        """Outside a study, a ventricle is a cohort of one, and gives its own template."""
        if isinstance(self.anatomy, OnTemplate):
            return self.anatomy
        shapes = self.prepared["ed_points"][None]
        template = make_template(self.prepared, self.anatomy, lambda kept: mean_shape(shapes[:, kept]))
        return OnTemplate(template, template.own_wall, template.wall.kept)

    @cached_property
    def rest(self) -> Rest:
        return Rest.of(self.placed.mapped.wall, self.prepared["ed_points"].take(self.placed.kept, axis=0))

    @cached_property
    def directions(self) -> FloatArray:
        """The longitudinal ones, (definition, triangle, 3). They need only `ed_points` of the surface."""
        if self.stored_directions is not None:
            return self.stored_directions
        return longitudinal_directions(self.rest)

    @cached_property
    def points(self) -> Points:
        """The wall's, (frame, point, 3)."""
        return self.prepared["points"].take(self.placed.kept, axis=1)

    @property
    def ends(self) -> tuple[int, int]:
        """The frames of end-diastole and end-systole."""
        return int(self.prepared["ed_frame"]), int(self.prepared["es_frame"])

    @cached_property
    def strain(self) -> Strain:
        return strain_along(self.rest, self.points, self.directions)

    def variables(self, bsa: float | None, aligned_to: Points | None) -> Values:
        """`aligned_to` is the mean shape, if known. Where the mapping failed, none are along `point`."""
        mapped = self.placed.mapped
        values = {**self._of_the_whole(bsa), **(self._maps(aligned_to) if mapped.has_maps else {})}
        if found := mapped.correspondence:
            return values | {
                "mapping_folded": found.folded,
                "mapping_misfit": found.misfit,
                "mapping_gap": found.gap,
                "mapping_fault": found.fault,
            }
        return values | {"mapping_fault": "", "file_point": self.prepared["file_point"][self.placed.kept]}

    def _of_the_whole(self, bsa: float | None) -> Values:
        """The variables without a `point`, all computed on the subject's own wall."""
        (ed, es), mapped, volume = self.ends, self.placed.mapped, self.prepared["volume"]
        curves = strain_by_region(self.placed.template, mapped, self.strain)
        peak, peak_frame = peaks(curves)
        # Stretched over a whole beat, a part of one would pass for slow filling.
        areas = self.strain.point_area
        whole = np.nan if is_partial(self.points, areas / areas.sum()) else 1
        volumes = {
            "end_diastolic_volume": volume[ed],
            "end_systolic_volume": volume[es],
            "stroke_volume": volume[ed] - volume[es],
        }
        return {
            **{
                f"global_{name}_strain": curve[:, 0, es] if name in DIRECTED else curve[0, 0, es]
                for name, curve in zip(MEASURES, curves, strict=True)
                if name.startswith(("longitudinal", "circumferential", "area"))
            },
            "regional_strain_peak": peak,
            "regional_peak_frame": peak_frame,
            **volumes,
            **{f"{name}_index": value / (bsa or np.nan) for name, value in volumes.items()},
            "ejection_fraction": 1 - volume[es] / volume[ed],
            "volume_by_phase": whole * by_phase(volume, ed, es),
            "regional_strain": curves,
            "regional_strain_es": curves[..., es],
            "regional_strain_by_phase": whole * by_phase(curves, ed, es),
            "tricuspid_excursion": tricuspid_excursion(self.points[[ed, es]], mapped.wall, mapped.zones),
            "frames": len(volume),
            "has_maps": mapped.has_maps,
            **{name: self.prepared[name] for name in ("volume", "ed_frame", "es_frame", "frame_ms")},
        }

    def _maps(self, aligned_to: Points | None) -> Values:
        """The variables on the template's points and triangles."""
        (ed, es), mapped = self.ends, self.placed.mapped
        strain = carried_strain(self.placed.template, mapped, self.rest.points, self.strain)
        points = mapped.on_template(self.points)
        return {
            **{f"{name}_strain": field for name, field in by_measure(strain.fields).items()},
            "strain_es": strain.fields[..., es][field_numbers(len(strain.fields))],
            "longitudinal_direction": strain.longitudinal_direction,
            "circumferential_direction": strain.circumferential_direction,
            "point_area": strain.point_area,
            "points": points,
            **({} if aligned_to is None else aligned_ends(points[ed], points[es], aligned_to)),
        }


def aligned_ends(diastole: Points, systole: Points, target: Points) -> Arrays:
    """Both surfaces, (point, 3), after the rigid motion that lays the first on `target`."""
    # As the store holds them, so that a study and the library give the same.
    diastole, systole = diastole.astype(np.float32), systole.astype(np.float32)
    rotation, shift = rigid_fit(diastole.astype(np.float64), target)
    return {"aligned_points": diastole @ rotation + shift, "aligned_es_points": systole @ rotation + shift}
