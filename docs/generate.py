"""Write the reference pages from the declarations: `make docs`.

Everything below a page's marker is replaced; the text above it is written by hand.
"""

import inspect
import json
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import typer
from pydantic import BaseModel, RootModel
from pydantic_core import to_jsonable_python

import myocohort
from myocohort.analyses.catalogue import declared_groups
from myocohort.analyses.study_file import StudyFile
from myocohort.inputs.settings.faults import models_in
from myocohort.measures.registry import MEASURES
from myocohort.store.migration.corrections import CORRECTIONS
from myocohort_services.cli.app import build

MARKER = "<!-- What follows is written by `make docs`. -->\n"
INTERNAL_GROUPS = ("lv_handedness", "rv_digests", "rv_template")
LISTED_GROUPS = ("effects", "rv", "motion", "cine")
# Bookkeeping, what serves only to draw or to fit, and the cohort's summaries, which one sentence describes.
INTERNAL_VARIABLE = re.compile(
    r"subject|xyz|(mean|sd)_(?!shape$|peak_phase$).*|.*_key|own_surface|shared_mapping|file_point|picture|palette"
    r"|spheroid|weight_.*|aligned_.*|.*_direction|.*_rim|zone_source"
)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(
        "| " + " | ".join(" ".join(cell.replace("|", "\\|").split()) for cell in line) + " |"
        for line in lines
    )


def store() -> Iterator[str]:
    groups = {each.name: each for each in declared_groups() if each.name not in INTERNAL_GROUPS}
    yield table(
        ("group", "holds"), [(f"`{name}`", each.meaning.rstrip(".")) for name, each in groups.items()]
    )
    for name in LISTED_GROUPS:
        listed = [each for each in groups[name].variables if not INTERNAL_VARIABLE.fullmatch(each.name)]
        rows = [
            (
                f"`{each.name}`",
                ", ".join(each.dims),
                each.units if each.units != "1" else "",
                each.meaning,
            )
            for each in listed
        ]
        yield f"### `{name}`"
        yield table(("variable", "dimensions", "units", "meaning"), rows)
    yield "## Superseded values\n\nA [migration](#migration) or a share of 0.3.0 can meet these."
    yield table(("correction", "reason"), [(f"`{each.name}`", f"{each.reason}.") for each in CORRECTIONS])


def study_file(model: type[BaseModel] = StudyFile, path: str = "") -> Iterator[str]:
    if issubclass(model, RootModel):
        yield from study_file(*models_in(model.model_fields["root"].annotation), f"{path}.NAME")
        return
    rows, inner = [], []
    for key, field in model.model_fields.items():
        sections = models_in(field.annotation)
        inner += [(section, f"{path}.{key}".lstrip(".")) for section in sections]
        if field.annotation not in sections:
            default = (
                None
                if field.is_required()
                else to_jsonable_python(field.get_default(call_default_factory=True))
            )
            shown = (
                "required"
                if field.is_required()
                else ""
                if default in (None, [], {})
                else f"`{json.dumps(default)}`"
            )
            rows.append((f"`{key}`", shown, field.description or ""))
    yield f"## `[{path}]`" if path else "## At the top"
    yield table(("key", "default", "meaning"), rows)
    for section, name in inner:
        yield from study_file(section, name)


def commands() -> Iterator[str]:
    for name, command in typer.main.get_command(build()).commands.items():
        rows, arguments = [], []
        for parameter in command.params:
            is_option = parameter.opts[0].startswith("-")
            label = parameter.opts[0] if is_option else parameter.metavar or parameter.name.upper()
            arguments += [] if is_option else [label]
            default = (
                "" if parameter.default is None or parameter.default is False else f"`{parameter.default}`"
            )
            rows.append((f"`{label}`", default, parameter.help or ""))
        yield f"## `myocohort {' '.join([name, *arguments])}`\n\n{command.help}"
        yield table(("argument", "default", "meaning"), rows)


def measures() -> Iterator[str]:
    rows = [
        (f"`{name}`", each.unit, f"{each.label}. {each.meaning}", "{:g} to {:g}".format(*each.plausible))
        for name, each in MEASURES.items()
    ]
    yield table(("name", "unit", "meaning", "plausible"), rows)


def python() -> Iterator[str]:
    """Docstrings are in numpy's style. Their examples become blocks, which the tests run."""
    for name in myocohort.__all__:
        function = getattr(myocohort, name)
        signature = inspect.signature(function)
        plain = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
        yield f"## `{name}`\n\n    {name}{inspect.Signature(plain)}"
        summary, *parts = re.split(r"^(\w+)\n-{4,}\n", inspect.getdoc(function), flags=re.M)
        yield summary.strip()
        for title, text in zip(parts[::2], parts[1::2], strict=True):
            if title == "Examples":
                code = re.sub(r"^(>>>|\.\.\.) ", "", textwrap.dedent(text).strip(), flags=re.M)
                numpy = "import numpy as np\n\n" if "np." in code else ""
                yield f"```python\n{numpy}import myocohort\n\n{code}\n```"
            else:
                entries = re.findall(r"^(\S.*)\n((?: +.*\n?)*)", text, re.M)
                yield table((title.lower(), "meaning"), [(f"`{key}`", meaning) for key, meaning in entries])


def pages() -> dict[Path, str]:
    """Each reference page as it should be."""
    parts = {
        "store.md": store(),
        "study-file.md": study_file(),
        "commands.md": commands(),
        "python.md": python(),
        "methods/measures.md": measures(),
    }
    paths = {Path(__file__).parent / name: blocks for name, blocks in parts.items()}
    return {
        path: path.read_text("utf-8").split(MARKER)[0] + MARKER + "\n" + "\n\n".join(blocks) + "\n"
        for path, blocks in paths.items()
    }


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, "utf-8")
