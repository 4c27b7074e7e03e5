"""The template, and each subject's mesh, as the group `rv_template` holds them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr

from myocohort.analyses.rv.meshes import SharedMesh, mesh_source
from myocohort.arrays import Values
from myocohort.store.groups import open_unchecked
from myocohort.strain.directions import DEFINITIONS
from myocohort.strain.mapping.template import Template
from myocohort.strain.measures import MEASURES
from myocohort.strain.regions import PHASES, Zones
from myocohort.strain.wall import RightWall

_COLUMNS = ("member", "mesh_example", "mesh_source", "mesh_name", "renumbered", "mapped")


@dataclass(frozen=True)
class MeshMember:
    """One subject's mesh is that of the subject `example`. If it is `mapped`, that is not the template's."""

    example: str
    source: str
    mesh_name: str
    renumbered: bool
    mapped: bool


def template_variables(template: Template) -> Values:
    """What the groups `rv_template` and `rv` both hold."""
    wall, zones = template.wall, template.zones
    return {
        "definition": tuple(DEFINITIONS),
        "point": np.arange(len(wall.kept)),
        "xyz": list("xyz"),
        "zone": zones.names,
        "triangles": wall.triangles,
        "mean_shape": template.shape,
        "apex": wall.apex,
        "tricuspid_rim": wall.tricuspid_rim,
        "pulmonary_rim": wall.pulmonary_rim,
        "point_zone": zones.point_zone,
        "septal": zones.septal,
        "zone_source": zones.source,
    }


def rv_labels(template: Template, frames: int) -> Values:
    """The other coordinates of the group `rv`."""
    regions = template.zones.regions
    return {"measure": MEASURES, "region": regions, "frame": np.arange(frames), "phase": PHASES}


def read_template(store: str) -> Template:
    """The template to which a study's right ventricles were mapped."""
    return template_in(open_unchecked(store, "rv_template", chunks=None))


def template_in(group: xr.Dataset) -> Template:
    """The reverse of `template_variables`."""
    kept = group["uncropped_point" if "uncropped_point" in group else "point"].values
    rims = group["tricuspid_rim"].values, group["pulmonary_rim"].values
    wall = RightWall(kept, group["triangles"].values, int(group["apex"]), *rims)
    names, source = tuple(group["zone"].values.tolist()), str(group["zone_source"].values)
    zones = Zones(names, group["septal"].values, group["point_zone"].values, source)
    return Template(wall, zones, group["mean_shape"].values)


def membership(meshes: Sequence[SharedMesh], chosen: SharedMesh | None, people: Mapping[str, str]) -> Values:
    """The variables along `member`. `chosen` is the mesh that gave the template."""
    sources = (mesh_source(mesh.traits.name, {people[name] for name in mesh.members}) for mesh in meshes)
    rows = [
        (name, mesh.example, source, mesh.traits.name, name in mesh.renumbered, mesh is not chosen)
        for mesh, source in zip(meshes, sources, strict=True)
        for name in mesh.members
    ]
    return dict(zip(_COLUMNS, zip(*rows, strict=True), strict=True))


def members_in(group: xr.Dataset) -> dict[str, MeshMember]:
    if "member" not in group:
        return {}
    columns = (group[name].values.tolist() for name in _COLUMNS)
    return {name: MeshMember(*cells) for name, *cells in zip(*columns, strict=True)}
