"""A simulated scan, and the ways in which scanners and converters store one."""

from dataclasses import replace
from functools import cache

import numpy as np
import pydicom
import SimpleITK as sitk
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.encaps import encapsulate, generate_frames
from pydicom.uid import ExplicitVRLittleEndian, MRImageStorage, generate_uid

from myocohort.inputs.images.exam import ImageInputs
from myocohort.inputs.images.formats import write_volume
from myocohort.inputs.images.image import Image
from myocohort.inputs.subject import CineChoices
from myocohort.simulate.cine.render import Scanner
from myocohort.simulate.cine.subjects import render_heart
from myocohort.simulate.cycle import Heartbeat
from myocohort.simulate.heart import Heart

FRAMES, ED_FRAME, ES_FRAME, FRAME_MS = 8, 6, 1, 100.0
PHASES = (np.arange(FRAMES) - ED_FRAME) % FRAMES / FRAMES
PRIVATE = {
    "PatientName": "Private^Name",
    "PatientID": "PRIVATE-ID",
    "PatientBirthDate": "19010203",
    "InstitutionName": "Private hospital",
    "SeriesDescription": "Private description",
}
SECRETS = ("private", "19010203", "1.2.826.77")


def _as_in_a_patient():
    """The apex points left, forward and down; the septum right and forward, but 25 degrees off that."""
    base = np.array([0.65, -0.6, 0.45]) / np.linalg.norm([0.65, -0.6, 0.45])
    anterior = np.cross(base, [1, 1, 0]) / np.linalg.norm(np.cross(base, [1, 1, 0]))
    septum = np.cos(0.44) * np.cross(anterior, base) + np.sin(0.44) * anterior
    return np.column_stack([septum, np.cross(base, septum), base])


HEART = Heart(
    cycle=Heartbeat(end_systole=3 / 8), rotation=_as_in_a_patient(), origin=np.array([-45.0, 50, 10])
)


@cache
def scan(heart=HEART):
    """The cine and its labels: 1 cavity, 2 wall, 3 right ventricle. Slices run from base to apex."""
    made = render_heart(heart, PHASES, Scanner(pixel_mm=2, slice_mm=10), np.random.default_rng(0))
    made.cine.flags.writeable = made.labels.flags.writeable = False
    return Image(made.cine, made.grid, FRAME_MS), Image(made.labels[None], made.grid)


@cache
def es_labels():
    scanner = Scanner(pixel_mm=2, slice_mm=10)
    made = render_heart(HEART, PHASES[[ED_FRAME, ES_FRAME]], scanner, np.random.default_rng(0), [1])
    return Image(made.other_labels[1][None], made.grid)


def renumbered(labels, *numbers):
    return replace(labels, values=np.array([0, *numbers], np.uint8)[labels.values])


def write_pair(folder, cine, labels, suffix=".nii"):
    folder.mkdir(parents=True, exist_ok=True)
    paths = folder / f"cine{suffix}", folder / f"labels{suffix}"
    for image, path in zip((cine, labels), paths, strict=True):
        write_volume(image, path)
    return paths


def read(cine, labels, ed_frame=None, **choices):
    return ImageInputs.find(str(cine), str(labels), CineChoices(**choices), ed_frame).read()


def write_dicom(folder, cine, series=7, per_slice=False, enhanced=False, change=None):
    """Files are named in no useful order. `change(dataset, frame, slice)` may alter each."""
    folder.mkdir(parents=True, exist_ok=True)
    paths, frames = {}, len(cine.values)
    for index in range(cine.grid.shape[0]):
        for first in range(1 if enhanced else frames):
            dataset = _dataset(cine, series + index * per_slice)
            dataset.InstanceNumber = index * frames + first + 1
            if enhanced:
                shared = Dataset()
                shared.PlaneOrientationSequence, shared.PixelMeasuresSequence = [Dataset()], [Dataset()]
                _orient(shared.PlaneOrientationSequence[0], shared.PixelMeasuresSequence[0], cine)
                dataset.SharedFunctionalGroupsSequence, dataset.NumberOfFrames = [shared], frames
                dataset.PerFrameFunctionalGroupsSequence = [_groups(cine, t, index) for t in range(frames)]
                dataset.PixelData = cine.values[:, index].astype("<i2").tobytes()
            else:
                _orient(dataset, dataset, cine)
                dataset.ImagePositionPatient = _lps(cine.grid.position([index, 0, 0]))
                dataset.TriggerTime = round(first * (cine.frame_ms or FRAME_MS), 3)
                dataset.PixelData = cine.values[first, index].astype("<i2").tobytes()
            if change:
                change(dataset, first, index)
            paths[first, index] = folder / f"Private.Name.{dataset.SOPInstanceUID[::-1][:12]}.IMA"
            pydicom.dcmwrite(paths[first, index], dataset, enforce_file_format=True)
    return paths


def compress_dicom(path):
    """As lossless JPEG, which pydicom cannot decode by itself."""
    writer = sitk.ImageFileWriter()
    writer.SetImageIO("GDCMImageIO")
    writer.SetFileName(f"{path}.dcm")
    writer.SetUseCompression(True)
    writer.SetCompressor("JPEG")
    dataset = pydicom.dcmread(path)
    frames = []
    for picture in dataset.pixel_array.reshape(-1, dataset.Rows, dataset.Columns):
        writer.Execute(sitk.GetImageFromArray(picture))
        packed = pydicom.dcmread(f"{path}.dcm")
        frames += generate_frames(packed.PixelData, number_of_frames=1)
    dataset["PixelData"] = packed["PixelData"]
    dataset.PixelData = encapsulate(frames)
    dataset.file_meta.TransferSyntaxUID = packed.file_meta.TransferSyntaxUID
    dataset.save_as(path)
    path.with_name(f"{path.name}.dcm").unlink()


def _lps(vector):
    return [round(float(value), 6) for value in vector * [-1, -1, 1]]


def _orient(orientation, measures, cine):
    orientation.ImageOrientationPatient = _lps(cine.grid.directions[2]) + _lps(cine.grid.directions[1])
    measures.PixelSpacing = cine.grid.spacing[1:].round(6).tolist()


def _groups(cine, frame, index):
    groups = Dataset()
    groups.PlanePositionSequence, groups.CardiacSynchronizationSequence = [Dataset()], [Dataset()]
    groups.PlanePositionSequence[0].ImagePositionPatient = _lps(cine.grid.position([index, 0, 0]))
    groups.CardiacSynchronizationSequence[0].NominalCardiacTriggerDelayTime = frame * FRAME_MS
    return groups


def _dataset(cine, series):
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    dataset.update(PRIVATE)
    dataset.SOPClassUID, dataset.SOPInstanceUID = MRImageStorage, generate_uid("1.2.826.77.")
    dataset.StudyInstanceUID, dataset.SeriesInstanceUID = "1.2.826.77.1", f"1.2.826.77.2.{series}"
    dataset.Modality, dataset.SeriesNumber = "MR", series
    dataset.Rows, dataset.Columns = cine.grid.shape[1:]
    dataset.SamplesPerPixel, dataset.PhotometricInterpretation = 1, "MONOCHROME2"
    dataset.BitsAllocated, dataset.BitsStored, dataset.HighBit, dataset.PixelRepresentation = 16, 16, 15, 1
    return dataset
