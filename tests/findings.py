"""A store as the report and the terminal read it."""

from myocohort.analyses.catalogue import ANALYSES
from myocohort.analyses.inference.answers import effects_of
from myocohort.outputs.results import Results
from myocohort.store.runs import latest_record


def results_of(store):
    return Results(str(store), latest_record(str(store)), ANALYSES)


def said(store, analysis):
    """The sentences of one analysis."""
    results = results_of(store)
    (found,) = (each for each in results.analyses if each.name == analysis)
    return [each.text for each in found.findings(results)]


def exported(results, analysis):
    """The tables of one analysis, by name."""
    (found,) = (each for each in results.analyses if each.name == analysis)
    return {name: table.frame() for name, table in found.tables(results)}


def shown(results, analysis):
    """The tables and figures of one analysis's section, by name."""
    (found,) = (each for each in results.analyses if each.name == analysis)
    return {each.name: each for each in found.section(results).blocks if hasattr(each, "name")}


def effects(store, query="site == ''"):
    """Rows of the stored effects, with the points and the phases."""
    return effects_of(results_of(store)).query(query)
