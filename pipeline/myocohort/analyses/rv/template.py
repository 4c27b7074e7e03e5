"""The cohort's template: one mesh, its mean shape, and the landmarks and zones on that."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Annotated

import numpy as np

from myocohort.analyses.rv.mapped import map_mesh
from myocohort.analyses.rv.mean_shape import cohort_mean
from myocohort.analyses.rv.meshes import SharedMesh, candidates, find_meshes, people_of
from myocohort.analyses.rv.pooled import given_template
from myocohort.analyses.rv.settings import StrainSettings
from myocohort.analyses.rv.stored_template import membership, template_variables
from myocohort.analyses.rv.variables import RV_TEMPLATE
from myocohort.arrays import Points, Values
from myocohort.errors import InputError
from myocohort.geometry.procrustes import mean_shape
from myocohort.stages.arguments import Derived, Objects, Subjects, counted_among
from myocohort.stages.declaring import stage
from myocohort.stages.engine import Engine
from myocohort.stages.stage import SetAside, StageNotes
from myocohort.store.objects import Result
from myocohort.store.writing import GroupWriter
from myocohort.strain.directions import DEFINITIONS
from myocohort.strain.labels import labelled_zones
from myocohort.strain.mapping.correspondence import mirrored_heart
from myocohort.strain.mapping.template import Template, make_template
from myocohort.strain.ventricle import Landmarks

# A mesh of fewer subjects than the first has its shape averaged with up to so many other meshes.
_FEWEST_IN_SHAPE, _MOST_BORROWED = 5, 20


def _voters(subjects: Subjects, rv_prepare: Objects | None, rv_pooled: Objects | None) -> list[str]:
    return sorted(each.name for each in counted_among(subjects, rv_prepare))


def _landmarks_and_zones(settings: StrainSettings) -> StrainSettings:
    return settings.model_copy(update={"harmonise": False, "template": None})


@stage(writes=RV_TEMPLATE, analysis="rv", version=(2, tuple(DEFINITIONS)), screening=True)
def rv_template(
    rv_prepare: Objects | None,
    voters: Annotated[Sequence[str], Derived(_voters)],
    people: Annotated[Mapping[str, str], Derived(people_of)],
    settings: Annotated[StrainSettings, Derived(_landmarks_and_zones)],
    given: Annotated[Template | None, Derived(given_template)],
    rv_pooled: Objects | None,
    engine: Engine,
    writer: GroupWriter,
) -> StageNotes:
    """With a `given` template nothing is voted on: every mesh is mapped to that."""
    results = rv_prepare or {}
    meshes = find_meshes(engine, results, voters) if results else []
    if given is not None:
        members = membership(meshes, None, people) if meshes else {}
        writer.write({**template_variables(given), **members, "uncropped_point": given.wall.kept})
        return StageNotes()
    faults: dict[str, InputError] = {}
    numbered = bool(settings.tricuspid or settings.zones) or settings.apex is not None
    for mesh in candidates(meshes, by_name=numbered):
        others = [each for each in meshes if each is not mesh]
        try:
            variables = _template_of(mesh, others, results, settings, engine)
        except InputError as error:
            if error.cause == "unusable zones" or _blames(settings, mesh):
                raise error.at(f"[strain] in the study file, on subject {mesh.example}") from None
            faults |= dict.fromkeys(mesh.members, error.at("rv"))
        else:
            writer.write({**variables, **membership(meshes, mesh, people)})
            images = [each for each in others if each.traits.digest == mesh.traits.digest]
            faults |= {name: mirrored_heart().at("rv") for each in images for name in each.members}
            break
    else:
        lone = InputError("rv: it repeats no reading that can be analysed.", "", "no template")
        faults = {name: faults.get(name, lone) for name in results}
    return StageNotes([SetAside.of(name, "rv", fault) for name, fault in faults.items()])


def _blames(settings: StrainSettings, mesh: SharedMesh) -> bool:
    """Whether it is for the study file's landmarks that a mesh gives no template."""
    return bool(settings.tricuspid) or (settings.apex is not None and mesh.traits.side != 0)


def _template_of(
    mesh: SharedMesh,
    others: Sequence[SharedMesh],
    results: Mapping[str, Result],
    settings: StrainSettings,
    engine: Engine,
) -> Values:
    example = results[mesh.example].load("triangles", "point_of", "file_point")
    labelled = partial(labelled_zones, settings.zones, settings.septal_zones, example["point_of"])
    averaged = partial(_less_individual, len(mesh.voters), others, results)
    template = make_template(
        example,
        Landmarks(settings.apex, settings.tricuspid, settings.pulmonary),
        lambda kept: cohort_mean(engine, [partial(each.shape, kept) for each in mesh.surfaces(results)]),
        labelled if settings.zones else None,
        averaged if others and len(mesh.voters) < _FEWEST_IN_SHAPE else None,
    )
    kept = template.wall.kept
    return {
        **template_variables(template),
        "file_point": example["file_point"][kept],
        "uncropped_point": kept,
    }


def _less_individual(
    weight: int, others: Sequence[SharedMesh], results: Mapping[str, Result], template: Template
) -> Points:
    """The mean of a template's shape and of other meshes mapped to it, so that no one heart decides."""
    shapes = [template.shape] * weight
    for mesh in [each for each in others if each.voters][:_MOST_BORROWED]:
        with suppress(InputError):
            mapped, shape = map_mesh(template, results[mesh.example], mesh.surfaces(results), Landmarks())
            if mapped.has_maps:
                shapes += [mapped.on_template(shape)] * len(mesh.voters)
    return mean_shape(np.array(shapes))
