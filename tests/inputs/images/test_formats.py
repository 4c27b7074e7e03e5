"""NIfTI, NRRD and MetaImage files: whole, cut short, altered and too large."""

import gzip
import struct
from contextlib import suppress

import numpy as np
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st

from myocohort.errors import InputError
from myocohort.inputs.images.files import find_image
from myocohort.inputs.images.formats import read_volume, write_volume
from myocohort.inputs.images.image import Image
from myocohort.motion.cine.grid import Grid
from tests.inputs.images.scans import HEART

SUFFIXES = (".nii", ".nii.gz", ".hdr", ".nrrd", ".nhdr", ".mha", ".mhd")
VALUES = np.random.default_rng(0).integers(1, 1000, (3, 4, 5, 6)).astype(np.int16)
SMALL = Image(VALUES, Grid((4, 5, 6), np.array([10.0, -20, 30]), HEART.rotation * [[8], [1.5], [-1.2]]), 40)


def read(path):
    return read_volume(find_image(str(path)))


def written(folder, suffix):
    write_volume(SMALL, folder / f"a heart{suffix}")
    return folder / f"a heart{suffix}"


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_format_gives_the_same_image(tmp_path, suffix):
    image = read(written(tmp_path, suffix))
    assert np.array_equal(image.values, VALUES)
    assert image.grid.centres() == pytest.approx(SMALL.grid.centres(), abs=1e-4)
    assert image.frame_ms == pytest.approx(40)


def test_positions_are_those_of_the_nifti_header_which_is_in_ras(tmp_path):
    content = written(tmp_path, ".nii").read_bytes()
    sform = np.reshape(struct.unpack_from("<12f", content, 280), (3, 4))
    found = read(tmp_path / "a heart.nii").grid.position([3, 2, 1])
    assert found == pytest.approx(sform @ [1, 2, 3, 1], abs=1e-4)


@pytest.mark.parametrize(
    ("stored", "units", "frame_ms"), [(0, 2, None), (1, 2, None), (40, 2, 40), (40, 18, 40)]
)
def test_a_frames_duration_is_taken_only_where_it_suits_a_heartbeat(tmp_path, stored, units, frame_ms):
    path = written(tmp_path, ".nii")
    content = bytearray(path.read_bytes())
    struct.pack_into("<f", content, 92, stored)
    content[123] = units
    path.write_bytes(content)
    assert read(path).frame_ms == pytest.approx(frame_ms)


@pytest.mark.parametrize("codes", [(0, 0), (1, 0), (0, 2), (1, 1), (1, 2)])
def test_a_nifti_file_lies_where_itk_puts_it(tmp_path, codes):
    """Labels drawn in a viewer are saved with the place that it gave the cine."""
    path = written(tmp_path, ".nii")
    content = bytearray(path.read_bytes())
    struct.pack_into("<2h", content, 252, *codes)
    struct.pack_into("<f", content, 292, 77)
    path.write_bytes(content)
    expected = sitk.ReadImage(path).TransformIndexToPhysicalPoint((1, 2, 3, 0))[:3]
    assert read(path).grid.position([3, 2, 1]) * [-1, -1, 1] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("length", [1, 3])
def test_a_matrix_that_disagrees_with_the_voxel_size(tmp_path, length):
    path = written(tmp_path, ".nii")
    content = bytearray(path.read_bytes())
    struct.pack_into("<12f", content, 280, *(length * np.eye(4)[:3]).ravel())
    path.write_bytes(content)
    if length == 1:
        assert read(path).grid.spacing == pytest.approx(SMALL.grid.spacing)
    else:
        with pytest.raises(InputError, match="two sizes of a voxel"):
            read(path)


def test_a_sheared_nifti_file_is_not_called_damaged(tmp_path):
    path = written(tmp_path, ".nii")
    content = bytearray(path.read_bytes())
    struct.pack_into("<h", content, 252, 0)
    struct.pack_into("<12f", content, 280, 1.2, 0, 3, 0, 0, 1.5, 0, 0, 0, 0, 8, 0)
    path.write_bytes(content)
    with pytest.raises(InputError, match="not at right angles"):
        read(path)


def test_a_sequence_whose_frames_are_components(tmp_path):
    image = sitk.GetImageFromArray(np.moveaxis(VALUES, 0, -1), isVector=True)
    sitk.WriteImage(image, tmp_path / "cine.seq.nrrd", useCompression=True)
    assert np.array_equal(read(tmp_path / "cine.seq.nrrd").values, VALUES)


@pytest.mark.parametrize("suffix", [".nii.gz", ".nrrd", ".mha"])
def test_capitals_and_accents_in_a_name(tmp_path, suffix):
    path = written(tmp_path, suffix).rename(tmp_path / f"Zoë{suffix.upper()}")
    assert np.array_equal(read(path).values, VALUES)


@pytest.mark.parametrize("suffix", [".hdr", ".nhdr", ".mhd"])
def test_a_detached_data_file_is_fingerprinted_and_missed(tmp_path, suffix):
    path = written(tmp_path, suffix)
    (data,) = set(tmp_path.iterdir()) - {path}
    assert [file.location for file in find_image(str(path)).files] == [str(path), str(data)]
    data.unlink()
    with pytest.raises(InputError, match=data.name):
        read(path)


def test_a_header_under_the_name_of_a_whole_image_reads_no_other_file(tmp_path):
    path = written(tmp_path, ".mhd")
    path.with_suffix(".mha").write_text(
        path.read_text().replace("a heart.raw", str(tmp_path / "a heart.raw"))
    )
    with pytest.raises(InputError, match="voxels are in another file"):
        read(path.with_suffix(".mha"))


@pytest.mark.parametrize("suffix", SUFFIXES)
@given(share=st.floats(0, 0.999))
def test_a_file_cut_short_is_refused(tmp_path_factory, suffix, share):
    path = written(tmp_path_factory.mktemp("cut"), suffix)
    voxels = find_image(str(path)).files[-1]
    path.with_name(voxels.name).write_bytes(voxels.read()[: int(share * voxels.size)])
    with pytest.raises(InputError, match="a heart"):
        read(path)


@pytest.mark.parametrize("suffix", SUFFIXES)
@given(changes=st.dictionaries(st.integers(0, 347), st.integers(0, 255), min_size=1, max_size=4))
def test_an_altered_header_is_read_or_refused(tmp_path_factory, suffix, changes):
    path = written(tmp_path_factory.mktemp("altered"), suffix)
    content = bytearray(path.read_bytes())
    for place, value in changes.items():
        content[place % len(content)] = value
    path.write_bytes(content)
    with suppress(InputError):
        image = read(path)
        assert image.values.shape[1:] == image.grid.shape
        assert np.isfinite(image.grid.centres()).all()


@pytest.mark.parametrize("suffix", [".nrrd", ".mha"])
@pytest.mark.parametrize("spoil", [lambda c: c[:-60], lambda c: c[:-60] + bytes(20) + c[-40:]])
def test_damaged_compressed_voxels_are_refused(tmp_path, suffix, spoil):
    path = tmp_path / f"packed{suffix}"
    sitk.WriteImage(sitk.GetImageFromArray(VALUES[0]), path, useCompression=True)
    assert np.array_equal(read(path).values, VALUES[:1])
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(InputError, match="damaged"):
        read(path)


def test_altered_compressed_voxels_fail_their_checksum(tmp_path):
    path = tmp_path / "stored.nii.gz"
    content = bytearray(gzip.compress(written(tmp_path, ".nii").read_bytes(), 0))
    content[-100] ^= 1
    path.write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        read(path)


@pytest.mark.parametrize("suffix", [".nii", ".nrrd", ".mha"])
def test_a_header_that_claims_a_huge_image_is_refused_for_its_size(tmp_path, suffix):
    path = written(tmp_path, suffix)
    sizes = {".nii": (struct.pack("<4h", 6, 5, 4, 3), struct.pack("<4h", 2000, 2000, 2000, 100))}
    path.write_bytes(path.read_bytes().replace(*sizes.get(suffix, (b"6 5 4 3", b"2000 2000 2000 100")), 1))
    with pytest.raises(InputError, match="2000 x 2000 x 2000 voxels and 100 frames, past the limits"):
        read(path)


def test_what_is_no_image_says_what_is_wanted(tmp_path):
    (tmp_path / "cine.avi").write_bytes(b"RIFF")
    with pytest.raises(InputError, match=r"ends in \.nii"):
        read(tmp_path / "cine.avi")
    with pytest.raises(InputError, match="no file was found"):
        read(tmp_path / "absent")
    sitk.WriteImage(sitk.Image(4, 4, sitk.sitkInt16), tmp_path / "flat.nrrd")
    with pytest.raises(InputError, match="stack of slices"):
        read(tmp_path / "flat.nrrd")
