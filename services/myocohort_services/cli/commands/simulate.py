"""`myocohort simulate`."""

import shlex
from typing import Annotated

import typer

from myocohort.simulate.design import Design
from myocohort_services.cli.terminal import JsonOption, print_json, progress_bars, say

PANEL = "Simulated data"


def _recording(text: str) -> typer.models.OptionInfo:
    return typer.Option(help=text, rich_help_panel="What is recorded")


def _effect(text: str) -> typer.models.OptionInfo:
    return typer.Option(help=text, rich_help_panel="Planted effects (1 as in the demo, 0 none)")


def _trap(text: str) -> typer.models.OptionInfo:
    return typer.Option(help=text, rich_help_panel="Confounding")


def simulate(
    context: typer.Context,
    folder: Annotated[str, typer.Argument(metavar="DIR", help="A new or empty folder.", show_default=False)],
    subjects: Annotated[int, typer.Option(help="How many subjects.")] = Design.subjects,
    sites: Annotated[int, typer.Option(help="How many centres.")] = Design.sites,
    seed: Annotated[int, typer.Option(help="The same seed gives the same cohort.")] = Design.seed,
    rv: Annotated[bool, _recording("The right ventricle.")] = Design.rv,
    lv: Annotated[bool, _recording("The left ventricle.")] = Design.lv,
    epicardium: Annotated[bool, _recording("The left ventricle's outer surface.")] = Design.epicardium,
    cine: Annotated[bool, _recording("The left ventricle as cine MRI, instead of meshes.")] = Design.cine,
    frames: Annotated[int | None, _recording("Frames to a cycle. Default: 18 to 32.")] = Design.frames,
    coarse: Annotated[bool, _recording("Meshes with a third of the points.")] = Design.coarse,
    second_vendor: Annotated[
        bool, _recording("Another right-ventricular mesh at the last site.")
    ] = Design.second_vendor,
    noise_mm: Annotated[float, _recording("SD of the tracking error.")] = Design.noise_mm,
    vendor_volumes: Annotated[bool, _recording("Columns of a vendor's volumes.")] = Design.vendor_volumes,
    repeats: Annotated[int, _recording("Subjects with a second reading.")] = Design.repeats,
    follow_up: Annotated[int, _recording("Subjects who come back after three years.")] = Design.follow_up,
    outcome: Annotated[bool, _recording("Who died, and when.")] = Design.outcome,
    age_effect: Annotated[float, _effect("Left-ventricular motion against age.")] = Design.age_effect,
    group_effect: Annotated[
        float, _effect("A weak right-ventricular patch in patients.")
    ] = Design.group_effect,
    lv_group_effect: Annotated[float, _effect("A weak left-ventricular one.")] = Design.lv_group_effect,
    patient_overload: Annotated[
        float, _effect("At 1, patients have a large right ventricle and a flat septum.")
    ] = Design.patient_overload,
    site_bias: Annotated[float, _trap("Scanner bias: 1 as in the demo, 0 none.")] = Design.site_bias,
    site_age_gap: Annotated[float, _trap("Years between the first site and the last.")] = Design.site_age_gap,
    group_age_gap: Annotated[float, _trap("Years by which patients are older.")] = Design.group_age_gap,
    group_imbalance: Annotated[
        float, _trap("The last site's share of patients less the first's, 0 to 1.")
    ] = Design.group_imbalance,
    as_json: JsonOption = False,
) -> None:
    """Write a simulated multi-centre cohort: meshes, a table, a study file and the planted truth."""
    from myocohort.outputs.new_files import local_folder
    from myocohort.simulate.files import write_cohort

    choices = {name: value for name, value in context.params.items() if name not in ("folder", "as_json")}
    with progress_bars() as progress:
        study = write_cohort(local_folder(folder), Design(**choices), progress)
    if as_json:
        print_json({"study": str(study), "subjects": subjects, "sites": min(sites, subjects)})
    else:
        say(f"Simulated subjects: {subjects}. The planted truth is in truth.csv and truth.json.")
        say(f"Next: myocohort run {shlex.quote(str(study))}")
