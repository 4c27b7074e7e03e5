import textwrap

import pytest

from myocohort_services import run
from myocohort_services.cli.summary import run_summary, show_stages
from tests.outputs import studies


@pytest.fixture(scope="module")
def summary(tmp_path_factory):
    study = studies.simulated(tmp_path_factory.mktemp("two"), subjects=2, sites=1, lv=False)
    return run(study, backend="serial") | {"store": "results.zarr", "report": "report.html"}


def height(lines):
    return len([part for line in lines for part in textwrap.wrap(line, 80)])


def test_a_small_study_is_described_by_its_measures(summary):
    lines = run_summary(summary)
    assert lines[0].startswith("2 simulated subjects")
    assert any("RV ejection fraction" in line for line in lines)
    assert lines[-1] == "Report: report.html"
    assert height(lines) < 20


def test_much_to_say_still_fits_and_keeps_what_matters_most(summary):
    said = [{"text": f"Answer {at}" + " word" * 20, "priority": 3 if at % 10 else 1} for at in range(30)]
    aside = [{"analysis": "rv", "subject": f"s{at}", "reason": "no file"} for at in range(500)]
    lines = run_summary(summary | {"headlines": said, "set_aside": aside})
    assert height(lines) < 20
    shown = [int(line.split()[1]) for line in lines if line.startswith("Answer")]
    assert shown == sorted(shown)
    assert {0, 10, 20} < set(shown)
    assert "subject s0, no file" in lines[-5]
    assert "myocohort status" in lines[-4]


def test_results_that_do_not_fit_are_counted(summary):
    said = [{"text": f"- Answer {at}", "priority": 1} for at in range(30)]
    lines = run_summary(summary | {"headlines": said, "left_out": []})
    assert f"The report has {30 - sum(line.startswith('- ') for line in lines)} more results." in lines


def test_stages_are_shown_in_a_readers_words(capsys):
    why = "changed: cine_demons, systoles, rv_prepare, rv, settings"
    stages = {name: {"analysis": "right ventricle", "state": "up to date"} for name in ("rv_prepare", "rv")}
    stages["cine_demons"] = {"analysis": "cine MRI", "state": "computed"}
    stages["cine"] = {"analysis": "cine MRI", "state": "running", "why": why}
    show_stages(stages, stopped=True)
    shown = " ".join(capsys.readouterr().out.split())
    assert shown.endswith("Cine MRI stopped changed: right ventricle, settings, other inputs")
