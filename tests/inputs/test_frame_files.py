import unicodedata

import numpy as np
import pytest
from vtkmodules.vtkFiltersCore import vtkPolyDataNormals
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader, vtkXMLPolyDataWriter

from myocohort.errors import InputError
from myocohort.inputs.frame_files import find_frames, frames_from_paths
from myocohort.inputs.listing import listing_once
from myocohort.inputs.mesh_sequence import read_sequence
from myocohort.inputs.subject import Timing
from myocohort.simulate.cohort import simulate_subject
from myocohort.simulate.design import Design
from tests.inputs.exports import OCTAHEDRON, beating, obj, write_frames

POINTS, TRIANGLES = OCTAHEDRON


def touch(folder, names):
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        (folder / name).write_text(name)
    return names


def found(location):
    return [file.name for file in find_frames(str(location))]


def read(folder, units=None):
    return read_sequence(find_frames(str(folder)), units)


@pytest.mark.parametrize(
    "name",
    [
        lambda n: f"rv_{n + 1}.vtk",
        lambda n: f"{n}.obj",
        lambda n: f"P0042_2021-03-17_{n:03d}.UCD",
        lambda n: f"frame{n}_subject7.vtp",
        lambda n: f"rv_{n + 5}_{33 * n}ms.ply",
        lambda n: f"rv_{n}.{'VTK' if n % 2 else 'vtk'}",
        lambda n: f"scan [2] é {n}.vtk",
    ],
)
def test_frames_go_by_their_number(tmp_path, name):
    names = touch(tmp_path, [name(n) for n in range(12)])
    assert found(tmp_path) == names
    assert [file.name for file in frames_from_paths(sorted(tmp_path.iterdir()))] == names


def test_other_files_beside_the_meshes_are_passed_over(tmp_path):
    folder = tmp_path / "Hôpital [nord] 2"
    names = touch(folder, ["rv_0.vtk", "rv_1.vtk"])
    touch(folder, [".DS_Store", "._rv_0.vtk", "Thumbs.db", "rv_header.txt", "rv.pvd", "rv_0.stl", "rv.mtl"])
    (folder / "old.vtk").mkdir()
    assert found(folder) == found(folder / "*") == found(folder / "*.VTK") == names
    assert found(unicodedata.normalize("NFD", str(folder))) == names


def test_brackets_in_a_pattern_are_first_taken_as_they_stand(tmp_path):
    names = touch(tmp_path, ["scan[2]_0.vtk", "scan[2]_1.vtk"])
    others = touch(tmp_path, ["scan2_0.vtk", "scan2_1.vtk"])
    assert found(tmp_path / "scan[2]_*.vtk") == names
    assert found(tmp_path / "scan[0-9]_*.vtk") == others


@pytest.mark.parametrize(
    ("names", "cause", "words"),
    [
        ([], "missing files", "no file"),
        (["rv_0.vtk", "rv_1.vtk", "rv_3.vtk"], "gap in the frame numbers", "number 2 is missing"),
        (["rv_0.vtk", "rv_1.vtk", "rv_01.vtk"], "frame given twice", "both number 1"),
        (["rv_0.stl", "rv_1.stl", "notes.txt"], "STL file", "no point numbers"),
        (["export.UCD.data.zip"], "unknown format", "Unpack"),
        (["rv_0.vtk", "rv_1.vtk", "lv_0.vtk", "lv_1.vtk"], "several sequences", "lv_*.vtk, rv_*.vtk"),
        (["s1_0.vtk", "s1_1.vtk", "s2_0.vtk", "s2_1.vtk"], "several sequences", "s1_*.vtk, s2_*.vtk"),
        (["rv_0.vtk", "rv_1.vtk", "rv_1 (2).vtk"], "several sequences", "rv_1 (2).vtk"),
        (["endo.vtk", "epi.vtk"], "several sequences", "without frame numbers"),
        ([f"{n}.vtk" for n in range(501)], "past a limit", "501 frames"),
    ],
)
def test_what_is_not_one_whole_sequence_is_refused(tmp_path, names, cause, words):
    touch(tmp_path / "rv", names)
    with pytest.raises(InputError) as raised:
        found(tmp_path / "rv")
    assert raised.value.cause == cause
    assert words in str(raised.value)
    assert str(tmp_path / "rv") in str(raised.value)


def test_a_shared_folder_is_listed_once_while_planning_and_afresh_afterwards(tmp_path):
    names = touch(tmp_path, ["a_0.vtk", "b_0.vtk"])
    with listing_once():
        assert found(tmp_path / "a_*.vtk") == names[:1]
        touch(tmp_path, ["b_1.vtk"])
        assert found(tmp_path / "b_*.vtk") == names[1:]
    assert found(tmp_path / "b_*.vtk") == ["b_0.vtk", "b_1.vtk"]


def test_an_empty_file_is_named(tmp_path):
    touch(tmp_path, ["rv_0.vtk"])
    (tmp_path / "rv_1.vtk").touch()
    with pytest.raises(InputError, match=r"rv_1\.vtk: the file is empty"):
        found(tmp_path)


def tomtec_export(folder, times=(10, 43, 77, 110), ed="10.0", es="76.7"):
    paths = write_frames(folder, beating(4), TRIANGLES, "tomtec.ucd", "beutel_{:02d}")
    lines = ["# General", "Number of frames\t\t4", "Average RR Duration\t133.3\tms"]
    lines += [f"Enddiastole time\t{ed}\tms", f"Endsystole time\t\t{es}\tms", "", "#Timestamps"]
    (folder / "beutel_header.txt").write_text("\r\n".join([*lines, *(f"{time}\tms" for time in times)]))
    return paths


@pytest.mark.parametrize("pattern", ["", "beutel_*.ucd"])
def test_a_tomtec_header_shows_that_the_last_frame_is_missing(tmp_path, pattern):
    paths = tomtec_export(tmp_path)
    assert found(tmp_path / pattern) == [*(path.name for path in paths), "beutel_header.txt"]
    paths[-1].unlink()
    with pytest.raises(InputError, match="announces 4 frames, not 3"):
        found(tmp_path / pattern)


@pytest.mark.parametrize(
    ("header", "timing"),
    [
        ({}, Timing(0, 2, 100 / 3)),
        ({"ed": "143,3", "es": "103"}, Timing(0, 3, 100 / 3)),
        ({"ed": "43", "es": "900"}, Timing(1, None, 100 / 3)),
        ({"ed": "0", "es": "0"}, Timing(None, None, 100 / 3)),
        ({"times": (10, 30, 77, 110)}, Timing(0, 2, None)),
        ({"times": ()}, Timing()),
    ],
)
def test_a_tomtec_header_states_the_end_frames_and_the_step(tmp_path, header, timing):
    paths = tomtec_export(tmp_path, **header)
    assert read(tmp_path).timing == read_sequence(frames_from_paths(paths)).timing == timing
    assert read_sequence(frames_from_paths(paths[::2])).timing == Timing()


def test_a_cut_tomtec_header_is_named(tmp_path):
    tomtec_export(tmp_path, times=(10, 43))
    with pytest.raises(InputError, match=r"beutel_header\.txt: .* 2 timestamps where 4"):
        read(tmp_path)


def test_the_table_overrides_the_header():
    assert Timing(0, None, 20).filled_from(Timing(1, 9, 30)) == Timing(0, 9, 20)


def test_frames_through_a_normals_filter_are_the_frames_before_it(tmp_path):
    heart = simulate_subject(Design(coarse=True, frames=5), 0)
    frames, triangles = heart.tracked("rv").astype(np.float32), heart.surface("rv").triangles
    counts = set()
    for path in write_frames(tmp_path, frames, triangles, "zlib.vtp"):
        reader, normals, writer = vtkXMLPolyDataReader(), vtkPolyDataNormals(), vtkXMLPolyDataWriter()
        reader.SetFileName(str(path))
        normals.SetInputConnection(reader.GetOutputPort())
        writer.SetInputConnection(normals.GetOutputPort())
        writer.SetFileName(str(path))
        normals.Update()
        writer.Write()
        counts.add(normals.GetOutput().GetNumberOfPoints())
    assert len(counts) > 1
    sequence = read(tmp_path)
    assert np.array_equal(sequence.points, frames)
    assert np.array_equal(np.sort(sequence.triangles), np.sort(triangles))


def test_a_command_line_may_skip_frames_or_name_them_but_not_mix_sequences(tmp_path):
    touch(tmp_path, ["a_0.vtk", "a_9.vtk", "b_0.vtk", "full.vtk", "empty.vtk"])

    def named(*names):
        return [file.name for file in frames_from_paths([tmp_path / name for name in names])]

    assert named("a_9.vtk", "a_0.vtk") == ["a_0.vtk", "a_9.vtk"]
    assert named("full.vtk", "empty.vtk") == ["full.vtk", "empty.vtk"]
    with pytest.raises(InputError, match="2 sequences"):
        named("a_0.vtk", "a_9.vtk", "b_0.vtk")
    with pytest.raises(InputError, match=r"no file was found at .*a_1\.vtk"):
        named("a_0.vtk", "a_1.vtk")


def test_a_shells_pattern_hides_neither_a_lost_frame_nor_a_second_subject(tmp_path):
    for subject in "ab":
        touch(tmp_path / subject, [f"rv_{frame}.vtk" for frame in range(10)])
    with pytest.raises(InputError, match=r"a/rv_0\.vtk and .*b/rv_0\.vtk are both number 0"):
        frames_from_paths(sorted(tmp_path.glob("*/*.vtk")))
    (tmp_path / "a/rv_4.vtk").unlink()
    with pytest.raises(InputError, match="number 4 is missing"):
        frames_from_paths(sorted(tmp_path.glob("a/*.vtk")))
    assert len(frames_from_paths([tmp_path / f"a/rv_{frame}.vtk" for frame in (0, 1, 2, 9)])) == 4


def test_the_public_folders(shared):
    with pytest.raises(InputError, match=r"3 sequences.*patient1_RV_ENDOCARDIAL_\*\.vtk"):
        found(shared / "data/bivme-patient")
    patient = read(shared / "data/bivme-patient/patient1_RV_*.vtk")
    assert (patient.points.shape, len(patient.triangles), patient.units) == ((25, 1956, 3), 3680, "mm")
    assert read(shared / "data/tomtec-template").points.shape == (2, 938, 3)


@pytest.mark.parametrize(("units", "scale"), [("mm", 1), ("m", 0.001)])
@pytest.mark.parametrize("size", [0.3, 1, 1.9])
def test_a_hearts_size_tells_its_units(tmp_path, units, scale, size):
    far_and_unused = np.full((3, 1, 3), 1e4)
    write_frames(tmp_path, np.hstack([size * scale * beating(), far_and_unused]), TRIANGLES)
    sequence = read(tmp_path)
    assert sequence.units == units
    np.testing.assert_allclose(sequence.points[:, :6], size * beating())


@pytest.mark.parametrize("length", [3, 9, 20])
def test_a_size_that_is_a_tiny_hearts_in_mm_or_an_adults_in_cm_needs_its_units(tmp_path, length):
    write_frames(tmp_path, beating() * length / 90, TRIANGLES)
    with pytest.raises(InputError, match=rf"{length} long.*Give its `units`"):
        read(tmp_path)
    np.testing.assert_allclose(read(tmp_path, "mm").points, beating() * length / 90)
    np.testing.assert_allclose(read(tmp_path, "cm").points, beating() * length / 9)


def test_frames_may_wind_and_order_their_triangles_differently(tmp_path):
    write_frames(tmp_path, beating(), TRIANGLES)[1].write_bytes(obj(beating()[1], TRIANGLES[::-1, ::-1]))
    assert np.array_equal(read(tmp_path).triangles, TRIANGLES)


@pytest.mark.parametrize(
    ("points", "faces", "words"),
    [
        (np.vstack([POINTS, POINTS[0] + 1]), TRIANGLES, "7 points, but frame 0"),
        (POINTS, TRIANGLES[:-1], "7 triangles, but frame 0"),
        (POINTS, np.vstack([TRIANGLES[:-1], [0, 2, 5]]), "other triangles than frame 0"),
        (POINTS / 10, TRIANGLES, "in one unit"),
    ],
)
def test_a_frame_that_is_another_mesh_is_named(tmp_path, points, faces, words):
    write_frames(tmp_path, beating(), TRIANGLES)[2].write_bytes(obj(points, faces))
    with pytest.raises(InputError, match=rf"frame 2 \(.*rv_02.obj\): .*{words}"):
        read(tmp_path)


@pytest.mark.parametrize("frame", [0, 2])
def test_a_truncated_obj_is_valid_but_shows_against_the_other_frames(tmp_path, frame):
    path = write_frames(tmp_path, beating(), TRIANGLES)[frame]
    content = path.read_bytes()
    # Only the last corner's texture and normal can go without a change to the surface.
    for length in range(1, content.rindex(b" ") + 2):
        path.write_bytes(content[:length])
        with pytest.raises(InputError, match=path.name):
            read(tmp_path)
