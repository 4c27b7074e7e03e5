"""Reading and writing surface meshes.

The usual formats have readers of our own, because one bad file must not end a worker or pass for a good one:
VTK's give a part of a truncated file as if it were the whole, allocate whatever a header claims, and can
crash. Each reader says what meshio gets wrong in its format. meshio reads the other formats.
"""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from myocohort.errors import InputError, about
from myocohort.inputs.file_digests import InputFile
from myocohort.inputs.limits import MOST_FRAMES, MOST_MESH_BYTES, require_within
from myocohort.inputs.meshes.cells import FileMesh, damaged
from myocohort.inputs.meshes.legacy_vtk import read_legacy_vtk
from myocohort.inputs.meshes.obj import read_obj
from myocohort.inputs.meshes.other_formats import SHARED_SUFFIXES, SUFFIXES, read_with_meshio
from myocohort.inputs.meshes.ply import read_ply
from myocohort.inputs.meshes.ucd import read_ucd
from myocohort.inputs.meshes.vtk_xml import read_vtk_xml
from myocohort.location import Entry

__all__ = ["FileMesh", "is_mesh", "meshes_among", "read_frames", "read_mesh", "require_readable"]

_File = TypeVar("_File", Entry, InputFile)
_READERS: dict[str, Callable[[bytes], FileMesh]] = {
    ".vtk": read_legacy_vtk,
    ".vtp": read_vtk_xml,
    ".vtu": read_vtk_xml,
    ".obj": read_obj,
    ".ply": read_ply,
    ".ucd": read_ucd,
    ".inp": read_ucd,
    ".avs": read_ucd,
}
_KNOWN = (*_READERS, *SUFFIXES, *SHARED_SUFFIXES)
_OTHER_FORMAT = f"Export the tracked meshes in a format such as {', '.join(_KNOWN[:12])}."


def is_mesh(name: str) -> bool:
    """Whether a file's name is that of a mesh. Hidden files, such as macOS's `._rv_0.vtk`, are not."""
    return _is_one_of(name, (*_READERS, *SUFFIXES))


def meshes_among(entries: Sequence[_File]) -> list[_File]:
    """The meshes of a folder. A solver's `.msh` or `.dat` beside frames in a usual format is passed over."""
    for suffixes in (tuple(_READERS), SUFFIXES, SHARED_SUFFIXES):
        if found := [entry for entry in entries if _is_one_of(entry.name, suffixes)]:
            return found
    return []


def require_readable(name: str, size: int) -> None:
    """Refuse what the name and the size alone rule out."""
    suffix = _suffix(name)
    if suffix == ".stl":
        raise InputError(
            "STL has no point numbers, so nothing can be tracked in it.", _OTHER_FORMAT, "STL file"
        )
    if suffix == ".zip":
        raise InputError("this is an archive.", "Unpack it into a folder.", "unknown format")
    if not name.lower().endswith(_KNOWN):
        raise InputError("this is not a known mesh format.", _OTHER_FORMAT, "unknown format")
    if size == 0:
        raise InputError("the file is empty.", "Copy or export it again.", "empty file")
    require_within(size, MOST_MESH_BYTES, "bytes", "Export a coarser surface.")


def read_frames(files: Sequence[InputFile]) -> Iterator[tuple[InputFile, FileMesh]]:
    """Each frame with its file, from what `find_frames` gives: the meshes, then their side files."""
    meshes = meshes_among(files)
    # Abaqus shares `.inp` with AVS, and begins with a keyword.
    is_abaqus = _suffix(meshes[0].name) == ".inp" and meshes[0].read().lstrip().startswith(b"*")
    if is_abaqus or any(_suffix(file.name) not in _READERS for file in meshes):
        contents = read_with_meshio(meshes, files[len(meshes) :])
    else:
        contents = ([read_mesh(file.read(), file.name)] for file in meshes)
    for place, file in enumerate(meshes):
        with about(f"frame {place} ({file.location})" if meshes[1:] else file.location):
            frames = next(contents)
            require_within(len(frames), MOST_FRAMES, "frames", "Export a single beat.")
            if frames[1:] and meshes[1:]:
                raise InputError("it holds a whole sequence.", "Name this file alone.", "several sequences")
        yield from ((file, mesh) for mesh in frames)


def read_mesh(content: bytes, name: str) -> FileMesh:
    """One surface in a usual format, with the file's own points in their order and units."""
    require_readable(name, len(content))
    try:
        return _READERS[_suffix(name)](content.removeprefix(b"\xef\xbb\xbf"))
    except InputError:
        raise
    except (ValueError, LookupError, OverflowError):
        raise damaged(f"it does not follow the {_suffix(name)} format") from None


def _is_one_of(name: str, suffixes: tuple[str, ...]) -> bool:
    return name.lower().endswith(suffixes) and not name.startswith(".")


def _suffix(name: str) -> str:
    return posixpath.splitext(name)[1].lower()
