"""The geometry and pixels of DICOM files, and nothing else of what they hold.

No text of a header leaves this module: identifiers are reduced to digests, and what pydicom says about a
file, which can quote its values, is dropped. Files are not named either, as scanners name them after the
patient.
"""

import io
import logging
import re
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pydicom
from numpy.typing import NDArray
from pydicom.encaps import encapsulate, generate_frames
from pydicom.filereader import read_partial
from pydicom.pixels.processing import apply_modality_lut
from pydicom.uid import (
    ExplicitVRLittleEndian,
    ImplicitVRLittleEndian,
    MRImageStorage,
    SecondaryCaptureImageStorage,
)

from myocohort.arrays import FloatArray
from myocohort.fingerprint import content_digest, fingerprint
from myocohort.inputs.file_digests import InputFile
from myocohort.inputs.images.exam_identity import Demographics, Identity
from myocohort.inputs.images.files import ImageFiles
from myocohort.inputs.images.image import LPS_TO_RAS
from myocohort.scratch import scratch_folder

_PIXEL_FORMAT = ("Rows", "Columns", "BitsAllocated", "BitsStored", "HighBit", "PixelRepresentation")
_FIRST_GROUPS = (b"\x02\x00", b"\x08\x00")
_NO_MAGNITUDE = {"P", "PHASE", "PHASE MAP", "VELOCITY", "VELOCITY MAP", "FLOW_ENCODED", "REAL", "IMAGINARY"}
_PERSON = ("PatientName", "PatientBirthDate")
_VISIT = ("StudyDate", "StudyTime", "AccessionNumber", "DeviceSerialNumber")
_AFTER_THE_POSITION = 0x00210000
_PER_YEAR = {"D": 365.25, "W": 365.25 / 7, "M": 12, "Y": 1, "": 1}


@dataclass(frozen=True)
class ImageContrast:
    """`kind` is a digest of the type of image. A cine has no `other` contrast than that of a magnitude
    image without an inversion pulse, and is seldom `derived`."""

    kind: str
    other: bool
    derived: bool

    @property
    def plain(self) -> bool:
        return not (self.other or self.derived)


def contrast_of(image_type: Collection[str], inverted: bool) -> ImageContrast:
    other = inverted or not _NO_MAGNITUDE.isdisjoint(image_type)
    return ImageContrast(content_digest(str(image_type).encode()), other, "DERIVED" in image_type)


@dataclass(frozen=True)
class SlicePlane:
    """One picture: number `frame` of `file`. `steps` are from row to row and from column to column, in RAS.

    Planes of one examination have the same `exam`, which is `presumed` where no UID vouches for it. Two that
    share one of their `identities` are copies. `time` is in ms after the R wave, `phase` counts the frames of
    a cycle, `phases` is their announced number or 0, and `acquired` gives the order in which they were made.
    """

    file: InputFile | ImageFiles
    frame: int
    identities: tuple[str, str]
    identity: Identity
    exam: str
    presumed: bool
    contrast: ImageContrast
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
class ExamHeader:
    """What tells one exam's files from another's. `place` is a plane's normal, and its distance from the
    origin along that; `time` is in ms after the R wave, where the plane may be of a cine."""

    identity: Identity
    series: int
    instance: int
    place: tuple[float, ...] | None
    time: float | None


@contextmanager
def discreetly() -> Iterator[None]:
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


def read_planes(file: InputFile, held: bytes) -> list[SlicePlane]:
    """Empty unless it `held` a DICOM image with a position. A damaged one then shows as a missing frame."""
    content = io.BytesIO(held)
    with discreetly():
        try:
            header = _parsed(content)
            if header.get("Modality") == "SEG":
                return []
            pixels, identity = content_digest(content.read()), _identity(header)
            each_frame = header.get("PerFrameFunctionalGroupsSequence") or [None]
            return [_plane(file, header, identity, pixels, *each) for each in enumerate(each_frame)]
        except Exception:  # pydicom has no exception of its own for a damaged file.
            return []


def read_exam_header(path: str) -> ExamHeader | None:
    """None unless it is an MR image in DICOM, and no screen capture. Only its start is read."""
    with discreetly():
        try:
            with Path(path).open("rb") as file:
                force = file.peek(2)[:2] in _FIRST_GROUPS
                header = read_partial(file, lambda tag, *_: tag >= _AFTER_THE_POSITION, force=force)
            sop_class = str(header.get("SOPClassUID"))
            if header.get("Modality", "MR") != "MR" or "SeriesInstanceUID" not in header:
                return None
            place = None
            if header.get("ImageOrientationPatient"):
                normal = np.cross(*np.array(header.ImageOrientationPatient, float).reshape(2, 3))
                place = (*normal.round(2), round(normal @ np.array(header.ImagePositionPatient, float)))
            elif not sop_class.startswith(f"{MRImageStorage}."):
                return None
            moving = header.get("CardiacNumberOfImages") != 1 and not _contrast(header, None).other
            numbers = (int(header.get(name) or 0) for name in ("SeriesNumber", "InstanceNumber"))
            time = float(header.get("TriggerTime") or 0) if moving else None
            return ExamHeader(_identity(header), next(numbers), next(numbers), place, time)
        except Exception:  # As above.
            return None


def _identity(header: Any) -> Identity:
    def digest(name: str) -> str | None:
        return content_digest(str(value).encode(errors="replace")) if (value := header.get(name)) else None

    stated = (tuple(map(digest, names)) for names in (_PERSON, _VISIT))
    study = digest("StudyInstanceUID") or ""
    return Identity(study, digest("PatientID"), next(stated), next(stated), _demographics(header))


def _demographics(header: Any) -> Demographics:
    """Anonymisers leave zeros, which stand for nothing."""
    age = re.fullmatch(r"(\d+)([DWMY]?)", str(header.get("PatientAge")).strip())
    years = round(int(age[1]) / _PER_YEAR[age[2]], 2) if age else 0
    typed = (re.fullmatch(r"\d+\.?\d*", str(header.get(name))) for name in ("PatientSize", "PatientWeight"))
    size, weight = (float(each[0]) if each else 0 for each in typed)
    return Demographics(
        years if 0 < years <= 130 else None,
        {"F": "female", "M": "male"}.get(str(header.get("PatientSex"))),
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


def _contrast(header: Any, groups: Any) -> ImageContrast:
    frame = _holder(header, groups, "MRImageFrameTypeSequence")
    image_type = frame.get("FrameType", header.get("ImageType")) or ()
    component = frame.get("ComplexImageComponent", header.get("ComplexImageComponent"))
    modifiers = _holder(header, groups, "MRModifierSequence")
    inverted = (
        "IR" in (header.get("ScanningSequence") or ())
        or "YES" in (header.get("InversionRecovery"), modifiers.get("InversionRecovery"))
        or bool(header.get("InversionTime"))
    )
    return contrast_of([*image_type, str(component)], inverted)


def _plane(
    file: InputFile, header: Any, identity: Identity, pixels: str, frame: int, groups: Any
) -> SlicePlane:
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
    content = _holder(header, groups, "FrameContentSequence")
    phase = int(content.get("TemporalPositionIndex") or header.get("TemporalPositionIdentifier") or 0)
    series, instance = (int(header.get(name) or 0) for name in ("SeriesNumber", "InstanceNumber"))
    moment = str((identity.patient, origin.round(2).tolist(), steps.round(3).tolist(), time, phase, frame))
    return SlicePlane(
        file=file,
        frame=frame,
        identities=(
            fingerprint(moment, instance, str(header.get("SOPInstanceUID") or file.digest)),
            fingerprint(moment, 0 if time or phase else instance, pixels),
        ),
        identity=identity,
        exam=f"{identity.study} {identity.patient}",
        presumed=False,
        contrast=_contrast(header, groups),
        flip_angle=float(
            _holder(header, groups, "MRTimingAndRelatedParametersSequence").get("FlipAngle") or 0
        ),
        series_identity=fingerprint(identity.study, str(header.get("SeriesInstanceUID")), series),
        series=series,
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


def read_pixels(content: bytes) -> NDArray[Any] | None:
    """(frame, row, column), in the scanner's units; None if they cannot be decoded."""
    with discreetly():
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
    import SimpleITK as sitk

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
