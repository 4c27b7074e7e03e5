"""What a run, a dry run or `status` has to say."""

import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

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
# Of the names of the stages' arguments, those that mean something to a reader.
_PLAIN = ("files", "table", "settings", "seed", "timing", "units", "method")
_CHANGES = {
    "new_subjects": ("New subjects", 5),
    "changed_subjects": ("Read again", 5),
    "new_findings": ("New findings", 1),
    "lost_findings": ("No longer found", 1),
}


def show_stages(stages: dict[str, "StageState"], stopped: bool = False) -> None:
    """A row for each analysis that is known to apply, in the state of its least finished stage."""
    titles = _titles({"stages": stages})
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
            state = "stopped" if stopped and state == "running" else state
            # Why something is left out is said below the table.
            why = "" if state == "left out" else first.get("why", "")
            why = re.sub("(?<=changed: )[^;]+", partial(_in_plain_words, title, titles), why)
            rows.append((title[0].upper() + title[1:], state, why.replace("not computed yet", "new")))
    print_table(("Analysis", "State", "Why"), rows)
    if any(facts["state"] in _UNKNOWN for facts in stages.values()):
        say("What follows from these is decided once they are done.")


def _titles(summary: Mapping[str, Any]) -> dict[str, str]:
    """By stage. Those of a record spare `status` the import of every analysis."""
    if "stages" in summary:
        return {name: of.get("analysis", name.replace("_", " ")) for name, of in summary["stages"].items()}
    from myocohort.analyses.catalogue import stage_titles

    return stage_titles()


def _in_plain_words(own: str, titles: Mapping[str, str], changed: re.Match[str]) -> str:
    names = [titles.get(name, name if name in _PLAIN else own) for name in changed[0].split(", ")]
    plain = list(dict.fromkeys(name for name in names if name != own))
    others = ["other inputs" if plain else "its inputs"] if own in names else []
    return ", ".join(plain + others)


def show_changes(changes: Mapping[str, Sequence[str]]) -> None:
    for kind, (lead, _) in _CHANGES.items():
        if names := changes.get(kind):
            say(f"{lead}: {'; '.join(names)}.")


def show_omissions(summary: "Omissions") -> None:
    for line in (*_left_out(summary), *_set_aside(summary)):
        say(line)


def show_departed(summary: "RunSummary", erased: str = "Erased") -> None:
    for line in _departed(summary, erased):
        say(line)


def _left_out(summary: "Omissions") -> list[str]:
    return _worded(summary, summary["left_out"], "Left out, {title}: {reason}")


def _set_aside(summary: "Omissions") -> list[str]:
    return _worded(summary, summary["set_aside"], "Set aside from {title}: subject {subject}, {reason}")


def _worded(summary: "Omissions", entries: Sequence[Mapping[str, str]], line: str) -> list[str]:
    titles = _titles(summary)
    return [line.format(title=titles.get(each["analysis"], each["analysis"]), **each) for each in entries]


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

    changes: Mapping[str, Any] = summary["changes"] or {}
    for kind, (lead, most) in _CHANGES.items():
        if names := changes.get(kind):
            rest = " (`myocohort status` lists them)" if names[most:] else ""
            yield f"{lead}: {some_of(names, most)}{rest}."


def _cost(summary: "RunSummary") -> str:
    cost = summary["cost"]
    return (
        f"It took {duration(cost['seconds'])}, {duration(cost['core_seconds'])} of core time, and at most "
        f"{cost['peak_bytes'] / 2**30:.1f} GiB in one process."
    )


def run_summary(summary: "RunSummary") -> list[str]:
    """As much as fits, by priority. Where the results are is always said, and so is what went wrong first."""
    from myocohort.outputs.words import counted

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
    # One line is kept to say what did not fit.
    room, kept = _LINES - 1 - _height(ending), set()
    for at in sorted(range(len(lines)), key=lambda at: lines[at][1]):
        text, priority = lines[at]
        if priority and _height([text]) > room:
            break
        room -= _height([text])
        kept.add(at)
    is_whole = len(kept) == len(lines) and len(aside) <= _MOST_SET_ASIDE_SHOWN
    unsaid = sum(text.startswith("- ") for at, (text, _) in enumerate(lines) if at not in kept)
    more = f"The report has {counted(unsaid, 'more result') if unsaid else 'more'}"
    more += "; `myocohort status` lists who was set aside." if aside else "."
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
