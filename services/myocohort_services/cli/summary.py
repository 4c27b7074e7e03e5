"""What a run, a dry run or `status` has to say."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import typer

from myocohort_services.cli.terminal import SUBJECTS_SET_ASIDE, print_json, print_table, say

if TYPE_CHECKING:
    from myocohort.store.runs import Omissions, StageState
    from myocohort_services.running import RunSummary

_MOST_SUBJECTS_SHOWN = 20
_MOST_SET_ASIDE_SHOWN = 3
# A run's summary takes under 20 lines of the narrowest usual terminal.
_LINES, _COLUMNS = 19, 80


def show_stages(stages: dict[str, "StageState"]) -> None:
    rows = [(name, facts["state"], facts.get("why", "")) for name, facts in stages.items()]
    print_table(("Stage", "State", "Why"), [row for row in rows if row[1] != "not called for"])


def show_omissions(summary: "Omissions") -> None:
    for line in (*_left_out(summary), *_set_aside(summary)):
        say(line)


def show_departed(summary: "RunSummary", erased: str = "Erased") -> None:
    for line in _departed(summary, erased):
        say(line)


def _left_out(summary: "Omissions") -> list[str]:
    return [f"Left out, {entry['analysis']}: {entry['reason']}" for entry in summary["left_out"]]


def _set_aside(summary: "Omissions") -> list[str]:
    return [
        f"Set aside from {entry['analysis']}: subject {entry['subject']}, {entry['reason']}"
        for entry in summary["set_aside"]
    ]


def _departed(summary: "RunSummary", erased: str = "Erased") -> Iterator[str]:
    from myocohort.outputs.words import some_of

    if names := summary["kept"] or summary["erased"]:
        who = some_of(names, _MOST_SUBJECTS_SHOWN)
        work = f"the stored work of those who are no longer in the table ({who})"
        yield f"Kept: {work}. `run --prune` erases it." if summary["kept"] else f"{erased}: {work}."
    if codes := summary["withdrawn_codes"]:
        yield f"Send the centre a new share, and these codes of people to erase: {', '.join(codes)}."


def run_summary(summary: "RunSummary") -> list[str]:
    """As much as fits, by priority. Where the results are is always said, and so is what went wrong first."""
    ending = list(_departed(summary))
    if not summary["erased"] and not any(facts["to_do"] for facts in summary["stages"].values()):
        ending.append("Everything was up to date.")
    ending.append(f"Store:  {summary['store']}")
    ending += [f"Report: {summary['report']}"] if summary["report"] else []
    aside = _set_aside(summary)
    lines = [(each["text"], each["priority"]) for each in summary["headlines"]]
    # Where a report has all of a long reason, it must not crowd out the findings.
    lines += [
        (text, 0) if not summary["report"] else (text, 2 if _height([text]) <= 2 else 3)
        for text in _left_out(summary)
    ]
    lines += [(text, 4 if at else 0) for at, text in enumerate(aside[:_MOST_SET_ASIDE_SHOWN])]
    more = "The report has more" + (
        ", and `myocohort status` lists all who were set aside." if aside else "."
    )
    room, kept = _LINES - _height([*ending, more]), set()
    for at in sorted(range(len(lines)), key=lambda at: lines[at][1]):
        text, priority = lines[at]
        if priority and _height([text]) > room:
            break
        room -= _height([text])
        kept.add(at)
    is_whole = len(kept) == len(lines) and len(aside) <= _MOST_SET_ASIDE_SHOWN
    return [*(lines[at][0] for at in sorted(kept)), *(() if is_whole else (more,)), *ending]


def _height(lines: Sequence[str]) -> int:
    return sum(len(textwrap.wrap(line, _COLUMNS)) for line in lines)


def end_run(summary: "RunSummary", as_json: bool) -> None:
    """Print a finished run's results, and exit with status 3 if subjects were set aside."""
    if as_json:
        print_json(summary)
    else:
        for line in run_summary(summary):
            say(line)
    if summary["set_aside"]:
        raise typer.Exit(SUBJECTS_SET_ASIDE)
