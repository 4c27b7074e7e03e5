"""The beating heart at given ages, written from the store alone."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict

import numpy as np

from myocohort.analyses.age.stored_models import assumed_shortening, model_named, volume_of
from myocohort.analyses.lv.beating import stored_ventricle, typical_subject, with_anatomy
from myocohort.arrays import FloatArray
from myocohort.errors import InputError
from myocohort.motion.timing import PHASES, TIMES
from myocohort.outputs.new_files import local_folder, path_part, require_new
from myocohort.outputs.series import series_paths, write_series
from myocohort.regression.analysis.trajectory import motion_at
from myocohort.store.groups import open_group


class GeneratedHeart(TypedDict):
    """One group's motion at one age, on one subject's anatomy. `files` are those to open."""

    group: str
    subject: str
    age: float
    outside_range: bool
    files: list[str]


class Generated(TypedDict):
    response: str
    generated: list[GeneratedHeart]
    cautions: list[str]


def generate(
    store: str, folder: str, ages: Sequence[float] = (), group: str | None = None, subject: str | None = None
) -> Generated:
    """Write a folder for each age and group, and say what was written and what to beware of.

    The ages default to each group's mean and 2 SD either side. The groups default to all of them, or to the
    subject's own, and the subject to a typical one of each group. A study that models other columns than
    age has its first response in age's place.
    """
    target = local_folder(folder)
    model, motion = (open_group(store, name, chunks=None) for name in ("age", "motion"))
    responses = list(model["response"].values)
    response = "age" if "age" in responses else str(responses[0])
    if wrong := [
        age for age in ages if not math.isfinite(age) or (response == "age" and not 0 <= age <= 130)
    ]:
        raise InputError(f"{wrong[0]:g} is not a possible {response}.", "Give another.", "impossible age")
    routes = motion["route"].to_series()
    if subject is not None and not routes.get(subject):
        raise InputError(
            f"The store holds no motion of a subject called {subject!r}.",
            "Name one as the table does; `myocohort status` lists those that were set aside.",
            "unknown subject",
        )

    if not (lenders := with_anatomy(motion, routes.index if subject is None else [subject])):
        raise InputError(
            "A pooled subject has no mesh or image here that could be moved.",
            "Give the study a table with at least one left ventricle of your own, and use that.",
            "no anatomy",
        )

    hearts, cautions, models = [], [], model["subject_model"].to_series()
    names, wanted = model["model"].values.tolist(), group or (models.get(subject) if subject else None)
    for name in [model_named(wanted, names)] if wanted else names:
        line, members = model.sel(model=name), list(models.index[models == name])
        facts = line.sel(response=response)
        spread = float(facts["response_mean"]) + float(facts["response_sd"]) * np.array([-2, 0, 2])
        usual = np.maximum(spread.round(1), 0) if response == "age" else spread
        values = list(dict.fromkeys(float(f"{value:g}") for value in ages or usual))
        shown = subject or typical_subject(motion, with_anatomy(motion, members) or lenders)
        least, most = facts["response_range"].values.tolist()
        walls_only = bool((routes[members] != "endocardium").all())
        motions = motion_at(line, values, volume_of(motion, shown), response)
        for value, polyaffine in zip(values, motions, strict=True):
            outside = not least <= value <= most
            heart = GeneratedHeart(group=name, subject=shown, age=value, outside_range=outside, files=[])
            path = target / f"{path_part(name)}_{path_part(shown)}_{path_part(response)}_{value:g}"
            hearts.append((heart, path, polyaffine, walls_only))
            if outside:
                cautions.append(
                    f"Group {name}: {response} {value:g} is outside the cohort's range, "
                    f"{least:g} to {most:g}, so its motion is extrapolated."
                )
        if assumed := int(line["assumed_shortening"]):
            cautions.append(f"Group {name}: {assumed_shortening(assumed, len(members))}")
        if not facts["beats_baseline"]:
            cautions.append(
                f"Group {name}: the model does not predict {response} better than the mean does, so the "
                "differences between these hearts may be noise."
            )
    require_new(path for _, path, *_ in hearts)
    for heart, path, polyaffine, walls_only in hearts:
        files = _write(store, heart["subject"], routes[heart["subject"]], polyaffine, walls_only, path)
        heart["files"] = [str(file) for file in files]
    return {"response": response, "generated": [heart for heart, *_ in hearts], "cautions": cautions}


def _write(
    store: str, subject: str, route: str, polyaffine: FloatArray, walls_only: bool, folder: Path
) -> list[Path]:
    """Gives the files to open."""
    if route == "cine":
        from myocohort.analyses.cine.generated import write_generated

        folder.mkdir(parents=True)
        return write_generated(store, subject, polyaffine, folder, "lv")
    ventricle = stored_ventricle(store, subject, endocardium_only=not walls_only)
    fields = {"segment": ventricle.segment, "face": ventricle.face}
    paths, moved = series_paths(folder, "lv", TIMES), ventricle.beating(polyaffine)
    write_series(paths, ventricle.points, moved, ventricle.triangles, lambda _: fields, PHASES.tolist())
    return paths[:1]
