"""A stored subject's left ventricle, moved by any motion: its own, or that of an age."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import xarray as xr

from myocohort.arrays import FloatArray, IntArray, Points, Triangles
from myocohort.motion.frame import AnatomicalFrame
from myocohort.motion.model import Anatomy, from_tensor
from myocohort.motion.segments import segment_numbers
from myocohort.store.groups import open_group
from myocohort.store.objects import ObjectCache


@dataclass(frozen=True)
class StoredVentricle:
    """The wall at end-diastole, in millimetres in the subject's own coordinates.

    `face` is 0 on the endocardium, 1 on the epicardium and 2 on the right side of the septum.
    """

    anatomy: Anatomy
    points: Points
    triangles: Triangles
    face: IntArray

    @property
    def frame(self) -> AnatomicalFrame:
        return self.anatomy.frame

    @property
    def segment(self) -> IntArray:
        return segment_numbers(self.frame.to_local(self.points), self.frame.length)

    def beating(self, polyaffine: FloatArray) -> Points:
        """(time, point, 3), for a motion (affine, region, time)."""
        return self.anatomy.carry(from_tensor(polyaffine), self.points)


def stored_ventricle(store: str, subject: str, *, endocardium_only: bool = False) -> StoredVentricle:
    """A motion learnt on endocardia says nothing of an outer face."""
    row = open_group(store, "motion", chunks=None).sel(subject=subject)
    if row["route"] == "cine":
        points, triangles, face = _outlined(store, subject)
    else:
        names = ("surface_points", "surface_triangles", "surface_face")
        found = ObjectCache(store, "lv_prepare").get(str(row["surface_key"].values), names)
        points, triangles, face = (found[name] for name in names)
    kept = (face == 0) | (not endocardium_only)
    return StoredVentricle(
        Anatomy.of(row), points[0, kept], triangles[kept[triangles[:, 0]]].astype(int), face[kept]
    )


def _outlined(store: str, subject: str) -> tuple[Points, Triangles, IntArray]:
    """The faces that a cine's labels outline. A shell that stood for the wall is left out."""
    from myocohort.motion.cine.faces import as_mesh
    from myocohort.motion.cine.stack import Stack

    key = open_group(store, "cine")["image_key"].sel(subject=subject).values.item()
    stack = Stack.of(ObjectCache(store, "cine_prepare").get(key))
    faces = [stack.ventricle.rings(outer=outer) for outer in (False, True) if stack.wall.any() or not outer]
    return as_mesh(stack, np.array([faces]))


def with_anatomy(motion: xr.Dataset, among: Iterable[str]) -> list[str]:
    """Those whose own ventricle can be drawn. A pooled subject's cannot."""
    placed = motion["origin"].notnull().all("xyz").to_series()
    return [name for name in among if placed[name]]


def typical_subject(motion: xr.Dataset, among: list[str]) -> str:
    """The one nearest to the median in length and volume. Meshes are preferred to images."""
    table = motion[["length", "end_diastolic_volume", "route"]].to_dataframe().loc[among]
    sizes = np.log(table[["length", "end_diastolic_volume"]]) / np.array([1, 3])
    table["away"] = ((sizes - sizes.median()) ** 2).sum(axis=1)
    table["image"] = table["route"] == "cine"
    return str(table.sort_values(["image", "away", "subject"]).index[0])
