"""`myocohort segment`."""

from pathlib import Path
from typing import Annotated

import typer

from myocohort.errors import InputError, about
from myocohort_services.cli.terminal import JsonOption, print_json, say

PANEL = "One subject"

_ENDINGS = (".nii.gz", ".nii", ".nrrd", ".mha")


def segment(
    cine: Annotated[
        str,
        typer.Argument(
            metavar="CINE", help="A short-axis cine: a 4D image, or a folder of DICOM.", show_default=False
        ),
    ],
    file: Annotated[
        str,
        typer.Argument(
            metavar="FILE", help="The labels to write, such as labels.nii.gz.", show_default=False
        ),
    ],
    series: Annotated[
        str | None, typer.Option(help="The DICOM series: 7, or 7-18 with one to a slice.")
    ] = None,
    ed_frame: Annotated[
        int | None, typer.Option(min=0, help="End-diastole, from zero. Default: the widest cavity.")
    ] = None,
    segmenter: Annotated[
        str | None, typer.Option(metavar="FILE", help="An ONNX network of your own.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Find the contours at end-diastole: 1 cavity, 2 wall, 3 right ventricle. Other frames stay empty."""
    from myocohort import location
    from myocohort.inputs.images.files import find_image
    from myocohort.inputs.images.formats import write_volume
    from myocohort.inputs.images.segmenter import Segmenter
    from myocohort.inputs.images.subject_images import short_axis
    from myocohort.outputs.new_files import require_new

    target = location.absolute(file)
    if location.is_remote(target) or not target.endswith(_ENDINGS):
        raise InputError(
            f"{file} cannot be written.", f"Name a file on a disk that ends in {', '.join(_ENDINGS)}."
        )
    require_new([Path(target)])
    network = Segmenter.find(segmenter and location.absolute(segmenter))
    passes, _ = short_axis(find_image(location.absolute(cine)), None, series, views=False)
    with about(cine):
        labels = network.labels(passes[0], ed_frame)
    Path(target).parent.mkdir(parents=True, exist_ok=True)
    write_volume(labels, Path(target))
    frame = int(labels.values.any(axis=(1, 2, 3)).argmax())
    if as_json:
        print_json({"ed_frame": frame, "segmenter": network.name, "written": [target]})
    else:
        say(f"End-diastole is frame {frame}, counting from zero. Written: {target}")
