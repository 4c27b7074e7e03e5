"""A cine that is exported with its first frame again at the end. The copy takes no time, so it is dropped."""

from dataclasses import replace

import numpy as np

from myocohort.inputs.images.image import Image


def without_last_frame(image: Image, frames: int) -> Image:
    """Of a cine of so many `frames`, or of labels that have them all. Those of the copy go to the first."""
    if len(image.values) != frames:
        return image
    first = image.values[:1] if image.values[0].any() else image.values[-1:]
    return replace(image, values=np.concatenate([first, image.values[1:-1]]))
