"""When a run is refused because its inputs are gone, as when a disk is not mounted.

Going on would replace a finished study's results by those of whoever is left.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from myocohort.errors import InputError
from myocohort.inputs.subject import Subject
from myocohort.stages.stage import Run, SetAside, Stage
from myocohort_services.coordinator.retention import retained
from myocohort_services.coordinator.subject_jobs import reads_inputs

_OUT_OF_REACH = ("missing files", "unreadable file")
_MOST_SHOWN = 3


class InputsLost(InputError):
    """The run has changed none of the store's results."""


def require_inputs(run: Run, stages: Sequence[Stage], store: str) -> None:
    """For a run that has read its inputs. `store` is where the earlier results are, if there are any."""
    earlier, stages = retained(store)["subjects"], list(filter(reads_inputs, stages))
    gone = [entry for entry in run.set_aside if entry.cause in _OUT_OF_REACH]
    if run.set_aside and not any(stage.name in run.results for stage in stages):
        raise _refusal("No subject can be read", run.set_aside, "")
    for stage in stages:
        known = [s for s in run.study.subjects if s.name in earlier.get(stage.name, {}) and not s.exclude]
        lost = {entry.subject: entry for entry in gone if entry.analysis == stage.analysis}
        for who, names in _lost_together(known, lost):
            remedy = " To go on without these subjects, exclude them or empty their cells in the table."
            raise _refusal(f"The files of {who} can no longer be read", [lost[n] for n in names], remedy)


def _lost_together(known: Sequence[Subject], lost: Collection[str]) -> Iterator[tuple[str, list[str]]]:
    """A whole site, a whole group or most subjects. One subject alone is only set aside."""
    parts = defaultdict(list)
    for each in known:
        for column in ("site", "group"):
            if value := getattr(each, column):
                parts[f"{column} {value}"].append(each.name)
    missing = [each.name for each in known if each.name in lost]
    if len(missing) > max(1, len(known) / 2):
        yield f"{len(missing):,} of the {len(known):,} subjects who have results from such files", missing
    for part, names in parts.items():
        if len(names) > 1 and all(name in lost for name in names):
            yield f"all {len(names):,} subjects of {part}", names


def _refusal(problem: str, entries: Sequence[SetAside], remedy: str) -> InputsLost:
    lines = [f"- subject {entry.subject}, {entry.reason}" for entry in entries[:_MOST_SHOWN]]
    if entries[_MOST_SHOWN:]:
        lines.append(f"... and {len(entries) - _MOST_SHOWN:,} more, which `myocohort check` lists.")
    return InputsLost(
        "\n".join([f"{problem}.", *lines]),
        f"Nothing has been changed. Put this right, and run again.{remedy}",
        "inputs lost",
    )
