"""An altered chunk and a withdrawn participant, where the store is on S3."""

from dataclasses import replace

import pytest

from myocohort import location
from myocohort.errors import InputError
from myocohort.store import groups
from myocohort.store.layout import FILES
from myocohort_services.backends.interface import Choice
from myocohort_services.coordinator.run_stages import run_stages
from tests.coordinator.test_run_stages import STAGES, study_of

pytestmark = [pytest.mark.cluster, pytest.mark.usefixtures("s3")]


def test_a_chunk_is_mended_and_a_subject_pruned(tmp_path, folder):
    store = f"{folder}/results.zarr"

    def go(contents, prune=False):
        study = replace(study_of(tmp_path, contents), store=store)
        stages = run_stages(study, STAGES, Choice("serial"), prune=prune).stages
        return stages["numbers"]["to_do"], len(location.list_folder(f"{store}/{FILES}/objects/reading"))

    both, chunk = {"a": "1 2", "b": "3 4"}, f"{store}/numbers/value/c/0/0"
    assert [go(both), go(both)] == [(1, 2), (0, 2)]
    content = bytearray(location.read_bytes(chunk))
    content[-6] ^= 1
    location.write_bytes(chunk, bytes(content))
    with pytest.raises(InputError, match="group `numbers`"):
        groups.open_group(store, "numbers").load()
    assert go(both) == (1, 2)
    assert groups.open_group(store, "numbers").value.values.tolist() == [[1, 2], [3, 4]]
    assert [go({"a": "1 2"}), go({"a": "1 2"}, prune=True)] == [(1, 2), (0, 1)]
