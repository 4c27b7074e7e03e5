"""The formats that meshio reads. Each sequence costs a process, so most are tried in one."""

import meshio
import numpy as np
import pytest

from myocohort.errors import InputError
from myocohort.inputs.file_digests import with_digests
from myocohort.inputs.frame_files import find_entries, find_frames
from myocohort.inputs.mesh_sequence import read_sequence
from myocohort.inputs.meshes.other_formats import SHARED_SUFFIXES, SUFFIXES, XDMF, read_with_meshio
from tests.inputs.exports import OCTAHEDRON, beating, write_frames, write_time_series

POINTS, TRIANGLES = OCTAHEDRON
# meshio's writers leave files open, and pass numpy forms that it has deprecated.
pytestmark = pytest.mark.filterwarnings("ignore:::meshio", "ignore::ResourceWarning")


def write(path, points=POINTS, cells=(("triangle", TRIANGLES),), **options):
    meshio.write(path, meshio.Mesh(points, list(cells)), **options)


def read(location):
    return read_sequence(find_frames(str(location)))


def test_every_format_gives_the_points_and_triangles_in_their_order(tmp_path):
    for suffix in {*SUFFIXES, *SHARED_SUFFIXES} - set(XDMF):
        write(tmp_path / f"scan 1.5{suffix}")
    for version in ("gmsh22", "gmsh"):
        for binary in (True, False):
            write(tmp_path / f"{version}-{binary}.MSH", file_format=version, binary=binary)
    files = with_digests(find_entries(str(tmp_path)))
    for file, (mesh,) in zip(files, read_with_meshio(files, ()), strict=True):
        assert np.array_equal(mesh.points, POINTS), file.name
        assert np.array_equal(mesh.triangles, TRIANGLES), file.name


@pytest.mark.parametrize("suffix", [".xdmf", ".inp", ".dat"])
def test_a_file_for_each_frame_is_a_sequence(tmp_path, capfd, suffix):
    quads = [("line", [[0, 1]]), ("quad", [[0, 1, 4, 3]])] if suffix != ".dat" else [("quad", [[0, 1, 4, 3]])]
    for frame, points in enumerate(beating()):
        write(tmp_path / f"rv_{frame + 9}{suffix}", points, quads[-1:] if suffix == ".xdmf" else quads)
    capfd.readouterr()
    sequence = read(tmp_path)
    assert np.array_equal(sequence.points, beating())
    assert sequence.triangles.tolist() == [[0, 1, 4], [0, 4, 3]]
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("moved_by", "data_format"), [("Displacement", "HDF"), ("position", "Binary"), (None, "XML")]
)
def test_one_xdmf_file_holds_a_whole_sequence(tmp_path, moved_by, data_format):
    write_time_series(tmp_path / "written/rv.xdmf", beating(), TRIANGLES, moved_by, data_format)
    folder = (tmp_path / "written").rename(tmp_path / "moved")
    sequence = read(folder)
    assert np.array_equal(sequence.points, beating())
    assert np.array_equal(sequence.triangles, TRIANGLES)
    assert sequence.locations == (f"{folder}/rv.xdmf",) * 3


def test_a_series_is_not_moved_by_an_array_of_unknown_meaning(tmp_path):
    write_time_series(tmp_path / "rv.xdmf", beating(), TRIANGLES, "velocity")
    with pytest.raises(InputError, match="no array on them is called displacement"):
        read(tmp_path)


def test_two_series_are_not_joined(tmp_path):
    for subject in (1, 2):
        write_time_series(tmp_path / f"s{subject}.xdmf", beating(), TRIANGLES)
    with pytest.raises(InputError, match=r"s1\.xdmf.*whole sequence"):
        read(tmp_path)


def test_the_arrays_beside_a_series_count_among_its_files(tmp_path):
    def digests(frames):
        write_time_series(tmp_path / "rv.xdmf", frames, TRIANGLES)
        return {file.name: file.digest for file in find_frames(str(tmp_path / "rv.xdmf"))}

    before, after = digests(beating()), digests(2 * beating())
    assert [name for name in before if before[name] != after[name]] == ["rv.h5"]
    (tmp_path / "rv.h5").unlink()
    with pytest.raises(InputError, match=r"it needs .*rv\.h5"):
        find_frames(str(tmp_path))


@pytest.mark.parametrize("content", [b"no mesh", b"OFF\n"], ids=["meshio exits", "meshio never returns"])
def test_a_damaged_frame_is_named(tmp_path, content):
    write(tmp_path / "rv_0.off")
    (tmp_path / "rv_1.off").write_bytes(content)
    with pytest.raises(InputError, match=r"frame 1 \(.*rv_1\.off\): the file is truncated"):
        read(tmp_path)


def test_a_volume_mesh_is_refused_though_it_has_faces(tmp_path):
    write(tmp_path / "a.mesh", cells=[("triangle", TRIANGLES), ("tetra", [[0, 1, 2, 4]])])
    with pytest.raises(InputError, match="volume mesh"):
        read(tmp_path)


def test_a_solvers_files_beside_the_usual_frames_are_passed_over(tmp_path):
    paths = write_frames(tmp_path, beating(), TRIANGLES)
    for name in ("volume.msh", "rv.xdmf", "volumes.dat", "report.xml"):
        (tmp_path / name).write_text("other")
    assert [file.location for file in find_frames(str(tmp_path))] == list(map(str, paths))
