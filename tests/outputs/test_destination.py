"""When a report is made, and where it goes."""

import json
import shutil
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from myocohort.analyses.catalogue import ANALYSES
from myocohort.errors import InputError
from myocohort.library.stores import figures
from myocohort.outputs.results import reading
from myocohort.store.claim import claim
from myocohort.store.runs import latest_record, write_record
from myocohort_services import run
from myocohort_services.cli.app import build
from tests.outputs import studies
from tests.outputs.pages import Page


def report_after_run(study):
    return run(study, backend="serial")["report"]


def command(*arguments):
    result = CliRunner().invoke(build(), [*map(str, arguments), "--json"], catch_exceptions=False)
    return result.exit_code, json.loads(result.stdout)


def test_a_run_with_nothing_to_do_leaves_the_report_and_imports_nothing_that_draws(tiny):
    report = tiny.with_name("report.html")
    before = report.stat().st_mtime_ns
    program = (
        "import sys, myocohort_services; print(myocohort_services.run(sys.argv[1], "
        "backend='serial')['report'], *{'matplotlib', 'plotly', 'myocohort.outputs.report.page'} & "
        "set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program, tiny], text=True).strip() == str(report)
    assert report.stat().st_mtime_ns == before


def test_a_missing_or_stale_report_is_made_again(tiny):
    report = tiny.with_name("report.html")
    report.unlink()
    assert report_after_run(tiny) == str(report)
    studies.edit_table(tiny, lambda rows: rows[0].update(age="99"))
    assert report_after_run(tiny) == str(report)
    assert "99.0" in Page(report).text("table-one")


@pytest.mark.parametrize(
    "change", [lambda _: b"my own page", lambda page: page.replace(b"Summary", b"My summary")]
)
def test_a_file_of_the_users_is_kept(tiny, change):
    report = tiny.with_name("report.html")
    report.write_bytes(theirs := change(report.read_bytes()))
    assert report_after_run(tiny) == str(tiny.with_name("report-study.html"))
    assert command("report", tiny) == (0, {"report": str(tiny.with_name("report-study.html"))})
    assert report.read_bytes() == theirs


def test_two_studies_in_one_folder_each_keep_a_report(tiny):
    first = tiny.with_name("report.html").read_bytes()
    other = tiny.with_name("other.toml")
    other.write_text('subjects = "subjects.csv"\nstore = "other.zarr"\nseed = 7')
    assert report_after_run(other) == str(tiny.with_name("report-other.html"))
    assert report_after_run(tiny.parent) == str(tiny.with_name("report.html"))
    assert tiny.with_name("report.html").read_bytes() == first


def test_a_table_does_not_get_the_results_of_another_that_shares_its_store(tiny):
    other = shutil.copy(tiny.with_name("subjects.csv"), tiny.with_name("other.csv"))
    status, said = command("report", other)
    assert status == 2
    assert "results of the table subjects.csv, not of other.csv" in said["error"]


def test_a_study_file_carries_on_the_report_of_its_table(tiny):
    tiny.with_name("report.html").unlink()
    assert report_after_run(tiny.with_name("subjects.csv")) == report_after_run(tiny)


def test_a_report_can_be_written_elsewhere_but_over_nothing(tiny, tmp_path):
    file = tmp_path / "sent" / "a.html"
    assert command("report", tiny, "--out", file) == (0, {"report": str(file)})
    assert Page(file).text("summary") == Page(tiny.with_name("report.html")).text("summary")
    assert command("report", tiny, "--out", tiny)[0] == 2
    assert "subjects.csv" in tiny.read_text()


def test_nothing_is_made_from_a_store_that_is_being_written(tiny, tmp_path):
    with claim(str(tiny.with_name("results.zarr")), 60):
        for arguments in (("report", tiny), ("export", tiny, tmp_path / "out")):
            status, said = command(*arguments)
            assert (status, "A run is writing" in said["error"]) == (2, True)
    assert not (tmp_path / "out").exists()


def test_nothing_is_made_from_an_unfinished_run(tiny):
    def interrupt(*_):
        raise KeyboardInterrupt

    store = tiny.with_name("results.zarr")
    studies.edit_table(tiny, lambda rows: rows[0].update(bsa="2.5"))
    with pytest.raises(KeyboardInterrupt):
        run(tiny, backend="serial", progress=interrupt)
    with pytest.raises(InputError, match="did not finish"):
        figures(store)
    shutil.rmtree(store)
    assert "Nothing has been run" in command("report", tiny)[1]["error"]


def test_what_was_read_while_a_run_began_is_refused(tiny):
    store = str(tiny.with_name("results.zarr"))
    with pytest.raises(InputError, match="while it was being read"), reading(store, ANALYSES):
        write_record(store, latest_record(store) | {"run": "a later one"})


def test_a_report_that_cannot_be_written_does_not_undo_the_run(tiny):
    # The longest name that a file can have leaves no room for the report's.
    summary = run(shutil.copy(tiny, tiny.with_name("s" * 250 + ".toml")), backend="serial")
    assert summary["report"] is None
    assert sorted(each["analysis"] for each in summary["left_out"]) == ["norms", "report", "uncertainty"]
    assert "--out FILE" in summary["left_out"][-1]["reason"]
