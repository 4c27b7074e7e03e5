"""That the page's words, colours and pictures mean what they seem to."""

import re
from dataclasses import replace

import numpy as np
import pytest

from myocohort.analyses.inference.answers import answers
from myocohort.analyses.inference.curves import main_figure
from myocohort.analyses.inference.sentences import findings
from myocohort.analyses.lv.strata import by_stratum
from myocohort.outputs.figures.colours import STRONG, WEAK
from myocohort.outputs.report.summary import headlines
from tests.findings import effects, results_of, said
from tests.outputs.pages import Page, numbers


def test_the_findings_that_hold_under_every_definition_are_counted(awkward):
    store = awkward / "results.zarr"
    rows = effects(store, "kind in ('measure', 'zone')").query("definition != '' and site == ''")
    alike = ["topic", "question", "group", "reference", "visit", "feature", "place"]
    found = rows.pivot(index=alike, columns="definition", values="finding").fillna(False).query("long_axis")
    holding = "all" if found.all(axis=None) else found.all(axis=1).sum()
    assert f"Of {len(found)} findings on RV strain, {holding} hold" in said(store, "uncertainty")[0]


def test_red_and_blue_mean_weak_and_strong_and_nothing_else(awkward):
    page = Page(awkward / "report.html")
    assert "red is weaker contraction and blue is stronger" in page.text("summary")
    scales = [item for item in page.data["items"] if "stops" in item]
    contraction = [each for each in scales if each["ends"]]
    assert len(contraction) > 3
    assert {(each["stops"][0], each["stops"][-1]) for each in contraction} == {(STRONG, WEAK)}
    assert not any({STRONG, WEAK} & set(each["stops"]) for each in scales if not each["ends"])


@pytest.mark.parametrize(
    ("strata", "told"),
    [
        (["automatic", "automatic, long axes"], [" (no long axis)", " (long axes)"]),
        (["ED only, long axes", "ES wall, long axes"], [" (ED only)", " (ES wall)"]),
        (["automatic", "automatic"], [""]),
    ],
)
def test_a_kind_of_tracking_is_named_by_what_sets_it_apart(strata, told):
    both = np.ones(2, bool)
    assert list(by_stratum(lambda _: np.array([f"cine, {each}" for each in strata]), both, both)) == told


def test_a_picture_that_lacks_some_findings_counts_them(awkward):
    answer = answers(results_of(awkward / "results.zarr"), "groups")[0]
    everything = replace(answer, rows=answer.rows.assign(finding=True))
    figure = main_figure(everything)
    drawn, found = len(figure.panels[0].y.ticks), len(everything.measures)
    assert drawn < found
    assert f"{drawn} of the {found} measures" in figure.caption


def test_the_terminal_tells_the_agreement_of_readings_among_its_first_answers(awkward):
    results = results_of(awkward / "results.zarr")
    (line,) = (each for each in headlines(results) if "limits of agreement" in each["text"])
    assert line["priority"] == 1
    fractions = 100 * results["rv"].dataset["ejection_fraction"].to_series()
    repeats = results.table.query("repeat_of != ''")
    differences = fractions[repeats["subject"]].to_numpy() - fractions[repeats["repeat_of"]].to_numpy()
    limits = differences.mean() + 1.96 * differences.std(ddof=1) * np.array([-1, 1])
    assert numbers(re.search(r"are (.*?) points in the RV", line["text"])[1]) == pytest.approx(
        limits, abs=0.06
    )


def test_ventricles_without_a_wall_get_no_word_of_radial_strain(awkward):
    page = Page(awkward / "report.html")
    assert not re.search("radial|thickening", page.text("summary") + page.text("motion"), re.I)


@pytest.mark.parametrize("is_darkest", [True, False])
def test_a_circumferential_finding_is_named_and_a_darker_segment_explained(awkward, is_darkest):
    answer = answers(results_of(awkward / "results.zarr"), "groups")[0]
    sizes = answer.of("segment").query("feature.str.contains('circumferential')")["estimate"].abs()
    at = sizes.idxmax() if is_darkest else sizes.idxmin()
    one = replace(answer, rows=answer.rows.assign(finding=answer.rows.index == at))
    finding = findings([one])[0]
    assert f"circumferential strain in the {answer.rows['place'][at]} segment" in finding.text
    assert ("darker segment" in finding.picture().caption) != is_darkest
