"""Splitting a cohort into sites that run apart, and comparing their pool with one run of them all."""

import json
import zipfile

import numpy as np
import pandas as pd
from typer.testing import CliRunner

from myocohort.analyses.catalogue import declared_groups
from myocohort.store import groups
from myocohort_services.cli.app import build
from tests.analyses.rv.studies import run

NAME = "Okonedo"


def command(*words, status=0):
    done = CliRunner().invoke(build(), list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done.stdout


def read_table(folder):
    return pd.read_csv(folder / "subjects.csv", dtype=str, keep_default_na=False)


def study_of(folder, table=None, settings="", pool=()):
    """A study file in a new folder. The table's paths must be absolute."""
    folder.mkdir(parents=True, exist_ok=True)
    lines = [f"pool = {json.dumps(list(map(str, pool)))}"] if pool else []
    if table is not None:
        table.to_csv(folder / "subjects.csv", index=False)
        lines.append('subjects = "subjects.csv"')
    (folder / "study.toml").write_text("\n".join([*lines, settings]))
    return folder / "study.toml"


def with_absolute_paths(folder):
    table = read_table(folder)
    inputs = table.columns.intersection(["rv", "lv_endo", "lv_epi", "cine", "labels"])
    return table.assign(**{name: [cell and f"{folder}/{cell}" for cell in table[name]] for name in inputs})


def shared(study, file, *options):
    run(study, "quality")
    command("share", study, file, *options)
    return file


def names_of_codes(*folders):
    keys = [json.loads((each / "study.share-key.json").read_text()) for each in folders]
    return {
        code: name for key in keys for name, code in (*key["subjects"].items(), *key["participants"].items())
    }


def differences(pooled, joint, names):
    """The variables of the joint store that the pooled one lacks, or has otherwise by more than 1e-5."""
    found = set()
    for group in (each.name for each in declared_groups() if groups.is_complete(str(joint), each.name)):
        if not groups.is_complete(str(pooled), group):
            found.add(group)
            continue
        ours, theirs = (groups.open_group(str(each), group, chunks=None).load() for each in (pooled, joint))
        for name, variable in list(ours.variables.items()):
            if variable.dtype.kind in "OTU":
                ours[name] = variable.dims, np.vectorize(lambda x: names.get(x, x), [object])(variable.values)
        for dim in theirs.indexes.keys() & ours.indexes.keys():
            if set(ours[dim].values) == set(theirs[dim].values):
                ours = ours.sel({dim: theirs[dim].values.tolist()})
        if "flag" in ours.dims:
            ours, theirs = (
                each.sortby(["flag_subject", "flag_ventricle", "flag_check"]) for each in (ours, theirs)
            )
        found |= {f"{group}/{name}" for name in theirs.variables if not _same(ours.get(name), theirs[name])}
    return found


def _same(ours, theirs):
    if ours is None or ours.shape != theirs.shape:
        return False
    if theirs.dtype.kind == "f":
        return np.allclose(ours, theirs, rtol=1e-5, atol=1e-8, equal_nan=True)
    return ours.values.tolist() == theirs.values.tolist()


def manifest_of(file):
    with zipfile.ZipFile(file) as archive:
        return json.loads(archive.read("share.json"))


def edited(file, target, change):
    """A copy, after `change(manifest, members)`."""
    with zipfile.ZipFile(file) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members.pop("share.json"))
    change(manifest, members)
    with zipfile.ZipFile(target, "w") as archive:
        for name, content in {"share.json": json.dumps(manifest), **members}.items():
            archive.writestr(name, content)
    return target


def holds(file, text):
    """In any case, and in any of Unicode's encodings."""
    content = file.read_bytes().lower()
    return any(text.lower().encode(coding) in content for coding in ("utf-8", "utf-16-le", "utf-32-le"))
