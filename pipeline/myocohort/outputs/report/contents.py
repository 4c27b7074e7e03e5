"""The sections of a study's report, in order, and its figures."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial

from myocohort.outputs.blocks import Block, Section, Table, Text, Viewer
from myocohort.outputs.figures.figure import Figure
from myocohort.outputs.results import Results


def result_sections(results: Results) -> list[Section]:
    return [section for each in results.shown if each.section and (section := each.section(results))]


def for_the_page(results: Results) -> tuple[list[Section], dict[Text, Figure]]:
    """The sections with their viewers' data, and the findings' pictures, made while workers read the data."""
    in_turn = sorted(results.shown, key=lambda each: not each.section_has_tasks)
    sections = {each.name: partial(_with_data, each.section) for each in in_turn if each.section}
    *made, pictures = results.side_by_side(lambda make: make(results), [*sections.values(), finding_pictures])
    by_name = dict(zip(sections, made, strict=True))
    return [section for each in results.shown if (section := by_name.get(each.name))], pictures


def _with_data(section_of: Callable[[Results], Section | None], results: Results) -> Section | None:
    if not (section := section_of(results)):
        return None
    blocks = [
        replace(each, data=partial(dict, each.data())) if isinstance(each, Viewer) else each
        for each in section.blocks
    ]
    return replace(section, blocks=blocks)


def finding_pictures(results: Results) -> dict[Text, Figure]:
    return {text: text.picture() for said in results.findings.values() for text in said if text.picture}


def without_repeats(
    results: Results, sections: list[Section], on_front: Collection[str]
) -> Iterator[Section]:
    """The sections, less empty tables and what is named `on_front`. A caution stands once."""
    cautions = {text for said in results.findings.values() for text in said if text.kind == "caution"}

    def is_new(block: Block) -> bool:
        if isinstance(block, Table) and not block.rows:
            return False
        if not isinstance(block, Text):
            return block.name not in on_front
        if block in cautions:
            return False
        if block.kind == "caution":
            cautions.add(block)
        return True

    for section in sections:
        if blocks := list(filter(is_new, section.blocks)):
            yield replace(section, blocks=blocks)


def all_figures(results: Results) -> dict[str, Figure]:
    """The report's figures. Away from the page, a title has to say that the data are simulated."""
    ending = " (simulated data)" if results.simulated else ""
    blocks = [block for section in result_sections(results) for block in section.blocks]
    blocks += finding_pictures(results).values()
    return {
        each.name: replace(each, title=each.title + ending) for each in blocks if isinstance(each, Figure)
    }
