"""The terminal, the report and the export list the same findings, and a new question gets all three."""

import re
from pathlib import Path

import pandas as pd

from myocohort.analyses.inference import questions
from myocohort.analyses.inference.answers import answers
from myocohort.analyses.inference.wording import label
from myocohort.cohort.question import FREE_OF_SIZE
from myocohort.measures.registry import MEASURES
from myocohort.outputs import words
from myocohort.outputs.report.summary import headlines
from myocohort_services import run
from tests.findings import exported, results_of, said, shown


def test_the_terminal_the_report_and_the_export_list_the_same_findings(clinical):
    results = clinical[1]
    table = exported(results, "groups")["effects"]
    table = table[table.site.isna()].drop_duplicates(
        ["topic", "question", "group", "visit", "reference", "feature", "place"]
    )
    assert (table.finding.isna() == (table.verdict != "tested")).all()
    lines, counts = [each["text"] for each in headlines(results)], []
    for topic in ("groups", "outcomes", "visits", "slopes"):
        blocks = shown(results, topic)
        for answer in answers(results, topic):
            own = table[
                table[list(answer.question.key)].fillna("").eq(pd.Series(answer.question.key)).all(axis=1)
            ]
            found = own[own.finding.fillna(False)]
            measures, zones = (found[found.kind == kind] for kind in ("measure", "zone"))

            def marked(part, columns, blocks=blocks, answer=answer):
                block = blocks.get(answer.name(part))
                return {tuple(block.rows[at][:columns]) for at in block.marked} if block else set()

            in_report = {name.removesuffix(", primary") for (name,) in marked("measures-table", 1)}
            assert in_report == {MEASURES[name].heading for name in measures.feature}
            assert marked("rv-table", 2) == {
                (label(results, row.feature), words.capital(words.region(row.place)))
                for row in zones.itertuples()
            }
            # Along a slope, size has a line of its own.
            of_size = (topic == "slopes") & ~measures.unit.isin(FREE_OF_SIZE)
            counts += [(len(part), set(part.feature)) for _, part in measures.groupby(of_size)]
    # A line of the terminal names the first measure, and counts the others.
    for count, names in counts:
        more = f"; {count - 1} more measure" if count > 1 else ""
        lines.remove(next(x for x in lines if more in x and any(MEASURES[n].label in x for n in names)))
    assert len(counts) >= 4
    assert not [line for line in lines if "more measure" in line]


def test_the_manuals_new_question_gets_its_table_figure_and_sentence(finished_study, monkeypatch):
    manual = (Path(__file__).parents[3] / "docs/architecture.md").read_text("utf-8")
    example = re.search(r"## Adding a question.*?```python\n(.*?)```", manual, re.S)[1]
    assert len(example.splitlines()) <= 30
    monkeypatch.setattr(questions, "ASKERS", list(questions.ASKERS))
    exec(example, {})
    # Larger people get weaker right ventricles.
    store, path = finished_study.with_name("results.zarr"), finished_study.with_name("subjects.csv")
    strain = results_of(store)["measures"]("rv_gls")
    noise = [0.01, -0.01, 0] * 6
    pd.read_csv(path).assign(bsa=1.8 + (strain - strain.mean()) / 20 + noise).to_csv(path, index=False)
    run(finished_study, backend="serial")
    assert any(
        "body surface area" in each and f"weaker {MEASURES['rv_gls'].label}" in each
        for each in said(store, "slopes")
    )
    (answer,) = (each for each in answers(results_of(store), "slopes") if each.question.name == "body size")
    assert abs(answer.measures.set_index("feature").estimate["rv_gls"] - 20) < 3
    page = finished_study.with_name("report.html").read_text("utf-8")
    for part in ("measures-table", "measures", "rv-table", "rv-zones"):
        assert f'id="{answer.name(part)}"' in page
