"""Who is in the study, and who was lost at each step."""

import numpy as np

from myocohort.analyses.subjects.findings import analysed, confounding
from myocohort.analyses.subjects.table_one import table_one
from myocohort.outputs import words
from myocohort.outputs.blocks import Block, Section, Table, Text, thinning
from myocohort.outputs.charts import in_rows
from myocohort.outputs.figures.figure import Figure
from myocohort.outputs.results import Results


def section(results: Results) -> Section:
    table = results.table
    blocks: list[Block] = [table_one(results), *_by_site(results), *confounding(results), _flow(results)]
    if aside := results.record["set_aside"]:
        rows = [[each["subject"], results.title_of(each["analysis"]), each["reason"]] for each in aside]
        blocks.append(Table.listing("set-aside", "Subjects set aside", ["Subject", "From", "Why"], rows))
    if excluded := table["subject"][table["excluded"]].tolist():
        blocks.append(Text(f"Excluded by the table: {words.some_of(excluded, 50)}."))
    known = table[table["counted"] & table["age"].notna()]
    if known["site"].nunique() > 1:
        caption = (
            "A point for each subject. Where sites differ in age or in their mix of groups, a difference "
        )
        caption += f"between scanners can pose as biology.{thinning(len(known))}"
        chart = in_rows(results, "site", "", "Age (years)", table["age"].to_numpy())
        blocks.append(Figure("cohort-ages", "Age by site", caption, [chart], 1))
    return Section("subjects", "Who was analysed", blocks)


def _by_site(results: Results) -> list[Table]:
    table = results.table
    counted, ages = results.counted, table["age"].to_numpy()
    if len(sites := results.split("site", counted)) < 2:
        return []
    has_age, rows = bool(np.isfinite(ages[counted]).any()), []
    for site in sites:
        for group in results.by_group(np.isin(np.arange(len(table)), site.rows)):
            age = [words.mean_sd(ages[group.rows], of=len(group.rows))] if has_age else []
            rows.append([site.name, group.name, f"{len(group.rows):,}", *age])
    header = ["Site", "Group", "n", *(["Age (years)"] if has_age else [])]
    return [Table("subjects-by-site", "The subjects of each site", header, rows, "Mean ± SD.", 2)]


def _flow(results: Results) -> Table:
    table, done = results.table, analysed(results)
    counted, nobody = results.counted, np.zeros(len(table), bool)
    sources = {each.name: each.source or each.name for each in results.analyses}
    columns = []
    for name, kept in done.items():
        source = sources[name]
        aside = [
            each["subject"] for each in results.record["set_aside"] if each["analysis"] in (name, source)
        ]
        lost = counted & ~kept & table["subject"].isin(aside).to_numpy()
        measured = done.get(source, nobody)
        columns.append(
            {
                "Rows in the table": ~nobody,
                "Excluded by the table": table["excluded"],
                "Repeat readings": ~table["excluded"] & ~table["later_visit"] & ~counted,
                **({"Later visits": table["later_visit"]} if table["later_visit"].any() else {}),
                "Not acquired": counted & ~measured & ~lost,
                "Set aside for a fault in the data": lost,
                "Measured, but left out of the model": counted & measured & ~kept & ~lost,
                "Analysed": kept,
            }
        )
    rows = [
        [step, *(f"{column[step].sum():,}" for column in columns)] for step in (columns[0] if columns else ())
    ]
    if len(groups := results.by_group(counted)) > 1 and columns:
        rows += [
            [f"Analysed, {each.name}", *(f"{kept[each.rows].sum():,}" for kept in done.values())]
            for each in groups
        ]
    header = ["", *(words.capital(results.title_of(name)) for name in done)]
    return Table("flow", "Who was lost at each step", header, rows, "Numbers of subjects.")
