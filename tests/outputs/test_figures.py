import io
import itertools
import xml.etree.ElementTree as ElementTree

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from myocohort.geometry.measures import triangle_areas
from myocohort.library.stores import figures
from myocohort.measures.registry import MEASURES
from myocohort.motion.segments import SEGMENT_NAMES
from myocohort.outputs.figures.bulls_eye import tiles
from myocohort.outputs.figures.colours import Scale, rgb
from myocohort.outputs.figures.drawing import draw, encode
from myocohort.outputs.figures.parts import Axis, BullsEye, Chart, Series
from myocohort.outputs.figures.surfaces import Thinned, in_sight, view_from
from myocohort.simulate.surfaces import reference_surface
from tests.outputs import studies


@pytest.fixture(scope="module")
def drawn(awkward):
    return figures(awkward / "results.zarr")


def test_the_bulls_eye_is_laid_out_as_the_aha_does():
    panel = BullsEye("", np.arange(1.0, 18))
    places = {
        name: tile.centre
        for name, tile in zip(SEGMENT_NAMES, tiles(panel, Scale.from_zero("", [17])), strict=True)
    }
    for name, (x, y) in places.items():
        assert (x < -0.01, x > 0.01) == ("sept" in name, "lateral" in name)
        assert (y > 0.01, y < -0.01) == ("anter" in name, "infer" in name)
    radii = [np.hypot(*places[f"{ring} anterior"]) for ring in ("basal", "mid", "apical")]
    assert radii == sorted(radii, reverse=True)


@given(st.lists(st.floats(-1e6, 1e6, width=32) | st.just(np.nan), min_size=1))
def test_a_scale_of_strain_is_centred_on_zero_and_covers_it(values):
    scale = Scale.centred("", values)
    assert scale.low == -scale.high < 0
    assert not any(abs(value) > scale.high for value in values)
    assert np.ptp(scale.colours(np.zeros(1))) == 0


@pytest.mark.parametrize(
    ("scale", "weak", "strong", "thickens"),
    [
        (Scale.of_strain, -3, -25, False),
        (Scale.of_strain, 5, 50, True),
        (Scale.centred, 4, -4, False),
        (Scale.centred, -9, 9, True),
    ],
)
def test_weak_is_red_and_strong_is_blue(scale, weak, strong, thickens):
    panel = BullsEye("", np.r_[weak, [strong] * 16], thickens=thickens)
    first, second, *_ = rgb(tile.fill for tile in tiles(panel, scale("", panel.values)))
    assert (first.argmax(), second.argmax()) == (0, 2)


def test_a_view_never_mirrors_the_heart():
    assert np.linalg.det(view_from((1, -2, 0.5))) == pytest.approx(1)


def test_a_thinned_surface_keeps_its_own_points_and_nearly_its_area():
    surface = reference_surface("rv")
    thinned = Thinned.of(surface.points, surface.triangles, 400)
    assert 150 < len(thinned.kept) <= 400
    area = triangle_areas(surface.points[thinned.kept], thinned.triangles).sum()
    assert area == pytest.approx(triangle_areas(surface.points, surface.triangles).sum(), rel=0.15)


def test_matplotlib_draws_the_stored_predictions(awkward, drawn):
    age = xr.open_zarr(awkward / "results.zarr", group="age", chunks=None).sel(response="age")
    axes = drawn["age-predictions"].draw().axes[0]
    points = np.vstack([line.get_xydata() for line in axes.lines if line.get_marker() == "o"])
    expected = np.column_stack([age["observed"], age["predicted_age"]])[age["subject_model"].values != ""]
    np.testing.assert_allclose(sorted(points.tolist()), sorted(expected.tolist()))
    assert axes.get_xlim() == axes.get_ylim()


def test_turning_a_components_vectors_over_leaves_their_product_alone(awkward, drawn):
    age = xr.open_zarr(awkward / "results.zarr", group="age", chunks=None).isel(component=0)
    for position in range(age.sizes["model"]):
        shown = [panel.series[position].y for panel in drawn["age-components"].panels[:3]]
        stored = [age[f"{mode}_weight"].values[position] for mode in ("affine", "region", "time")]
        np.testing.assert_allclose(np.einsum("i,j,k", *shown), np.einsum("i,j,k", *stored))


@pytest.mark.parametrize("name", ["cohort-ages", "age-segments", "age-change"])
def test_users_text_stays_text_in_a_picture(drawn, name):
    picture = ElementTree.fromstring(encode(drawn[name].draw(), "svg"))
    assert studies.LINK.replace(" ", "") in "".join("".join(picture.itertext()).split())
    assert not picture.findall(".//{*}a")


def overlap(drawn, texts):
    encode(drawn, "png")
    boxes = [each.get_window_extent() for each in texts()]
    return any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))


@pytest.mark.parametrize("columns", [1, 2, 3])
def test_the_labels_of_a_chart_do_not_overlap(columns):
    names = [measure.label for name, measure in MEASURES.items() if name.startswith("lv")]
    chart = Chart("", Axis(""), Axis("", names), [Series("points", [-19.24], [0], "black")])
    drawn = draw("", [chart] * columns, columns, None, [])
    assert not overlap(drawn, drawn.axes[0].get_yticklabels)
    assert not overlap(drawn, drawn.axes[0].get_xticklabels)


def test_the_words_of_a_short_colour_bar_do_not_overlap():
    scale = Scale.centred("Change with each decade of age (points)", [4])
    drawn = draw("", [BullsEye("", np.zeros(17), scale=scale)] * 3, 3, None, [])
    bar = drawn.axes[-1]
    assert not overlap(drawn, lambda: [bar.xaxis.label, bar.yaxis.label, *bar.get_yticklabels()])


def test_a_narrow_panel_keeps_its_whole_title():
    title = "Myocardial circumferential: Hypertrophic cardiomyopathy, cine MRI (no long axis) (n = 2)"
    drawn = draw("", [BullsEye(title, np.zeros(17))] * 6, 6, Scale.of_strain("", [20]), [])
    assert drawn.axes[0].get_title().split() == title.split()


def test_a_png_has_the_pixels_that_matplotlib_drew():
    figure = draw("Title", [BullsEye("", np.arange(1.0, 18))], 1, Scale.from_zero("", [17]), [])
    with Image.open(io.BytesIO(encode(figure, "png"))) as picture:
        np.testing.assert_array_equal(picture, np.asarray(figure.canvas.buffer_rgba())[..., :3])
        assert picture.info["dpi"] == pytest.approx((200, 200), abs=0.01)


def test_only_triangles_that_are_covered_are_left_out():
    small = np.array([[1.0, 1], [2, 1], [1, 2]])
    covered, beside, on_top = small, small + 8, small + 0.1
    assert in_sight(np.array([covered, beside, 9 * (small - 1), on_top])).tolist() == [1, 2, 3]
