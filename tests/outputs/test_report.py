import re

import numpy as np
import pytest
import xarray as xr

import myocohort
from myocohort.analyses.catalogue import ANALYSES
from myocohort.analyses.inference.answers import answers, effects_of
from myocohort.analyses.inference.sentences import disagreement
from myocohort.analyses.rv.heart import LIMIT
from myocohort.analyses.study_file import load_study
from myocohort.measures.registry import MEASURES
from myocohort.outputs.blocks import Text
from myocohort.outputs.export.folder import export
from myocohort.outputs.report.summary import front_page
from myocohort.outputs.results import reading
from myocohort_services import run
from tests.findings import effects
from tests.outputs import studies
from tests.outputs.pages import Page, text_of, value


@pytest.fixture(scope="module")
def page(awkward):
    return Page(awkward / "report.html")


def stored(folder, group):
    return xr.open_zarr(folder / "results.zarr", group=group, chunks=None, decode_timedelta=False)


def report_of(study):
    run(study, backend="serial")
    return Page(study.with_name("report.html"))


def without(*columns):
    return lambda rows: [row.pop(column) for row in rows for column in columns]


def test_the_summary_says_who_was_analysed_and_who_was_not(page):
    summary = page.text("summary")
    assert "25 simulated subjects from 2 sites" in summary
    assert "Analysed: 24 for the right ventricle" in summary
    assert "24 for the uncertainty, 25 for the left ventricle and 24 for the age model" in summary
    assert re.search(r"1 subject set aside from the right ventricle: [\w ]+ \(sim-0025\)", summary)
    assert "with no age are not in the model: sim-0026" in summary
    assert re.search(r"raised a quality flag \([^)]*sim-0012", summary)
    assert "not a medical device" in page.body
    assert "Simulated data" in page.body


def test_a_caveat_stands_once(page):
    cautions = [text_of(each) for each in re.findall(r'<p class="caution">(.*?)</p>', page.body, re.S)]
    cautions += [text_of(each) for each in re.findall(r"<li>([^<]+)</li>", page.markup("summary"))]
    assert len(cautions) > 5
    assert [each for each in cautions if text_of(page.body).count(each) > 1] == []


def test_many_findings_share_the_front_page_and_none_is_lost(awkward):
    with reading(str(awkward / "results.zarr"), ANALYSES) as results:
        many = [Text(f"Pair {at}.", picture=lambda: None) for at in range(20)]
        results.findings.update(groups=many, age=[Text("Age.", picture=lambda: None)])
        front = front_page(results)
    shown, folded = ([each.text for each in part] for part in (front.answers, front.more_answers))
    assert {many[0], Text("Age."), results.findings["uncertainty"][0]} <= set(shown)
    assert sum(bool(each.picture) and each not in front.unpictured for each in shown) == 7
    assert [each for each in shown + folded if each in many] == many


def test_with_many_groups_the_reference_is_still_described_apart(awkward):
    with reading(str(awkward / "results.zarr"), ANALYSES) as results:
        table = results.table
        controls = (table["group"] == "control").to_numpy()
        table.loc[~controls, "group"] = table["subject"]
        first, others = results.by_group(np.ones(len(table), bool))
    assert (first.name, first.rows.tolist()) == ("control", np.flatnonzero(controls).tolist())
    assert others.rows.tolist() == np.flatnonzero(~controls).tolist()


def test_no_name_is_given_to_two_parts_of_the_page(page):
    names = re.findall(r' id="([^"]+)"', page.body)
    assert len(names) == len(set(names))
    assert set(re.findall(r'href="#([^"]+)"', page.body)) <= set(names)


def test_means_of_a_site_and_maps_are_of_one_group(awkward, page):
    subjects, rv = stored(awkward, "subjects"), stored(awkward, "rv")
    controls = ((subjects["group"] == "control") & rv["in_mean"]).values
    header, *rows = page.table("sites-rv")
    cell = next(row for row in rows if row[:2] == ["Ejection fraction (%)", "control"])[-1]
    assert header[-1].startswith("site-1")
    own = 100 * rv["ejection_fraction"].values[controls & (subjects["site"] == "site-1").values]
    assert value(cell) == pytest.approx(own.mean(), abs=0.051)

    figures = myocohort.figures(awkward / "results.zarr")
    strain = rv["strain_es"].sel(measure="longitudinal_engineering", definition="long_axis").values
    assert figures["rv-strain-maps"].panels[0].values == pytest.approx(
        100 * strain[controls].mean(axis=0), abs=1e-4
    )


def test_findings_stand_out_in_the_table_of_measures(tmp_path):
    page = report_of(studies.simulated(tmp_path, subjects=40, sites=1, lv=False, group_effect=2))
    compared = myocohort.tables(tmp_path / "results.zarr")["comparisons"]
    found = compared.measure[compared.finding]
    assert len(found)

    def marked(table):
        """The rows whose last cell, which is the patients', is the only one that is marked."""
        rows = re.findall(r'<th scope="row"[^>]*>(.*?)</th>(.*?)</tr>', page.markup(table))
        assert all("marked" not in cells.split("</td>")[0] for _, cells in rows)
        return {heading for heading, cells in rows if "marked" in cells}

    assert marked("measures-by-group") == {MEASURES[name].heading for name in found}
    named = {
        MEASURES[name].heading for name in found if f"{MEASURES[name].label} (by" in page.text("summary")
    }
    assert named
    assert named <= marked("main-measures")


def test_those_lost_at_each_step_add_up(page):
    header, *rows = page.table("flow")
    assert header[1:] == ["Right ventricle", "Uncertainty", "Left ventricle", "Age model"]
    assert {row[0]: list(map(int, row[1:])) for row in rows[:7]} == {
        "Rows in the table": [29] * 4,
        "Excluded by the table": [1] * 4,
        "Repeat readings": [3] * 4,
        "Not acquired": [0] * 4,
        "Set aside for a fault in the data": [1, 1, 0, 0],
        "Measured, but left out of the model": [0, 0, 0, 1],
        "Analysed": [24, 24, 25, 24],
    }


def test_demographics_are_those_of_the_table(awkward, page):
    rows = studies.read_csv(awkward / "subjects.csv")
    rows = [row for row in rows if (row["group"], row["site"], row["repeat_of"]) == ("control", "site-1", "")]
    ages = [float(row["age"]) for row in rows if row["age"]]
    line = next(row for row in page.table("subjects-by-site") if row[:2] == ["site-1", "control"])
    assert line[2] == str(len(rows))
    assert line[3].startswith(f"{np.mean(ages):.1f} ± {np.std(ages, ddof=1):.1f}")


@pytest.mark.parametrize(
    ("table", "label", "group", "variable", "picked"),
    [
        ("measures-by-group", "RV ejection fraction (%)", "rv", "ejection_fraction", {}),
        (
            "rv-global",
            "Longitudinal Green-Lagrange strain, heat (%)",
            "rv",
            "global_longitudinal_strain",
            {"definition": "heat"},
        ),
        (
            "rv-global",
            "Circumferential engineering strain, geodesic (%)",
            "rv",
            "global_circumferential_engineering_strain",
            {"definition": "geodesic"},
        ),
    ],
)
def test_each_strain_is_in_per_cent_under_its_own_name(awkward, page, table, label, group, variable, picked):
    found = stored(awkward, group)
    controls = (stored(awkward, "subjects")["group"] == "control") & found["in_mean"]
    values = 100 * found[variable].sel(picked).values[controls.values]
    header, *rows = page.table(table)
    column = next(at for at, title in enumerate(header) if title.startswith("control"))
    cell = next(row for row in rows if row[0] == label)[column]
    assert f"(n = {len(values)})" in header[column] + cell
    assert [value(part) for part in cell.split("±")] == pytest.approx(
        [values.mean(), values.std(ddof=1)], abs=0.051
    )


def test_group_differences_are_the_stored_ones(awkward, page):
    area = "topic == 'groups' and kind == 'zone' and feature == 'rv_regional_area_strain'"
    found = effects(awkward / "results.zarr", area)[:11]
    rows = page.table("groups-rv-table")[-11:]
    assert rows[0][:2] == ["RV endocardial area strain", "Whole ventricle"]
    assert [value(row[3]) for row in rows] == pytest.approx(found.estimate.values, abs=0.051)
    assert [row[6] == "yes" for row in rows] == found.finding.tolist()


def test_the_verdict_on_each_age_model_is_the_stored_one(awkward, page):
    age = stored(awkward, "age").sel(response="age")
    assert not age["beats_baseline"].all()
    for name in age["model"].values:
        one = age.sel(model=name)
        verdict = "predicts" if one["beats_baseline"] else "was not shown to predict"
        assert (
            f"Motion {verdict} age in the {name} group better than each "
            f"site's mean: the error is {float(one['error']):.1f} against "
            f"{float(one['baseline_error']):.1f} years"
        ) in page.text("age")
        assert (f"{name} group does not beat its baseline" in page.text("age")) != bool(one["beats_baseline"])
        assert (f"In the {name} group, site is confounded" in page.text("age")) == bool(
            one["site_confounded"]
        )


def test_the_uncertainty_is_shown_only_above_its_floor_and_beside_the_direct_sd(page, awkward):
    shares = stored(awkward, "uncertainty")["floor_share"].values
    assert shares.min() < 0.5 < shares.max()
    assert text_of(page.body).count(LIMIT) == 1
    assert page.text("uncertainty-overview").count("left out") == (shares > 0.5).sum()
    viewer = next(item for item in page.data["items"] if "choices" in item)
    for choice, share in zip(viewer["choices"][-5:], shares, strict=True):
        titles = [each["title"] for each in choice["maps"][0]]
        assert titles == (["Direct SD"] if share > 0.5 else ["Direct SD", "Uncertainty"])
        assert choice["caution"] == ("" if share > 0.5 else LIMIT)
    assert "identical maps would show" in page.text("uncertainty")


def test_a_group_is_not_called_less_reliably_measured_for_its_uncertainty(awkward):
    with reading(str(awkward / "results.zarr"), ANALYSES) as results:
        rows = effects_of(results)
        rows["finding"] = rows.feature.str.startswith("uncertainty/")
        summary = " ".join(each.text for each in disagreement(answers(results, "groups")[0]))
    assert "but the direct SD does not" in summary
    assert re.findall(r"\w+ not show that either group is measured less reliably", summary)
    assert summary.count("reliabl") == 1


def test_the_methods_state_the_settings_that_were_used(page):
    methods = page.text("methods")
    for words in (
        "from 19 permutations",
        "from 20 bootstrap",
        "over 99 permutations",
        "outer 3-fold",
        "ComBat",
    ):
        assert words in methods
    cited = {
        int(number) for numbers in re.findall(r"\[([\d, ]+)\]", methods) for number in numbers.split(",")
    }
    assert cited == set(range(1, len(page.table("references")) + 1))
    assert "cine" not in methods


def test_users_text_stays_text(page):
    assert studies.LINK in page.text("summary")
    assert studies.SCRIPT not in page.html
    assert not re.search(r"<(b|script)>|href=\"[^#d]", page.body)
    viewer = next(item for item in page.data["items"] if "choices" in item)
    assert [each["subject"] for each in viewer["hearts"][2:12]] == list(studies.NAMES)
    charts = [item for item in page.data["items"] if "layout" in item]
    labels = [text for chart in charts for text in chart["layout"]["yaxis"].get("ticktext", ())]
    assert any("&lt;b&gt;" in label for label in labels)
    assert not any("<" in label for label in labels)


def test_every_axis_of_numbers_has_a_unit(page):
    axes = re.findall(
        r'<span class="y">(.*?)</span>\s*<div class="chart[^"]*" data-item="(\d+)".*?<span class="x">(.*?)<',
        page.body,
        re.S,
    )
    assert len(axes) > 40
    for up, item, across in axes:
        for label, axis in ((up, "yaxis"), (across, "xaxis")):
            assert "ticktext" in page.data["items"][int(item)]["layout"][axis] or re.search(r"\(.+\)$", label)


def test_a_site_that_is_confounded_is_named_even_without_an_age_model(tmp_path):
    def confound(rows):
        for number, row in enumerate(rows):
            row["age"] = 30 * int(row["site"][-1]) + number

    page = report_of(studies.simulated(tmp_path, edit=confound, subjects=4, sites=2, lv=False))
    share = 31**2 / (31**2 + 2**2)
    assert f"Site is confounded with age (site accounts for {100 * share:.0f} %" in page.text("summary")


def test_one_right_ventricle(tiny):
    page = Page(tiny.with_name("report.html"))
    assert page.sections == [
        "summary",
        "lookup",
        "subjects",
        "measures",
        "rv",
        "quality",
        "methods",
        "provenance",
    ]
    assert "1 simulated subject." in page.text("summary")
    assert "Left out, uncertainty:" in page.text("summary")
    assert not re.search(r"\bnan\b", text_of(page.body), re.I)


def test_left_ventricles_with_nothing_known_of_them(tmp_path):
    edit = without("age", "site", "group", "sex", "bsa", "origin")
    page = report_of(studies.simulated(tmp_path, edit=edit, subjects=2, rv=False))
    assert page.sections == [
        "summary",
        "lookup",
        "subjects",
        "measures",
        "motion",
        "quality",
        "methods",
        "provenance",
    ]
    assert 'id="table-one"' not in page.body
    assert "imulated" not in page.text("summary") + page.text("methods")
    assert "Simulated" not in page.body
    assert "Thickening: All (n = 2)" in page.text("lv-radial-strain")


def test_everyone_excluded(tmp_path):
    def lose(rows):
        for row in rows:
            row["exclude"] = "yes"

    page = report_of(studies.simulated(tmp_path, edit=lose, subjects=2, lv=False))
    assert page.sections == ["summary", "subjects", "methods", "provenance"]
    assert "Nobody could be analysed" in page.text("summary")
    assert "sim-0001 and sim-0002" in page.text("subjects")


def test_a_cine_that_failed_its_checks_is_shown(tmp_path):
    study = studies.simulated(
        tmp_path, "[cine]\nmost_mismatch = 0.001", subjects=1, sites=1, rv=False, cine=True
    )
    page = report_of(study)
    assert "0 of 1 tracking from cine MRI passed" in page.text("summary")
    assert "sim-0001: set aside" in page.text("cine-contours")
    assert "data:image/png" in page.markup("cine-contours")


def test_a_cine_is_summarised_by_what_it_measures(tmp_path):
    page = report_of(studies.simulated(tmp_path, subjects=1, sites=1, rv=False, cine=True))
    fraction, summary = 100 * stored(tmp_path, "motion").ejection_fraction.item(), page.text("summary")
    assert value(summary.split("ejection fraction, from tracking in cine MRI (%)")[1]) == pytest.approx(
        fraction, abs=0.05
    )
    assert "longitudinal" not in summary
    assert "long-axis cines" in page.text("measures-missing")
    checks = dict(zip(*page.table("cine-checks"), strict=True))
    assert checks["Least Jacobian"] == f"{stored(tmp_path, 'cine').least_jacobian.item():.2f}"


def test_a_sex_that_is_not_given_is_counted(tmp_path):
    def edit(rows):
        rows[0]["sex"], rows[1]["sex"] = "F", ""

    page = report_of(studies.simulated(tmp_path, edit=edit, subjects=2, sites=1, lv=False))
    everyone = {row[0]: row[1:] for row in page.table("table-one")}
    assert sorted(everyone["Sex: F"]) == ["1 (100 %)", "\N{EN DASH}"]
    assert sorted(everyone["Sex: missing"]) == ["0", "1"]


def test_no_curve_is_made_up_from_a_part_of_a_cycle(tmp_path):
    study = studies.simulated(tmp_path, edit=without("group"), subjects=2, sites=1, lv=False)
    first, second = (sorted(tmp_path.glob(row["rv"])) for row in studies.read_csv(tmp_path / "subjects.csv"))
    for file in first[5:]:
        file.unlink()
    assert "leaves out 1 subject without a whole cycle" in report_of(study).text("rv-curves")
    curve = myocohort.figures(tmp_path / "results.zarr")["rv-curves"].panels[0].series[0]
    assert curve.label == "All (n = 1)"
    assert curve.y == pytest.approx(stored(tmp_path, "rv").volume_by_phase.values[1])

    for file in second[5:]:
        file.unlink()
    assert "There are no curves over the cycle" in report_of(study).text("rv")
    export(load_study(str(study)), ANALYSES, str(tmp_path / "export"), only=["paraview"])
    series = (tmp_path / "export/paraview/mean/rv.pvd").read_text()
    assert [float(time) for time in re.findall(r'timestep="(.*?)"', series)] == pytest.approx([0, 0.4])
