"""`python -m benchmarks.validation [NAME...]`: measure the tables of docs/validation.md anew, and write them.

A table's marker names the function that yields its rows, heading first, such as `cine.exam`. NAME is that, or
a script such as `cine`. Without one, every table is written.
"""

import os
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from itertools import groupby
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "validation.md"
TABLE = re.compile(r"^<!-- table (\w+\.\w+) -->\n(.*?)^<!-- end -->$", re.M | re.S)
SIGN_OF_ZERO = re.compile(r"(?<![\w.])[-+](?=0(\.0+)?(?![\d.]))")


def rows_of(name):
    script, function = name.split(".")
    return getattr(import_module(f"benchmarks.validation.{script}"), function)


def write(page, name, rows):
    heading, *body = rows
    lines = (f"| {' | '.join(row)} |\n" for row in (heading, ["---"] * len(heading), *body))
    block = f"<!-- table {name} -->\n\n{SIGN_OF_ZERO.sub('', ''.join(lines))}\n<!-- end -->"
    text = TABLE.sub(lambda found: block if found[1] == name else found[0], page.read_text("utf-8"))
    page.write_text(text, "utf-8")
    print(block, flush=True)


def measured(names):
    return {name: [list(map(str, row)) for row in rows_of(name)()] for name in names}


def main(wanted, page=PAGE, for_each=map):
    """A script's tables share what it has measured, so they are made together."""
    tables = {name: {name, name.split(".")[0]} for name, _ in TABLE.findall(page.read_text("utf-8"))}
    if unknown := set(wanted).difference(*tables.values()):
        sys.exit(f"There is no table {', '.join(sorted(unknown))}. Choose from {', '.join(tables)}.")
    chosen = sorted(name for name, called in tables.items() if not wanted or called.intersection(wanted))
    scripts = [list(names) for _, names in groupby(chosen, lambda name: name.split(".")[0])]
    for found in for_each(measured, scripts):
        for name, rows in found.items():
            write(page, name, rows)


if __name__ == "__main__":
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"):
        os.environ[variable] = "1"
    with ProcessPoolExecutor() as cores:
        main(sys.argv[1:], for_each=cores.map)
