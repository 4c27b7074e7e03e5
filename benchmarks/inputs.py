"""Reading one subject's frames, with every check, against VTK's readers, which make none."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOGeometry import vtkAVSucdReader
from vtkmodules.vtkIOLegacy import vtkPolyDataReader
from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

from benchmarks.timing import Ratio, peak_bytes, seconds
from myocohort.inputs.frame_files import find_frames
from myocohort.inputs.mesh_sequence import read_sequence
from myocohort.simulate.cohort import simulate_subject
from myocohort.simulate.design import Design
from tests.inputs.exports import write_frames

READERS = {
    "polydata-51-text.vtk": vtkPolyDataReader,
    "polydata-51-binary.vtk": vtkPolyDataReader,
    "zlib.vtp": vtkXMLPolyDataReader,
    "tomtec.ucd": vtkAVSucdReader,
}


def by_vtk(reader_type, paths):
    for path in paths:
        reader = reader_type()
        reader.SetFileName(str(path))
        reader.Update()
        vtk_to_numpy(reader.GetOutput().GetPoints().GetData())


def measure() -> Iterator[Ratio]:
    subject = simulate_subject(Design(frames=30), 0)
    points, triangles = subject.tracked("rv").astype(float).round(4), subject.surface("rv").triangles
    for form, reader_type in READERS.items():
        with TemporaryDirectory() as folder:
            paths = write_frames(Path(folder), points, triangles, form)
            ours = partial(read_sequence, find_frames(folder))
            yield Ratio(
                f"Reading {len(points)} frames of {points.shape[1]} points, {form}",
                reader_type.__name__,
                seconds(partial(by_vtk, reader_type, paths), 5),
                seconds(ours, 5),
                peak_bytes(ours),
            )
