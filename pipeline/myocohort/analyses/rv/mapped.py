"""Mapping a mesh to the template, and keeping the result as an object."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
import xarray as xr

from myocohort.analyses.rv.mean_shape import local_mean
from myocohort.analyses.rv.meshes import PreparedSurface
from myocohort.analyses.rv.route import OnTemplate, RightRoute
from myocohort.analyses.rv.stored_template import MeshMember, members_in, template_in
from myocohort.arrays import FloatArray, Points, Values
from myocohort.fingerprint import fingerprint
from myocohort.geometry.locating import SurfacePlaces
from myocohort.stages.arguments import Objects
from myocohort.store.groups import open_unchecked
from myocohort.store.objects import ObjectCache, Result
from myocohort.strain.mapping.correspondence import Correspondence
from myocohort.strain.mapping.template import MappedWall, Template, map_wall
from myocohort.strain.regions import Zones
from myocohort.strain.ventricle import Landmarks
from myocohort.strain.wall import RightWall


@dataclass(frozen=True)
class MappedSubject:
    """One subject's surface, and the object of its mesh's `mapping` unless that is the template's mesh."""

    surface: PreparedSurface
    source: str
    mesh_name: str
    template: Template
    mapping: Result | None

    def __fingerprint__(self) -> object:
        """The template's shape acts only through the mapping."""
        return self.surface, self.source, self.mesh_name, self.template.anatomy, self.mapping

    @property
    def mapped(self) -> MappedWall:
        return _load(self.mapping) if self.mapping else self.template.own_wall

    @property
    def has_maps(self) -> bool:
        return self.mapping is None or bool(self.mapping.load("has_maps")["has_maps"])

    def wall_digest_and_size(self) -> tuple[str, int]:
        """Without reading the whole mapping, of which a cohort from CT has one for each subject."""
        if self.mapping is None:
            return _digest(self.template.wall), len(self.template.shape)
        found = self.mapping.load("wall_digest", "size")
        return str(found["wall_digest"]), int(found["size"])

    def keys(self) -> list[str]:
        """Of its three objects, for `own_route`."""
        objects = (self.surface.prepared, self.surface.example, self.mapping)
        return [each.key if each else "" for each in objects]

    def route(self, *needed: str, directions: FloatArray | None = None) -> RightRoute:
        """Resumed from its prepared surface, of which the `needed` arrays are read, or all."""
        mapped = self.mapped
        placed = OnTemplate(self.template, mapped, self.surface.numbers(mapped.wall.kept))
        return RightRoute(self.surface.prepared.load(*needed), placed, directions)

    def row(self, measured: Result, bsa: float | None) -> Values:
        """Its variables of `rv` that follow from no mean. `measured` is its object of `rv_strain`."""
        route = self.route(directions=measured.load()["longitudinal_direction"])
        return {
            **route.variables(bsa, None),
            "file_units": route.prepared["file_units"],
            "mesh_source": self.source,
            "mesh_name": self.mesh_name,
        }

    def shape_on_template(self) -> Points:
        """Where the template's points are at end-diastole."""
        mapped = self.mapped
        return mapped.on_template(self.surface.shape(mapped.wall.kept))


def own_route(store: str, keys: Sequence[str], template: Template) -> RightRoute:
    """That of a subject of whom the store holds no maps, from its `MappedSubject.keys`."""
    prepared, example = (Result(ObjectCache(store, "rv_prepare"), key) for key in keys[:2])
    surface = PreparedSurface(prepared, example if example.key else None)
    return MappedSubject(surface, "", "", template, Result(ObjectCache(store, "rv_mapping"), keys[2])).route()


def surface_of(name: str, member: MeshMember, prepared: Objects) -> PreparedSurface:
    return PreparedSurface(prepared[name], prepared[member.example] if member.renumbered else None)


def mapped_subjects(
    rv_prepare: Objects, rv_template: xr.Dataset, rv_mapping: Objects | None
) -> dict[str, MappedSubject]:
    """Everyone who has the template's mesh or has been mapped to it."""
    if not (members := members_in(rv_template)):
        return {}
    template, mappings = template_in(rv_template), rv_mapping or {}
    return {
        name: MappedSubject(
            surface_of(name, member, rv_prepare),
            member.source,
            member.mesh_name,
            template,
            mappings.get(name),
        )
        for name, member in members.items()
        if name in mappings or not member.mapped
    }


def shared_meshes(store: str) -> list[MappedWall]:
    """The meshes that several people of a finished study share, as they were mapped to its template."""
    rv = open_unchecked(store, "rv", chunks=None)
    keys = rv["shared_mapping"].values.tolist() if "shared_mapping" in rv else []
    return [_load(Result(ObjectCache(store, "rv_mapping"), key)) for key in keys]


def map_mesh(
    template: Template,
    example: Result,
    surfaces: Sequence[PreparedSurface],
    valves: Landmarks,
    known: Sequence[MappedWall] = (),
) -> tuple[MappedWall, Points]:
    """A mesh is mapped by the mean shape of its `surfaces`. That is given too, on the mapped wall."""
    surface = example.load("triangles", "point_of")
    opened = valves.opened(surface)
    shape = local_mean([partial(each.shape, opened.kept) for each in surfaces])
    mapped = map_wall(template, opened, shape, surface["triangles"], known)
    return mapped, shape[np.searchsorted(opened.kept, mapped.wall.kept)]


def mapping_object(mapped: MappedWall) -> Values:
    arrays = {
        f"{part}.{name}": value
        for part in ("wall", "zones")
        for name, value in vars(getattr(mapped, part)).items()
    }
    arrays |= {
        "wall_digest": _digest(mapped.wall),
        "size": len(mapped.wall.kept),
        "has_maps": mapped.has_maps,
    }
    if found := mapped.correspondence:
        arrays |= {"corners": found.places.corners, "weights": found.places.weights}
        arrays |= {"back_corners": found.back.corners, "back_weights": found.back.weights}
        arrays |= {"quality": [found.folded, found.misfit, found.gap], "fault": found.fault}
    return arrays


def _digest(wall: RightWall) -> str:
    """Of what the directions depend on. Which rim is which valve makes no difference to them."""
    return fingerprint(wall.kept, wall.triangles, wall.apex)


@lru_cache(maxsize=8)
def _load(mapping: Result) -> MappedWall:
    found = mapping.load()
    rims = found["wall.tricuspid_rim"], found["wall.pulmonary_rim"]
    wall = RightWall(found["wall.kept"], found["wall.triangles"], int(found["wall.apex"]), *rims)
    names, source = tuple(found["zones.names"].tolist()), str(found["zones.source"])
    zones = Zones(names, found["zones.septal"], found["zones.point_zone"], source)
    if "fault" not in found:
        return MappedWall(wall, zones)
    places, back = (SurfacePlaces(found[f"{way}corners"], found[f"{way}weights"]) for way in ("", "back_"))
    folded, misfit, gap = found["quality"].tolist()
    return MappedWall(
        wall, zones, Correspondence(wall, places, back, folded, misfit, gap, str(found["fault"]))
    )
