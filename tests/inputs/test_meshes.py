import base64
import csv
import re
from functools import cache
from itertools import pairwise
from xml.etree import ElementTree

import meshio
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkObject, vtkVariant, vtkVariantArray
from vtkmodules.vtkFiltersCore import vtkStripper
from vtkmodules.vtkIOGeometry import vtkAVSucdReader, vtkOBJReader
from vtkmodules.vtkIOLegacy import vtkDataSetReader, vtkPolyDataWriter
from vtkmodules.vtkIOPLY import vtkPLYReader
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader, vtkXMLUnstructuredGridReader

from myocohort.errors import InputError
from myocohort.inputs.meshes import read_mesh
from myocohort.inputs.meshes.writing import pvd_bytes, vtp_bytes
from tests.inputs.exports import FORMATS, OCTAHEDRON, obj, ucd

POINTS, TRIANGLES = OCTAHEDRON
VTK_READERS = {
    ".vtk": vtkDataSetReader,
    ".vtp": vtkXMLPolyDataReader,
    ".vtu": vtkXMLUnstructuredGridReader,
    ".obj": vtkOBJReader,
    ".ply": vtkPLYReader,
    ".inp": vtkAVSucdReader,
}


@cache
def saved(form):
    return FORMATS[form](POINTS, TRIANGLES)


def by_vtk(path):
    vtkObject.GlobalWarningDisplayOff()
    reader = VTK_READERS[path.suffix.lower()]()
    reader.SetFileName(str(path))
    reader.Update()
    return reader.GetOutput()


def fans(faces):
    return [[face[0], b, c] for face in faces for b, c in pairwise(face[1:])]


@pytest.mark.parametrize("form", FORMATS)
def test_every_format_gives_the_points_and_triangles_in_their_order(form):
    mesh = read_mesh(saved(form), form)
    assert np.array_equal(mesh.points, POINTS)
    assert np.array_equal(mesh.triangles, TRIANGLES)


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize(
    "faces", [[[0, 1, 2, 3], [4, 5, 1, 0]], [[0, 1, 4], [0, 1, 2, 3], [1, 2, 5], [2, 3, 5]]]
)
def test_quads_are_split_from_their_first_corner(form, faces):
    assert read_mesh(FORMATS[form](POINTS, faces), form).triangles.tolist() == fans(faces)


def test_triangle_strips_keep_their_winding(tmp_path):
    (tmp_path / "a.vtp").write_bytes(saved("text.vtp"))
    stripper, writer = vtkStripper(), vtkPolyDataWriter()
    stripper.SetInputData(by_vtk(tmp_path / "a.vtp"))
    writer.SetInputConnection(stripper.GetOutputPort())
    writer.SetFileName(str(tmp_path / "b.vtk"))
    writer.Write()
    content = (tmp_path / "b.vtk").read_bytes()
    assert b"TRIANGLE_STRIPS" in content

    def turns(triangles):
        return sorted(np.roll(each, -each.argmin()).tolist() for each in triangles)

    assert turns(read_mesh(content, "b.vtk").triangles) == turns(TRIANGLES)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.vtu", {"binary": True, "compression": None}),
        ("a.vtu", {"binary": True, "compression": "zlib"}),
        ("a.vtk", {"binary": True}),
        ("a.ply", {"binary": True}),
        ("a.obj", {}),
        ("a.avs", {"file_format": "avsucd"}),
    ],
)
def test_what_meshio_writes_is_read(tmp_path, name, options):
    meshio.write(tmp_path / name, meshio.Mesh(POINTS, [("triangle", TRIANGLES.astype(np.int32))]), **options)
    mesh = read_mesh((tmp_path / name).read_bytes(), name)
    assert np.array_equal(mesh.points, POINTS)
    assert np.array_equal(mesh.triangles, TRIANGLES)


def test_the_public_samples_are_read_as_vtk_reads_them_or_refused_by_name(shared):
    folder, read = shared / "data/mesh-formats", 0
    for row in csv.DictReader((folder / "expected_counts_vtk.csv").read_text().splitlines()):
        path, types = folder / row["file"], set(row["vtk_cell_types"].split())
        refusal = (
            "STL"
            if path.suffix.lower() == ".stl"
            else "volume mesh"
            if types & {"10", "12"}
            else "point cloud"
            if types <= {"1"}
            else None
        )
        if refusal:
            with pytest.raises(InputError, match=refusal):
                read_mesh(path.read_bytes(), path.name)
            continue
        mesh, theirs = read_mesh(path.read_bytes(), path.name), by_vtk(path)
        faces = [
            [cell.GetPointId(n) for n in range(cell.GetNumberOfPoints())]
            for cell in map(theirs.GetCell, range(theirs.GetNumberOfCells()))
            if cell.GetCellDimension() == 2
        ]
        corners = vtk_to_numpy(theirs.GetPoints().GetData())[fans(faces)]
        np.testing.assert_allclose(mesh.points[mesh.triangles], corners, atol=1e-5, err_msg=path.name)
        # VTK splits the points of an OBJ by their normals, which would destroy the tracking.
        is_obj = path.suffix.lower() == ".obj"
        count = (b"\n" + path.read_bytes()).count(b"\nv ") if is_obj else int(row["points"])
        assert len(mesh.points) == count, path.name
        read += 1
    assert read == 42


@pytest.mark.parametrize("form", [form for form in FORMATS if form.endswith("text.vtk")])
def test_legacy_values_may_begin_on_the_line_that_announces_them(form):
    content = re.sub(
        rb"(\n(POINTS|POLYGONS|CELLS|CELL_TYPES|OFFSETS|CONNECTIVITY) .*)\n", rb"\1 ", saved(form)
    )
    mesh = read_mesh(content.replace(b" OFFSETS", b"\nOFFSETS"), form)
    assert np.array_equal(mesh.points, POINTS)
    assert np.array_equal(mesh.triangles, TRIANGLES)


@pytest.mark.parametrize("file_type", [1, 2])
@pytest.mark.parametrize("named", [[0], [1], [0, 2], [0, 1, 2]])
def test_legacy_files_may_have_variants_and_partly_named_components(tmp_path, file_type, named):
    (tmp_path / "a.vtp").write_bytes(saved("text.vtp"))
    data, variants, writer = by_vtk(tmp_path / "a.vtp"), vtkVariantArray(), vtkPolyDataWriter()
    variants.SetName("notes")
    for value in (3, "two words", "", 2.5):
        variants.InsertNextValue(vtkVariant(value))
    data.GetFieldData().AddArray(variants)
    wide = numpy_to_vtk(np.ones((1, 5)), deep=True)
    data.GetFieldData().AddArray(wide)
    for array in (data.GetPoints().GetData(), wide):
        array.GetRange(-1)
        for component in named:
            array.SetComponentName(component, "xyz"[component])
    writer.SetInputData(data)
    writer.SetFileType(file_type)
    writer.SetFileName(str(tmp_path / "b.vtk"))
    writer.Write()
    mesh = read_mesh((tmp_path / "b.vtk").read_bytes(), "b.vtk")
    assert np.array_equal(mesh.points, POINTS)
    assert np.array_equal(mesh.triangles, TRIANGLES)


def test_obj_indices_below_zero_count_back_from_their_own_line():
    text = b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf -3 -2 -1\nv 0 0 1\nf 1 -3 -1\n"
    assert read_mesh(text, "a.obj").triangles.tolist() == [[0, 1, 2], [0, 1, 3]]


@pytest.mark.parametrize("corners", ["vertex_indices", "vertex_index"])
@pytest.mark.parametrize(("on_faces", "edges"), [([255, 0, 0], 0), ([], 1)], ids=["colours", "edges"])
def test_ply_may_have_colours_on_its_faces_and_edges(corners, on_faces, edges):
    header = ["ply", "format binary_little_endian 1.0", "element vertex 6"]
    header += [f"property double {axis}" for axis in "xyz"]
    header += ["element face 8", f"property list uchar int {corners}"]
    header += [f"property uchar {name}" for name in ("red", "green", "blue") if on_faces]
    header += ["element edge 1", "property int vertex1", "property int vertex2"] if edges else []
    faces = b"".join(b"\3" + face.astype("<i4").tobytes() + bytes(on_faces) for face in TRIANGLES)
    body = POINTS.astype("<f8").tobytes() + faces + np.arange(2 * edges, dtype="<i4").tobytes()
    mesh = read_mesh("\n".join([*header, "end_header\n"]).encode() + body, "a.ply")
    assert np.array_equal(mesh.points, POINTS)
    assert np.array_equal(mesh.triangles, TRIANGLES)


def test_ucd_may_have_comments_and_blank_lines_among_its_cells():
    content = saved("tomtec.ucd").replace(b"\n1 0 tri", b"\n\n# more cells\n1 0 TRI")
    assert np.array_equal(read_mesh(content, "a.ucd").triangles, TRIANGLES)


@pytest.mark.parametrize(
    ("last_point", "corners", "words"), [(3, "1 2 3", "same number"), (4, "1 2 3 4", "4 corners")]
)
def test_ucd_that_could_stand_for_two_surfaces_is_refused(last_point, corners, words):
    content = f"4 1 0 0 0\n1 0 0 0\n2 1 0 0\n3 0 1 0\n{last_point} 5 5 5\n1 0 tri {corners}\n"
    with pytest.raises(InputError, match=words):
        read_mesh(content.encode(), "a.ucd")


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("wrong", [np.nan, np.inf])
def test_a_coordinate_that_is_no_number_is_refused(form, wrong):
    points = POINTS.copy()
    points[3, 0] = wrong
    with pytest.raises(InputError, match="point 3 has a coordinate that is NaN"):
        read_mesh(FORMATS[form](points, TRIANGLES), form)


@pytest.mark.parametrize("write", [obj, ucd])
def test_a_face_on_a_point_that_is_not_there_is_refused(write):
    with pytest.raises(InputError, match="not among its 6"):
        read_mesh(write(POINTS, [[0, 1, 6]]), f"a.{write.__name__}")


@pytest.mark.parametrize("form", [form for form in FORMATS if not form.lower().endswith("obj")])
def test_a_file_cut_at_any_byte_is_refused_or_has_the_whole_surface(form):
    content, refused = saved(form), 0
    for length in range(len(content)):
        try:
            mesh = read_mesh(content[:length], form)
        except InputError:
            refused += 1
        else:
            assert np.array_equal(mesh.points, POINTS), length
            assert np.array_equal(mesh.triangles, TRIANGLES), length
    assert refused > 0.85 * len(content)


@pytest.mark.parametrize("form", ["polydata-42-text.vtk", "grid-51-binary.vtk", "tomtec.ucd"])
def test_a_file_cut_within_the_data_on_its_points_is_refused_too(form):
    content = saved(form)
    with pytest.raises(InputError, match="truncated"):
        read_mesh(content[: -50 if form.endswith("ucd") else -9], form)


EDITS = st.lists(
    st.tuples(
        st.floats(0, 1),
        st.integers(0, 12),
        st.binary(max_size=4)
        | st.sampled_from([b"-", b"-1", b"9" * 20, b"\n", b" ", b"nan", b"1e999", b"0"]),
    ),
    min_size=1,
    max_size=3,
)


@pytest.mark.parametrize("form", FORMATS)
@settings(max_examples=40)
@given(edits=EDITS)
def test_an_altered_file_gives_a_sound_mesh_or_a_message(form, edits):
    content = saved(form)
    for where, removed, added in edits:
        at = int(where * len(content))
        content = content[:at] + added + content[at + removed :]
    try:
        mesh = read_mesh(content, form)
    except InputError:
        return
    assert np.isfinite(mesh.points).all()
    assert 0 <= mesh.triangles.min() <= mesh.triangles.max() < len(mesh.points)


@pytest.mark.parametrize("form", ["zlib.vtp", "lzma.vtu", "raw-zlib.vtu"])
def test_no_changed_byte_of_compressed_data_changes_the_surface(form):
    content = saved(form)
    start = content.find(b"<AppendedData") if b"<AppendedData" in content else content.find(b"<Points")
    for at in range(start, len(content)):
        try:
            mesh = read_mesh(content[:at] + bytes([content[at] ^ 2]) + content[at + 1 :], form)
        except InputError:
            continue
        assert np.array_equal(mesh.points[mesh.triangles], POINTS[TRIANGLES])


def test_vtk_reads_what_we_write(tmp_path):
    fields = {
        'strain "<1>"': np.linspace(-1, 1, 6, dtype=np.float32),
        "zone": np.arange(6),
        "septal": np.arange(6) > 2,
        "direction": POINTS / 7,
    }
    (tmp_path / "a.vtp").write_bytes(vtp_bytes(POINTS / 3, TRIANGLES, fields))
    theirs = by_vtk(tmp_path / "a.vtp")
    assert np.array_equal(vtk_to_numpy(theirs.GetPoints().GetData()), POINTS / 3)
    assert np.array_equal(vtk_to_numpy(theirs.GetPolys().GetConnectivityArray()), TRIANGLES.ravel())
    for name, values in fields.items():
        assert np.array_equal(vtk_to_numpy(theirs.GetPointData().GetArray(name)), values)


def test_a_collection_lists_its_files_with_their_times():
    found = ElementTree.fromstring(pvd_bytes(["a&b.vtp", "Zoë.vtp"], [0, 33.5])).findall("*/DataSet")
    assert [(each.get("file"), each.get("timestep")) for each in found] == [
        ("a&b.vtp", "0.0"),
        ("Zoë.vtp", "33.5"),
    ]


def test_a_short_lz4_block_is_not_padded():
    four_bytes = base64.b64encode(np.array([1, 72, 72, 5], "<u4").tobytes()) + base64.b64encode(b"\x40four")
    content = re.sub(rb"(<Points>\s*<DataArray[^>]*>)[^<]*", rb"\g<1>" + four_bytes, saved("lz4.vtp"))
    with pytest.raises(InputError, match="not as long as announced"):
        read_mesh(content, "a.vtp")
