"""The rows of a site's table as they are shared: with codes for names, and without dates."""

from collections import defaultdict
from collections.abc import Sequence

from myocohort.analyses.sharing.columns import ALWAYS, dated_columns, revealing_cells
from myocohort.analyses.sharing.dates import may_be_date
from myocohort.cohort.columns import cell
from myocohort.cohort.schedule import EARLIEST_YEAR, NUMBERED_DATE, visit_times
from myocohort.inputs.problems import refuse_if_any
from myocohort.inputs.share.key import ShareKey
from myocohort.inputs.share.manifest import SharedRow
from myocohort.inputs.study import Study
from myocohort.inputs.subject import Subject
from myocohort.inputs.table.numbers import number


def shared_rows(
    study: Study, columns: Sequence[str], key: ShareKey, keep_names: bool
) -> dict[int, SharedRow]:
    """By their place in the table, as yet without results. An excluded subject gives only its site.

    With codes, they are in the order of those: a table's order is often that of names or of dates.
    """
    table, visits = study.subjects, _visits(study)
    sent = [each for each in table if not each.exclude]
    rows, faults = {}, dict(dated_columns(sent, columns))
    for place, each in enumerate(table):
        cells = {name: cell(each, name) for name in (["site"] if each.exclude else [*ALWAYS, *columns])}
        visit = visits.get(each.name)
        faults = dict(revealing_cells(each, [*cells.items(), ("visit", visit)], keep_names)) | faults
        if faults:
            continue
        rows[place] = SharedRow.model_validate(
            {
                "code": key.subjects[each.name],
                "name": each.name if keep_names else key.subjects[each.name],
                "repeat_of": each.repeat_of
                and (each.repeat_of if keep_names else key.subjects[each.repeat_of]),
                "participant": each.participant
                and (each.participant if keep_names else key.participants[each.participant]),
                "visit": visit,
                "exclude": each.exclude,
                "vendor": {} if each.exclude else each.vendor,
                "covariates": {name: _on_one_line(cells[name]) for name in columns if name in cells},
                **{name: cells.get(name) for name in ALWAYS},
            }
        )
    refuse_if_any(list(faults.values()))
    if keep_names:
        return rows
    return dict(
        sorted(rows.items(), key=lambda item: (item[1].repeat_of or item[1].name, bool(item[1].repeat_of)))
    )


def _on_one_line(value: float | str | None) -> float | str | None:
    if not isinstance(value, str):
        return value
    return "".join(filter(str.isprintable, " ".join(value.split()))) or None


def _visits(study: Study) -> dict[str, str]:
    """Each subject's visit. Dates are counted off within each person, as the analysis of visits does."""
    visited = {each.name: each.visit for each in study.subjects if each.participant and each.visit}
    if not any(may_be_date(visit) or (number(visit) or 0) >= EARLIEST_YEAR for visit in visited.values()):
        return visited
    times = visit_times(study)
    people: dict[str | None, list[Subject]] = defaultdict(list)
    for each in study.subjects:
        if each.repeat_of is None and visited.get(each.name) in times:
            people[each.participant].append(each)
    counted: dict[str, str] = {}
    for own in people.values():
        scale = sorted({times[visited[each.name]] for each in own})
        counted |= {each.name: f"{NUMBERED_DATE}{scale.index(times[visited[each.name]]) + 1}" for each in own}
    return counted
