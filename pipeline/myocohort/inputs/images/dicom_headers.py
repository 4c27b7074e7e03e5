"""The geometry and pixels of DICOM files, and nothing else of what they hold.

No text of a header leaves this module: identifiers are reduced to digests, and what pydicom says about a
file, which can quote its values, is dropped. Files are not named either, as scanners name them after the
patient.
"""

import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pydicom
import SimpleITK as sitk
from numpy.typing import NDArray
from pydicom.pixels.processing import apply_modality_lut

from myocohort.arrays import FloatArray
from myocohort.fingerprint import fingerprint
from myocohort.inputs.images.image import LPS_TO_RAS
from myocohort.inputs.recognition import InputFile


@dataclass(frozen=True)
class Plane:
    """One picture: number `frame` of `file`. `steps` are from row to row and from column to column, in RAS.

    Planes of one `kind` are of the same examination and type of image. `time` is in ms after the R wave.
    """

    file: InputFile
    frame: int
    identity: str
    kind: str
    series_identity: str
    series: int
    instance: int
    shape: tuple[int, int]
    origin: FloatArray
    steps: FloatArray
    time: float | None


@contextmanager
def _discreetly() -> Iterator[None]:
    logger = logging.getLogger("pydicom")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.disabled = was_disabled


def read_planes(file: InputFile) -> list[Plane]:
    """Empty unless it is a DICOM image with a position. A damaged one then shows as a missing frame."""
    content = file.read()
    with _discreetly():
        try:
            header = pydicom.dcmread(io.BytesIO(content), stop_before_pixels=True)
            each_frame = header.get("PerFrameFunctionalGroupsSequence") or [None]
            return [_plane(file, header, frame, groups) for frame, groups in enumerate(each_frame)]
        except Exception:  # pydicom has no exception of its own for a damaged file.
            return []


def _holder(header: Any, groups: Any, sequence: str) -> Any:
    """Where an enhanced multi-frame file keeps what a classic one has at its top level."""
    for candidate in (groups, *header.get("SharedFunctionalGroupsSequence", ())):
        if candidate is not None and candidate.get(sequence):
            return candidate.get(sequence)[0]
    return header


def _plane(file: InputFile, header: Any, frame: int, groups: Any) -> Plane:
    along_row, along_column = np.array(
        _holder(header, groups, "PlaneOrientationSequence").ImageOrientationPatient, float
    ).reshape(2, 3)
    spacing = np.array(_holder(header, groups, "PixelMeasuresSequence").PixelSpacing, float).reshape(2, 1)
    origin = np.array(_holder(header, groups, "PlanePositionSequence").ImagePositionPatient, float).reshape(3)
    steps = spacing * [along_column, along_row]
    if not (np.isfinite(origin).all() and 0 < np.linalg.norm(np.cross(*steps)) < np.inf):
        raise ValueError("no position")
    timing = _holder(header, groups, "CardiacSynchronizationSequence")
    time = timing.get("NominalCardiacTriggerDelayTime", header.get("TriggerTime"))
    image_type = _holder(header, groups, "MRImageFrameTypeSequence").get("FrameType", header.get("ImageType"))
    return Plane(
        file,
        frame,
        fingerprint(file.digest, frame),
        fingerprint(str(header.get("StudyInstanceUID")), str(header.get("PatientID")), str(image_type)),
        fingerprint(str(header.get("SeriesInstanceUID")), str(header.get("SeriesNumber"))),
        int(header.get("SeriesNumber") or 0),
        int(header.get("InstanceNumber") or 0),
        (int(header.Rows), int(header.Columns)),
        origin * LPS_TO_RAS,
        steps * LPS_TO_RAS,
        None if time is None else float(time),
    )


def read_pixels(file: InputFile) -> NDArray[Any] | None:
    """(frame, row, column), in the scanner's units; None if they cannot be decoded."""
    content = file.read()
    with _discreetly():
        try:
            dataset = pydicom.dcmread(io.BytesIO(content))
            shape = (int(dataset.get("NumberOfFrames") or 1), dataset.Rows, dataset.Columns)
            each_frame = dataset.get("PerFrameFunctionalGroupsSequence") or [None]
            if shape[0] != len(each_frame):
                return None
            if dataset.file_meta.TransferSyntaxUID.is_compressed:
                pixels = _decompressed(content).reshape(shape)
            else:
                holders = [_holder(dataset, each, "PixelValueTransformationSequence") for each in each_frame]
                pixels = np.array(list(map(apply_modality_lut, dataset.pixel_array.reshape(shape), holders)))
            return -pixels.astype(float) if dataset.PhotometricInterpretation == "MONOCHROME1" else pixels
        except Exception as error:
            # A full disk or memory is no fault of the file, and must not be stored as one.
            if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno):
                raise
            return None


def _decompressed(content: bytes) -> NDArray[Any]:
    """ITK has the JPEG decoders that archives need and pydicom lacks."""
    sitk.ProcessObject.SetGlobalWarningDisplay(False)
    with TemporaryDirectory(prefix="myocohort-") as folder:
        path = Path(folder) / "image.dcm"
        path.write_bytes(content)
        return sitk.GetArrayFromImage(sitk.ReadImage(str(path), imageIO="GDCMImageIO"))
