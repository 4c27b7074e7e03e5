"""Inputs that are too large, or claim to be, in a process with little memory and little time."""

import base64
import io
import json
import subprocess
import sys
import zipfile
import zlib

import numpy as np
import openpyxl

from myocohort.inputs.limits import MOST_POINTS
from myocohort.inputs.meshes import read_mesh
from myocohort.inputs.meshes.writing import vtp_bytes

CAPPED = """
import json, os, resource, sys
import openpyxl, psutil
from myocohort.errors import InputError
from myocohort.inputs.frame_files import find_frames
from myocohort.inputs.mesh_sequence import read_sequence
from myocohort.analyses.study_file import load_study

if sys.platform == "linux":
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 200 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
causes = {}
for entry in os.scandir(sys.argv[1]):
    try:
        if entry.name.endswith((".csv", ".xlsx", ".toml")):
            load_study(entry.path)
        else:
            read_sequence(find_frames(entry.path))
    except InputError as error:
        causes[entry.name] = error.cause
print(json.dumps(causes))
"""
HUGE = 2 * 10**9
LIMIT, DAMAGED = "past a limit", "truncated or damaged file"


def legacy(body):
    return f"# vtk DataFile Version 4.2\nheart\nBINARY\nDATASET POLYDATA\n{body}\n".encode()


def ply(points, faces, body=b""):
    axes = "".join(f"property float {axis}\n" for axis in "xyz")
    return (
        f"ply\nformat binary_little_endian 1.0\nelement vertex {points}\n{axes}"
        f"element face {faces}\nproperty list int int vertex_indices\nend_header\n"
    ).encode() + body


def vtp(points, header=(), packed=b""):
    data = base64.b64encode(np.array(header, "<u4").tobytes()) + base64.b64encode(packed)
    return (
        f'<VTKFile type="PolyData" compressor="vtkZLibDataCompressor"><PolyData>'
        f'<Piece NumberOfPoints="{points}"><Points><DataArray type="Float32" format="binary">{data.decode()}'
        "</DataArray></Points></Piece></PolyData></VTKFile>"
    ).encode()


def workbook(inserted):
    plain, changed = io.BytesIO(), io.BytesIO()
    openpyxl.Workbook().save(plain)
    with (
        zipfile.ZipFile(plain) as source,
        zipfile.ZipFile(changed, "w", zipfile.ZIP_DEFLATED, True, 1) as target,
    ):
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"<pageMargins", inserted + b"<pageMargins"))
    return changed.getvalue()


def test_refusal_needs_neither_memory_nor_time(tmp_path):
    packer = zlib.compressobj(1)
    bomb = b"".join(packer.compress(bytes(2**20)) for _ in range(256)) + packer.flush()
    cases = {
        "points.vtk": (legacy(f"POINTS {HUGE} double"), LIMIT),
        "cells.vtk": (legacy(f"POINTS 0 float\nPOLYGONS {HUGE} {4 * HUGE}"), LIMIT),
        "field.vtk": (legacy(f"FIELD data 1\nnote {HUGE} {HUGE} string"), DAMAGED),
        "points.ply": (ply(HUGE, 1), LIMIT),
        "faces.ply": (ply(0, HUGE), LIMIT),
        "list.ply": (ply(0, 1, HUGE.to_bytes(4, "little")), DAMAGED),
        "points.ucd": (f"{HUGE} 1 0 0 0\n".encode() + b"1 0 0 0\n" * 5 * 10**6, LIMIT),
        "points.obj": (b"v 0 0 0\n" * (MOST_POINTS + 1), LIMIT),
        "points.vtp": (vtp(HUGE), LIMIT),
        "blocks.vtp": (vtp(3, [HUGE, 36, 36, 1]), DAMAGED),
        "block.vtp": (vtp(3, [1, HUGE, HUGE, len(bomb)], bomb), DAMAGED),
        "bomb.vtp": (vtp(3, [1, 36, 36, len(bomb)], bomb), DAMAGED),
        "rows.csv": (b"subject\n" + b"a\n" * 10**7, LIMIT),
        "columns.csv": (b"subject" + b",a" * 10**5, LIMIT),
        "merged.xlsx": (workbook(b'<mergeCells><mergeCell ref="A1:XFD1048576"/></mergeCells>'), LIMIT),
        "bomb.xlsx": (workbook(b" " * 2**26), LIMIT),
    }
    for name, (content, _) in cases.items():
        (tmp_path / name).write_bytes(content)
    sparse = ["large.vtk", "large.csv", "large.toml"]
    for name in sparse:
        with (tmp_path / name).open("wb") as file:
            file.truncate(HUGE)
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, tmp_path], capture_output=True, text=True, check=False
    )
    assert done.stderr == ""
    assert json.loads(done.stdout) == {name: cause for name, (_, cause) in cases.items()} | dict.fromkeys(
        sparse, LIMIT
    )


def test_a_surface_at_the_limit_is_read():
    count = MOST_POINTS
    points = np.random.default_rng(0).random((count, 3), np.float32)
    triangles = (np.arange(2 * count)[:, None] + [0, 1, 2]) % count
    mesh = read_mesh(vtp_bytes(points, triangles), "a.vtp")
    assert np.array_equal(mesh.points, points)
    assert np.array_equal(mesh.triangles, triangles)
