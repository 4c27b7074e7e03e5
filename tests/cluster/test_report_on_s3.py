"""The report of a study that lies on S3."""

import pytest

import myocohort_services
from myocohort import location
from myocohort.errors import InputError
from tests.cluster.processes import myocohort
from tests.cluster.studies import put_malformed_key, study_in

pytestmark = [pytest.mark.cluster, pytest.mark.usefixtures("s3")]


def test_the_report_is_beside_the_study_and_replaces_no_file_of_the_users(table_on_s3, tmp_path, folder):
    """Though the folder cannot be listed."""
    study = study_in(folder, table_on_s3)
    location.write_bytes(f"{folder}/report.html", b"mine")
    put_malformed_key(folder)
    with pytest.raises(InputError, match="control character"):
        location.list_folder(folder)
    for _ in range(2):
        assert myocohort_services.run(study, backend="serial")["report"] == f"{folder}/report-study.html"
    assert b'id="rv-viewer"' in location.read_bytes(f"{folder}/report-study.html")
    assert location.read_bytes(f"{folder}/report.html") == b"mine"
    myocohort("export", study, str(tmp_path), "--only", "tables")
    assert "sim-0001" in (tmp_path / "tables" / "rv_zones.csv").read_text()
    location.delete(f"{folder}/report.html")
    assert myocohort_services.run(study, backend="serial")["report"] == f"{folder}/report-study.html"
    myocohort("share", study, f"{folder}/site.share")
    assert location.is_file(f"{folder}/site.share")
