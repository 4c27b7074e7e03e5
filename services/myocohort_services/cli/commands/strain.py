"""`myocohort strain`."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from myocohort.errors import InputError
from myocohort_services.cli.subject_options import AcceptOption, BsaOption, FrameMsOption
from myocohort_services.cli.terminal import JsonOption, print_json, print_table, say

if TYPE_CHECKING:
    import xarray as xr

    from myocohort.arrays import Json

PANEL = "One subject"

_VALVE = "Points of the {} valve, with commas: any on its rim or, if it is closed, a ring around it."


def strain(
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE...", help="A mesh for each frame, or their folder or pattern."),
    ],
    ed_frame: Annotated[
        int | None, typer.Option(min=0, help="End-diastole, from zero. Default: the largest volume.")
    ] = None,
    es_frame: Annotated[
        int | None, typer.Option(min=0, help="End-systole, from zero. Default: the smallest volume.")
    ] = None,
    units: Annotated[
        Literal["mm", "cm", "m"] | None, typer.Option(help="Default: told from the heart's size.")
    ] = None,
    apex: Annotated[
        int | None, typer.Option(min=0, help="The point at the apex, from zero. Default: found.")
    ] = None,
    tricuspid: Annotated[str, typer.Option(metavar="N,N,..", help=_VALVE.format("tricuspid"))] = "",
    pulmonary: Annotated[str, typer.Option(metavar="N,N,..", help=_VALVE.format("pulmonary"))] = "",
    frame_ms: FrameMsOption = None,
    bsa: BsaOption = None,
    accept: AcceptOption = False,
    as_json: JsonOption = False,
) -> None:
    """Strain and volumes of one tracked right ventricle."""

    from myocohort import rv_strain
    from myocohort.analyses.tracked_meshes import completed_by, require_endocardium
    from myocohort.geometry.cycle import Stated
    from myocohort.inputs.frame_files import frames_from_paths
    from myocohort.inputs.mesh_sequence import read_sequence
    from myocohort_services.cli.measures import end_files, show_measures

    valves = _points(tricuspid, "--tricuspid"), _points(pulmonary, "--pulmonary")
    frames, stated = frames_from_paths(files), Stated(ed_frame, es_frame, frame_ms, accept)
    require_endocardium(frames, stated)
    sequence = read_sequence(frames, units)
    stated = completed_by(stated, sequence)
    heart = rv_strain(
        sequence.points,
        sequence.triangles,
        frame_ms=stated.frame_ms,
        ed_frame=stated.ed_frame,
        es_frame=stated.es_frame,
        bsa=bsa,
        apex=apex,
        tricuspid=valves[0],
        pulmonary=valves[1],
        accept=accept,
    )
    if as_json:
        print_json({**_summary(heart), "units": sequence.units, **end_files(heart, sequence.locations)})
    else:
        tip = _in_files(heart, "apex")
        say(f"{len(sequence.points)} frames in {sequence.units}; the apex is point {tip}.")
        show_measures(heart, sequence.locations)
        _show_regions(heart)


def _points(text: str, option: str) -> list[int]:
    try:
        return [int(word) for word in text.replace(",", " ").split()]
    except ValueError:
        raise InputError(f"{option} {text} is not a list of points.", "Write it as 12,13,40.") from None


def _summary(heart: "xr.Dataset") -> dict[str, "Json"]:
    """Frames and points count as in the files. Strain is a fraction: global and at end-systole at the top
    level, and by region under `regions`."""
    from myocohort_services.cli.measures import heart_json

    return {
        **heart_json(heart, {"zone_source": "zone_source", "volume_ml": "volume"}),
        **_by_kind(heart["regional_strain_es"].sel(region="global")),
        "points": heart.sizes["point"],
        "triangles": heart.sizes["triangle"],
        **{name: _in_files(heart, name) for name in ("apex", "tricuspid_rim", "pulmonary_rim")},
        "regions": {
            name: {
                when: _by_kind(heart[f"regional_strain_{when}"].sel(region=name)) for when in ("es", "peak")
            }
            for name in heart["region"].values.tolist()
        },
    }


def _by_kind(strain: "xr.DataArray") -> dict[str, "Json"]:
    from myocohort.strain.measures import DIRECTED, UNDIRECTED

    table = strain.to_pandas()
    return {kind: table.loc[kind].to_dict() for kind in DIRECTED} | {
        f"{kind}_strain": float(table.loc[kind].iloc[0]) for kind in UNDIRECTED
    }


def _in_files(heart: "xr.Dataset", landmark: str) -> int | list[int]:
    return heart["file_point"].values[heart[landmark].values].tolist()


def _show_regions(heart: "xr.Dataset") -> None:
    strain, rows = heart.sel(measure="longitudinal_engineering"), []
    for name in heart["region"].values.tolist():
        at_es, at_peak = (100 * strain[f"regional_strain_{when}"].sel(region=name) for when in ("es", "peak"))
        rows.append((name.replace("_", " "), *map("{:.1f} ({:.1f})".format, at_es, at_peak)))
    say("Longitudinal engineering strain at end-systole (and at its peak), %")
    print_table(("Region", *heart["definition"].values.tolist()), rows)
