"""A methods paragraph with the settings that were used, and what made the results."""

import json

from myocohort.arrays import Json
from myocohort.outputs.blocks import Block, Section, Table, Text
from myocohort.outputs.privacy import names_a_file
from myocohort.outputs.results import Results

_LONGEST_SETTING = 120


def section(results: Results) -> Section:
    cited: dict[str, int] = {}

    def cite(*works: str) -> str:
        """References are numbered in the order in which they are first cited."""
        return f"[{', '.join(str(cited.setdefault(work, len(cited) + 1)) for work in works)}]"

    subjects = "Simulated data" if results.simulated == len(results.table) else "Data"
    version, seed = results.record["versions"]["myocohort"], results.record["settings"]["seed"]
    sentences = [f"{subjects} were analysed with myocohort {version} (random seed {seed})."]
    sentences += [sentence for each in results.shown for sentence in each.methods(results, cite)]
    blocks: list[Block] = [
        Text("For a manuscript, with the settings that this study used."),
        Text(" ".join(sentences), "quotation"),
    ]
    rows = [[f"{number}.", work] for work, number in cited.items()]
    blocks.append(Table("references", "References", [], rows, text_columns=2))
    return Section("methods", "Methods", blocks)


def provenance(results: Results, fingerprint: str) -> Section:
    record = results.record
    rows = [
        ["Run", f"Started {record['started'].replace('T', ' ')}, on the {record['backend']} backend"],
        ["Fingerprint of the results", fingerprint],
        ["Software", ", ".join(f"{name} {version}" for name, version in record["versions"].items())],
        ["Seed", str(record["settings"]["seed"])],
    ]
    for table, kind in (item for each in results.shown for item in each.settings.items()):
        settings = {**kind().model_dump(mode="json"), **results.stated(table)}.items()
        stated = [f"{key} = {_setting(value)}" for key, value in settings if value not in (None, [], {})]
        rows.append([f"[{table}]", ", ".join(stated)])
    made = Table("provenance-table", "What made these results", [], rows, text_columns=2)
    return Section("provenance", "Provenance", [made])


def _setting(value: Json) -> str:
    text = json.dumps(value, ensure_ascii=False)
    if isinstance(value, str | list | dict) and names_a_file(text):
        return "(a file)"
    return text if len(text) <= _LONGEST_SETTING else f"{text[:_LONGEST_SETTING]}..."
