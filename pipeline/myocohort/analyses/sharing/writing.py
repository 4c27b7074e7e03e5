"""A finished study as a share."""

import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xarray as xr

from myocohort import __version__, location
from myocohort.analyses.lv.settings import MotionSettings
from myocohort.analyses.rv.pooled import shared_template
from myocohort.analyses.sharing.columns import shared_columns
from myocohort.analyses.sharing.rows import shared_rows
from myocohort.analyses.sharing.variables import layout_of, words_of
from myocohort.arrays import BoolArray
from myocohort.errors import InputError
from myocohort.inputs.share.file import member_name, write_share
from myocohort.inputs.share.key import key_file, read_key, write_key
from myocohort.inputs.share.manifest import FORMAT, VERSION, Manifest, Part, Penalty, SharedRow, record_type
from myocohort.inputs.study import Study
from myocohort.outputs.new_files import require_new
from myocohort.outputs.privacy import names_a_file
from myocohort.outputs.results import Presentation, Results, reading
from myocohort.store.groups import open_group

_ROWS_AT_ONCE = 256
_VENTRICLES: tuple[Part, ...] = ("rv", "motion")


@dataclass(frozen=True)
class WrittenShare:
    """`withheld` are the table's other columns, which stayed at the site."""

    file: str
    key: str
    manifest: Manifest
    withheld: list[str]


def share_study(study: Study, analyses: Sequence[Presentation], file: str, keep_names: bool) -> WrittenShare:
    """Write the new `file`, and add any new subject to the key beside the study."""
    if study.pool:
        remedy = "Share from a study file without `pool`, and send the other sites' files as they are."
        raise InputError("This study pools the results of other sites.", remedy, "share of a pool")
    if not location.is_remote(file):
        require_new([Path(file)])
    elif location.is_file(file):
        raise InputError(f"{file} exists already, and nothing was written.", "Name another.", "file exists")
    table, columns, earlier = study.subjects, shared_columns(study), read_key(key_file(study.file))
    key = earlier.extended((each.name for each in table), filter(None, (each.participant for each in table)))
    rows = shared_rows(study, columns, key, keep_names)
    content = io.BytesIO()
    with reading(study.store, analyses, study) as results:
        groups = _groups(results)
        manifest = _manifest(study, results, groups, rows)
        write_share(content, manifest, _members(manifest, groups, list(rows)))
    if key != earlier:
        write_key(key_file(study.file), key)
    location.write_new(file, content.getvalue())
    linked = ("participant", "visit") if key.participants else ()
    withheld = [name for name in table[0].covariates if name not in (*columns, *linked)]
    return WrittenShare(file, key_file(study.file), manifest, withheld)


def _groups(results: Results) -> dict[Part, xr.Dataset]:
    if results.record["versions"]["myocohort"] != __version__ or "migrated_from" in results.record:
        raise InputError(
            "The study's results were measured by another release.",
            "Run the study again, so that every site's are measured alike.",
            "results of another release",
        )
    if not results.get("quality"):
        raise InputError("No subject has results to share.", "`myocohort status` says why.", "no results")
    parts: tuple[Part, ...] = (*_VENTRICLES, "cine", "quality")
    return {part: open_group(results.store, part, chunks=None) for part in parts if results.get(part)}


def _manifest(
    study: Study, results: Results, groups: Mapping[Part, xr.Dataset], rows: Mapping[int, SharedRow]
) -> Manifest:
    has: dict[str, BoolArray] = {
        part: group["frames"].notnull().values for part, group in groups.items() if part != "quality"
    }
    has |= {"quality": np.any([has.get(part, np.zeros(len(rows), bool)) for part in _VENTRICLES], axis=0)}
    words = {part: {name: groups[part][name].values for name in words_of(part)} for part in groups}
    causes: dict[str, dict[str, str]] = {}
    for entry in results.record["set_aside"]:
        if entry["analysis"] in _VENTRICLES:
            cause = "unusable input" if names_a_file(entry["cause"]) else entry["cause"]
            causes.setdefault(entry["subject"], {})[entry["analysis"]] = cause
    subjects = []
    for place, row in rows.items():
        own = {
            part: {name: str(texts[place]) for name, texts in words[part].items()}
            for part in groups
            if has[part][place]
        }
        set_aside = causes.get(study.subjects[place].name, {})
        subjects.append(row.model_copy(update={"results": own, "set_aside": set_aside}))
    template, mean_shape = shared_template(study) if "rv" in groups else (None, None)
    return Manifest(
        format=FORMAT,
        version=VERSION,
        release=__version__,
        settings={"motion": _penalties(study, set(words.get("motion", {}).get("route", ())))},
        template=template,
        mean_shape=mean_shape,
        layouts={
            part: layout_of(part, {str(dim): size for dim, size in group.sizes.items()})
            for part, group in groups.items()
        },
        subjects=subjects,
    )


def _penalties(study: Study, routes: set[str]) -> dict[Penalty, float]:
    """Those that acted on anyone."""
    acting: dict[Penalty, set[str]] = {"alpha": {"wall"}, "beta": {"wall", "endocardium"}}
    settings = study.settings.of(MotionSettings)
    return {name: getattr(settings, name) for name, on in acting.items() if routes & on}


def _members(
    manifest: Manifest, groups: Mapping[Part, xr.Dataset], places: Sequence[int]
) -> Iterator[tuple[str, bytes]]:
    """In the share's order, which must not show the table's."""
    for part, layout in manifest.layouts.items():
        records = np.zeros(len(places), record_type(layout))
        for start in range(0, len(places), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            for name in layout:
                records[name][rows] = groups[part][name][rows].values
        for place, row in zip(places, manifest.subjects, strict=True):
            if part in row.results:
                yield member_name(part, row.code), records[place].tobytes()
