"""Labels of end-systole that stop short of the valve."""

import nibabel
import numpy as np
import pytest

from myocohort import track_cine
from myocohort.errors import InputError


@pytest.mark.parametrize("patient", ["007", "043", "071"])
def test_a_slice_through_the_outflow_tract_needs_its_label_while_the_valve_is_above_it(patient, shared):
    cine, full, empty = (
        nibabel.load(shared / f"data/acdc-ed-es/patient{patient}_{part}.nii.gz")
        for part in ("4d", "ED_seg", "ES_seg")
    )
    shorter = np.asarray(empty.dataobj).copy()
    shorter[:, :, np.flatnonzero((shorter == 1).any(axis=(0, 1)))[0]] = 0
    with pytest.raises(InputError) as refusal:
        track_cine(cine, full, es_labels=nibabel.Nifti1Image(shorter, empty.affine))
    assert refusal.value.cause == "incomplete ventricle"
