"""Reading tracked meshes."""

import os
from collections.abc import Sequence
from typing import Literal

from myocohort.arrays import Points, Triangles
from myocohort.errors import InputError
from myocohort.inputs.frame_files import frames_from_paths
from myocohort.inputs.mesh_sequence import read_sequence


def read_meshes(
    paths: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    *,
    units: Literal["mm", "cm", "m"] | None = None,
) -> tuple[Points, Triangles]:
    """Read one tracked surface.

    Parameters
    ----------
    paths
        A file for each frame, or their folder, or a pattern such as `"meshes/rv_*.vtk"`.
    units
        The files' unit of length. By default, millimetres or metres are told from the heart's size.

    Returns
    -------
    points
        (frame, point, 3), in millimetres. Frames go by the numbers in the files' names.
    triangles
        (triangle, 3) point numbers, from zero.

    Examples
    --------
    >>> points, triangles = myocohort.read_meshes("meshes/site-1/sim-0001/rv_*.vtp")
    """
    listed = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not listed:
        raise InputError("`paths` is empty.", "Give a file for each frame, or their folder or pattern.")
    if units not in (None, "mm", "cm", "m"):
        raise InputError(f"`units` is {units!r}.", 'Give "mm", "cm" or "m", or leave it out.')
    sequence = read_sequence(frames_from_paths(listed), units)
    return sequence.points, sequence.triangles
