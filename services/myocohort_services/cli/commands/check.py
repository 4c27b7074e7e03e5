"""`myocohort check`."""

from collections import defaultdict
from typing import TYPE_CHECKING

import typer

from myocohort_services.cli.summary import show_omissions
from myocohort_services.cli.terminal import (
    SUBJECTS_SET_ASIDE,
    WRONG_INPUT,
    JsonOption,
    QuickBackendOption,
    StudyArgument,
    WorkersOption,
    print_json,
    progress_bars,
    say,
)

if TYPE_CHECKING:
    from myocohort_services.checking import CheckFindings

PANEL = "Studies"


def check(
    study: StudyArgument,
    backend: QuickBackendOption = None,
    workers: WorkersOption = None,
    as_json: JsonOption = False,
) -> None:
    """List every problem in a study's inputs. Nothing is written."""
    from myocohort import location
    from myocohort_services.checking import check_study

    with progress_bars() as progress:
        findings = check_study(location.absolute(study), backend, workers, progress)
    if as_json:
        print_json(findings)
    else:
        _show(findings)
    if findings["refused"] or findings["set_aside"]:
        raise typer.Exit(WRONG_INPUT if findings["refused"] else SUBJECTS_SET_ASIDE)


def _show(findings: "CheckFindings") -> None:
    by_cause = defaultdict(list)
    for entry in findings["refused"] + findings["set_aside"]:
        by_cause[entry["cause"]].append(entry)
    for cause, entries in by_cause.items():
        say(f"{cause[0].upper()}{cause[1:]} ({len(entries)})")
        remedies = {entry["remedy"] for entry in entries}
        shared = remedies.pop() if len(remedies) == 1 else ""
        for entry in entries:
            who = f"subject {entry['subject']}, " if "subject" in entry else ""
            say(f"  {who}{entry['reason'].removesuffix(shared).rstrip()}")
        say(f"  Remedy: {shared}\n" if shared else "")
    show_omissions({"set_aside": [], "left_out": findings["left_out"]})
    for entry in findings["remarks"]:
        say(f"Subject {entry['subject']}: {entry['remark']}")

    affected = len({entry["subject"] for entry in findings["set_aside"]})
    if findings["refused"]:
        say("A run would be refused until that is put right.")
    if affected:
        say(f"{affected} of {findings['subjects']} subjects would be set aside.")
    if not by_cause and not findings["remarks"]:
        say(f"No problem was found. Subjects: {findings['subjects']}.")
