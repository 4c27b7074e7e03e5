"""`python -m benchmarks TOPIC...`: print each topic's figures, on one thread. Fails if a target is missed."""

import os
import sys
from importlib import import_module

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"):
    os.environ[variable] = "1"


def main(topics: list[str]) -> int:
    missed = 0
    for topic in topics:
        for figure in import_module(f"benchmarks.{topic}").measure():
            print(figure, flush=True)
            missed += not figure.met
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
