"""The cohort's right ventricle as the report shows it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from myocohort.arrays import BoolArray, FloatArray, Points
from myocohort.geometry.measures import point_areas
from myocohort.outputs import words
from myocohort.outputs.figures.parts import Landmark, Places, SurfaceView
from myocohort.outputs.figures.surfaces import Thinned, view_from
from myocohort.outputs.stored import Stored

FREE_WALL, SEPTUM = "free wall", "septum"
SHOWN_MEASURES = tuple(words.MEASURES)[:5]
LIMIT = (
    "The uncertainty is no error bar on one measurement: it leaves out tracking error, it changes with the "
    "cohort, and it can follow how much strain varies between people more than how much the definitions "
    "disagree. Read it beside the direct SD."
)

_MOST_POINTS = 2000


@dataclass(frozen=True)
class RightHeart:
    shape: Points
    thinned: Thinned
    views: dict[str, FloatArray]
    landmarks: list[Landmark]
    places: Places

    @classmethod
    def of(cls, rv: Stored, most_points: int = _MOST_POINTS) -> "RightHeart":
        shape, triangles = rv("mean_shape"), rv("triangles")
        thinned = Thinned.of(shape, triangles, most_points)
        areas, septal = point_areas(shape, triangles), rv("septal")[rv("point_zone")]
        outward = ((shape - areas @ shape / areas.sum()) * (areas * ~septal)[:, None]).sum(axis=0) * (1, 1, 0)
        if septal.all() or not septal.any():
            outward = np.array([0, 1, 0])
        marks = {"apex": rv("apex")[None], "tricuspid": rv("tricuspid_rim"), "pulmonary": rv("pulmonary_rim")}
        landmarks = [Landmark(name, thinned.stand_in[points].tolist()) for name, points in marks.items()]
        views = {FREE_WALL: view_from(outward), SEPTUM: view_from(-outward)}
        zones = Places([words.spaced(name) for name in rv.labels("zone")], rv("point_zone")[thinned.kept])
        return cls(shape, thinned, views, landmarks, zones)

    @property
    def sides(self) -> dict[str, list[float]]:
        """The direction in which each lies. The pulmonary valve, toward which x runs, is anterior."""
        across, up, outward = self.views[FREE_WALL]
        forward = across if across[0] > 0 else -across
        sides = {FREE_WALL: outward, SEPTUM: -outward, "base": up, "apex": -up}
        sides |= {"anterior edge": forward, "inferior edge": -forward}
        return {name: direction.tolist() for name, direction in sides.items()}

    @property
    def thinning(self) -> str:
        """What a caption says if points were left out."""
        kept, had = len(self.thinned.kept), len(self.shape)
        return f" The surface is drawn with {kept:,} of its {had:,} points." if kept < had else ""

    def seen(
        self,
        title: str,
        side: str,
        values: NDArray[Any] | None = None,
        *,
        shape: Points | None = None,
        colours: NDArray[Any] | None = None,
        arrows: FloatArray | None = None,
        marked: bool = False,
    ) -> SurfaceView:
        """The mean shape, or another, from one side. Values and colours are of all the stored points."""
        kept = self.thinned.kept
        return SurfaceView(
            title,
            (self.shape if shape is None else shape)[kept],
            self.thinned.triangles,
            self.views[side],
            None if values is None else values[kept],
            None if colours is None else colours[kept],
            self.landmarks if marked else (),
            arrows,
            self.places,
            self.sides,
        )

    def both_sides(self, title: str, values: NDArray[Any]) -> list[SurfaceView]:
        return [self.seen(f"{title}: {side}", side, values) for side in self.views]


def with_maps(rv: Stored) -> BoolArray:
    """Who has values at the template's points."""
    return rv("has_maps") if "has_maps" in rv else np.isfinite(rv("frames"))


def has_shape(rv: Stored) -> bool:
    """A pool of sites that are each too small to share a mean shape has none, and no maps."""
    return bool(np.isfinite(rv("mean_shape")).all())


def whole_cycles(rv: Stored) -> BoolArray:
    """Who enters a mean over the cycle."""
    return rv("in_mean") & np.isfinite(rv("volume_by_phase", phase=0))
