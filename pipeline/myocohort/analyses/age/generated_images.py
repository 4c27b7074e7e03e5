"""A subject's image, moved as the age model expects."""

from itertools import chain

import numpy as np

from myocohort.analyses.age.stored_models import Model, volume_of
from myocohort.analyses.lv.beating import typical_subject
from myocohort.arrays import FloatArray
from myocohort.outputs import words
from myocohort.outputs.figures.figure import Figure
from myocohort.outputs.figures.parts import Picture
from myocohort.outputs.results import Results

_MOST_MODELS = 2


def generated_figure(results: Results, models: list[Model]) -> list[Figure]:
    """For the first models that have a subject with a cine to lend its image."""
    cine = results.get("cine")
    has_image = cine("kept") & ~results.pooled if cine else np.zeros_like(results.pooled)
    models = [model for model in models if has_image[model.members.rows].any()][:_MOST_MODELS]
    if not models:
        return []
    titles, lenders, motions = [], [], []
    for model in models:
        imaged = model.members.rows[has_image[model.members.rows]]
        lenders.append(typical_subject(results["motion"].dataset, results.names(imaged)))
        values = model("response_mean") + model("response_sd") * np.array([-2, 0, 2])
        values = np.maximum(values, 0) if model.response == "age" else values
        volume = volume_of(results["motion"].dataset, lenders[-1])
        motions.append(np.moveaxis(model.motion(values, volume)[..., model.peak], 0, -1))
        least, most = model("response_range")
        for value in values:
            title = f"{model.members.label}, {words.number(value, model.digits)} {model.unit}"
            titles.append(title if least <= value <= most else f"{title}, extrapolated")
    made = results.for_each(
        "Generating images", _pictures, list(zip(lenders, motions, strict=True)), results.store
    )
    panels = list(map(Picture, titles, chain(*made)))
    caption = (
        f"Generated images, not scans: the end-diastolic image of {words.listed(lenders)}, moved to the "
        f"end-systole that the model expects at the mean {models[0].what} and 2 SD either side. Below each "
        "is the same with a grid that was square at end-diastole."
    )
    caption = " ".join([caption, *(model.assumption for model in models)]).strip()
    return [Figure("cine-generated", f"Generated end-systole against {models[0].what}", caption, panels, 3)]


def _pictures(moved: tuple[str, FloatArray], store: str) -> list[bytes]:
    """Of one subject, in each of the motions."""
    from myocohort.analyses.cine.generated import generated_frames
    from myocohort.analyses.cine.pictures import png_bytes

    return list(map(png_bytes, generated_frames(store, *moved)))
