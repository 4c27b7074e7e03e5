"""Real hearts that were tracked with other contours are other measurements, and each pair has one answer."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from statsmodels.formula.api import ols
from typer.testing import CliRunner

import myocohort
from myocohort.analyses.inference.answers import answers
from myocohort.analyses.inference.sentences import limits
from myocohort.outputs.report.summary import front_page
from myocohort_services.cli.app import build
from tests.findings import effects, results_of, shown

GROUPS = {"normal": range(61, 81, 2), "dilated": range(1, 17, 2)}


def run_study(shared, folder, with_es_labels):
    stem = f"{shared}/data/acdc-ed-es/patient"
    table = pd.DataFrame(
        {
            "subject": f"p{number}",
            "group": group,
            "cine": f"{stem}{number:03}_4d.nii.gz",
            "labels": f"{stem}{number:03}_ED_seg.nii.gz",
            "es_labels": f"{stem}{number:03}_ES_seg.nii.gz" if at < labelled else "",
        }
        for (group, numbers), labelled in zip(GROUPS.items(), with_es_labels, strict=True)
        for at, number in enumerate(numbers)
    )
    table.to_csv(folder / "subjects.csv", index=False)
    (folder / "study.toml").write_text(
        'subjects = "subjects.csv"\n[groups]\nprimary = ["lv_gcs", "rv_edv"]\n'
    )
    ended = CliRunner().invoke(build(), ["run", str(folder), "--backend", "serial", "--json"])
    assert ended.exit_code == 0
    return table, myocohort.tables(folder / "results.zarr"), json.loads(ended.stdout)


@pytest.fixture(scope="module")
def study(shared, tmp_path_factory):
    """Three normal hearts of ten have labels at end-systole, and five dilated ones of eight."""
    return run_study(shared, tmp_path_factory.mktemp("strata"), (3, 5))


@pytest.mark.parametrize("measure", ["lv_gcs", "lv_grs"])
def test_a_difference_is_adjusted_for_the_contours_that_guided_the_tracking(study, measure):
    table, tables, _ = study
    guided = table.es_labels != ""
    assert (tables["subjects"].lv_stratum == np.where(guided, "cine, ES wall", "cine, ED only")).all()
    hearts = tables["measures"].assign(dilated=1 * (table.group == "dilated"), guided=guided)
    expected = ols(f"{measure} ~ dilated + guided", hearts).fit().params["dilated"]
    assert tables["comparisons"].set_index("measure").difference[measure] == pytest.approx(expected, rel=1e-4)


def test_the_report_says_what_the_differences_are_adjusted_for(study):
    assert "route of measurement" in study[1]["effects"].set_index("feature").adjustment["lv_gcs"]


def test_the_wall_at_end_diastole_is_the_contours_own_however_it_was_tracked(study):
    table, tables, _ = study
    means = tables["measures"].lv_wall_thickness.groupby(table.group).mean()
    found = tables["comparisons"].set_index("measure").difference["lv_wall_thickness"]
    assert found == pytest.approx(means["dilated"] - means["normal"], abs=1e-3)


def test_measures_without_a_reference_range_are_named(study):
    """Ten normal hearts are enough, but they were not all tracked alike."""
    results = results_of(study[2]["store"])
    (norms,) = (each for each in results.analyses if each.name == "norms")
    caution = norms.section(results).blocks[0].text
    assert caution.startswith("There is no reference range for")
    assert "LV end-diastolic volume" not in caution


def test_each_kind_of_tracking_has_means_of_its_own(study):
    table, tables, summary = study
    rows = shown(results_of(summary["store"]), "measures")["measures-by-group"].rows
    means = {row[0]: float(row[1].split()[0]) for row in rows if "radial" in row[0]}
    normal = tables["measures"].lv_grs[table.group == "normal"].groupby(table.es_labels != "").mean()
    assert list(means.values()) == pytest.approx(normal.tolist(), abs=0.06)


def test_a_kind_of_tracking_that_only_one_group_has_is_not_shaded_as_differing(shared, tmp_path):
    summary = run_study(shared, tmp_path, (6, 8))[2]
    table = shown(results_of(summary["store"]), "measures")["measures-by-group"]
    marked = {row for row, _ in table.marked_cells}
    shaded = {"ED only" in row[0]: at in marked for at, row in enumerate(table.rows) if "radial" in row[0]}
    assert shaded == {True: False, False: True}


def test_the_first_answer_has_the_primary_finding_and_then_the_primary_measure_without_one(study):
    answer = next(each["text"] for each in study[2]["headlines"] if each["text"].startswith("- "))
    assert 0 < answer.index("circumferential strain") < answer.index("RV end-diastolic volume")


def test_the_shortening_that_is_assumed_without_long_axes_is_never_tested(study):
    rows = effects(study[2]["store"], "verdict == 'tested'")
    assert rows.feature.str.contains("circumferential").any()
    assert not rows.feature.str.contains("longitudinal|gls|mapse").any()


def test_the_first_sentences_lead_with_the_better_measure_and_name_circumferential_segments(study):
    answer = answers(results_of(study[2]["store"]), "groups")[0]
    # The study names the endocardial strain as primary, so that one does not yield.
    assert set(answer.measures.query("yields").feature) == {"lv_wall_thickness"}
    assert "lv_wall_thickness" not in set(answer.named.feature)
    front = [each.text.text for each in front_page(answer.results).answers]
    assert any("myocardial circumferential strain" in each and "segment" in each for each in front)


def test_nobody_is_said_to_count_in_a_comparison_that_was_not_tested(study):
    answer = answers(results_of(study[2]["store"]), "groups")[0]
    note = "2 subjects lack an age; 1 subject is counted as if measured like the others"
    (said,) = limits(replace(answer, rows=answer.rows.assign(verdict="too few", note=note)))
    assert said.text.endswith("was not tested: too few. 2 subjects lack an age.")
