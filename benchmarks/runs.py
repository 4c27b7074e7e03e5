"""A whole study with every default, as `myocohort run` does it: on Ray, serially, and a second time."""

import shutil
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from benchmarks.commands import myocohort, stage_seconds
from benchmarks.timing import Ratio
from myocohort.simulate.design import Design
from myocohort.simulate.files import write_cohort


def measure(subjects: int = 1000) -> Iterator[Ratio]:
    with TemporaryDirectory() as folder:
        study = write_cohort(Path(folder, "cohort"), Design(subjects=subjects))
        serial = myocohort("run", study, "--backend", "serial")
        shutil.rmtree(study.with_name("results.zarr"))
        study.with_name("report.html").unlink()
        ray = myocohort("run", study, "--workers", 2)
        again = myocohort("run", study, "--workers", 2)
        pair = _two_at_once(study)
    for name, run in {"serial": serial, "Ray": ray, "again": again}.items():
        print(f"seconds by stage, {name}: {stage_seconds(run)}")
    work = f"{subjects:,} subjects on two Ray workers, start-up included"
    yield Ratio(work, "the serial backend", serial.seconds, ray.seconds, ray.peak_bytes, at_least=1.8)
    work = "a second run with nothing changed"
    yield Ratio(work, "the first run", ray.seconds, again.seconds, again.peak_bytes, within=0.1)
    work = "what this machine's two cores give with no engine: two serial runs at once, for each run"
    yield Ratio(work, "one alone", serial.seconds, pair / 2, 0)


def _two_at_once(study: Path) -> float:
    """The mean seconds of two serial runs of the same subjects, side by side, into stores of their own."""
    shutil.rmtree(study.with_name("results.zarr"))
    copies = [study.with_name(f"{name}.toml") for name in "ab"]
    for copy in copies:
        copy.write_text(f'store = "{copy.stem}.zarr"\n{study.read_text()}')
    with ThreadPoolExecutor() as threads:
        return fmean(threads.map(lambda copy: myocohort("run", copy, "--backend", "serial").seconds, copies))


if __name__ == "__main__":
    for figure in measure(int(sys.argv[1])):
        print(figure)
