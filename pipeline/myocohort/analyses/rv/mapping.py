"""The stage `rv_mapping`: each other mesh is mapped to the template, once for all who have it."""

from collections.abc import Callable, Sequence
from functools import cache, partial

from myocohort.analyses.rv.mapped import mapping_object, surface_of
from myocohort.analyses.rv.settings import StrainSettings
from myocohort.analyses.rv.stored_template import read_members, read_template
from myocohort.fingerprint import fingerprint
from myocohort.inputs.subject import Subject
from myocohort.stages.engine import Task
from myocohort.stages.stage import Job, Run, SubjectStage
from myocohort.strain.mapping.template import MappedWall
from myocohort.strain.ventricle import Landmarks

_METHOD = 2


def plan(run: Run, known: Sequence[MappedWall] = ()) -> Callable[[Subject], Job | None]:
    """`known` are meshes that another study has mapped to the same template."""
    jobs = cache(partial(_jobs, run, known))
    prepared = run.results.get("rv_prepare", {})
    return lambda subject: jobs().get(subject.name) if subject.name in prepared else None


def _jobs(run: Run, known: Sequence[MappedWall]) -> dict[str, Job]:
    """The subjects of one mesh have the same job, and so share one task and one object."""
    members, prepared = read_members(run.study.store), run.results["rv_prepare"]
    meshes: dict[str, list[str]] = {}
    for name, member in members.items():
        if member.mapped:
            meshes.setdefault(member.example, []).append(name)
    if not meshes:
        return {}
    template, voters = read_template(run.study.store), {each.name for each in run.modelled("rv_prepare")}
    common = {"method": _METHOD, "template": template.digest, "known meshes": fingerprint(known)}
    jobs: dict[str, Job] = {}
    # The study file's valves are points of the commonest mesh, which is here only if the template was given.
    settings, given = run.study.settings.of(StrainSettings), all(each.mapped for each in members.values())
    named = max(meshes, key=lambda example: len(meshes[example])) if given else None
    for example, names in meshes.items():
        surfaces = [
            surface_of(name, members[name], run) for name in [n for n in names if n in voters] or names
        ]
        keys = fingerprint(prepared[example].key, [each.prepared.key for each in surfaces])
        valves = Landmarks(None, settings.tricuspid, settings.pulmonary) if example == named else Landmarks()
        task = Task(mapping_object, (template, prepared[example], surfaces, valves, known))
        jobs |= dict.fromkeys(names, Job(common | {"surfaces of its mesh": keys, "valves": valves}, task))
    return jobs


STAGE = SubjectStage(
    "rv_mapping", "rv", ("rv_prepare", "rv_template"), plan, screening=True, label="Mapping right ventricles"
)
