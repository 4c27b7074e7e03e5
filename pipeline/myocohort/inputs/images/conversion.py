"""A DICOM exam as NIfTI files, for a segmenter or a viewer."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from myocohort.errors import InputError, about
from myocohort.inputs.images import dicom
from myocohort.inputs.images.files import find_image
from myocohort.inputs.images.image import Image, smallest


@dataclass(frozen=True)
class ConvertedCine:
    """`name` is `short_axis`, `long_axis_1` and so on, and `series` says where in the exam it was found."""

    name: str
    series: str
    image: Image

    def files(self, frames: bool) -> Iterator[tuple[str, Image]]:
        """The whole cine and, with `frames`, each under the name that nnU-Net gives a case of one channel."""
        yield f"{self.name}.nii.gz", self.image
        start = "frames/" if self.name == "short_axis" else f"long_axis_frames/{self.name}_"
        for number, values in enumerate(self.image.values if frames else ()):
            yield f"{start}frame_{number:03d}_0000.nii.gz", Image(values[None], self.image.grid)


def cines_of_exam(where: str, series: str | None = None) -> list[ConvertedCine]:
    """The short-axis cine, among the stated `series` or all, and the cines across its slices."""
    planes = dicom.planes_in(find_image(where))
    with about(where):
        if not planes:
            raise InputError("there is no DICOM image.", "Name the folder of an exam.", "unknown format")
        stack, views = dicom.cines_in(planes, None, series)
        found = [ConvertedCine("short_axis", dicom.series_of(stack.beats), _smallest(stack.images()[0]))]
    for number, (beat, image) in enumerate(views, 1):
        found.append(ConvertedCine(f"long_axis_{number}", dicom.series_of([beat]), _smallest(image)))
    return found


def _smallest(image: Image) -> Image:
    return replace(image, values=smallest(image.values))
