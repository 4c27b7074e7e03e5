"""Pooled shares against one run of all sites, and shares that cannot be pooled."""

import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from myocohort.analyses.study_file import inspect_study, load_study, open_study
from myocohort.errors import InputError
from myocohort.inputs.share.manifest import record_type
from myocohort.simulate.design import Design
from myocohort.simulate.files import write_cohort
from myocohort.store.groups import open_group
from myocohort.strain.measures import MEASURES
from tests.analyses.rv.studies import run, stored
from tests.analyses.sharing.sites import (
    NAME,
    command,
    differences,
    edited,
    names_of_codes,
    shared,
    study_of,
    with_absolute_paths,
)

OF_THE_FILES = {
    "rv_template": ("member", "mapped", "mesh_example", "mesh_name", "mesh_source", "renumbered"),
    "rv": ("file_point", "shared_mapping"),
    "motion": ("surface_key",),
    "subjects": ("visit", "text", "text_column"),
}
OF_COORDINATES = {
    "rv": (
        *("points", "aligned_points", "aligned_es_points", "mean_aligned_es_points", "sd_aligned_es_points"),
        *(f"{name}_strain" for name in MEASURES),
        *(f"{on}{along}_direction" for on in ("", "mean_shape_") for along in MEASURES),
        "mean_shape",
    ),
    "motion": ("origin", "axes", "spheroid", "weight_mean", "weight_precision"),
    "uncertainty": (
        *("shape_mode", "shape_score", "uncertainty_mode", "uncertainty_score"),
        *("mode_correlation", "mode_share"),
    ),
    "quality": ("shape", "value"),
}


def causes(study):
    return {each.cause for each in inspect_study(str(study))[1]}


def test_three_sites_pooled_without_their_inputs_equal_one_run(sites):
    names = names_of_codes(*sites.folder.glob("site-?"))
    stores = [sites.folder / name / "results.zarr" for name in ("pool", "joint")]
    allowed = {
        f"{group}/{name}" for kind in (OF_THE_FILES, OF_COORDINATES) for group in kind for name in kind[group]
    }
    assert differences(*stores, names) <= allowed | {"lv_handedness"}
    for group in (
        "uncertainty",
        "age",
        "effects",
        "norms",
        "rv_harmonised",
    ):
        assert open_group(str(stores[0]), group).data_vars

    pooled, joint = (open_group(str(each), "quality").drop_sel(check="outlying_shape") for each in stores)
    pooled["subject"] = [names[code] for code in pooled["subject"].values]
    np.testing.assert_allclose(pooled["value"].sel(subject=joint["subject"].values), joint["value"], 1e-5)
    np.testing.assert_allclose(*(open_group(str(each), "rv")["mean_shape"] for each in stores), atol=0.02)
    assert [names[each["subject"]] for each in sites.outcome["set_aside"]] == [f"{NAME}-0017"]
    assert not [each for each in sites.outcome["left_out"] if each["analysis"] in ("pool", "report")]


def test_the_commands_work_on_a_pool(sites, tmp_path):
    assert not json.loads(command("check", sites.pool, "--json", status=3))["refused"]
    command("export", sites.pool, tmp_path / "out", "--only", "tables", "paraview")
    assert len(pd.read_csv(tmp_path / "out/tables/measures.csv")) == len(sites.table)
    assert not (tmp_path / "out/paraview").exists()
    assert "no mesh" in command("generate", sites.pool, tmp_path / "hearts", "--json", status=2)
    command("share", sites.pool, tmp_path / "again.share", status=2)

    sites.table[:1].assign(subject="new").to_csv(tmp_path / "new.csv", index=False)
    pooled, joint = (
        json.loads(command("compare", each, tmp_path / "new.csv", "--json"))["subjects"][0]["z"]
        for each in (sites.pool, sites.folder / "joint")
    )
    assert any(joint.values())
    assert pooled == pytest.approx(joint, rel=1e-5)


def test_a_site_pools_its_own_table_with_the_others(sites, first_site):
    study_of(first_site.parent, sites.table.query("site == 'site-1'"), pool=sites.files[1:])
    with pytest.raises(InputError, match="pool"):
        open_study(str(first_site))
    assert not run(first_site).run.left_out
    rv, joint = stored(first_site), stored(sites.folder / "joint")
    np.testing.assert_allclose(rv["mean_regional_strain_es"], joint["mean_regional_strain_es"], 1e-5)
    assert (
        rv["points"].notnull().any(("frame", "point", "xyz")).sum() == (sites.table["site"] == "site-1").sum()
    )


def test_a_share_on_another_template_is_carried_over_and_the_difference_is_said(sites, tmp_path):
    def renumber(manifest, members):
        template, kind = manifest["template"], record_type(manifest["layouts"]["rv"])
        last = len(template["point_zone"]) - 1
        for name in ("triangles", "tricuspid_rim", "pulmonary_rim"):
            template[name] = (last - np.array(template[name])).tolist()
        neighbour = next(each for each in template["triangles"] if last - template["apex"] in each)
        template["apex"] = next(each for each in neighbour if each != last - template["apex"])
        for each in (template["point_zone"], template["shape"]["points"], manifest["mean_shape"]["points"]):
            each.reverse()
        for member in (name for name in members if name.startswith("rv/")):
            record = np.frombuffer(members[member], kind).copy()
            for name in ("strain_es", "point_area"):
                record[name] = record[name][..., ::-1].copy()
            members[member] = record.tobytes()

    study = study_of(
        tmp_path, pool=[*sites.files[:2], edited(sites.files[2], tmp_path / "c.share", renumber)]
    )
    (note,) = run(study).run.left_out
    assert "share c" in note.reason
    assert "apex" in note.reason
    for name in ("strain_es", "point_area"):
        np.testing.assert_allclose(stored(study)[name], stored(sites.pool)[name], 1e-6)


def test_a_site_with_another_mesh_is_mapped_as_if_it_had_named_the_template(sites, tmp_path):
    design = Design(subjects=10, sites=2, seed=1, lv=False, coarse=True, frames=6, second_vendor=True)
    table = with_absolute_paths(write_cohort(tmp_path / "cohort", design).parent).query("site == 'site-2'")
    apart = shared(study_of(tmp_path / "apart", table), tmp_path / "apart.share", "--keep-names")
    named = study_of(tmp_path / "named", table, f'strain.template = "{sites.files[0]}"')
    pool = study_of(tmp_path / "pool", pool=[sites.files[0], apart])
    run(named)
    (note,) = run(pool).run.left_out
    assert "another mesh" in note.reason
    ours, theirs = stored(pool).sel(subject=list(table["subject"])), stored(named)
    assert stored(tmp_path / "apart").sizes["point"] != ours.sizes["point"]
    for name in ("ejection_fraction", "global_area_strain"):
        np.testing.assert_allclose(ours[name], theirs[name], 1e-5)
    assert xr.corr(ours["strain_es"], theirs["strain_es"], "point").sel(measure="area").min() > 0.95
    np.testing.assert_allclose(ours["point_area"].sum("point"), theirs["point_area"].sum("point"), 1e-5)


def test_one_name_at_two_sites_is_two_people_and_spellings_are_made_one(sites, tmp_path):
    def named(manifest, _):
        row = next(each for each in manifest["subjects"] if each.get("visit") == "date 2")
        row.update(name="001", participant="001")
        for each in manifest["subjects"] if "site-2" in row["site"] else ():
            each.update(sex={"F": "female", "M": "male"}[each["sex"]], group=each["group"].upper(), site=None)

    files = [
        edited(file, tmp_path / f"{name}.share", named) for name, file in zip("ab", sites.files, strict=False)
    ]
    subjects = load_study(str(study_of(tmp_path, pool=files))).subjects
    assert {(each.name, each.participant) for each in subjects if "/" in each.name} == {
        ("a/001", "a/001"),
        ("b/001", "b/001"),
    }
    assert len({each.sex for each in subjects}) == len({each.group for each in subjects}) == 2
    assert {each.site for each in subjects} == {"site-1", "b"}


def test_the_same_subjects_twice_are_refused(sites, first_site, tmp_path):
    first = sites.files[0]
    assert causes(study_of(tmp_path / "a", pool=[first, first])) == {"shared twice"}
    both = first_site.with_name("both.toml")
    both.write_text(f'subjects = "subjects.csv"\npool = "{first}"')
    assert causes(both) == {"shared twice"}
    first_site.with_name("study.share-key.json").unlink()
    command("share", first_site, tmp_path / "recoded.share")
    assert causes(study_of(tmp_path / "b", pool=[first, tmp_path / "recoded.share"])) == {"shared twice"}


def test_a_pool_does_not_take_the_store_of_a_table_beside_it(sites, first_site):
    first_site.with_name("pool.toml").write_text(f'pool = "{sites.files[1]}"')
    assert "subjects.csv" in command("run", first_site.with_name("pool.toml"), "--json", status=2)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda manifest, _: manifest.update(version=3, more=1), "share of another version"),
        (lambda manifest, _: manifest.update(release="9.0.0"), "share of another version"),
        (lambda manifest, _: manifest["settings"]["motion"].update(beta=1), "settings differ"),
        (lambda manifest, _: manifest["template"].update(apex=10**5), "unusable share"),
        (lambda manifest, _: manifest.update(template=None), "unusable share"),
        (lambda manifest, _: manifest["subjects"][0].update(age=-1), "unusable share"),
        (lambda manifest, _: manifest["subjects"][0].update(rv="/etc"), "unusable share"),
        (
            lambda manifest, _: manifest["subjects"][0]["results"]["motion"].update(surface_key="x"),
            "unusable share",
        ),
        (lambda manifest, _: manifest["layouts"]["rv"].update(volume=["O", [6]]), "unusable share"),
        (lambda manifest, _: manifest["layouts"]["rv"].update(volume=["<f8", [2, 3]]), "unusable share"),
        (lambda _, members: members.popitem(), "unusable share"),
        (lambda _, members: members.update({min(members): b"short"}), "unusable share"),
    ],
)
def test_a_share_is_checked_like_any_input(sites, tmp_path, change, cause):
    assert causes(study_of(tmp_path, pool=[edited(sites.files[0], tmp_path / "a.share", change)])) == {cause}


def test_a_damaged_file_is_refused(sites, tmp_path):
    whole, file = sites.files[0].read_bytes(), tmp_path / "a.share"
    study, middle = study_of(tmp_path, pool=[file]), len(whole) // 2
    assert causes(study) == {"missing files"}
    for content in (b"", b"subject,rv", whole[:middle], whole[:middle] + b"damage" + whole[middle + 6 :]):
        file.write_bytes(content)
        assert causes(study) == {"unusable share"}


def test_only_settings_that_acted_on_a_subject_must_agree(sites, tmp_path):
    settings = "seed = 5\nmotion.alpha = 1\ngroups.alpha = 0.01"
    assert not causes(study_of(tmp_path, None, settings, sites.files))

    def rename(manifest, _):
        manifest["template"]["zone"][0] = "mine"

    files = [*sites.files[:2], edited(sites.files[2], tmp_path / "c.share", rename)]
    assert causes(study_of(tmp_path, pool=files)) == {"settings differ"}


def test_one_name_for_the_sites_of_two_shares_is_asked_about(sites, tmp_path):
    def rename(manifest, _):
        for row in manifest["subjects"]:
            row["site"] = "Site-1"

    files = [sites.files[0], edited(sites.files[1], tmp_path / "b.share", rename)]
    assert causes(study_of(tmp_path, pool=files)) == {"one name for two sites"}
    for answer, count in (("same", 1), ("different", 2)):
        study = load_study(str(study_of(tmp_path, None, f'repeated_sites = "{answer}"', files)))
        assert len({each.site for each in study.subjects}) == count


def test_the_centre_can_declare_a_code_that_a_site_sent(sites, tmp_path):
    def coded(manifest, _):
        manifest["subjects"][0]["covariates"]["days"] = -99

    files, used = [edited(sites.files[0], tmp_path / "a.share", coded)], 'groups.covariates = "days"\n'
    assert causes(study_of(tmp_path, None, used, files)) == {"code for missing"}
    study = load_study(str(study_of(tmp_path, None, f"{used}missing.days = -99", files)))
    assert study.subjects[0].covariates["days"] is None
