"""A simulated cohort on a disk, laid out as a user's study is."""

import csv
import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import numpy as np

from myocohort import seeds
from myocohort.errors import InputError
from myocohort.inputs.meshes.writing import vtp_bytes
from myocohort.simulate import anatomy, population, regions, truth
from myocohort.simulate.cohort import SimulatedSubject, simulate_cohort
from myocohort.simulate.design import Design
from myocohort.simulate.surfaces import reference_surface

Row = dict[str, object]

_CAVITIES = {"rv": "rv", "lv": "lv_endo"}
_UNFINISHED = "unfinished.json"
_STUDY = """\
# A simulated cohort. What was planted in it is in truth.json and truth.csv.
subjects = "subjects.csv"
seed = {seed}
"""
_OUTCOME = """
[outcomes.death]
column = "died"
time = "days"
covariates = ["age"]
"""


def write_cohort(
    folder: Path, design: Design, progress: Callable[[str, int, int], None] | None = None
) -> Path:
    """Fill a new or empty folder, or one where this very cohort was interrupted. Returns the study file."""
    unfinished = folder / _UNFINISHED
    if folder.exists() and not (
        folder.is_dir() and (not any(folder.iterdir()) or _is_of(unfinished, design))
    ):
        raise InputError(f"{folder} already holds something.", "Name a new or an empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    unfinished.write_text(json.dumps({"design": asdict(design)}))
    rows, truths = [], []
    for done, subject in enumerate(simulate_cohort(design), 1):
        truths.append(_truth_row(subject))
        rows.append(_table_row(subject) | _write_inputs(folder, subject) | _vendor_columns(subject))
        if progress:
            progress("Simulating", done, design.subjects + design.repeats + design.follow_up)
    _write_table(folder / "subjects.csv", rows)
    _write_table(folder / "truth.csv", truths)
    (folder / "truth.json").write_text(json.dumps(_planted(design)) + "\n")
    study = _STUDY.format(seed=design.seed) + (_OUTCOME if design.outcome else "")
    study += f"\n[visits]\norder = {json.dumps(population.VISITS)}\n" if design.follow_up else ""
    (folder / "study.toml").write_text(study)
    unfinished.unlink()
    return folder / "study.toml"


def holds_cohort(folder: Path, design: Design) -> bool:
    """Whether this cohort was written there to the end."""
    return _is_of(folder / "truth.json", design) and not (folder / _UNFINISHED).exists()


def _is_of(file: Path, design: Design) -> bool:
    try:
        return bool(json.loads(file.read_bytes())["design"] == asdict(design))
    except (OSError, ValueError, LookupError, TypeError):
        return False


def _write_inputs(folder: Path, subject: SimulatedSubject) -> Row:
    cells: Row = {}
    if subject.design.cine:
        from myocohort.simulate.cine.subjects import write_images

        cells = write_images(folder, subject)
    home = Path("meshes", subject.site.name, subject.name)
    for name in (name for name in subject.design.surfaces if name == "rv" or not subject.design.cine):
        (folder / home).mkdir(parents=True, exist_ok=True)
        triangles = subject.surface(name).triangles
        for frame, points in enumerate(subject.tracked(name).astype(np.float32)):
            (folder / home / f"{name}_{frame:03d}.vtp").write_bytes(vtp_bytes(points, triangles))
        cells[name] = f"{home}/{name}_*.vtp"
    return cells


def _table_row(subject: SimulatedSubject) -> Row:
    row: Row = {"subject": subject.name, "site": subject.site.name, "group": subject.group}
    row |= {"age": subject.age, "sex": subject.sex, "bsa": subject.bsa, "origin": "simulated"}
    if subject.design.repeats:
        row["repeat_of"] = subject.repeat_of
    if subject.design.follow_up:
        row["participant"] = subject.follow_up_of or subject.repeat_of or subject.name
        row["visit"] = population.VISITS[bool(subject.follow_up_of)]
    if subject.design.outcome and not (subject.follow_up_of or subject.repeat_of):
        random = seeds.generator(subject.design.seed, "simulated outcome", subject.name)
        died, days = population.survival(subject.heart, subject.design, subject.age, random)
        row |= {"died": "yes" if died else "no", "days": days}
    if subject.design.rv:
        row["rv_frame_ms"] = subject.frame_ms
    if subject.design.lv and not subject.design.cine:
        row["lv_frame_ms"] = subject.frame_ms
        row["septum"] = " ".join(f"{value:.5f}" for value in subject.heart.septum)
    return row


def _vendor_columns(subject: SimulatedSubject) -> Row:
    """The volumes that the site measured, with an error of 2 %. The ejection fraction is in per cent."""
    row: Row = {}
    random = seeds.generator(subject.design.seed, "simulated vendor", subject.name)
    for side, name in _CAVITIES.items():
        if subject.design.vendor_volumes and name in subject.design.surfaces:
            measured = truth.volumes(subject.measured, subject.surface(name))
            full, empty = random.normal(1, 0.02, 2) * [measured["edv"], measured["esv"]]
            values = {"edv": full, "esv": empty, "ef": 100 * (1 - empty / full)}
            row |= {f"vendor_{side}_{key}": round(value, 1) for key, value in values.items()}
    return row


def _truth_row(subject: SimulatedSubject) -> Row:
    values: dict[str, float] = {}
    for side, name in _CAVITIES.items():
        if name in subject.design.surfaces:
            volumes = truth.volumes(subject.heart, subject.surface(name))
            values |= {f"{side}_{key}": value for key, value in volumes.items()}
    # A cine's strain is a mean through the wall.
    for layer in ("lv", "lv_wall")[: subject.design.lv + subject.design.cine]:
        strain = truth.lv_strain(subject.heart, wall=layer == "lv_wall")
        for name in ("longitudinal", "circumferential"):
            values[f"{layer}_{name}"] = float(strain[name] @ strain["weight"])
            values |= {f"{layer}_{name}_{segment}": value for segment, value in enumerate(strain[name], 1)}
    timing = {"frames": subject.frames, "ed_frame": subject.ed_frame, "es_frame": subject.es_frame}
    return {"subject": subject.name, **timing, **{name: f"{value:.6g}" for name, value in values.items()}}


def _planted(design: Design) -> Row:
    planted: Row = {"design": asdict(design)}
    if design.rv:
        planted["rv_patch"] = truth.rv_patch(design.coarse).round(4).tolist()
        planted["rv_septal"] = anatomy.is_septal(reference_surface("rv", design.coarse).points).tolist()
    if design.lv:
        planted["age_segments"] = regions.AGE_SEGMENTS if design.age_effect else ()
        planted["group_segments"] = regions.GROUP_SEGMENTS if design.lv_group_effect else ()
        planted["age_slope"] = {
            name: slope.round(7).tolist() for name, slope in truth.age_slope(design).items()
        }
    return planted


def _write_table(file: Path, rows: list[Row]) -> None:
    with file.open("w", newline="") as stream:
        table = csv.DictWriter(stream, list(rows[0]), lineterminator="\n")
        table.writeheader()
        table.writerows(rows)
