"""`myocohort motion`."""

import math
from dataclasses import asdict
from functools import partial
from typing import Annotated, Any, Literal

import typer

from myocohort.errors import InputError
from myocohort_services.cli.subject_options import AcceptOption, BsaOption, FrameMsOption
from myocohort_services.cli.terminal import JsonOption, print_json, say

PANEL = "One subject"


def _meshes(text: str, metavar: str | None = None) -> Any:
    return typer.Option(help=text, metavar=metavar, rich_help_panel="From meshes")


def _images(text: str, metavar: str | None = None, least: int | None = None) -> Any:
    return typer.Option(help=text, metavar=metavar, min=least, rich_help_panel="From cine MRI")


def motion(
    endo: Annotated[
        list[str] | None, _meshes("The endocardium: a mesh for each frame, or their folder.", "FILE...")
    ] = None,
    epi: Annotated[
        list[str] | None, _meshes("The epicardium, which may wrap both ventricles.", "FILE...")
    ] = None,
    units: Annotated[Literal["mm", "cm", "m"] | None, _meshes("Default: told from the heart's size.")] = None,
    cine: Annotated[
        str | None, _images("A short-axis cine: a 4D image, or a folder of DICOM.", "FILE")
    ] = None,
    labels: Annotated[
        str | None, _images("Its labels, at end-diastole or in any frames. Default: found.", "FILE")
    ] = None,
    segmenter: Annotated[str | None, _images("An ONNX network of your own that finds them.", "FILE")] = None,
    es_labels: Annotated[str | None, _images("Its labels at end-systole.", "FILE")] = None,
    long_axis: Annotated[
        list[str] | None, _images("Long-axis cines. In a DICOM exam they are found.", "FILE...")
    ] = None,
    long_axis_labels: Annotated[list[str] | None, _images("Their labels, in any frames.", "FILE...")] = None,
    cavity_label: Annotated[int | None, _images("Default: told from the labels' shapes.", least=1)] = None,
    wall_label: Annotated[int | None, _images("The same; 0 if there is none.", least=0)] = None,
    rv_label: Annotated[int | None, _images("The same; 0 if there is none.", least=0)] = None,
    apex_slice: Annotated[
        Literal["first", "last"] | None, _images("The end of the labels' slices at which the apex is.")
    ] = None,
    series: Annotated[str | None, _images("The DICOM series: 7, or 7-18 with one to a slice.")] = None,
    mirrored: Annotated[
        bool | None, _images("Whether the header mirrors the heart. Default: told from the right ventricle.")
    ] = None,
    accept_tracking: Annotated[
        bool,
        typer.Option(
            "--accept-tracking",
            help="Keep a tracking that fails its checks.",
            rich_help_panel="From cine MRI",
        ),
    ] = False,
    rv: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILE...", help="A right ventricle of the same acquisition, to show the septum."
        ),
    ] = None,
    septum: Annotated[
        tuple[float, float, float] | None,
        typer.Option(metavar="X Y Z", help="Or the direction from the cavity to mid-septum."),
    ] = None,
    ed_frame: Annotated[
        int | None,
        typer.Option(
            min=0, help="End-diastole, from zero. Default: the largest volume, or the labels' frame."
        ),
    ] = None,
    es_frame: Annotated[
        int | None,
        typer.Option(
            min=0, help="End-systole, from zero. Default: the smallest volume, or the labels' frame."
        ),
    ] = None,
    frame_ms: FrameMsOption = None,
    bsa: BsaOption = None,
    accept: AcceptOption = False,
    out: Annotated[
        str | None, typer.Option(metavar="DIR", help="Write the model's own tracking here.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Fit the motion of one left ventricle, from tracked meshes or from cine MRI."""
    from myocohort.inputs.frame_files import frames_from_paths
    from myocohort.inputs.subject import CineChoices
    from myocohort_services.cli.fitted_motion import motion_json, show_motion

    choices = CineChoices(
        cavity_label, wall_label, rv_label, apex_slice, series, accept_tracking or None, mirrored
    )
    if rv and septum:
        raise InputError("Both --rv and --septum are given.", "Give one of them.")
    if septum and not (any(septum) and all(map(math.isfinite, septum))):
        raise InputError("--septum is not a direction.", "Give three numbers that are not all zero.")
    if (
        endo
        and not (cine or labels or segmenter or es_labels or long_axis or long_axis_labels)
        and choices == CineChoices()
    ):
        from myocohort.analyses.lv.prepare import MeshInputs
        from myocohort.geometry.cycle import Stated
        from myocohort_services.cli.fitted_meshes import fit_one

        inner, outer, right = (frames_from_paths(paths) if paths else () for paths in (endo, epi, rv))
        inputs = MeshInputs(inner, outer, right, septum, units, Stated(ed_frame, es_frame, frame_ms, accept))
        heart, ends, written = fit_one(inputs, bsa, out)
    elif cine and not (endo or epi or units):
        from myocohort import track_cine
        from myocohort_services.cli.tracked_cine import track_one

        if rv and rv[1:]:
            raise InputError("With --cine, --rv takes one mesh.", "Give the one at end-diastole.")
        track = partial(
            track_cine,
            cine,
            labels,
            es_labels=es_labels,
            long_axis=long_axis or (),
            long_axis_labels=long_axis_labels or (),
            septum=rv[0] if rv else septum,
            frame_ms=frame_ms,
            ed_frame=ed_frame,
            es_frame=es_frame,
            bsa=bsa,
            segmenter=segmenter,
            accept=accept,
            **asdict(choices),
        )
        (heart, written), ends = track_one(track, cine, out), {}
    else:
        raise InputError(
            "The ventricle must be given in one way.",
            "Give --endo with the options for meshes, or --cine with those for cine MRI.",
        )
    if as_json:
        print_json({**motion_json(heart), **ends, "written": written})
    else:
        show_motion(heart)
        for path in written:
            say(f"Written: {path}")
