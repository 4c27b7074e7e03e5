"""What the page says of its colours, and of the definitions of strain."""

from myocohort.outputs.figures.colours import STRONG, WEAK
from tests.findings import effects, said
from tests.outputs.pages import Page


def test_the_findings_that_hold_under_every_definition_are_counted(awkward):
    store = awkward / "results.zarr"
    rows = effects(store, "kind in ('measure', 'zone')").query("definition != '' and site == ''")
    alike = ["topic", "question", "group", "reference", "visit", "feature", "place"]
    found = rows.pivot(index=alike, columns="definition", values="finding").fillna(False).query("long_axis")
    holding = "all" if found.all(axis=None) else found.all(axis=1).sum()
    assert f"Of {len(found)} findings on RV strain, {holding} hold" in said(store, "uncertainty")[0]


def test_red_and_blue_mean_weak_and_strong_and_nothing_else(awkward):
    page = Page(awkward / "report.html")
    assert "red is weaker contraction and blue is stronger" in page.text("summary")
    scales = [item for item in page.data["items"] if "stops" in item]
    contraction = [each for each in scales if each["ends"]]
    assert len(contraction) > 3
    assert {(each["stops"][0], each["stops"][-1]) for each in contraction} == {(STRONG, WEAK)}
    assert not any({STRONG, WEAK} & set(each["stops"]) for each in scales if not each["ends"])
