"""Pooled subjects as rows of the group `rv`, with their maps carried from their site's template."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from myocohort.analyses.rv.meshes import mesh_source, people_of
from myocohort.analyses.rv.pooled import ONE_TEMPLATE, require_same_zones, template_of
from myocohort.analyses.rv.variables import RV
from myocohort.arrays import FloatArray, Points, Values
from myocohort.errors import InputError, about
from myocohort.geometry.measures import point_areas
from myocohort.geometry.procrustes import align, settle_mean
from myocohort.inputs.share.file import Share
from myocohort.inputs.subject import Subject
from myocohort.stages.stage import LeftOut
from myocohort.store.groups import open_unchecked
from myocohort.store.objects import Result
from myocohort.store.writing import GroupWriter
from myocohort.strain.mapping.template import Template, carrier, own_numbers


@dataclass(frozen=True)
class Carriage:
    """From a share's template to the study's: `values` and `areas` are (study's point, share's point).

    Where there is a `fault`, they are None. `note` says what is left unequal.
    """

    values: csr_array | None = None
    areas: csr_array | None = None
    fault: str = ""
    note: str = ""


def carriage(share: Share, target: Template) -> Carriage:
    assert share.manifest.template
    with about(share.location):
        source = template_of(share.manifest.template)
        require_same_zones(source, target)
        same_mesh = own_numbers(target.wall, source.wall.triangles) is not None
    if np.isnan(target.shape).any():
        return _without_maps(share, "no site has enough subjects to share a mean shape")
    if not same_mesh and np.isnan(source.shape).any():
        return _without_maps(share, "its site has another mesh, and too few subjects to share a mean shape")
    try:
        values = areas = carrier(source, target)
    except InputError:
        return _without_maps(share, "its site's template could not be mapped to the study's")
    weights = point_areas(target.shape, target.wall.triangles)
    if not same_mesh:
        areas = csr_array(values * weights[:, None] / point_areas(source.shape, source.wall.triangles))
    return Carriage(values, areas, note=_differences(share, source, target, values, weights, same_mesh))


def _without_maps(share: Share, fault: str) -> Carriage:
    note = (
        f"The right ventricles of the share {share.stem} have no maps, because {fault}. "
        f"Their regional strain is in zones of their own. {ONE_TEMPLATE}"
    )
    return Carriage(fault=fault, note=note)


def _differences(
    share: Share, source: Template, target: Template, values: csr_array, weights: FloatArray, same_mesh: bool
) -> str:
    zones = (values @ np.eye(len(source.zones.names))[source.zones.point_zone]).argmax(axis=1)
    unequal = weights[zones != target.zones.point_zone].sum() / weights.sum()
    if same_mesh:
        apex = target.shape[values[:, [source.wall.apex]].toarray().argmax()] - target.shape[target.wall.apex]
    else:
        apex = source.shape[source.wall.apex] - (values @ source.shape)[target.wall.apex]
    said = [] if same_mesh else ["Its maps are interpolated from another mesh."]
    if apex.any():
        said.append(
            f"Its apex is {np.linalg.norm(apex):.1f} mm from the study's, and longitudinal and "
            "circumferential strain keep the site's."
        )
    if unequal:
        said.append(
            f"Its zones differ on {100 * unequal:.1f} % of the wall, and regional strain keeps the site's."
        )
    start = f"The share {share.stem} was measured on a template of its own."
    return (
        " ".join([start, *said, "Volumes and global area strain are not affected.", ONE_TEMPLATE])
        if said
        else ""
    )


def pooled_row(result: Result, way: Carriage) -> Values:
    values = dict(result.load())
    maps, areas = values.pop("strain_es"), values.pop("point_area")
    if not values["has_maps"]:
        return values
    if way.values is None or way.areas is None:
        return {**values, "has_maps": False, "mapping_fault": way.fault}
    carried = way.areas @ areas.astype(np.float64)
    return values | {
        "strain_es": (way.values @ maps.reshape(-1, len(areas)).T).T.reshape(*maps.shape[:-1], -1),
        "point_area": carried * areas.sum(dtype=np.float64) / carried.sum(),
    }


def pooled_mean_shape(own: Points, people: int, ways: Mapping[Share, Carriage]) -> Points:
    """The mean of the sites' mean shapes and the `own` one, by their numbers of people."""
    shapes, weights = [own], [people]
    for share, way in ways.items():
        if (mean := share.manifest.mean_shape) and way.values is not None:
            shapes.append(way.values @ np.array(mean.points))
            weights.append(mean.people)
    if len(shapes) == 1:
        return own
    return settle_mean(own, lambda target: np.average(align(np.array(shapes), target), 0, weights))


def reconcile(
    writer: GroupWriter, subjects: Sequence[Subject], ways: Mapping[Share, Carriage]
) -> list[LeftOut]:
    """Name the meshes' sources over all sites, and say what differs from one run of them all."""
    rv = open_unchecked(writer.store, RV.name, chunks=None)
    meshes, mapped = rv["mesh_name"].values.tolist(), rv["mapping_misfit"].notnull().values
    # A mesh may be one person's at each site.
    owners: dict[str, set[str]] = {}
    for mesh, person in zip(meshes, people_of(subjects).values(), strict=True):
        owners.setdefault(mesh, set()).add(person)
    writer.write({"mesh_source": [mesh_source(mesh, owners[mesh]) for mesh in meshes]})
    sites: dict[str, set[Share | None]] = {}
    for row in np.flatnonzero(mapped).tolist():
        sites.setdefault(meshes[row], set()).add(pooled.share if (pooled := subjects[row].pooled) else None)
    notes = [way.note for way in ways.values() if way.note] + [
        f"Each site mapped the mesh of {mesh} to the template by its own subjects' mean shape, so its apex "
        "and zones can differ a little between sites. Volumes and global area strain are not affected."
        for mesh in sorted(sites)
        if len(sites[mesh]) > 1
    ]
    return [LeftOut("pool", note) for note in notes]
