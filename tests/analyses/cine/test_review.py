"""The reader's loop: the review page, its decisions, and labels to edit."""

import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.path import Path as Polygon

from myocohort.inputs.images.files import find_image
from myocohort.inputs.images.formats import read_volume, write_volume
from myocohort.simulate.anatomy import Tissue
from tests.analyses.cine.test_stages import stored
from tests.cli.test_cine import command
from tests.inputs.images.scans import ED_FRAME, ES_FRAME, FRAMES, HEART, PHASES, renumbered, scan, write_pair
from tests.outputs.browser import chromium, settle

SPOILT, PLAIN, TURNED = '=<b>"50%,', "0042", "turned"


def run(folder):
    """The causes for which subjects were set aside."""
    said = json.loads(command("run", folder / "study.toml", "--backend", "serial", "--json").stdout)
    return {each["subject"]: each["cause"] for each in said["set_aside"]}


def volume(path):
    return read_volume(find_image(str(path)))


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    folder = tmp_path_factory.mktemp("review")
    cine, labels = scan()
    spoilt = cine.values.copy()
    spoilt[4] = np.random.default_rng(0).permuted(spoilt[4], axis=1)
    turned = (each.reordered((0, 2, 1), (True, False, True)) for each in (cine, renumbered(labels, 3, 2, 1)))
    write_pair(folder / "a", cine, labels)
    write_pair(folder / "b", *turned)
    write_pair(folder / "c", replace(cine, values=spoilt), labels)
    rows = [
        (name, f"{at}/cine.nii", f"{at}/labels.nii")
        for at, name in zip("abc", (PLAIN, TURNED, SPOILT), strict=True)
    ]
    pd.DataFrame(rows, columns=["subject", "cine", "labels"]).to_csv(folder / "subjects.csv", index=False)
    (folder / "study.toml").write_text('subjects = "subjects.csv"')
    assert run(folder) == {SPOILT: "failed tracking"}
    exported = command(
        "export", folder / "study.toml", folder / "out", "--only", "review", "labels", "paraview"
    )
    assert exported.exit_code == 0
    return folder


@pytest.fixture
def copy(cohort, tmp_path):
    return shutil.copytree(cohort, tmp_path / "copy")


def listed(folder):
    page = (folder / "review/index.html").read_text("utf-8")
    return {each["name"]: each for each in json.loads(re.search('id="data">(.*?)</script>', page)[1])}


def beat(folder, name):
    script = (folder / f"review/hearts/{list(listed(folder)).index(name)}.js").read_text()
    return json.loads(script[script.index(",") + 1 : -1])


def on_screen(panel, kind, frame):
    """A contour's points, in the panel's square."""
    steps = np.array(re.findall(r"-?\d+", panel["lines"][kind][frame]), float).reshape(-1, 2)
    matrix = np.reshape(panel["matrix"], (3, 2))
    return steps.cumsum(axis=0) / 8 @ matrix[:2] + matrix[2]


def test_the_failed_tracking_comes_first_and_the_others_have_a_series(cohort):
    assert next(iter(listed(cohort / "out"))) == SPOILT
    assert [path.read_text().count("<DataSet") for path in cohort.glob("out/paraview/*/lv.pvd")] == [
        FRAMES
    ] * 2


@pytest.mark.parametrize("name", [PLAIN, TURNED])
def test_the_contours_enclose_the_true_cavity_with_the_right_ventricle_on_their_left(cohort, name):
    grid, panels = scan()[0].grid, beat(cohort / "out", name)["panels"]
    shown = [each for each in panels if each["lines"].get("endocardium", [""] * FRAMES)[ES_FRAME]]
    ml = 0
    for panel in shown:
        x, y = on_screen(panel, "endocardium", ES_FRAME).T
        pixels = (
            abs(x @ np.roll(y, 1) - y @ np.roll(x, 1))
            / 2
            / abs(np.linalg.det(np.reshape(panel["matrix"][:4], (2, 2))))
        )
        ml += pixels * grid.spacing.prod() / 1000
    true = (HEART.tissue(grid.centres(), PHASES[ES_FRAME]) == Tissue.LV_CAVITY).sum()
    assert ml == pytest.approx(true * grid.spacing.prod() / 1000, rel=0.2)

    middle = shown[len(shown) // 2]
    inner, outer, right = (
        on_screen(middle, kind, ED_FRAME) for kind in ("endocardium", "epicardium", "right")
    )
    assert Polygon(outer).contains_points(inner).all()
    across, down = right.mean(axis=0) - inner.mean(axis=0)
    assert across < -3 * abs(down)
    assert np.abs(right).max() < 1
    assert [bool(each) for each in middle["lines"]["right"]] == [n == ED_FRAME for n in range(FRAMES)]


def test_exported_labels_are_on_the_cines_voxels_and_only_the_edited_subject_changes(copy):
    (own,) = copy.glob(f"out/labels/*{TURNED}")
    ed, es = own / f"frame_{ED_FRAME:03d}_ED.nii.gz", own / f"frame_{ES_FRAME:03d}_ES.nii.gz"
    given, picture = volume(copy / "b/labels.nii"), volume(own / "images" / es.name)
    assert np.array_equal(volume(ed).values, given.values)
    assert picture.grid.centres() == pytest.approx(volume(copy / "b/cine.nii").grid.centres(), abs=1e-3)
    heart = given.values[0] > 0
    assert (
        np.corrcoef(picture.values[0][heart], volume(copy / "b/cine.nii").values[ES_FRAME][heart])[0, 1]
        > 0.99
    )

    before, keys = stored(copy, "measures").load(), stored(copy, "cine")["tracking_key"].load()
    labels, voxel = volume(es), given.grid.spacing.prod() / 1000
    assert (labels.values == 3).sum() * voxel == pytest.approx(before["lv_esv"].values[1], rel=0.01)
    rim = (labels.values == 3) & (np.roll(labels.values, 1, axis=-1) == 2)
    write_volume(replace(labels, values=np.where(rim, 2, labels.values).astype(np.uint8)), es)
    table = copy / "subjects.csv"
    table.write_text(table.read_text().replace("b/labels.nii", str(own.relative_to(copy))))
    (copy / "review_decisions.csv").write_text(
        f"subject,decision,contours\n{TURNED},reject,{listed(copy / 'out')[TURNED]['contours']}\n"
    )
    assert list(run(copy)) == [SPOILT]
    after = stored(copy, "measures")
    assert (stored(copy, "cine")["tracking_key"] != keys).values.tolist() == [False, True, False]
    assert after.drop_sel(subject=TURNED).equals(before.drop_sel(subject=TURNED))
    change = (after - before[["lv_edv", "lv_esv"]]).sel(subject=TURNED)
    assert (change["lv_edv"].item(), change["lv_esv"].item()) == pytest.approx(
        (0, -rim.sum() * voxel), abs=0.3
    )
    assert not stored(copy, "review")["applies"].any()
    assert "have changed since a reader decided" in (copy / "report.html").read_text("utf-8")


def test_a_studys_own_export_holds_no_new_subjects(copy):
    assert json.loads(command("init", copy, "--update", "--json").stdout)["subjects"] == 0


def test_the_latest_decision_of_any_file_holds(copy):
    header = "subject;decision;reader;decided_at;subject_copy\n"
    (copy / "review_decisions.csv").write_text(
        f"{header}42;Reject;B;2030-01-02;[0042]\nturned;;B;2030-01-02;\n"
    )
    (copy / "review_decisions (1).csv").write_text(
        f"{header}0042;accept;A;2030-01-01;\nturned;reject;A;2030-01-01;\n"
    )
    assert run(copy) == {PLAIN: "rejected by a reader", SPOILT: "failed tracking"}
    assert stored(copy, "measures")["lv_edv"].notnull().values.tolist() == [False, True, True]
    assert stored(copy, "review")["reader"].values.tolist() == ["B", "", ""]


@pytest.mark.parametrize(
    ("row", "problem"), [("42,reject", "no subject '42'"), ("turned,no", "decision is 'no'")]
)
def test_a_decision_that_cannot_be_followed_is_refused(copy, row, problem):
    (copy / "review_decisions.csv").write_text(f"subject,decision\n{row}\n")
    refused = command("run", copy / "study.toml", "--backend", "serial")
    assert (refused.exit_code, problem in refused.stderr) == (2, True)


@pytest.mark.system
def test_a_cohort_is_reviewed_by_keyboard_and_the_next_run_follows(copy):
    first, second, third = listed(copy / "out")
    with chromium() as browser:
        page, troubles = browser.new_page(offline=True), []
        page.on("console", lambda message: troubles.append(message.text))
        page.on("pageerror", lambda error: troubles.append(str(error)))
        page.on("request", lambda sent: sent.url.startswith(("file:", "data:")) or troubles.append(sent.url))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto((copy / "out/review/index.html").as_uri())

        def press(*keys):
            for key in keys:
                settle(page)
                page.keyboard.press(key)

        def picture():
            return page.evaluate("document.querySelector('canvas').toDataURL()")

        cut = page.evaluate("""() => {
            const [name, group] = document.querySelector("#list li").children;
            group.textContent = "Hypertrophic cardiomyopathy";
            return name.scrollWidth - name.clientWidth;
        }""")
        assert cut == 0
        press("Escape", "a")
        assert page.inner_text("#count") == "0 accepted, 0 rejected, 3 undecided"
        page.keyboard.type("Reader, A")
        press("Enter")
        page.wait_for_function(
            f"() => document.getElementById('frame').textContent == 'frame {ES_FRAME + 1}'"
        )
        pictures = {press(key) or picture() for key in ("d", "s", "ArrowRight", "c")}
        assert (len(pictures), page.inner_text("#name")) == (4, first)
        assert "differs from end-diastole" in page.inner_text("#remarks")

        press("a", "n")
        page.keyboard.type("=base, a 'r'")
        press("Enter", "r", "r", "u")
        page.reload()
        assert page.inner_text("#count") == "1 accepted, 1 rejected, 1 undecided"
        with page.expect_download() as saving:
            press("Control+s")
        saving.value.save_as(copy / saving.value.suggested_filename)
    assert not troubles

    assert run(copy) == {second: "rejected by a reader"}
    review = stored(copy, "review").sel(subject=[first, second, third])
    assert review["decision"].values.tolist() == ["accept", "reject", ""]
    assert review["reader"].values.tolist() == ["Reader, A", "Reader, A", ""]
    assert review["note"].values.tolist() == ["", "=base, a 'r'", ""]
    assert stored(copy, "measures")["lv_ef"].sel(subject=review["subject"]).notnull().values.tolist() == [
        1,
        0,
        1,
    ]
    command("export", copy / "study.toml", copy / "again", "--only", "review", "--subject", second)
    assert [each["outcome"] for each in listed(copy / "again").values()] == ["rejected by Reader, A"]
