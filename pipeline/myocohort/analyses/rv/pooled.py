"""The template as shares hold it: writing it into one, and choosing a study's from those that it names."""

from collections import Counter

import numpy as np

from myocohort.analyses.rv.settings import StrainSettings
from myocohort.arrays import Points
from myocohort.errors import InputError, about
from myocohort.fingerprint import fingerprint
from myocohort.geometry.topology import find_rims, pieces, wind_alike
from myocohort.inputs.settings.section import located
from myocohort.inputs.share.file import read_manifest
from myocohort.inputs.share.manifest import FEWEST_IN_SHAPE, Manifest, SharedShape, SharedTemplate
from myocohort.inputs.study import Study
from myocohort.stages.arguments import Objects
from myocohort.store.groups import open_group
from myocohort.strain.mapping.template import Template
from myocohort.strain.regions import Zones
from myocohort.strain.wall import RightWall

ONE_TEMPLATE = "To make them equal, have every site name one share as `template` under [strain]."


def shared_template(study: Study) -> tuple[SharedTemplate, SharedShape | None]:
    """A finished study's template, and its own mean shape, which is the template's unless that was named.

    Only one mean of the site's subjects is given: the difference of two could be one person's heart.
    """
    stored, rv = (open_group(study.store, name, chunks=None) for name in ("rv_template", "rv"))
    counted = set(rv["subject"].values[rv["in_mean"].values & rv["has_maps"].values])
    voters = counted & set(stored["member"].values[~stored["mapped"].values])
    shape = own = _shape(stored["mean_shape"].values, len(voters)) or _shape(
        rv["mean_shape"].values, len(counted)
    )
    if (named := named_template(study)) and named.shape:
        shape = _shape(stored["mean_shape"].values, named.shape.people)
    anatomy = {name: stored[name].values.tolist() for name in SharedTemplate.model_fields if name != "shape"}
    return SharedTemplate(**anatomy, shape=shape), own


def _shape(points: Points, people: int) -> SharedShape | None:
    return SharedShape(people=people, points=points.tolist()) if people >= FEWEST_IN_SHAPE else None


def named_template(study: Study) -> SharedTemplate | None:
    """That of `[strain] template`."""
    if (typed := study.settings.of(StrainSettings).template) is None:
        return None
    with about("[strain] template"):
        file = located(study.folder, typed)
        template = read_manifest(file).template
        if template is None or template.shape is None:
            raise InputError(
                f"{file} holds no mean shape of the right ventricle, which takes {FEWEST_IN_SHAPE} people.",
                "Name the share of a larger site.",
                "no template",
            )
        template_of(template)
    return template


def given_template(study: Study, rv_prepare: Objects | None, rv_pooled: Objects | None) -> Template | None:
    """The named one, else that which pooled sites named, else that of most subjects. None is the table's own.

    If there is no table and no shared shape, it has only landmarks and zones, and nobody has maps.
    """
    if named := named_template(study):
        return template_of(named)
    offers = [(share.manifest, each) for share in study.pool if (each := share.manifest.template)]
    if not offers:
        return None
    sizes = Counter[str]()
    for manifest, template in offers:
        sizes[_anatomy(template)] += sum("rv" in row.results for row in manifest.subjects)

    def rank(offer: tuple[Manifest, SharedTemplate]) -> tuple[bool, bool, int, str]:
        shape, anatomy = offer[1].shape, _anatomy(offer[1])
        return shape is not None, shape != offer[0].mean_shape, sizes[anatomy], anatomy

    best, settings = max(offers, key=rank), study.settings.of(StrainSettings)
    (has_shape, was_named, size, _), own = rank(best), len(rv_prepare or ())
    if own and (
        settings.apex is not None or settings.zones or not has_shape or (own > size and not was_named)
    ):
        return None
    return template_of(best[1])


def require_same_zones(theirs: Template, ours: Template) -> None:
    if theirs.zones.names != ours.zones.names or (theirs.zones.septal != ours.zones.septal).any():
        raise InputError(
            f"its right ventricles have the zones {', '.join(theirs.zones.names)}. The study has others, or "
            "counts others as septum.",
            ONE_TEMPLATE,
            "settings differ",
        )


def _anatomy(template: SharedTemplate) -> str:
    """The same for the same points, landmarks and zones."""
    return fingerprint(template.model_dump(exclude={"shape", "uncropped_point"}))


def template_of(shared: SharedTemplate) -> Template:
    """Its shape is NaN if the share holds none."""
    triangles, rims = np.array(shared.triangles), (shared.tricuspid_rim, shared.pulmonary_rim)
    if (
        len(set(pieces(triangles))) > 1
        or not np.array_equal(wind_alike(triangles), triangles)
        or {frozenset(rim.tolist()) for rim in find_rims(triangles)} != set(map(frozenset, rims))
    ):
        raise InputError("Its template is no wall with two valves.", "Ask for it again.", "unusable share")
    wall = RightWall(np.array(shared.uncropped_point), triangles, shared.apex, *map(np.array, rims))
    zones = Zones(
        tuple(shared.zone), np.array(shared.septal), np.array(shared.point_zone), shared.zone_source
    )
    shape = np.array(shared.shape.points) if shared.shape else np.full((len(wall.kept), 3), np.nan)
    return Template(wall, zones, shape)
