"""What readers decided on the review page: its files, and the group `review`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, TypeAlias

from myocohort.analyses.cine.settings import CineSettings
from myocohort.arrays import Values
from myocohort.errors import InputError
from myocohort.fingerprint import fingerprint
from myocohort.inputs.frame_files import find_entries
from myocohort.inputs.settings.section import located
from myocohort.inputs.study import Study
from myocohort.inputs.table.columns import column_name
from myocohort.inputs.table.name_copies import NAME_COPY, restored
from myocohort.inputs.table.sheet import read_sheet
from myocohort.stages.arguments import Derived, Objects, Subjects
from myocohort.stages.declaring import stage
from myocohort.stages.engine import Engine, Task
from myocohort.store.declaration import SUBJECT, Group, Variable
from myocohort.store.objects import Result

ACCEPT, REJECT = "accept", "reject"
REJECTED = "rejected by a reader"
"""The cause under which such a subject is set aside."""

_EACH = ("subject",)
REVIEW = Group(
    "review",
    "What readers decided about each cine's contours",
    (
        SUBJECT,
        Variable("decision", _EACH, "1", "`accept` or `reject`; empty where nobody has decided", "text"),
        Variable("reader", _EACH, "1", "Who decided", "text"),
        Variable("decided_at", _EACH, "1", "When, as the file of decisions gives it", "text"),
        Variable("note", _EACH, "1", "What the reader remarked", "text"),
        Variable(
            "applies", _EACH, "1", "The decision was about the contours that the subject has now", "bool"
        ),
    ),
)


@dataclass(frozen=True)
class Verdict:
    """`contours` names what the reader saw. Without that name, the `decision` holds for any contours."""

    decision: str
    contours: str

    def about(self, prepared: Result) -> str:
        """The decision, or nothing if the subject has been given other contours since."""
        return self.decision if not self.contours or self.contours == contours_name(prepared) else ""


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    reader: str
    decided_at: str
    note: str


def contours_name(prepared: Result) -> str:
    """Of the labels that a tracking starts from. It begins with a letter, so no spreadsheet rewrites it."""
    return "c" + fingerprint(prepared.load("masks", "labelled", "right_masks"))[:12]


def read_decisions(study: Study) -> dict[str, Decision]:
    """By subject. Of several the latest holds, and an empty one takes back those before it."""
    found = [each for file in _files(study) for each in _rows(file, {each.name for each in study.subjects})]
    latest = dict(sorted(found, key=lambda each: each[1].decided_at))
    return {name: each for name, each in latest.items() if each.verdict.decision}


Decisions: TypeAlias = Annotated[Mapping[str, Decision], Derived(read_decisions)]


def _files(study: Study) -> list[str]:
    settings = study.settings.of(CineSettings)
    if not (study.file and any(each.cine for each in study.subjects)):
        return []
    try:
        return [entry.location for entry in find_entries(located(study.folder, settings.decisions))]
    except InputError as fault:
        if fault.cause == "missing files" and settings.decisions == CineSettings().decisions:
            return []
        raise


def _rows(file: str, subjects: set[str]) -> Iterator[tuple[str, Decision]]:
    sheet = read_sheet(file)
    columns = {column_name(heading): sheet.column(at) for at, heading in enumerate(sheet.header)}
    if "decision" not in columns:
        raise InputError(
            f"{file} has no column `decision`.", "Save it from the review page.", "wrong decision"
        )
    for at, (number, _) in enumerate(sheet.rows):
        row = {name: cells[at] for name, cells in columns.items()}
        name, decision = restored(row["subject"], row.get(NAME_COPY, "")), row["decision"].lower()
        if name not in subjects:
            problem, remedy = (
                f"the table has no subject {name[:60]!r}.",
                "Correct the name, or delete the row.",
            )
        elif decision not in (ACCEPT, REJECT, ""):
            problem, remedy = (
                f"the decision is {decision[:60]!r}.",
                f"Write {ACCEPT} or {REJECT}, or nothing.",
            )
        else:
            said = (row.get(column, "") for column in ("reader", "decided_at", "note"))
            yield name, Decision(Verdict(decision, row.get("contours", "")), *said)
            continue
        raise InputError(f"{file}, row {number}: {problem}", remedy, "wrong decision")


def faults(study: Study) -> Iterator[InputError]:
    try:
        read_decisions(study)
    except InputError as fault:
        yield fault


def _if_any(decisions: Decisions) -> Mapping[str, Decision] | None:
    return decisions or None


@stage(writes=REVIEW, analysis="motion", version=1)
def review(
    decisions: Annotated[Mapping[str, Decision], Derived(_if_any)],
    cine_prepare: Objects,
    subjects: Subjects,
    engine: Engine,
) -> Values:
    decided = [name for name in cine_prepare if name in decisions]
    tasks = [Task(Verdict.about, (decisions[name].verdict, cine_prepare[name])) for name in decided]
    holding = dict(zip(decided, engine.run("Reading decisions", tasks), strict=True))
    undecided = Decision(Verdict("", ""), "", "", "")
    rows = [decisions.get(each.name, undecided) for each in subjects]
    return {
        "subject": [each.name for each in subjects],
        "decision": [each.verdict.decision for each in rows],
        **{name: [getattr(each, name) for each in rows] for name in ("reader", "decided_at", "note")},
        "applies": [bool(holding.get(each.name)) for each in subjects],
    }
