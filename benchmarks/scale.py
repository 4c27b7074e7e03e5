"""Strain and motion for 10,000 simulated subjects against 1,000, on Ray. Ten frames spare the disk."""

import json
import shutil
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.commands import measured, stage_seconds
from benchmarks.timing import Memory, Ratio
from myocohort.analyses.catalogue import leading_to
from myocohort.analyses.study_file import load_study
from myocohort.simulate.design import Design
from myocohort.simulate.files import write_cohort
from myocohort_services.backends.interface import Choice
from myocohort_services.coordinator.run_stages import run_stages

FEW, MANY = 1000, 10_000


def measure() -> Iterator[Ratio | Memory]:
    with TemporaryDirectory() as folder:
        study = write_cohort(Path(folder, "cohort"), Design(subjects=MANY, frames=10))
        store, runs = study.with_name("results.zarr"), {}
        for subjects in (FEW, MANY):
            runs[subjects] = run = measured("-m", __name__, study, subjects)
            sizes = [path.stat().st_size for path in store.rglob("*") if path.is_file()]
            print(f"{subjects:,} subjects: {len(sizes):,} files, {sum(sizes) / 1e9:.1f} GB")
            print(f"seconds by stage: {stage_seconds(run)}")
            shutil.rmtree(store)
    work = f"strain and motion, per subject of {MANY:,}"
    few, many = runs[FEW].seconds / FEW, runs[MANY].seconds / MANY
    yield Ratio(work, f"per subject of {FEW:,}", few, many, runs[MANY].peak_bytes, within=1.2)
    yield Memory("the coordinator of that run", runs[MANY].peak_bytes, under_gib=2)


if __name__ == "__main__":
    whole = load_study(sys.argv[1])
    part = replace(whole, subjects=whole.subjects[: int(sys.argv[2])])
    print(
        json.dumps(
            {"stages": run_stages(part, leading_to(["rv", "motion"]), Choice("ray", workers=2)).stages}
        )
    )
