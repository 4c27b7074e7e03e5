"""The manual describes what is there: its examples run, its links hold, and its reference is current."""

import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from collections import Counter
from pathlib import Path

import pytest
import typer

from docs.generate import pages
from myocohort.analyses.inference import questions
from myocohort.analyses.study_file import StudyFile
from myocohort_services.cli.app import build

ROOT = Path(__file__).parents[1]
PAGES = {
    str(path.relative_to(ROOT)): path.read_text("utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
}


def examples(language):
    return [
        pytest.param(block, id=f"{name}-{index}")
        for name, text in PAGES.items()
        for index, block in enumerate(re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S))
    ]


def test_the_reference_pages_are_current():
    assert [path.name for path, text in pages().items() if path.read_text("utf-8") != text] == [], "make docs"


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_to_files(name):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", PAGES[name])
    assert [target for target in targets if not (ROOT / name).parent.joinpath(target).exists()] == []


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_to_headings(name):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", PAGES[name]):
        text = ((ROOT / name).parent / target).read_text("utf-8") if target else PAGES[name]
        headings = re.findall(r"^#+ (.*)", text.lower(), re.M)
        assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings], target


def test_the_readme_leads_to_every_page():
    assert [name for name in PAGES if name != "README.md" and f"]({name})" not in PAGES["README.md"]] == []


@pytest.mark.parametrize("name", PAGES)
def test_commands_have_the_options_that_are_shown(name):
    commands = typer.main.get_command(build()).commands
    for line in re.findall(
        r"^ *(?:\.venv/bin/)?myocohort ([a-z].*?)\\?$", PAGES[name].replace("\nmyocohort is", ""), re.M
    ):
        command, *words = shlex.split(line, comments=True)
        known = {option for each in commands[command].params for option in each.opts + each.secondary_opts}
        assert {word.split("=")[0] for word in words if word.startswith("--")} <= known, line


@pytest.mark.parametrize("example", examples("toml"))
def test_study_files_are_accepted(example):
    typed = {"subjects": "subjects.csv"} | tomllib.loads(example)
    assert StudyFile.model_validate(typed).model_fields_set == typed.keys()


@pytest.mark.parametrize("example", examples("python"))
def test_python_examples_run(example, finished_study, monkeypatch):
    monkeypatch.chdir(finished_study.parent)
    monkeypatch.setattr(questions, "ASKERS", [])
    exec(example, {})


def test_the_example_of_an_analysis_needs_one_folder_and_one_line(finished_study, tmp_path):
    package = shutil.copytree(ROOT / "pipeline/myocohort", tmp_path / "copy/myocohort") / "analyses"
    (package / "low_ef").mkdir()
    (package / "low_ef/analysis.py").write_text(
        re.search(r"## Adding an analysis.*?```python\n(.*?)```", PAGES["docs/architecture.md"], re.S)[1]
    )
    catalogue = package / "catalogue.py"
    catalogue.write_text(catalogue.read_text().replace('    "quality",\n', '    "quality",\n    "low_ef",\n'))
    finished_study.write_text(finished_study.read_text() + "\n[low_ef]\nbelow = 100\n")
    command = [sys.executable, "-m", "myocohort_services", "run", finished_study, "--backend", "serial"]
    printed = subprocess.check_output(command, cwd=tmp_path / "copy", text=True)
    for text in (printed, finished_study.with_name("report.html").read_text("utf-8")):
        assert "18 right ventricles have one." in text


def test_every_public_class_has_a_name_of_its_own():
    sources = [
        path.read_text("utf-8")
        for folder in ("pipeline", "services")
        for path in ROOT.glob(f"{folder}/**/*.py")
    ]
    names = Counter(name for text in sources for name in re.findall(r"^class ([A-Z]\w*)", text, re.M))
    assert [name for name, count in names.items() if count > 1] == []
