"""What a run, a dry run or `status` has to say."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import typer

from myocohort_services.cli.terminal import SUBJECTS_SET_ASIDE, duration, print_json, print_table, say

if TYPE_CHECKING:
    from myocohort.store.runs import Omissions, StageState
    from myocohort_services.running import RunSummary

_MOST_SUBJECTS_SHOWN = 20
_MOST_SET_ASIDE_SHOWN = 3
# A run's summary takes under 20 lines of the narrowest usual terminal.
_LINES, _COLUMNS = 19, 80
_STATES = {
    "running": "running",
    "to compute": "to compute",
    "left out": "left out",
    "computed": "done",
    "up to date": "up to date",
}
_UNKNOWN = ("waiting", "undecided")


def show_stages(stages: dict[str, "StageState"]) -> None:
    """A row for each analysis that is known to apply, in the state of its least finished stage."""
    titles = {name: facts.get("analysis", name.replace("_", " ")) for name, facts in stages.items()}
    analyses: dict[str, list[StageState]] = {}
    for name, facts in stages.items():
        analyses.setdefault(titles[name], []).append(facts)
    rows = []
    for title, own in analyses.items():
        if known := [facts for facts in own if facts["state"] in _STATES]:
            first = min(known, key=lambda facts: list(_STATES).index(facts["state"]))
            state = _STATES[first["state"]]
            if state in ("done", "up to date") and any(facts["state"] in _UNKNOWN for facts in own):
                state = "waiting"
            why = re.sub(r"\w+(?=,|;|$)", lambda word: titles.get(word[0], word[0]), first.get("why", ""))
            rows.append((title[0].upper() + title[1:], state, why.replace("not computed yet", "new")))
    print_table(("Analysis", "State", "Why"), rows)
    if any(facts["state"] in _UNKNOWN for facts in stages.values()):
        say("What follows from these is decided once they are done.")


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


def _changes(summary: "RunSummary") -> Iterator[str]:
    from myocohort.outputs.words import some_of

    if changes := summary["changes"]:
        for lead, names, most in (
            ("New subjects", changes["new_subjects"], 4),
            ("New findings", changes["new_findings"], 1),
            ("No longer found", changes["lost_findings"], 1),
        ):
            if names:
                yield f"{lead}: {some_of(names, most)}."


def _cost(summary: "RunSummary") -> str:
    cost = summary["cost"]
    return (
        f"It took {duration(cost['seconds'])}, {duration(cost['core_seconds'])} of core time, and at most "
        f"{cost['peak_bytes'] / 2**30:.1f} GiB in one process."
    )


def run_summary(summary: "RunSummary") -> list[str]:
    """As much as fits, by priority. Where the results are is always said, and so is what went wrong first."""
    ending = list(_departed(summary))
    if not summary["erased"] and not any(facts["to_do"] for facts in summary["stages"].values()):
        ending.append("Everything was up to date.")
    ending += [*_changes(summary), _cost(summary)]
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
