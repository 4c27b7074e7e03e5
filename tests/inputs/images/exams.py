"""The real exam of biv-me's patient, written as a scanner would export it."""

from dataclasses import replace

import numpy as np

from myocohort.inputs.images.files import find_image
from myocohort.inputs.images.formats import read_volume
from myocohort.inputs.images.image import Image
from myocohort.motion.cine.grid import Grid
from tests.inputs.images.scans import write_dicom

SHORT_AXIS_SERIES = 20
VIEW_SERIES = {"2ch": 11, "3ch": 12, "4ch": 13, "rv2ch": 14, "rvot": 15}
PATIENT = {"PatientAge": "047Y", "PatientSex": "F", "PatientSize": 1.68, "PatientWeight": 61.5}


def real(shared, part):
    """`part` is `4d`, `ED_seg`, `2ch_4d` and so on."""
    return read_volume(find_image(str(shared / "data" / "bivme-exam" / f"patient1_{part}.nii.gz")))


def write_exam(shared, folder):
    """A series to each short-axis slice and to each view, among series that are no use.

    Those are scouts, a first try at the four-chamber view, flow in the plane of the three-chamber view, late
    enhancement on the short axis's grid, and a report. The labels in data/bivme-exam fit the exam.
    """

    def write(image, series, image_type="M", per_slice=False, **header):
        def change(dataset, frame, index):
            dataset.update(PATIENT | {"FlipAngle": 45, "SliceThickness": 6} | header)
            dataset.ImageType = ["ORIGINAL", "PRIMARY", image_type, "ND"]

        write_dicom(folder / "DICOM" / f"S{series:03d}", image, series, per_slice, change=change)

    short = real(shared, "4d")
    write(short, SHORT_AXIS_SERIES, per_slice=True)
    views = {name: real(shared, f"{name}_4d") for name in VIEW_SERIES}
    for name, series in VIEW_SERIES.items():
        write(views[name], series)
    for series, order in enumerate(([0, 1, 2], [1, 2, 0], [2, 0, 1]), 1):
        grid = Grid((5, 72, 72), np.full(3, -100.0), np.eye(3)[order] * [[12], [4], [4]])
        write(Image(short.values[:1, :5, ::2, ::2], grid), series)
    write(replace(views["4ch"], values=views["4ch"].values[::2] // 2, frame_ms=70.0), 6)
    flow = replace(views["3ch"], values=views["3ch"].values[::2] // 3, frame_ms=74.0)
    write(flow, 40, FlipAngle=15)
    write(flow, 41, "P", FlipAngle=15)
    write(replace(short, values=short.values[20:21] // 2), 50, ScanningSequence=["GR", "IR"])
    (folder / "DICOMDIR").write_bytes(bytes(200))
    (folder / "Report for Private Name.txt").write_text("Private hospital")
    return folder
