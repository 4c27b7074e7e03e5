"""The report as one HTML page, with its scripts and data inside it."""

import base64
import dataclasses
import hashlib
import itertools
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from numpy.typing import NDArray

from myocohort.outputs.figures.bulls_eye import WALLS, tiles
from myocohort.outputs.figures.colours import NO_VALUE
from myocohort.outputs.figures.parts import BullsEye
from myocohort.outputs.report import methods, summary
from myocohort.outputs.report.contents import for_the_page, without_repeats
from myocohort.outputs.report.plots import plot
from myocohort.outputs.results import Results

_ASSETS = Path(__file__).parent / "assets"
_SCRIPTS = ("data.js", "scene.js", "charts.js", "viewers.js", "subjects.js", "card.js", "page.js")
# Spaces at which a line should not break, as in "n = 50", "3 ± 1" and "20 %".
_LOOSE = re.compile(r"(?<=\b[np]) (?=[=<≤] )|(?<=\b[np] [=<≤]) |(?<=\d) (?=[%±])|(?<=\d ±) ")
_LARGEST_STEP_COUNT = 32_000
_NOT_A_NUMBER = -32_768


class _Embedded:
    """The data of the page's charts and surfaces. An array that several of them use is stored once."""

    def __init__(self) -> None:
        self.items: list[Any] = []
        self._arrays: dict[tuple[str, float], int] = {}

    def add(self, item: object) -> int:
        self.items.append(item)
        return len(self.items) - 1

    def as_json(self) -> str:
        """Safe inside a script element, which only a `<` could end."""
        items = json.loads(json.dumps(self.items, default=self._plain), parse_constant=lambda _: None)
        others = json.dumps({"items": items, "noValue": NO_VALUE}, separators=(",", ":"))
        # Base64 needs no escaping, and is most of the page.
        arrays = ",".join(f'["{text}",{step!r}]' for text, step in self._arrays)
        return others[:-1].replace("<", "\\u003c") + f',"arrays":[{arrays}]}}'

    def _plain(self, value: Any) -> object:
        if not isinstance(value, np.ndarray):
            return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return {"array": self._arrays.setdefault(_packed(value), len(self._arrays))}


def _packed(values: NDArray[Any]) -> tuple[str, float]:
    """Whole numbers of a step, in 16 bits. Point numbers have a step of one."""
    known = np.isfinite(values)
    largest = float(np.abs(values[known]).max(initial=0))
    step = 1.0 if values.dtype.kind == "i" or not largest else largest / _LARGEST_STEP_COUNT
    steps = np.where(known, np.rint(values / step), _NOT_A_NUMBER).astype("<i2")
    return base64.b64encode(steps.tobytes()).decode(), step


def page(results: Results, fingerprint: str) -> str:
    sections, pictures = for_the_page(results)
    front, embedded = summary.front_page(results), _Embedded()
    pictures = {text: each for text, each in pictures.items() if text not in front.unpictured}
    tables = [table for each in results.shown for table in each.front_tables(results)]
    on_front = {each.name for each in pictures.values()} | {each.name for each in tables}
    sections = list(without_repeats(results, sections, on_front))
    numbers: dict[str, Iterator[int]] = defaultdict(lambda: itertools.count(1))
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_ASSETS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "tight": lambda text: _LOOSE.sub("\N{NO-BREAK SPACE}", text),
        "kind": lambda value: type(value).__name__,
    }
    environment.globals |= {"embed": embedded.add, "plot": plot, "tiles": tiles, "walls": WALLS}
    environment.globals["empty_eye"] = BullsEye("", np.zeros(17))
    environment.globals["next_number"] = lambda kind: next(numbers[kind])
    body = environment.get_template("body.html").render(
        simulated=summary.simulated(results),
        front=front,
        pictures=pictures,
        tables=tables,
        titles={each.name: each.title for each in sections},
        sections=[*sections, methods.section(results), methods.provenance(results, fingerprint)],
        record=results.record,
    )
    scripts = [_plotly()] if '<div class="chart' in body else []
    scripts.append("\n".join((_ASSETS / name).read_text("utf-8") for name in _SCRIPTS))
    return environment.get_template("page.html").render(
        body=body,
        data=embedded.as_json(),
        scripts=scripts,
        hashes=[base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts],
        style=(_ASSETS / "page.css").read_text("utf-8"),
    )


def _plotly() -> str:
    """Read as a file: importing the package would take longer than making the page."""
    return Path(str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js"))).read_text(
        "utf-8"
    )
