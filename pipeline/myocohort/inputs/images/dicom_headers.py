"""The geometry and pixels of DICOM files, and nothing else of what they hold.

No text of a header leaves this module: identifiers are reduced to digests, and what pydicom says about a
file, which can quote its values, is dropped. Files are not named either, as scanners name them after the
patient.
"""

import io
import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pydicom
import SimpleITK as sitk
from numpy.typing import NDArray
from pydicom.encaps import encapsulate, generate_frames
from pydicom.pixels.processing import apply_modality_lut
from pydicom.uid import ExplicitVRLittleEndian, ImplicitVRLittleEndian, SecondaryCaptureImageStorage

from myocohort.arrays import FloatArray
from myocohort.fingerprint import content_digest, fingerprint
from myocohort.inputs.file_digests import InputFile
from myocohort.inputs.images.image import LPS_TO_RAS
from myocohort.scratch import scratch_folder

_PIXEL_FORMAT = ("Rows", "Columns", "BitsAllocated", "BitsStored", "HighBit", "PixelRepresentation")
_FIRST_GROUPS = (b"\x02\x00", b"\x08\x00")
_NOT_PLAIN = {"DERIVED", "P", "PHASE", "PHASE MAP", "VELOCITY", "VELOCITY MAP", "FLOW_ENCODED"}
_PER_YEAR = {"D": 365.25, "W": 365.25 / 7, "M": 12, "Y": 1, "": 1}


@dataclass(frozen=True)
class SlicePlane:
    """One picture: number `frame` of `file`. `steps` are from row to row and from column to column, in RAS.

    Planes of one `kind` are of the same `exam` and type of image. `plain` ones may be of a cine: they are
    original magnitude images without an inversion pulse. Two that share one of their `identities` are copies.
    `time` is in ms after the R wave, `phase` counts the frames of a cycle, `phases` is their announced
    number or 0, and `acquired` gives the order in which the scanner made the pictures.
    """

    file: InputFile
    frame: int
    identities: tuple[str, str]
    exam: str
    kind: str
    plain: bool
    flip_angle: float
    series_identity: str
    series: int
    instance: int
    acquired: tuple[int, int, int]
    shape: tuple[int, int]
    origin: FloatArray
    steps: FloatArray
    thickness: float
    time: float | None
    phase: int
    phases: int


@dataclass(frozen=True)
class Demographics:
    """In years, centimetres and kilograms; None where nothing is stated."""

    age: float | None = None
    sex: str | None = None
    height: float | None = None
    weight: float | None = None


@dataclass(frozen=True)
class ExamHeader:
    """`exam` is the same digest for all images of one examination."""

    exam: str
    series: int
    demographics: Demographics


@contextmanager
def _discreetly() -> Iterator[None]:
    logger = logging.getLogger("pydicom")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.disabled = was_disabled


def _parsed(content: BinaryIO, *, pixels: bool = False) -> Any:
    """Old archives keep a data set without the preamble, and without saying how it is encoded."""
    start = content.read(2)
    content.seek(0)
    dataset = pydicom.dcmread(content, stop_before_pixels=not pixels, force=start in _FIRST_GROUPS)
    if "TransferSyntaxUID" not in dataset.file_meta:
        implicit = dataset.original_encoding[0]
        dataset.file_meta.TransferSyntaxUID = ImplicitVRLittleEndian if implicit else ExplicitVRLittleEndian
    return dataset


def read_planes(file: InputFile) -> list[SlicePlane]:
    """Empty unless it is a DICOM image with a position. A damaged one then shows as a missing frame."""
    content = io.BytesIO(file.read())
    with _discreetly():
        try:
            header = _parsed(content)
            pixels = content_digest(content.read())
            each_frame = header.get("PerFrameFunctionalGroupsSequence") or [None]
            return [_plane(file, header, pixels, frame, groups) for frame, groups in enumerate(each_frame)]
        except Exception:  # pydicom has no exception of its own for a damaged file.
            return []


def read_exam_header(path: Path) -> ExamHeader | None:
    """None unless it is an MR image in DICOM."""
    with _discreetly():
        try:
            with path.open("rb") as file:
                header = _parsed(file)
            if "Rows" not in header or header.get("Modality", "MR") != "MR":
                return None
            return ExamHeader(_exam(header), int(header.get("SeriesNumber") or 0), _demographics(header))
        except Exception:  # As above.
            return None


def _exam(header: Any) -> str:
    return fingerprint(str(header.get("StudyInstanceUID")), str(header.get("PatientID")))


def _demographics(header: Any) -> Demographics:
    """Anonymisers leave zeros, which stand for nothing."""
    age = re.fullmatch(r"(\d+)([DWMY]?)", str(header.get("PatientAge")).strip())
    years = round(int(age[1]) / _PER_YEAR[age[2]], 2) if age else 0
    size, weight = (float(header.get(name) or 0) for name in ("PatientSize", "PatientWeight"))
    return Demographics(
        years if 0 < years <= 130 else None,
        {"F": "female", "M": "male"}.get(header.get("PatientSex")),
        # The standard says metres, but centimetres are typed in too.
        round(size * 100 if size < 3 else size, 1) or None,
        weight or None,
    )


def _holder(header: Any, groups: Any, sequence: str) -> Any:
    """Where an enhanced multi-frame file keeps what a classic one has at its top level."""
    for candidate in (groups, *header.get("SharedFunctionalGroupsSequence", ())):
        if candidate is not None and candidate.get(sequence):
            return candidate.get(sequence)[0]
    return header


def _plane(file: InputFile, header: Any, pixels: str, frame: int, groups: Any) -> SlicePlane:
    along_row, along_column = np.array(
        _holder(header, groups, "PlaneOrientationSequence").ImageOrientationPatient, float
    ).reshape(2, 3)
    measures = _holder(header, groups, "PixelMeasuresSequence")
    spacing = np.array(measures.PixelSpacing, float).reshape(2, 1)
    origin = np.array(_holder(header, groups, "PlanePositionSequence").ImagePositionPatient, float).reshape(3)
    steps = spacing * [along_column, along_row]
    if not (np.isfinite(origin).all() and 0 < np.linalg.norm(np.cross(*steps)) < np.inf):
        raise ValueError("no position")
    timing = _holder(header, groups, "CardiacSynchronizationSequence")
    time = timing.get("NominalCardiacTriggerDelayTime", header.get("TriggerTime"))
    image_type = _holder(header, groups, "MRImageFrameTypeSequence").get("FrameType", header.get("ImageType"))
    content = _holder(header, groups, "FrameContentSequence")
    phase = int(content.get("TemporalPositionIndex") or header.get("TemporalPositionIdentifier") or 0)
    instance = int(header.get("InstanceNumber") or 0)
    exam = _exam(header)
    moment = str((exam, origin.round(2), steps.round(3), time, phase, frame))
    inverted = "IR" in (header.get("ScanningSequence") or ()) or header.get("InversionRecovery") == "YES"
    return SlicePlane(
        file=file,
        frame=frame,
        identities=(
            fingerprint(moment, instance, str(header.get("SOPInstanceUID") or file.digest)),
            fingerprint(moment, 0 if time or phase else instance, pixels),
        ),
        exam=exam,
        kind=fingerprint(exam, str(image_type)),
        plain=not (inverted or _NOT_PLAIN.intersection(image_type or ())),
        flip_angle=float(
            _holder(header, groups, "MRTimingAndRelatedParametersSequence").get("FlipAngle") or 0
        ),
        series_identity=fingerprint(str(header.get("SeriesInstanceUID")), str(header.get("SeriesNumber"))),
        series=int(header.get("SeriesNumber") or 0),
        instance=instance,
        acquired=(int(header.get("AcquisitionNumber") or 0), instance, frame),
        shape=(int(header.Rows), int(header.Columns)),
        origin=origin * LPS_TO_RAS,
        steps=steps * LPS_TO_RAS,
        thickness=float(measures.get("SliceThickness") or 0),
        time=None if time is None else float(time),
        phase=phase,
        phases=int(header.get("CardiacNumberOfImages") or 0),
    )


def read_pixels(file: InputFile) -> NDArray[Any] | None:
    """(frame, row, column), in the scanner's units; None if they cannot be decoded."""
    content = file.read()
    with _discreetly():
        try:
            dataset = _parsed(io.BytesIO(content), pixels=True)
            shape = (int(dataset.get("NumberOfFrames") or 1), dataset.Rows, dataset.Columns)
            each_frame = dataset.get("PerFrameFunctionalGroupsSequence") or [None]
            if shape[0] != len(each_frame):
                return None
            compressed = dataset.file_meta.TransferSyntaxUID.is_compressed
            stored = _decompressed(dataset, shape[0]) if compressed else dataset.pixel_array
            holders = [_holder(dataset, each, "PixelValueTransformationSequence") for each in each_frame]
            pixels = np.array(list(map(apply_modality_lut, stored.reshape(shape), holders)))
            return -pixels.astype(float) if dataset.PhotometricInterpretation == "MONOCHROME1" else pixels
        except Exception as error:
            # A full disk or memory is no fault of the file, and must not be stored as one.
            if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno):
                raise
            return None


def _decompressed(dataset: Any, frames: int) -> NDArray[Any]:
    """ITK has the JPEG decoders that archives need and pydicom lacks.

    It would rescale and invert the values in its own way, so it gets each frame without the header.
    """
    sitk.ProcessObject.SetGlobalWarningDisplay(False)
    bare = pydicom.Dataset({dataset[name].tag: dataset[name] for name in _PIXEL_FORMAT})
    bare.SamplesPerPixel, bare.PhotometricInterpretation = 1, "MONOCHROME2"
    bare.SOPClassUID, bare.SOPInstanceUID = SecondaryCaptureImageStorage, "1.2"
    bare.ensure_file_meta()
    bare.file_meta.TransferSyntaxUID = dataset.file_meta.TransferSyntaxUID
    decoded = []
    with scratch_folder() as folder:
        path = folder / "image.dcm"
        for packed in generate_frames(dataset.PixelData, number_of_frames=frames):
            bare.PixelData = encapsulate([packed])
            bare.save_as(path, enforce_file_format=True)
            decoded.append(sitk.GetArrayFromImage(sitk.ReadImage(str(path), imageIO="GDCMImageIO")))
    return np.array(decoded)
