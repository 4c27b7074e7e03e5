"""The formats that meshio reads.

It runs in a process of its own, on copies of the files: it needs paths on a disk, prints, exits, and on many
a truncated file never returns.
"""

import os
import pickle
import posixpath
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

from myocohort import location as locations
from myocohort.errors import InputError, RunError, about
from myocohort.inputs.file_digests import InputFile
from myocohort.inputs.meshes import cells
from myocohort.inputs.meshes.cells import FileMesh
from myocohort.scratch import scratch_folder

XDMF = (".xdmf", ".xmf")
SUFFIXES = (
    *XDMF, ".off", ".msh", ".mesh", ".meshb", ".nas", ".bdf", ".fem", ".med", ".h5m", ".hmf", ".mdpa", ".tec",
    ".vol", ".vol.gz", ".post", ".post.gz", ".dato", ".dato.gz",
)  # fmt: skip
SHARED_SUFFIXES = (".dat", ".xml")
"""Tecplot's and DOLFIN's, but most files of such a name are no meshes."""


def side_locations(content: bytes, location: str) -> list[str]:
    """The files in which an XDMF file keeps its arrays."""
    return list(dict.fromkeys(side for _, side, _ in _references(_parsed(content), location)))


def read_with_meshio(meshes: Sequence[InputFile], sides: Sequence[InputFile]) -> Iterator[list[FileMesh]]:
    """The frames in each of `meshes`, in turn. Only an XDMF time series has more than one."""
    with scratch_folder() as folder:
        copies = {side.location.lower(): f"side_{n}" for n, side in enumerate(sides)}
        for side in sides:
            (folder / copies[side.location.lower()]).write_bytes(side.read())
        names = [f"mesh_{n}{''.join(Path(each.name).suffixes[-2:])}" for n, each in enumerate(meshes)]
        for copy, mesh in zip(names, meshes, strict=True):
            (folder / copy).write_bytes(_with_copies(mesh, copies))
        program = Path(__file__).with_name("meshio_process.py")
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        command = [sys.executable, "-P", str(program), *names]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=False)
        if not (folder / "meshes.pickle").exists():
            raise RunError(f"meshio could not be started: {done.stderr.decode(errors='replace')[-500:]}")
        with (folder / "meshes.pickle").open("rb") as file:
            records = [pickle.load(file) if file.peek(1) else "reading it hung or crashed" for _ in meshes]
    for record in records:
        if isinstance(record, str):
            raise InputError(
                f"the file is truncated or damaged, or of a kind that meshio does not read: {record}.",
                "Copy it again, or export a .vtp file for each frame.",
                "truncated or damaged file",
            )
        yield [_surface(*frame) for frame in record]


def _surface(points: NDArray[Any], blocks: list[tuple[str, int, NDArray[Any]]]) -> FileMesh:
    if np.shape(points)[1:] != (3,):
        raise cells.damaged("its points do not have three coordinates")
    cells.require_counts(len(points), sum(len(corners) for *_, corners in blocks))
    triangles = []
    for kind, dimension, corners in blocks:
        if size := {"triangle": 3, "quad": 4}.get(kind):
            sizes = np.full(corners.size // size, size)
            triangles.append(cells.polygon_triangles(sizes, corners.astype(np.int64).ravel()))
        elif dimension > 1:
            raise cells.not_a_surface("a volume mesh" if dimension == 3 else f"a mesh of {kind} cells")
    return cells.surface(points, *triangles)


def _with_copies(mesh: InputFile, copies: dict[str, str]) -> bytes:
    """The file, which now names the copies of its side files, so that nothing else is read."""
    if not mesh.name.lower().endswith(XDMF):
        return mesh.read()
    with about(mesh.location):
        root = _parsed(mesh.read())
    for item, side, inside in _references(root, mesh.location):
        item.text = copies[side.lower()] + inside
    return ElementTree.tostring(root)


def _parsed(content: bytes) -> ElementTree.Element:
    try:
        return ElementTree.fromstring(content)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise cells.damaged(f"it is not whole XML ({error})") from None


def _references(root: ElementTree.Element, location: str) -> Iterator[tuple[ElementTree.Element, str, str]]:
    """Each array that is in another file, with that file's location and the array's place in it."""
    for item in root.iter("DataItem"):
        if item.get("Format") in ("HDF", "Binary") and "Reference" not in item.attrib:
            text = (item.text or "").strip().replace("\\", "/")
            path = text.rpartition(":")[0] if item.get("Format") == "HDF" else text
            # A whole path is that of the machine that wrote the file.
            relative = posixpath.basename(path) if path.startswith("/") or ":" in path else path
            yield item, locations.resolve(locations.parent(location), relative), text[len(path) :]
