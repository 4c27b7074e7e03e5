"""The report as a reader meets it."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

from myocohort.analyses.rv.heart import SHOWN_MEASURES
from tests.outputs import studies
from tests.outputs.browser import SETTLED, chromium, in_sight, open_report, settle, unfold
from tests.outputs.firefox import firefox
from tests.outputs.pages import numbers, value

pytestmark = pytest.mark.system


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    program = Path(sys.executable).with_name("myocohort")
    subprocess.run(
        [program, "demo", folder, "--subjects", "20", "--backend", "serial"], check=True, capture_output=True
    )
    return folder


@pytest.fixture
def visit(browser, demo):
    """Opens the demo's report in a new window, which must end without a complaint."""
    opened = []

    def visit(**options):
        opened.append(open_report(browser, demo / "report.html", **options))
        return opened[-1][0]

    yield visit
    for page, troubles in opened:
        page.close()
        assert troubles == []


@pytest.fixture(scope="module")
def _unfolded(browser, demo):
    page, troubles = open_report(browser, demo / "report.html")
    page.click("#open-all")
    settle(page)
    return page, troubles


@pytest.fixture
def page(_unfolded):
    """With everything open, and shared between tests."""
    page, troubles = _unfolded
    yield page
    assert troubles == []


def stored(folder, group):
    return xr.open_zarr(folder / "results.zarr", group=group, chunks=None, decode_timedelta=False)


def picture(figure):
    return figure.locator("canvas").first.evaluate("canvas => canvas.toDataURL()")


def readout(viewer):
    """Its numbers: the strain, the volume and the ejection fraction."""
    return [value(each) for each in viewer.locator(".readout").inner_text().split(":")[1:]]


def pointed(page):
    return page.locator("#pointer").inner_text().splitlines()


def test_the_page_opens_on_the_answers(visit):
    page = visit()
    assert len(page.inner_text("body").split()) <= 2000
    findings = page.locator(".finding:visible")
    for said in ("weaker RV", "definitions .* disagree most in the outflow tract"):
        assert findings.filter(has_text=re.compile(said)).first.locator("figure").is_visible()
    assert page.locator("#table-one h3").inner_text().startswith("Table 1")
    assert page.locator("#main-measures").is_visible()
    assert not page.locator("#flow").is_visible()
    findings.first.get_by_role("link").click()
    assert page.locator("#groups table").first.is_visible()


def test_it_prints_from_a_narrow_window(visit):
    page = visit(width=683)
    assert 2 <= len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) <= 3
    unfold(page, "groups")
    # This runs after the page's own listener, and so sees what goes on paper.
    page.evaluate(
        """addEventListener("beforeprint", () => window.printed = [...document.querySelectorAll(".chart")]
            .filter(chart => chart.checkVisibility())
            .map(chart => [chart.clientWidth, chart.querySelector("svg").getBoundingClientRect().width]))"""
    )
    page.pdf(format="A4")
    room, drawn = np.transpose(page.evaluate("printed"))
    assert drawn.tolist() == room.tolist()
    page.emulate_media(media="print")
    on_paper = page.locator(".chart:visible").evaluate_all("all => all.map(chart => chart.clientWidth)")
    assert on_paper == pytest.approx(room, abs=2)
    page.emulate_media(media="screen")
    assert page.evaluate("document.documentElement.scrollWidth") == 683


def test_every_chart_and_heart_is_drawn(page):
    assert page.locator(".chart").count() == page.locator(".chart:has(.trace)").count() > 30
    painted = page.locator("canvas").evaluate_all(
        """all => all.map(canvas => {
            const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
            return pixels.filter((alpha, i) => i % 4 === 3 && alpha).length / (pixels.length / 4);
        })"""
    )
    assert len(painted) > 30
    assert min(painted) > 0.05
    assert page.evaluate("document.documentElement.scrollWidth") <= 1366


def test_the_selectors_change_the_right_ventricle(page, demo):
    viewer, rv = page.locator("#rv-viewer"), stored(demo, "rv").sel(subject="sim-0003")
    seen = [picture(viewer)]
    for name, choice in [
        ("subject", "sim-0003 (control)"),
        ("choice", "Circumferential Green-Lagrange strain"),
        ("definition", "geodesic"),
    ]:
        viewer.locator(f"[name={name}]").select_option(label=choice)
        seen.append(picture(viewer))
    assert len(set(seen)) == len(seen)
    expected = 100 * float(rv["global_circumferential_strain"].sel(definition="geodesic"))
    assert readout(viewer)[0] == pytest.approx(expected, abs=0.051)
    values = viewer.evaluate("figure => [...figure.scene.surfaces[0].values]")
    at_points = rv["strain_es"].sel(measure="circumferential", definition="geodesic")
    assert values == pytest.approx(100 * at_points.values, abs=0.01)
    shape = np.reshape(viewer.evaluate("figure => [...figure.scene.surfaces[0].points]"), (-1, 3))
    assert np.linalg.norm(shape - rv["aligned_es_points"].values, axis=1).mean() < 0.3

    viewer.locator("canvas").first.hover()
    place, amount = pointed(page)
    assert place.lower().replace(" ", "_") in rv["zone"].values[~rv["septal"].values]
    assert re.fullmatch(r"Circumferential Green-Lagrange strain: \S+ %", amount)
    assert min(values) <= value(amount.split(":")[1]) <= max(values)


def test_the_uncertainty_of_one_group_comes_with_the_direct_sd_and_its_limit(browser, awkward):
    page, troubles = open_report(browser, awkward / "report.html")
    viewer, maps = unfold(page, "rv").locator("#rv-viewer"), stored(awkward, "uncertainty")
    maps = maps.isel(comparison=(at := int(maps["floor_share"].values.argmin())))
    viewer.locator("[name=subject]").select_option(index=1)
    viewer.locator("[name=choice]").select_option(index=len(SHOWN_MEASURES) + at)
    patients = (stored(awkward, "subjects")["group"] == studies.LINK) & stored(awkward, "rv")["in_mean"]
    for panel, title, name in ((2, "Uncertainty", "uncertainty"), (0, "Direct SD", "direct_sd")):
        assert viewer.locator("h4").nth(panel).inner_text().startswith(title)
        values = viewer.evaluate(f"figure => [...figure.scene.surfaces[{panel}].values]")
        assert values == pytest.approx(100 * maps[name].values[patients.values].mean(axis=0), abs=0.01)
    assert "no error bar" in viewer.locator(".caution").inner_text()
    assert troubles == []


def test_the_right_ventricle_beats_and_the_pointer_follows(page, demo):
    viewer, rv = page.locator("#rv-viewer"), stored(demo, "rv").sel(subject="sim-0002")
    viewer.locator("[name=subject]").select_option(label="sim-0002 (patient)")
    viewer.locator("[name=choice]").select_option(index=0)
    viewer.locator("[name=definition]").select_option(index=0)
    strain = rv["regional_strain_by_phase"].sel(measure="longitudinal_engineering", region="global")[0]
    for step in (0, 2, 7):
        viewer.get_by_role("slider", name="Time in the cycle").fill(str(step))
        assert readout(viewer)[0] == pytest.approx(100 * float(strain[2 * step]), abs=0.051)
        assert readout(viewer)[1] == pytest.approx(float(rv["volume_by_phase"][2 * step]), abs=0.51)
    viewer.get_by_text("Play").click()
    viewer.locator("canvas").first.hover()
    first = page.locator("#pointer").text_content()
    page.locator("#pointer", has_not_text=first.splitlines()[1]).wait_for()
    viewer.get_by_text("Pause").click()


def test_a_turned_heart_is_titled_by_the_side_that_shows(page):
    figure = page.locator("#rv-zones")
    before, canvas = picture(figure), figure.locator("canvas").first
    canvas.hover()
    box = canvas.bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2 + 90 * np.pi, box["y"] + box["height"] / 2, steps=3)
    page.mouse.up()
    settle(page)
    assert figure.locator("h4").all_inner_texts() == ["Septum", "Free wall"]
    canvas.hover()
    assert "sept" in pointed(page)[0].lower()
    figure.get_by_text("Reset view").click()
    settle(page)
    assert figure.locator("h4").all_inner_texts() == ["Free wall", "Septum"]
    assert picture(figure) == before


def test_the_keyboard_turns_a_heart_and_reads_values(page):
    # A resting mouse would point at whatever the page scrolls under it.
    page.mouse.move(0, 0)
    viewer = page.locator("#lv-viewer")
    viewer.get_by_text("Play").focus()
    page.keyboard.press("Tab")
    assert re.fullmatch(r"(Basal|Mid) anterior segment", pointed(page)[0])
    for _ in range(12):
        page.keyboard.press("ArrowRight")
    settle(page)
    assert viewer.locator("h4").first.inner_text() == "From the inferior wall"
    assert "inferior" in pointed(page)[0]
    for _ in range(6):
        page.keyboard.press("Shift+ArrowDown")
    assert pointed(page)[0].startswith("Apical")
    page.keyboard.press("Home")
    settle(page)
    assert viewer.locator("h4").first.inner_text() == "From the anterior wall"

    page.locator("#measures-by-subject .chart").first.press("ArrowRight")
    assert pointed(page)[0] == "sim-0001, control"
    assert pointed(page)[1].endswith(" ml")
    page.locator("#lv-engineering-strain svg").first.press("ArrowRight")
    assert pointed(page)[0] == "Basal anterior (segment 1)"


def test_a_subject_is_found_by_typing(visit):
    page = visit()
    page.get_by_role("link", name="Look up a subject").click()
    settle(page)
    page.keyboard.type("sim-00179")
    page.keyboard.press("Backspace")
    page.keyboard.press("Enter")
    assert page.locator(".card h3").inner_text() == "sim-0017"


def test_the_tab_key_reaches_every_control_and_is_trapped_nowhere(page):
    controls = page.evaluate(
        """() => {
            const all = document.querySelectorAll("a[href], button, input, select, summary, [tabindex='0']");
            window.unvisited = new Set([...all].filter(each => each.checkVisibility() && !each.disabled));
            addEventListener("focusin", event => unvisited.delete(event.target));
            document.activeElement.blur();
            document.querySelector("nav a").focus();
            return unvisited.size;
        }"""
    )
    for _ in range(controls):
        page.keyboard.press("Tab")
    assert controls > 100
    assert page.evaluate("[...unvisited].map(each => each.outerHTML.slice(0, 80))") == []


def test_copied_tables_keep_their_columns(page):
    copied = page.locator("figure.table table").evaluate_all(
        """all => all.map(table => {
            getSelection().selectAllChildren(table);
            return [getSelection().toString(), [...table.rows].map(row => row.cells.length)];
        })"""
    )
    page.evaluate("getSelection().empty()")
    assert len(copied) > 15
    for text, cells in copied:
        assert [line.count("\t") + 1 for line in text.strip("\n").split("\n")] == cells


def test_a_subject_is_found_and_shown_against_the_reference(page, demo):
    table, measures = page.locator("#subjects-viewer"), stored(demo, "measures")
    names = table.locator(".people tbody th")
    for ascending in (True, False):
        table.get_by_role("button", name="LV ejection fraction (%)").click()
        order = measures["lv_ef"].to_series().sort_values(ascending=ascending)
        assert order[names.all_inner_texts()].tolist() == pytest.approx(order[:10].tolist(), abs=0.1)
    table.get_by_label("Find a subject").press_sequentially("PATIENT 0018")
    assert names.all_inner_texts() == ["sim-0018"]
    names.click()

    own = measures.sel(subject="sim-0018")
    assert table.locator(".sides tbody tr").count() == int((own["route"] != "").sum())
    row = table.locator(".card tr", has_text="Ejection fraction").first.locator("td").all_inner_texts()
    norms = stored(demo, "norms").sel(subject="sim-0018", measure="lv_ef")
    expected = [own["lv_ef"], *(norms[name] for name in ("expected", "range_low", "range_high", "z"))]
    assert numbers(" ".join(row)) == pytest.approx(list(map(float, expected)), abs=0.056)
    eye = table.locator(".segments .panel", has_text="Circumferential").locator(".value").all_text_contents()
    strain = stored(demo, "motion")["circumferential_engineering_strain_es"].sel(subject="sim-0018")
    assert list(map(value, eye)) == pytest.approx(100 * strain.values, abs=0.51)
    ring = page.locator("#measures-by-subject .chart").first.evaluate("chart => chart.data.at(-1)")
    assert (ring["name"], ring["x"]) == ("chosen", pytest.approx([float(own["lv_edv"])], rel=1e-5))
    assert page.locator("#rv-viewer [name=subject] :checked").inner_text() == "sim-0018 (patient)"
    page.click("#chosen")
    table.get_by_label("Find a subject").clear()
    assert not table.locator(".card").is_visible()
    assert page.evaluate(
        "[...document.querySelectorAll('.chart')].every(c => c.data.at(-1).name !== 'chosen')"
    )


def test_every_z_score_points_away_from_the_value_expected_beside_it(page):
    rows = page.evaluate(
        """() => {
            const figure = document.getElementById("subjects-viewer"), data = itemOf(figure);
            const cards = data.columns[0].values.flatMap((_, row) => {
                showSubject(figure, data, row);
                return [...figure.querySelectorAll(".sides tbody tr")]
                    .map(line => [...line.cells].slice(1).map(cell => cell.textContent).join(" "));
            });
            showSubject(figure, data, -1);
            return cards;
        }"""
    )
    own, expected, low, high, z = np.transpose([each for each in map(numbers, rows) if len(each) == 5])
    assert len(z) > 600
    assert ((own - expected) * z >= 0).all()
    assert ((low <= own) & (own <= high))[np.abs(z) < 1.9].all()
    assert ((own <= low) | (high <= own))[np.abs(z) > 2].all()


def test_the_card_shows_where_the_right_ventricle_is_weak(page, demo):
    page.get_by_label("Find a subject").press_sequentially("sim-0018\n")
    rv, norms = (stored(demo, name).sel(subject="sim-0018") for name in ("rv", "norms"))
    rows = page.locator(".zones tbody tr")
    assert rows.evaluate_all("all => all.map(each => each.matches('.marked'))") == [
        each == 1 for each in norms["zone_abnormal"].values
    ]
    strain = rv["regional_strain_es"].sel(measure="circumferential_engineering", region="lateral_wall")[0]
    z = norms["zone_z"].sel(rv_strain="circumferential", zone="lateral_wall")
    shown = rows.filter(has_text="Lateral wall").locator("td").nth(1).inner_text()
    assert numbers(shown) == pytest.approx([100 * float(strain), float(z)], abs=0.056)
    assert page.locator(".maps h4").nth(2).inner_text() == "Circumferential: free wall"
    values = page.locator(".maps").evaluate("holder => [...holder.scene.surfaces[2].values]")
    assert values == pytest.approx(norms["point_z"].sel(map_strain="circumferential").values, abs=0.01)
    page.get_by_label("Find a subject").clear()
    page.click("#chosen")
    assert page.locator("#subjects-viewer .scrolls").evaluate("all => all.scrollWidth <= all.clientWidth")


def test_thickening_and_shortening_have_a_scale_each(page):
    ends = page.locator("#slopes-lv .panel").evaluate_all(
        """all => all.map(panel => [
            panel.querySelector("h4").textContent,
            Math.max(...[...panel.querySelectorAll(".value")].map(it => it.textContent.match(/[\\d.]+/))),
            parseFloat(panel.querySelector(".ticks").lastChild.textContent),
        ])"""
    )
    assert len(ends) == 3
    for radial in (True, False):
        largest, end = np.max([each[1:] for each in ends if (each[0] == "Radial") == radial], axis=0)
        assert largest <= end < 1.5 * largest


def test_a_later_visit_shows_its_own_heart(page, demo):
    subjects = stored(demo, "subjects")
    name = subjects["subject"].values[subjects["later_visit"].values][-1]
    page.get_by_label("Find a subject").press_sequentially(f"{name}\n")
    fraction = 100 * float(stored(demo, "rv")["ejection_fraction"].sel(subject=name))
    assert readout(page.locator("#rv-viewer"))[2] == pytest.approx(fraction, abs=0.051)
    chart = page.locator("#measures-by-subject .panel", has_text="RV ejection fraction").locator(".chart")
    ring, ticks = chart.evaluate("chart => [chart.data.at(-1), chart.layout.yaxis.ticktext]")
    assert (ring["name"], ring["x"]) == ("chosen", pytest.approx([fraction], rel=1e-5))
    assert ticks[round(ring["y"][0])] == subjects["group"].sel(subject=name)
    page.get_by_label("Find a subject").clear()
    page.click("#chosen")


def test_nothing_of_another_subject_stands_under_a_name(browser, awkward):
    page, troubles = open_report(browser, awkward / "report.html")
    viewer, search = unfold(page, "rv").locator("#rv-viewer"), unfold(page, "lookup").get_by_role("searchbox")
    search.press_sequentially("set aside\n")
    assert page.locator(".card h3").inner_text() == "sim-0025"
    assert not viewer.locator("canvas").first.is_visible()
    assert "no right ventricle of sim-0025" in viewer.inner_text()

    search.press("Control+a")
    search.press_sequentially("flag")
    flagged = set(stored(awkward, "quality")["flag_subject"].values.tolist())
    assert set(page.locator(".people tbody th").all_inner_texts()) == flagged
    assert not page.locator(".card").is_visible()
    page.locator(".people tbody th", has_text="sim-0012").click()
    assert "Quality flag" in page.locator(".card").inner_text()
    assert viewer.locator("canvas").first.is_visible()
    assert troubles == []


def test_on_a_phone_nothing_that_matters_is_out_of_sight(browser, awkward):
    page, _ = open_report(browser, awkward / "report.html", width=390)
    page.click("#open-all")
    settle(page)
    page.get_by_label("Find a subject").press_sequentially("alert\n")
    for selector in ("nav a", "#chosen", "#chosen span", ".gauge", "td:visible, th:visible"):
        assert in_sight(page, selector), selector
    assert page.locator("#groups [data-heading='Corrected p']").first.is_visible()
    clipped = "all => all.filter(each => each.scrollWidth > each.clientWidth).map(each => each.ariaLabel)"
    assert page.locator("html, nav div, nav div > span, .scrolls").evaluate_all(clipped) == []
    spare = page.locator("#rv-viewer [name=choice]").evaluate(
        """menu => {
            const pen = document.createElement("canvas").getContext("2d");
            pen.font = getComputedStyle(menu).font;
            const widths = [...menu.options].map(each => pen.measureText(each.text).width);
            return menu.clientWidth - 24 - Math.max(...widths);
        }"""
    )
    assert spare >= 0


def test_back_finds_the_subject_with_its_own_numbers_and_hearts_follow_the_window(visit, demo):
    page = visit(width=420)
    viewer = unfold(page, "rv").locator("#rv-viewer")
    viewer.locator("[name=subject]").select_option(label="sim-0004 (patient)")
    viewer.locator("[name=choice]").select_option(label="Area strain")
    page.goto("about:blank")
    page.go_back()
    settle(page)
    assert viewer.locator("[name=subject] :checked").inner_text() == "sim-0004 (patient)"
    rv = stored(demo, "rv").sel(subject="sim-0004")
    expected = [100 * float(rv[name]) for name in ("global_area_strain", "ejection_fraction")]
    assert readout(viewer)[::2] == pytest.approx(expected, abs=0.051)

    page.set_viewport_size({"width": 1200, "height": 768})
    settle(page)
    sizes = page.locator("#rv canvas").evaluate_all("all => all.map(each => each.width / each.clientWidth)")
    assert sizes == pytest.approx([1.5] * len(sizes), abs=0.01)


def test_on_a_phone(visit):
    page = visit(width=390, is_mobile=True, has_touch=True)
    for name in ("lookup", "rv"):
        unfold(page, name)
    page.locator(".people tbody th").first.tap()
    page.locator("#rv-viewer canvas").first.tap()
    assert pointed(page)[1].endswith(" %")

    chart = page.locator("#measures-by-subject .chart").first
    chart.locator(".point").first.tap(force=True)
    assert re.fullmatch(r"sim-\d+, control", pointed(page)[0])
    box, before = chart.bounding_box(), page.evaluate("scrollY")
    limits = chart.evaluate("chart => chart.layout.xaxis.range")
    screen, x, y = page.context.new_cdp_session(page), box["x"] + 150, box["y"] + 80
    for kind, up in (
        ("touchStart", 0),
        *(("touchMove", 20 * step) for step in (1, 2, 3)),
        ("touchEnd", None),
    ):
        screen.send(
            "Input.dispatchTouchEvent",
            {"type": kind, "touchPoints": [] if up is None else [{"x": x, "y": y - up}]},
        )
    page.wait_for_function("before => scrollY > before", arg=before)
    assert chart.evaluate("chart => chart.layout.xaxis.range") == limits

    page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert not re.search(r"on the (left|right),|(left|right) panel", page.inner_text("main"), re.I)


def test_in_firefox(demo, tmp_path):
    with firefox(tmp_path) as drive:

        def evaluate(script):
            script = f"{SETTLED}.then(() => arguments[0]({script}))"
            return drive("ExecuteAsyncScript", script=script, args=[], scriptTimeout=120_000)

        def find(selector):
            (element,) = drive("FindElement", using="css selector", value=selector).values()
            return element

        def text(selector):
            return evaluate(f"document.querySelector('{selector}').innerText")

        drive("SetWindowRect", width=683, height=768)
        drive("Navigate", url=(demo / "report.html").as_uri())
        assert "wall" in text("#summary .finding h4")

        for selector in ("#lookup > summary", ".people tbody tr:nth-child(4) button", "#rv > summary"):
            drive("ElementClick", id=find(selector))
            evaluate("0")
        drive("Navigate", url="about:blank")
        drive("Back")
        assert evaluate("document.querySelectorAll('#lookup .chart .trace').length")
        assert text("#rv-viewer [name=subject] :checked") == "sim-0004 (patient)"
        fraction = 100 * stored(demo, "rv")["ejection_fraction"].sel(subject="sim-0004").item()
        assert value(text("#rv-viewer .readout").split(":")[-1]) == pytest.approx(fraction, abs=0.051)

        arrow_right = "\ue014"
        drive("ElementSendKeys", id=find("#rv-viewer canvas"), text=12 * arrow_right)
        assert text("#rv-viewer h4") == "Septum"
        assert text("#pointer").endswith(" %")
        evaluate("getSelection().selectAllChildren(document.querySelector('#rv-by-zone table'))")
        copied = evaluate("String(getSelection())")
        assert {line.count("\t") for line in copied.strip("\r\n").splitlines()} == {6}


def test_the_sliders_change_the_left_ventricle(page):
    viewer = page.locator("#lv-viewer")
    age, time = (viewer.get_by_role("slider", name=name) for name in ("Age", "Time in the cycle"))
    seen, strains = [picture(viewer)], []
    for end in ("min", "max"):
        age.fill(age.get_attribute(end))
        seen.append(picture(viewer))
        assert viewer.locator("output").first.inner_text() == f"Age: {age.get_attribute(end)} years"
        strains.append(readout(viewer)[0])
    change = re.search(r"become (\S+) points weaker overall.* most in the basal infer", viewer.inner_text())
    assert float(change[1]) == pytest.approx(strains[1] - strains[0], abs=0.11)
    viewer.locator("select").select_option(index=1)
    seen.append(picture(viewer))
    assert -70 < value(viewer.locator(".readout").inner_text()) < -20
    time.fill("0")
    seen.append(picture(viewer))
    assert value(viewer.locator(".readout").inner_text()) == 0
    assert len(set(seen)) == len(seen)
    viewer.get_by_text("Play").click()
    viewer.locator("output[name=time]", has_not_text="end-diastole").wait_for()
    viewer.get_by_text("Pause").click()


def test_charts_and_bulls_eyes_show_the_stored_numbers(page, demo):
    subjects = stored(demo, "subjects")
    controls = ((subjects["group"] == "control") & ~subjects["later_visit"]).values
    plotted = page.locator("#age-predictions .chart").first.evaluate("chart => chart.data[1].y")
    assert plotted == pytest.approx(stored(demo, "age")["predicted_age"].values[controls], rel=1e-5)
    segments = page.locator("#lv-engineering-strain svg").nth(2).locator(".value").all_text_contents()
    expected = 100 * stored(demo, "motion")["circumferential_engineering_strain_es"].values[controls].mean(
        axis=0
    )
    assert list(map(value, segments)) == pytest.approx(expected, abs=0.5)


def test_the_page_may_fetch_nothing(page):
    policy = page.locator("meta[http-equiv=Content-Security-Policy]").get_attribute("content")
    assert policy.startswith("default-src 'none'; script-src 'sha256-")
    assert "http" not in policy


def test_users_text_stays_text(browser, awkward):
    page, troubles = open_report(browser, awkward / "report.html")
    page.click("#open-all")
    settle(page)
    page.get_by_label("Find a subject").press_sequentially("alert")
    page.keyboard.press("Enter")
    assert page.locator(".card h3").inner_text() == studies.SCRIPT
    assert (
        page.locator("#rv-viewer [name=subject] :checked").inner_text()
        == f"{studies.SCRIPT} ({studies.LINK})"
    )
    assert troubles == []
    assert any(
        text.startswith("=$2 <b>$") for text in page.locator("#cohort-ages .ytick").all_text_contents()
    )
    assert page.locator("a:not([href^='#']), b").count() == 0
