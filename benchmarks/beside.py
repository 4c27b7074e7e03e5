"""The commands by the clock, beside another release: `python -m benchmarks.beside CHECKOUT [meshes|cines]`.

`CHECKOUT` holds the other release's source, which runs with this Python on the same files.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.timing import Ratio
from myocohort.simulate.design import Design
from myocohort.simulate.files import write_cohort

COHORTS = {"meshes": Design(subjects=311), "cines": Design(subjects=71, rv=False, cine=True, seed=23)}
WITHIN = {"first run": 0.75, "ten more": 0.65, "strain": 0.6, "motion --cine": 0.6}
OTHERS_WITHIN = 0.5


def timings(checkout: Path, cohort: Path, name: str) -> Iterator[tuple[str, float]]:
    """The last subject is kept for `compare`, and the ten before it are added to the others."""
    table = pd.read_csv(cohort / "subjects.csv", dtype=str)
    path = os.pathsep.join(str(checkout.resolve() / each) for each in ("pipeline", "services"))
    variables = {key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}

    def seconds(*arguments, repeats=1):
        times = []
        for _ in range(repeats):
            started = time.perf_counter()
            command = [sys.executable, "-P", "-m", "myocohort_services", *arguments]
            done = subprocess.run(command, cwd=own, env=variables | {"PYTHONPATH": path}, capture_output=True)
            times.append(time.perf_counter() - started)
            assert done.returncode in (0, 3), done.stderr.decode()
        return min(times)

    (own := cohort.with_name(name)).mkdir()
    for each in cohort.iterdir():
        if each.is_dir():
            (own / each.name).symlink_to(each)
    study, last = "subjects.csv", table.iloc[-1]
    table[-1:].to_csv(own / "new.csv", index=False)
    # A run of a few has every module and inner loop compiled, as they are from a user's second run on.
    table[:24].to_csv(own / study, index=False)
    seconds("run", study, "--backend", "serial")
    (own / "results.zarr").rename(own / "few.zarr")
    (own / "report.html").unlink()
    table[:-11].to_csv(own / study, index=False)
    yield "check, before a run", seconds("check", study)
    yield "first run", seconds("run", study)
    table[:-1].to_csv(own / study, index=False)
    yield "ten more", seconds("run", study)
    yield "export", seconds("export", study, "out")
    yield "check", seconds("check", study)
    yield "status", seconds("status", study, repeats=3)
    yield "compare", seconds("compare", study, "new.csv", repeats=2)
    if "rv" in table:
        yield "strain", seconds("strain", last["rv"], repeats=3)
    else:
        yield (
            "motion --cine",
            seconds("motion", "--cine", last["cine"], "--labels", last["labels"], repeats=3),
        )


def measure(other: Path, kind: str) -> Iterator[Ratio]:
    with TemporaryDirectory() as folder:
        cohort = write_cohort(Path(folder, "cohort"), COHORTS[kind]).parent
        both = timings(other, cohort, "other"), timings(Path(__file__).parents[1], cohort, "ours")
        for (work, theirs), (_, ours) in zip(*both, strict=True):
            within = WITHIN.get(work, OTHERS_WITHIN)
            yield Ratio(f"{kind}: {work}", "the other release", theirs, ours, 0, within=within)


if __name__ == "__main__":
    met = True
    for kind in sys.argv[2:] or COHORTS:
        for figure in measure(Path(sys.argv[1]), kind):
            print(figure, flush=True)
            met &= figure.met
    sys.exit(not met)
