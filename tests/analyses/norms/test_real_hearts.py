"""The card and the sheet of real hearts of known diagnosis, from ACDC."""

import re
from datetime import date

import numpy as np
import pandas as pd
import pytest

from myocohort_services import run
from myocohort_services.backends.interface import Choice
from myocohort_services.new_subjects import compare_table
from tests.findings import exported, results_of, said
from tests.outputs.browser import chromium, in_sight, open_report, unfold
from tests.outputs.pages import Page, numbers

DILATED, THICK, TRACKED = "patient001", "patient021", "patient003"


@pytest.fixture(scope="module")
def folder(shared, tmp_path_factory):
    """Ten normal hearts and three patients. The `TRACKED` one has no contours at end-systole."""
    source, folder = shared / "data/acdc-ed-es", tmp_path_factory.mktemp("acdc")
    table = pd.read_csv(source / "subjects.csv")[["subject", "group", "bsa"]].assign(
        lv_ed_frame=0, lv_es_frame=1
    )
    table = table[(table["group"] == "Normal") | table["subject"].isin([DILATED, THICK, TRACKED])]
    for column, part in (("cine", "4d"), ("labels", "ED_seg"), ("es_labels", "ES_seg")):
        table[column] = [source / f"{name}_{part}.nii.gz" for name in table["subject"]]
    table.loc[table["subject"] == TRACKED, "es_labels"] = None
    table.to_csv(folder / "subjects.csv", index=False)
    table[table["group"] != "Normal"].to_csv(folder / "new.csv", index=False)
    (folder / "study.toml").write_text('subjects = "subjects.csv"\n')
    run(folder / "study.toml", backend="serial")
    return folder


def test_what_was_not_judged_is_missing_and_the_count_says_why(folder):
    segments = exported(results_of(folder / "results.zarr"), "norms")["lv_segment_z_scores"]
    assert segments["abnormal"].isna().tolist() == (segments["subject"] == TRACKED).tolist()
    assert segments["abnormal"].any()
    norms = results_of(folder / "results.zarr")["norms"]
    for verdict, score in (("segment_abnormal", "segment_p_value"), ("outside", "z")):
        assert np.isnan(norms(verdict)).any()
        np.testing.assert_array_equal(np.isnan(norms(verdict)), np.isnan(norms(score)))
    count = said(folder / "results.zarr", "norms")[0]
    assert re.search(r"1 of 1 in the Dilated[^)]*not judged: 1 measured by another route", count)


def test_no_adjustment_is_claimed_that_was_not_made(folder):
    page = Page(folder / "report.html")
    assert "allows for body surface area." in page.text("subjects-viewer")
    assert "a linear model in body surface area." in page.text("methods")
    assert "definition of strain" not in page.text("methods")
    assert "Mean ± SD." in page.text("table-one")
    assert "number" not in page.text("table-one")


def test_a_study_of_two_frames_and_one_ventricle_is_not_told_of_what_it_lacks(folder):
    page = Page(folder / "report.html")
    assert "definition" not in page.text("measures-by-group")
    assert page.text("summary").count("age model") == 1


def check_what_is_said(name, card):
    lead, text = " ".join(card.locator(".verdict").all_inner_texts()), card.inner_text()
    assert "tracking passed" in text
    if name == DILATED:
        assert re.match("Left ventricle: .*high end-diastolic volume.*low ejection fraction.*is global", lead)
    elif name == THICK:
        assert re.match("Left ventricle: .*high .*thickness.*high mass", lead)
        assert "No single segment's strain" in text
    else:
        row = card.locator("tr", has_text="Ejection fraction").first.locator("td").all_inner_texts()
        fraction, low, high = numbers(" ".join(row))[:3]
        assert low < fraction < high


@pytest.mark.system
def test_the_card_says_what_is_wrong_and_shows_the_contours_at_their_own_size(folder):
    with chromium() as browser:
        page, troubles = open_report(browser, folder / "report.html", width=390)
        search = unfold(page, "lookup").get_by_role("searchbox")
        unfold(page, "cine")
        for name in (DILATED, THICK, TRACKED):
            search.press("Control+a")
            search.press_sequentially(f"{name}\n")
            check_what_is_said(name, page.locator(".card"))
            assert page.locator(".card img").count() > 0
        assert in_sight(page, "img")
        sizes = page.evaluate(
            "Promise.all([...document.images].map(i => i.decode().then(() => i.width / i.naturalWidth)))"
        )
        np.testing.assert_array_equal(sizes, 1)
        assert troubles == []


@pytest.mark.system
def test_the_sheet_says_the_same_and_fills_one_page_in_readable_type(folder):
    files = (str(folder / name) for name in ("study.toml", "new.csv", "pages"))
    pages = compare_table(*files, Choice("serial"), lambda *_: None).pages
    with chromium() as browser:
        page = browser.new_page(offline=True, viewport={"width": 390, "height": 800})
        for name in (DILATED, THICK, TRACKED):
            page.goto(f"file://{pages[name]}")
            check_what_is_said(name, page.locator("body"))
            assert date.today().isoformat()[:4] in page.locator("header").inner_text()
            assert in_sight(page, ".bar, #lv-z img, #contours img")
            assert page.pdf(format="Letter").count(b"/Type /Page\n") == 1
        page.emulate_media(media="print")
        assert page.evaluate("parseFloat(getComputedStyle(document.querySelector('td')).fontSize)") >= 12
