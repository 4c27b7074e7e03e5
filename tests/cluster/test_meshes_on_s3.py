"""meshio needs files on a disk, and these are on a real SeaweedFS."""

import numpy as np
import pytest

from myocohort import location
from myocohort.inputs.frame_files import find_frames
from myocohort.inputs.mesh_sequence import read_sequence
from tests.inputs.exports import OCTAHEDRON, beating, write_time_series

pytestmark = [pytest.mark.cluster, pytest.mark.usefixtures("s3")]


def test_an_xdmf_series_is_read_with_its_arrays(tmp_path):
    write_time_series(tmp_path / "rv.xdmf", beating(), OCTAHEDRON[1])
    for path in tmp_path.iterdir():
        location.write_bytes(f"s3://studies/series/{path.name}", path.read_bytes())
    files = find_frames("s3://studies/series/rv.xdmf")
    assert [file.name for file in files] == ["rv.xdmf", "rv.h5"]
    assert np.array_equal(read_sequence(files).points, beating())
