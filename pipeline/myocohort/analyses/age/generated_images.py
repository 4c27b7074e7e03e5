"""A subject's image, moved as the age model expects."""

import numpy as np

from myocohort.analyses.age.stored_models import Model, volume_of
from myocohort.analyses.lv.beating import typical_subject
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
    from myocohort.analyses.cine.generated import generated_frames
    from myocohort.analyses.cine.pictures import png_bytes

    panels, lenders = [], []
    for model in models:
        imaged = model.members.rows[has_image[model.members.rows]]
        lenders.append(typical_subject(results["motion"].dataset, results.names(imaged)))
        values = model("response_mean") + model("response_sd") * np.array([-2, 0, 2])
        values = np.maximum(values, 0) if model.response == "age" else values
        volume = volume_of(results["motion"].dataset, lenders[-1])
        at_peak = np.moveaxis(model.motion(values, volume)[..., model.peak], 0, -1)
        least, most = model("response_range")
        for value, picture in zip(values, generated_frames(results.store, lenders[-1], at_peak), strict=True):
            title = f"{model.members.label}, {words.number(value, model.digits)} {model.unit}"
            title += "" if least <= value <= most else ", extrapolated"
            panels.append(Picture(title, png_bytes(picture)))
    caption = (
        f"Generated images, not scans: the end-diastolic image of {words.listed(lenders)}, moved to the "
        f"end-systole that the model expects at the mean {models[0].what} and 2 SD either side. Below each "
        "is the same with a grid that was square at end-diastole."
    )
    caption = " ".join([caption, *(model.assumption for model in models)]).strip()
    return [Figure("cine-generated", f"Generated end-systole against {models[0].what}", caption, panels, 3)]
