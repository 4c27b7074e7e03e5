"""Finding one ventricle in a cine, and refusing what is none."""

import nibabel
import numpy as np
import pytest
from scipy import ndimage

from myocohort.errors import InputError
from myocohort.segmentation.heart import find_heart
from myocohort.segmentation.network import Network


def read(file):
    image = nibabel.load(file)
    return np.asarray(image.dataobj).T.astype(float), np.array(image.header.get_zooms()[2::-1], float)


def dice(ours, theirs):
    return 2 * (ours & theirs).sum() / (ours.sum() + theirs.sum())


@pytest.fixture(scope="module")
def child(shared):
    """Every third frame of a real cine that the network was not trained on."""
    cine, spacing = read(shared / "data/york/york03_4d.nii.gz")
    return cine[::3], spacing


@pytest.mark.parametrize("patient", ["001", "021", "061"])
def test_a_whole_field_of_view_gives_the_manual_contours_in_the_fuller_frame(patient, shared):
    cine, spacing = read(shared / f"data/acdc-uncropped/patient{patient}_4d.nii.gz")
    drawn, _ = read(shared / f"data/acdc-uncropped/patient{patient}_ED_seg.nii.gz")
    found = find_heart(cine[::-1], spacing, Network())
    assert found.ed_frame == 1
    for number, least in ((1, 0.94), (2, 0.84), (3, 0.8)):
        assert dice(found.labels == number, drawn == number) > least


def test_an_aneurysm_is_not_taken_for_a_missing_apex(shared):
    cine, spacing = read(shared / "data/acdc-ed-es/patient047_4d.nii.gz")
    drawn, _ = read(shared / "data/acdc-ed-es/patient047_ED_seg.nii.gz")
    assert dice(find_heart(cine, spacing, Network()).labels == 1, drawn == 1) > 0.94


def test_brightness_pixel_size_and_the_order_of_slices_do_not_matter(child):
    cine, spacing = child
    plain = find_heart(cine, spacing, Network(), 0).labels
    finer = ndimage.zoom(cine[:, ::-1], (1, 1, 2, 1), order=1, grid_mode=True, mode="nearest") * 1e-4
    found = find_heart(finer, spacing / [1, 2, 1], Network(), 0).labels[::-1]
    assert dice(found == 1, plain.repeat(2, axis=1) == 1) > 0.96


def _recovering(cine):
    """As after an inversion pulse, in which what is brighter in the cine recovers more slowly."""
    times = np.geomspace(100, 3000, len(cine))[:, None, None, None]
    return np.abs(cine * (1 - 2 * np.exp(-times / (700 + 4 * cine))))


NO_CINES = {
    "blank": lambda cine: 0 * cine,
    "noise": lambda cine: np.random.default_rng(0).random(cine.shape),
    "dark blood": lambda cine: cine.max() - cine,
    "tags": lambda cine: cine * np.abs(np.outer(*(np.sin(np.arange(n) * 0.7) for n in cine.shape[2:]))),
    "still": lambda cine: cine[[0] * len(cine)],
    "inversion recovery": _recovering,
    "beside the heart": lambda cine: cine[..., -50:],
    "half of the heart": lambda cine: cine[..., : cine.shape[2] // 2, :],
    "no apex": lambda cine: cine[:, :5],
    "the apex alone": lambda cine: cine[:, 6:],
    "every slice twice": lambda cine: cine.repeat(2, axis=1),
    "a blank slice": lambda cine: cine * (np.arange(cine.shape[1]) != 4)[:, None, None],
}


@pytest.mark.parametrize("spoil", NO_CINES.values(), ids=NO_CINES)
def test_what_is_no_whole_cine_of_a_heart_is_refused(spoil, child):
    with pytest.raises(InputError) as refusal:
        find_heart(spoil(child[0]), child[1], Network())
    assert refusal.value.cause in ("no heart found", "not a cine", "incomplete stack")


def test_a_real_stack_without_its_apical_half_is_incomplete(shared):
    with pytest.raises(InputError) as refusal:
        find_heart(*read(shared / "data/york/york13_4d.nii.gz"), Network())
    assert refusal.value.cause == "incomplete stack"


@pytest.mark.parametrize(("patient", "order"), [("021", 1), ("031", -1), ("051", 1)])
def test_a_stack_that_ends_among_the_papillary_muscles_is_incomplete(patient, order, shared):
    cine, spacing = read(shared / f"data/acdc-uncropped/patient{patient}_4d.nii.gz")
    with pytest.raises(InputError) as refusal:
        find_heart(cine[:, 2:][:, ::order], spacing, Network())
    assert refusal.value.cause == "incomplete stack"


@pytest.mark.parametrize("patient", ["009", "037", "075"])
def test_a_whole_stack_may_end_in_a_ring_of_muscle(patient, shared):
    cine, spacing = read(shared / f"data/acdc-ed-es/patient{patient}_4d.nii.gz")
    drawn, _ = read(shared / f"data/acdc-ed-es/patient{patient}_ES_seg.nii.gz")
    assert (drawn[0] == 1).any()
    assert (find_heart(cine, spacing, Network()).labels[0] == 1).any()


@pytest.mark.parametrize("view", ["2ch", "4ch", "rvot"])
def test_a_stack_of_long_axes_is_refused(view, shared):
    cine, spacing = read(shared / f"data/bivme-exam/patient1_{view}_4d.nii.gz")
    with pytest.raises(InputError):
        find_heart(cine[::5].repeat(6, axis=1), np.array([10, *spacing[1:]]), Network())
