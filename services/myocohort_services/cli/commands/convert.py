"""`myocohort convert`."""

from typing import Annotated

import typer

from myocohort_services.cli.terminal import JsonOption, print_json, print_table, say

PANEL = "One subject"


def convert(
    exam: Annotated[str, typer.Argument(metavar="EXAM", help="A folder of DICOM.", show_default=False)],
    out: Annotated[str, typer.Argument(metavar="DIR", help="Where to write.", show_default=False)],
    series: Annotated[
        str | None, typer.Option(help="The short axis's series, if several could be: 7, or 7-18.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Write the cines of a DICOM exam as NIfTI, whole and frame by frame, with no text from its headers."""
    from myocohort import location
    from myocohort.inputs.images.conversion import cines_of_exam
    from myocohort.inputs.images.formats import write_volume
    from myocohort.outputs.new_files import local_folder, require_new

    folder = local_folder(out)
    cines = cines_of_exam(location.absolute(exam), series)
    files = {folder / name: image for cine in cines for name, image in cine.files()}
    require_new(files)
    for path, image in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_volume(image, path)
    found = [
        {
            "file": str(folder / f"{cine.name}.nii.gz"),
            "source": cine.series,
            "slices": cine.image.grid.shape[0],
            "frames": len(cine.image.values),
        }
        for cine in cines
    ]
    if as_json:
        print_json({"cines": found, "written": [str(path) for path in files]})
        return
    print_table(list(found[0]), [list(each.values()) for each in found])
    say(f"Segment the files in {folder / 'frames'} into {folder / 'labels'}, where `init` finds them.")
