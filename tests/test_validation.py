"""The command that writes the tables of docs/validation.md."""

import pytest

from benchmarks.validation import age, endpoints
from benchmarks.validation.__main__ import PAGE, TABLE, main, rows_of

TABLES = dict(TABLE.findall(PAGE.read_text("utf-8")))
DRAFT = "Before\n<!-- table age.p_values -->\n{}<!-- end -->\n<!-- table cine.acdc -->\nkept\n<!-- end -->\n"


@pytest.mark.parametrize("name", TABLES)
def test_every_table_has_a_function_and_is_filled(name):
    assert callable(rows_of(name))
    assert "| --- |" in TABLES[name]


@pytest.mark.parametrize("name", ["age", "age.p_values"])
def test_only_the_named_table_is_replaced(name, tmp_path, monkeypatch):
    page = tmp_path / "page.md"
    page.write_text(DRAFT.format("old\n"))
    monkeypatch.setattr(age, "p_values", lambda: [("a", "b"), (1, "2 %")])
    main([name], page)
    assert page.read_text() == DRAFT.format("\n| a | b |\n| --- | --- |\n| 1 | 2 % |\n\n")


def test_an_unknown_name_is_refused_before_anything_is_measured():
    with pytest.raises(SystemExit, match="no table cien"):
        main(["cine", "cien"])


def test_a_rate_that_is_not_measured_is_empty_and_not_zero(monkeypatch):
    monkeypatch.setattr(endpoints, "NULL_COHORTS", 2)
    monkeypatch.setattr(endpoints, "PLANTED_COHORTS", 2)
    _, between, within = endpoints.of_age()
    assert between[-1] != ""
    assert within[-1] == ""


def test_what_rounds_to_zero_has_no_sign(tmp_path, monkeypatch):
    page = tmp_path / "page.md"
    page.write_text(DRAFT.format(""))
    monkeypatch.setattr(age, "p_values", lambda: [("a",), ("-0.00 ± 1, +0.0, -0 and -0.01 to -0.5, 1e-0",)])
    main(["age"], page)
    assert "| 0.00 ± 1, 0.0, 0 and -0.01 to -0.5, 1e-0 |" in page.read_text()
