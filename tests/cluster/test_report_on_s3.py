"""The report of a study that lies on S3."""

import pytest

import myocohort_services
from myocohort import location, open_results
from myocohort.errors import InputError
from tests.cluster.processes import myocohort
from tests.cluster.studies import put_malformed_key, study_in, upload
from tests.store.test_kept import unpack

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


def test_a_store_of_format_1_is_read_and_migrated(tmp_path, folder):
    upload(unpack("0.3.0", tmp_path), folder)
    store = f"{folder}/results.zarr"
    before = location.sizes_below(store)
    unmigrated = open_results(store)["measures"]["lv_ef"].values
    assert location.sizes_below(store) == before
    myocohort("migrate", f"{folder}/study.toml")
    results = open_results(store)
    assert results["measures"]["lv_ef"].values.tolist() == unmigrated.tolist()
    assert results["format_1/measures"]["lv_ef"].values.tolist() == unmigrated.tolist()
