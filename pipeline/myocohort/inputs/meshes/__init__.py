"""Reading and writing surface meshes.

The readers are our own because one bad file must not end a worker or pass for a good one: VTK's give a
part of a truncated file as if it were the whole, allocate whatever a header claims, and can crash.
"""

import posixpath
from collections.abc import Callable

from myocohort.errors import InputError
from myocohort.inputs.limits import MOST_MESH_BYTES, require_within
from myocohort.inputs.meshes.cells import Mesh, damaged
from myocohort.inputs.meshes.legacy_vtk import read_legacy_vtk
from myocohort.inputs.meshes.obj import read_obj
from myocohort.inputs.meshes.ply import read_ply
from myocohort.inputs.meshes.ucd import read_ucd
from myocohort.inputs.meshes.vtk_xml import read_vtk_xml

__all__ = ["Mesh", "is_mesh", "read_mesh", "require_readable"]

_READERS: dict[str, Callable[[bytes], Mesh]] = {
    ".vtk": read_legacy_vtk,
    ".vtp": read_vtk_xml,
    ".vtu": read_vtk_xml,
    ".obj": read_obj,
    ".ply": read_ply,
    ".ucd": read_ucd,
    ".inp": read_ucd,
    ".avs": read_ucd,
}
_OTHER_FORMAT = f"Export the tracked meshes in one of these formats: {', '.join(_READERS)}."


def is_mesh(name: str) -> bool:
    """Whether a file's name is that of a mesh. Hidden files, such as macOS's `._rv_0.vtk`, are not."""
    return _suffix(name) in _READERS and not name.startswith(".")


def require_readable(name: str, size: int) -> None:
    """Refuse what the name and the size alone rule out."""
    suffix = _suffix(name)
    if suffix == ".stl":
        raise InputError(
            "STL has no point numbers, so nothing can be tracked in it.", _OTHER_FORMAT, "STL file"
        )
    if suffix == ".zip":
        raise InputError("this is an archive.", "Unpack it into a folder.", "unknown format")
    if suffix not in _READERS:
        raise InputError("this is not a known mesh format.", _OTHER_FORMAT, "unknown format")
    if size == 0:
        raise InputError("the file is empty.", "Copy or export it again.", "empty file")
    require_within(size, MOST_MESH_BYTES, "bytes", "Export a coarser surface.")


def read_mesh(content: bytes, name: str) -> Mesh:
    """One surface, with the file's own points in their order and units. `name` gives the format."""
    require_readable(name, len(content))
    try:
        return _READERS[_suffix(name)](content.removeprefix(b"\xef\xbb\xbf"))
    except InputError:
        raise
    except (ValueError, LookupError, OverflowError):
        raise damaged(f"it does not follow the {_suffix(name)} format") from None


def _suffix(name: str) -> str:
    return posixpath.splitext(name)[1].lower()
