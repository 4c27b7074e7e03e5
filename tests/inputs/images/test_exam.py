"""Real exams, in the forms in which scanners, converters and segmenters leave them."""

import csv
from dataclasses import replace

import nibabel as nib
import numpy as np
import pytest

from myocohort.errors import InputError
from myocohort.inputs.images.exam import ImageInputs
from myocohort.inputs.images.formats import write_volume
from myocohort.inputs.images.labels import Roles
from myocohort.inputs.subject import CineChoices
from tests.inputs.images.exams import real


def read(cine, labels, ed_frame=None, **more):
    more = {name: value if isinstance(value, int | list) else str(value) for name, value in more.items()}
    return ImageInputs.find(str(cine), str(labels), CineChoices(), ed_frame, **more).read()


def volumes(cine):
    ml = cine.stack.grid.spacing.prod() / 1000
    return {each.frame: each.cavity.sum() * ml for each in cine.stack.contours}


def assert_same(found, clean, within_mm=1e-3):
    for name in ("cine", "cavity", "wall", "ed_frame"):
        assert np.array_equal(getattr(found.stack, name), getattr(clean.stack, name)), name
    assert np.abs(found.stack.grid.centres() - clean.stack.grid.centres()).max() < within_mm
    assert volumes(found) == pytest.approx(volumes(clean), rel=within_mm / 10)


@pytest.mark.parametrize("folder", ["acdc-ed-es", "sunnybrook-ed-es", "sunnybrook", "sunnybrook-2"])
def test_every_real_heart_is_upright_and_keeps_its_volumes(shared, folder):
    with (shared / "data" / folder / "subjects.csv").open() as table:
        rows = list(csv.DictReader(table))
    for row in rows:
        files = [
            shared / "data" / folder / f"{row['subject']}_{part}.nii.gz"
            for part in ("4d", "ED_seg", "ES_seg")
        ]
        cine = read(*files[:2], es_labels=files[2])
        # All these files have the base first.
        assert cine.stack.grid.directions[0] @ cine.stored.directions[0] < 0, row["subject"]
        (ed, edv), (es, esv) = sorted(volumes(cine).items(), key=lambda each: -each[1])
        assert (edv, esv) == pytest.approx((float(row["edv_ml"]), float(row["esv_ml"])), abs=0.06)
        assert ed == int(row["ed_frame"])
        assert abs(es - int(row["es_frame"])) <= 2
        if "rv_edv_ml" in row:
            right = [each.right_ml for each in cine.stack.contours]
            assert right == pytest.approx([float(row["rv_edv_ml"]), float(row["rv_esv_ml"])], abs=0.06)


class Sunnybrook:
    """SCD0000101, whose ventricle is labelled from slice 2, the base, to slice 10 of 12."""

    def __init__(self, shared):
        self.cine, self.labels = (
            shared / f"data/sunnybrook/SCD0000101_{part}.nii.gz" for part in ("4d", "ED_seg")
        )
        self.affine = nib.load(self.cine).affine
        self.pictures, self.numbers = (
            np.asarray(nib.load(each).dataobj) for each in (self.cine, self.labels)
        )
        self.clean = read(self.cine, self.labels)

    def save(self, path, values, start=(0, 0, 0), form=nib.Nifti1Image, affine=None):
        moved = (self.affine if affine is None else affine) @ nib.affines.from_matvec(np.eye(3), start)
        path.parent.mkdir(exist_ok=True)
        nib.save(form(values, moved), path)
        return path

    def save_as_slicer(self, path, layers, start=(0, 0, 0), segments=""):
        lps = np.diag([-1.0, -1, 1, 1]) @ self.affine
        *axes, origin = (str(tuple(each.tolist())) for each in (*lps[:3, :3].T, (lps @ [*start, 1])[:3]))
        layered = layers.ndim == 4
        header = (
            f"NRRD0004\ntype: unsigned char\ndimension: {layers.ndim}\nspace: left-posterior-superior\n"
            f"sizes: {' '.join(map(str, layers.shape))}\n"
            f"space directions: {' '.join(['none'] * layered + axes).replace(', ', ',')}\n"
            f"kinds: {' '.join(['list'] * layered + ['domain'] * 3)}\nencoding: raw\n"
            f"space origin: {origin.replace(', ', ',')}\n{segments}\n"
        )
        path.write_bytes(header.encode() + layers.astype(np.uint8).tobytes(order="F"))
        return path


@pytest.fixture(scope="module")
def heart(shared):
    return Sunnybrook(shared)


@pytest.mark.parametrize(
    ("where", "number"),
    [
        (np.s_[20:23, 20:23, :2], 1),
        (np.s_[20:23, 20:23, 1], 1),
        (np.s_[110:113, 5:8, 11], 1),
        (np.s_[2:22, 2:22, 3:6], 1),
        (np.s_[5:8, 110:113, :], 2),
        (np.s_[5:8, 110:113, 4:8], 3),
        (np.s_[62:65, 98:101, 5:7], 3),
    ],
)
def test_stray_voxels_change_nothing(heart, tmp_path, where, number):
    numbers = heart.numbers.copy()
    numbers[where] = number
    found = read(heart.cine, heart.save(tmp_path / "labels.nii", numbers))
    assert_same(found, heart.clean)
    assert found.roles == Roles(1, 2, 0)
    assert found.septum == pytest.approx(heart.clean.septum)


def test_a_detached_piece_beside_the_heart_counts_but_bends_no_outline(heart, tmp_path):
    numbers = heart.numbers.copy()
    x, y = np.argwhere(numbers[..., 2])[-1]
    numbers[x + 3 : x + 7, y : y + 4, 2] = 1
    found = read(heart.cine, heart.save(tmp_path / "labels.nii", numbers))
    assert volumes(found)[18] == pytest.approx(volumes(heart.clean)[18] + 16 * 1.3672**2 / 100)
    assert found.stack.ventricle.inner == pytest.approx(heart.clean.stack.ventricle.inner)


@pytest.mark.parametrize("number", [2, 4, 0])
@pytest.mark.parametrize("from_the_wall_mm", [9, 6, 4, 0])
def test_papillary_muscles_are_blood_whether_or_not_they_touch_the_wall(
    heart, tmp_path, number, from_the_wall_mm
):
    numbers, pixel = heart.numbers.copy(), 1.367
    for index in range(3, 8):
        blood = numbers[..., index] == 1
        x, y = np.argwhere(blood).mean(axis=0).round().astype(int)
        inward = from_the_wall_mm / pixel
        ends = [(np.flatnonzero(blood[:, y])[-1] - inward, y), (x, np.flatnonzero(blood[x])[-1] - inward)]
        for centre in ends:
            distances = np.linalg.norm(np.indices(blood.shape).T - centre, axis=-1).T * pixel
            numbers[..., index][blood & (distances < 6)] = number
    assert (numbers != heart.numbers).sum() * pixel**2 * 10 > 5000
    found = read(heart.cine, heart.save(tmp_path / "labels.nii", numbers))
    assert volumes(found)[18] == pytest.approx(191.24, abs=1)
    assert not (found.stack.wall & found.stack.cavity).any()


def test_labels_cropped_to_their_extent(heart, tmp_path):
    low, high = np.argwhere(heart.numbers).min(axis=0), np.argwhere(heart.numbers).max(axis=0) + 1
    path = heart.save_as_slicer(tmp_path / "a.seg.nrrd", heart.numbers[*map(slice, low, high)], low)
    assert_same(read(heart.cine, path), heart.clean)
    with pytest.raises(InputError, match="not on the grid"):
        read(heart.cine, heart.save(tmp_path / "between.nii", heart.numbers[10:, 10:], (9.5, 9.5, 0)))


@pytest.mark.parametrize("outer", [(2,), (1, 2)])
def test_labels_in_layers(heart, tmp_path, outer):
    layers = np.array([heart.numbers == 1, np.isin(heart.numbers, outer)])
    segments = "".join(f"Segment{n}_LabelValue:=1\nSegment{n}_Layer:={n}\n" for n in (0, 1))
    assert_same(
        read(heart.cine, heart.save_as_slicer(tmp_path / "a.seg.nrrd", layers, segments=segments)),
        heart.clean,
    )


@pytest.mark.parametrize("channels", [(1, 2), (0, 1, 2), (0, 1, 2, 3)])
def test_one_hot_labels(heart, tmp_path, channels):
    found = read(heart.cine, heart.save(tmp_path / "a.nii", np.float32(heart.numbers[..., None] == channels)))
    assert_same(found, heart.clean)
    assert found.roles == Roles(1, 2, 0)


@pytest.mark.parametrize("header", ["leaning", "rounded", "labels rounded", "NIfTI-2"])
def test_headers_that_are_not_exact(heart, tmp_path, header):
    affine, form = heart.affine.copy(), nib.Nifti2Image if header == "NIfTI-2" else nib.Nifti1Image
    if header == "leaning":
        affine[:3, 2] += 0.002 * affine[:3, 0]
    elif "rounded" in header:
        affine = affine.round(2)
    cine = heart.save(tmp_path / "cine.nii", heart.pictures, form=form, affine=affine)
    labels = heart.save(tmp_path / "labels.nii", heart.numbers, form=form, affine=affine)
    found = read(heart.cine if header == "labels rounded" else cine, labels)
    assert volumes(found) == pytest.approx(volumes(heart.clean), rel=0.01 if header == "rounded" else 1e-5)
    assert found.stack.grid.directions == pytest.approx(heart.clean.stack.grid.directions, abs=0.005)


def test_a_cine_with_a_file_to_each_frame(heart, tmp_path):
    for frame in range(20):
        time = f"_t{round(38.28 * frame)}" if frame else ""
        heart.save(tmp_path / f"sax_501{time}.nii", heart.pictures[..., frame])
    (tmp_path / "sax_501.json").write_text("{}")
    found = read(tmp_path, heart.labels)
    assert_same(found, heart.clean)
    assert found.frame_ms == pytest.approx(38.28, abs=0.05)
    (tmp_path / "sax_501_t115.nii").unlink()
    with pytest.raises(InputError, match="missing between sax_501_t77 and sax_501_t153"):
        read(tmp_path, heart.labels)


def test_a_cine_with_a_file_to_each_slice(heart, tmp_path):
    for index in range(12):
        heart.save(tmp_path / f"sax_{5 * index % 12}.nii", heart.pictures[:, :, [index]], (0, 0, index))
    assert_same(read(tmp_path / "sax_*.nii", heart.labels), heart.clean)
    (tmp_path / "sax_3.nii").unlink()
    with pytest.raises(InputError, match=r"missing between sax_(10 and sax_8|8 and sax_10)"):
        read(tmp_path, heart.labels)


@pytest.fixture(scope="module")
def folder(shared):
    return shared / "data" / "bivme-exam"


@pytest.fixture(scope="module")
def whole(folder):
    files = folder / "patient1_4d.nii.gz", folder / "patient1_all_seg.nii.gz"
    return read(*files, long_axis=folder, long_axis_labels=folder)


def test_labels_of_every_frame_keep_their_volumes(shared, whole):
    labels = real(shared, "all_seg")
    ml = labels.grid.spacing.prod() / 1000
    assert list(volumes(whole).values()) == pytest.approx((labels.values == 1).sum(axis=(1, 2, 3)) * ml)
    right = [each.right_ml for each in whole.stack.contours]
    assert right == pytest.approx((labels.values == 3).sum(axis=(1, 2, 3)) * ml)
    assert whole.stack.ed_frame == 24


@pytest.mark.parametrize(
    ("name", "first", "frames"),
    [
        ("frame_{:03d}", 0, range(25)),
        ("heart7_phase{}", 1, range(25)),
        ("frame_{:03d}", 0, (9, 15, 24)),
        ("patient001_frame{:02d}_gt", 1, (9, 23)),
    ],
)
def test_labels_with_a_file_to_each_frame(shared, folder, whole, tmp_path, name, first, frames):
    labels = real(shared, "all_seg")
    for frame in frames:
        write_volume(
            replace(labels, values=labels.values[[frame]]), tmp_path / f"{name.format(frame + first)}.nii"
        )
    (tmp_path / "dataset.json").write_text("{}")
    assert volumes(read(folder / "patient1_4d.nii.gz", tmp_path)) == {n: volumes(whole)[n] for n in frames}


@pytest.mark.parametrize(("frame", "accept"), [(7, False), (3, True), (2, False), (13, False)])
def test_a_weak_hearts_end_systole_is_not_just_any_frame_that_its_labels_fit(shared, frame, accept):
    cine, ed, es = (
        shared / f"data/sunnybrook/SCD0000101_{name}.nii.gz" for name in ("4d", "ED_seg", "ES_seg")
    )
    if frame == 7 or accept:
        assert list(volumes(read(cine, ed, 18, es_labels=es, es_frame=frame, accept=accept))) == [frame, 18]
    else:
        with pytest.raises(InputError, match="emptied under half as far"):
            read(cine, ed, 18, es_labels=es, es_frame=frame)


def test_two_label_files_without_numbers_are_the_two_ends(folder, whole):
    found = volumes(read(folder / "patient1_4d.nii.gz", folder / "patient1_E?_seg.nii.gz"))
    assert list(found.values()) == [volumes(whole)[9], volumes(whole)[24]]
    assert list(found) == pytest.approx([9, 24], abs=1)


@pytest.mark.parametrize(
    ("labels", "more", "message"),
    [
        ("ES_seg", {"es_labels": "ED_seg"}, "not swapped"),
        ("ED_seg", {"es_labels": "ED_seg"}, "no smaller"),
        ("ED_seg", {"es_labels": "ES_seg", "es_frame": 20}, "do not fit frame 20"),
        ("ED_seg", {"es_labels": "2ch_all_seg"}, "not on the grid"),
        ("all_seg", {"ed_frame": 4}, "of the largest volume"),
        ("*_seg", {}, "not the numbered frames of one cine"),
        ("ED_seg", {"long_axis": "2ch_4d", "long_axis_labels": "4ch_all_seg"}, "grid of no long-axis cine"),
    ],
)
def test_labels_that_cannot_be_right(folder, labels, more, message):
    more = {name: n if isinstance(n, int) else folder / f"patient1_{n}.nii.gz" for name, n in more.items()}
    with pytest.raises(InputError, match=message):
        read(folder / "patient1_4d.nii.gz", folder / f"patient1_{labels}.nii.gz", **more)


def test_only_the_views_along_the_left_ventricle_are_kept(shared, whole):
    by_duration = sorted(whole.stack.long_axes, key=lambda view: view.frame_ms)
    for view, name in zip(by_duration, ("4ch", "3ch", "2ch"), strict=True):
        labels = real(shared, f"{name}_all_seg")
        assert view.frame_ms == pytest.approx(labels.frame_ms)
        for each, drawn in zip(view.contours, labels.values, strict=True):
            assert each.cavity.sum() == drawn.sum()
            middle = view.grid.position(np.argwhere(each.cavity).mean(axis=0))
            assert middle == pytest.approx(labels.grid.position(np.argwhere(drawn).mean(axis=0)), abs=1e-3)


def test_a_long_axis_has_its_own_frames_and_numbering(shared, folder, tmp_path):
    cine, labels = real(shared, "4ch_4d"), real(shared, "4ch_all_seg")
    write_volume(replace(cine, values=cine.values[::2], frame_ms=70), tmp_path / "cine.nii")
    numbers = labels.values[[24]] * 5
    numbers[..., 5:40, 5:40] = 1
    write_volume(
        replace(labels, values=numbers).reordered((0, 2, 1), (False, True, False)), tmp_path / "ed.nii"
    )
    files = folder / "patient1_4d.nii.gz", folder / "patient1_ED_seg.nii.gz"
    (view,) = read(
        *files, long_axis=[str(tmp_path / "cine.nii")], long_axis_labels=tmp_path / "ed.nii"
    ).stack.long_axes
    assert (len(view.cine), view.frame_ms) == (13, pytest.approx(70))
    assert [(each.frame, each.cavity.sum()) for each in view.contours] == [(12, labels.values[24].sum())]


def test_a_dicom_exam_gives_what_its_converted_files_do(folder, dicom_exam, whole):
    found = read(dicom_exam, folder / "patient1_all_seg.nii.gz", long_axis_labels=folder)
    assert_same(found, whole, 0.01)
    assert found.frame_ms == pytest.approx(whole.frame_ms, abs=0.01)
    for view, expected in zip(found.stack.long_axes, whole.stack.long_axes, strict=True):
        assert np.array_equal(view.cine, expected.cine)
        assert view.grid.centres() == pytest.approx(expected.grid.centres(), abs=0.01)
        assert (view.frame_ms, len(view.contours)) == (pytest.approx(expected.frame_ms, abs=0.01), 25)
