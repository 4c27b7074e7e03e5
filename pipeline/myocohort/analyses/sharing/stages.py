"""The stages `<group>_pooled`, which copy each pooled subject's values from its share into the store."""

from functools import partial
from typing import Annotated

import numpy as np

from myocohort.analyses.sharing.upgrading import SharedParts, parts_to_upgrade, upgrade_of
from myocohort.analyses.sharing.variables import SHARED
from myocohort.arrays import Values
from myocohort.errors import InputError
from myocohort.inputs.share.file import SharedResult
from myocohort.inputs.share.manifest import Part
from myocohort.inputs.subject import Subject
from myocohort.stages.arguments import Derived
from myocohort.stages.declaring import subject_stage
from myocohort.stages.stage import SubjectStage
from myocohort.store.migration.corrections import VERSION

_ROUTES = ("endocardium", "wall", "cine")
_LARGEST = 1e12


def _shared(part: Part, subject: Subject) -> SharedResult | None:
    if (pooled := subject.pooled) is None:
        return None
    if cause := dict[str, str](**pooled.row.set_aside).get(part):
        raise InputError(
            f"{part}: it was set aside at its site ({cause}).", "`myocohort status` there says why.", cause
        )
    return pooled.share.result(pooled.place, part) if part in pooled.row.results else None


def _pooling(part: Part) -> SubjectStage:
    @subject_stage(
        name=f"{part}_pooled", analysis=part, version=(1, VERSION), label=f"Pooling {part}", screening=True
    )
    def pooled(
        shared: Annotated[SharedResult, Derived(partial(_shared, part))],
        earlier: Annotated[SharedParts | None, Derived(parts_to_upgrade)],
    ) -> Values:
        return unpack(part, shared, earlier)

    return pooled


def unpack(part: Part, result: SharedResult, earlier: SharedParts | None) -> Values:
    """Curves lose the padding that they had for the site's longest sequence."""
    values = dict(result.read())
    if any((np.abs(values[name]) > _LARGEST).any() for name in result.layout if part != "quality"):
        raise _impossible(part, "a value is infinite or huge")
    if part == "quality":
        return values
    frames = values["frames"]
    curves = [each.name for each in SHARED[part] if each.dims[-1] == "frame" and each.name in values]
    if frames not in range(2, values[curves[0]].shape[-1] + 1):
        raise _impossible(part, "the number of frames does not fit the curves")
    if any(values[name] not in range(int(frames)) for name in ("ed_frame", "es_frame")):
        raise _impossible(part, "end-diastole or end-systole is not among the frames")
    if part == "motion" and (values["route"] not in _ROUTES or abs(values["peak_phase"] - 0.5) >= 0.5):
        raise _impossible(part, "the route or the time of the peak cannot be")
    if earlier:
        changed = upgrade_of([earlier]).changed[part].isel(subject=0, missing_dims="ignore")
        values |= {
            str(name): np.array(each.item()) if each.dtype == object else each.values
            for name, each in changed.items()
        }
        frames = values["frames"]
    values = {each.name: values[each.name] for each in SHARED[part] if each.name in values}
    return {**values, **{name: values[name][..., : int(frames)] for name in curves}, "frames": int(frames)}


def _impossible(part: Part, why: str) -> InputError:
    return InputError(f"{part}: in its share, {why}.", "Ask the site to share again.", "unusable share")


STAGES = [_pooling(part) for part in SHARED]
