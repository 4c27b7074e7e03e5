"""The files of one subject's cine exam, and what is stated about them."""

from collections.abc import Sequence
from dataclasses import dataclass

from myocohort.errors import InputError, about
from myocohort.inputs.file_digests import InputFile
from myocohort.inputs.frame_files import find_frames
from myocohort.inputs.images import split_files, subject_images
from myocohort.inputs.images.cine import Cine
from myocohort.inputs.images.files import ImageFiles, find_image
from myocohort.inputs.images.image import Image
from myocohort.inputs.images.segmenter import Segmenter, labelled_cine
from myocohort.inputs.mesh_sequence import read_sequence
from myocohort.inputs.subject import CineChoices
from myocohort.motion.cine.landmarks import labelled_frame

Direction = tuple[float, float, float]


@dataclass(frozen=True)
class ImageInputs:
    """`septum` is a direction in RAS, and `right` a right ventricle of the same acquisition."""

    cine: ImageFiles
    labels: ImageFiles | Segmenter
    choices: CineChoices
    ed_frame: int | None = None
    septum: Direction | None = None
    right: tuple[InputFile, ...] = ()
    units: str | None = None
    es_labels: ImageFiles | None = None
    es_frame: int | None = None
    long_axis: ImageFiles | None = None
    long_axis_labels: ImageFiles | None = None
    accept: bool = False

    @classmethod
    def find(
        cls,
        cine: str,
        labels: str | Segmenter,
        choices: CineChoices,
        ed_frame: int | None = None,
        septum: Direction | str | None = None,
        units: str | None = None,
        *,
        es_labels: str | None = None,
        es_frame: int | None = None,
        long_axis: str | Sequence[str] | None = None,
        long_axis_labels: str | Sequence[str] | None = None,
        accept: bool = False,
    ) -> "ImageInputs":
        """Each image is a file, a folder or a pattern. `es_frame` is the frame of `es_labels`."""
        moving = find_image(cine)
        drawn = labels if isinstance(labels, Segmenter) else find_image(labels, dicom=False)
        return cls(
            cine=moving,
            labels=drawn,
            choices=choices,
            ed_frame=ed_frame,
            septum=None if isinstance(septum, str) else septum,
            right=find_frames(septum) if isinstance(septum, str) else (),
            units=units if isinstance(septum, str) else None,
            es_labels=find_image(es_labels, dicom=False) if es_labels else None,
            es_frame=es_frame
            if es_labels or (isinstance(drawn, ImageFiles) and len(drawn.parts) == 2)
            else None,
            long_axis=find_image(long_axis) if long_axis else None,
            long_axis_labels=find_image(long_axis_labels, dicom=False) if long_axis_labels else None,
            accept=accept,
        )

    @property
    def files(self) -> tuple[InputFile, ...]:
        images = self.cine, self.labels, self.es_labels, self.long_axis, self.long_axis_labels
        return (*(file for each in images if each for file in each.all_files), *self.right)

    def read(self) -> Cine:
        """Where a DICOM series holds two passes, the cine is the one that the labels fit better."""
        drawn = {} if isinstance(self.labels, Segmenter) else subject_images.short_axis_labels(self.labels)
        grid = next((each.grid for each in drawn.values()), None)
        passes, views = subject_images.short_axis(
            self.cine, grid, self.choices.series, views=not self.long_axis
        )
        frames, es_labels = len(passes[0].values), None
        if frames < 2:
            raise InputError(f"{self.cine.location} has one frame.", "Give the whole cine.", "not a cine")
        if isinstance(self.labels, Segmenter):
            labels: Image | Segmenter = self.labels
            # A slice is acquired again because its first pass was poor.
            passes, blamed = passes[:1], self.cine
        else:
            with about(self.labels.location):
                labels, blamed = split_files.labels_in_frames(drawn, frames), self.labels
        if self.es_labels:
            group = subject_images.short_axis_labels(self.es_labels)
            with about(self.es_labels.location):
                es_labels = split_files.labels_in_frames(group, frames)
        if self.long_axis:
            views = subject_images.long_axes(self.long_axis, grid or passes[0].grid)
        view_labels = (
            subject_images.long_axis_labels(self.long_axis_labels, views, passes[0])
            if self.long_axis_labels
            else []
        )
        right = read_sequence(self.right, self.units).points if self.right else None

        found, faults = [], []
        for moving in passes:
            try:
                found.append(
                    labelled_cine(
                        *(moving, labels, self.choices, self.ed_frame, self.septum, right),
                        es_labels=es_labels,
                        es_frame=self.es_frame,
                        long_axes=views,
                        long_axis_labels=view_labels,
                        accept=self.accept,
                    )
                )
            except InputError as fault:
                faults.append(fault)
        if not found:
            raise faults[0].at(" with ".join(each.location for each in (blamed, self.es_labels) if each))
        return max(found, key=_fit) if found[1:] else found[0]


def _fit(cine: Cine) -> float:
    return float(labelled_frame(cine.stack.cine, cine.stack.ventricle)[1].max())
