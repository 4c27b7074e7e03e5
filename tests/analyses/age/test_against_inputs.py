"""From files to sentences and generated hearts, against plain measurements of the files."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from myocohort.motion.meshes.ventricle import Tracked
from myocohort.motion.segments import SEGMENT_NAMES
from myocohort.simulate.cohort import simulate_subject
from myocohort.simulate.design import Design
from myocohort.simulate.regions import AGE_SEGMENTS
from myocohort.store.groups import open_group
from myocohort_services.cli.app import build
from tests.analyses.age import cohorts
from tests.analyses.age.cohorts import QUICK, area_strain, early_filling, generated, read, run_study, volumes
from tests.findings import effects, results_of, said, shown
from tests.motion.hearts import write_frames


def grown(folder, route, settings=QUICK, **cohort):
    """Children who all beat alike: nothing may be found in their motion, and their growth must be."""
    rows = list(cohorts.growing(folder, route, **cohort))
    assert not run_study(folder, rows, settings).set_aside
    store = str(folder / "results.zarr")
    model = open_group(store, "age", chunks=None).sel(model="all", response="age")
    assert not model.beats_baseline
    assert model.error > 0.85 * model.response_sd
    found = effects(store, "finding")
    assert "lv_edv" in set(found.feature)
    assert set(found.unit) <= {"ml", "g", "mm"}
    assert not said(store, "age")
    (sentence,) = said(store, "slopes")
    assert "size" in sentence
    return pd.DataFrame(rows), model


def test_growth_is_no_motion_in_a_wall(tmp_path):
    grown(tmp_path, "wall")


def test_growth_is_no_motion_in_an_endocardium_nor_in_what_applies_the_model(tmp_path):
    table, model = grown(tmp_path, "endocardium", QUICK + "[sweep]\nscale = true")
    study = tmp_path / "study.toml"
    assert open_group(str(tmp_path / "results.zarr"), "sweep_age").error.values.item() == pytest.approx(
        model.error.item()
    )

    own = np.mean([area_strain(read(tmp_path / each)) for each in table.lv_endo])
    for lender in (0, 23):
        hearts = generated(study, tmp_path / "out", "--subject", lender, "--age", 2, "--age", 18)[1]
        assert list(map(area_strain, hearts)) == pytest.approx([own, own], abs=1)


def test_growth_is_no_motion_in_a_cine_and_its_assumed_shortening_gets_no_weight(tmp_path):
    settings = QUICK.replace("folds = 5", "components = 1")
    table, model = grown(tmp_path, "cine", settings, count=12, frames=8)
    along = model.sel(affine=["zx", "zy", "zz", "zt"])
    assert abs(along.affine_weight).max() < 1e-9
    assert abs(along.slope).max() < 1e-9
    assert along.mean_motion.sel(affine="zz").mean() < -0.01
    arguments = ["generate", str(tmp_path / "study.toml"), str(tmp_path / "out"), "--age", "9"]
    assert "assumed" in CliRunner().invoke(build(), arguments).stdout

    # A new cine is corrected as a held-out one was.
    held_out = model.predicted_age.values[0]
    run_study(tmp_path, table[1:], settings)
    table[:1].to_csv(tmp_path / "new.csv", index=False)
    arguments = ["predict", str(tmp_path / "study.toml"), str(tmp_path / "new.csv"), "--json"]
    (new,) = json.loads(CliRunner().invoke(build(), arguments).stdout)["predictions"]
    assert new["predicted_age"] == pytest.approx(held_out, abs=1e-4)


def test_generated_hearts_change_as_the_meshes_do_and_the_finding_says_where_and_when(trial, tmp_path):
    trial.run(until="age effects", components=4, restarts=0)
    for _, found, measured in cohorts.area_strain_changes(trial.file, trial.table, tmp_path):
        assert found == pytest.approx(measured, abs=1)

    results, planted = results_of(trial.store), [SEGMENT_NAMES[segment - 1] for segment in AGE_SEGMENTS]
    for group, sentence in zip(("control", "patient"), said(trial.store, "age")[:2], strict=True):
        assert group in sentence
        assert re.search(f"contraction is weaker .*({'|'.join(planted)}).* at end-systole", sentence)
    figures = shown(results, "age")
    assert len(figures["age-regional-weights"].panels) == 2 * 4
    assert sum("when" in panel.title for panel in figures["age-components"].panels) == 4


def test_filling_slows_with_age_in_real_volume_curves(shared, tmp_path):
    ages, curves = (each[:80] for each in cohorts.real_curves(shared))
    run = run_study(tmp_path, list(cohorts.on_a_borrowed_shape(tmp_path, shared, ages, curves)))
    assert len(run.set_aside) <= 1
    line = np.polyfit(ages, list(map(early_filling, curves)), 1)
    (finding,) = results_of(tmp_path / "results.zarr").findings["age"]
    assert "filling slows with age" in finding.text

    hearts = generated(tmp_path / "study.toml", tmp_path / "out", "--age", 20, "--age", 70)[1]
    assert [early_filling(volumes(each)) for each in hearts] == pytest.approx(
        np.polyval(line, [20, 70]), abs=3
    )
    for drawn in finding.picture().panels[0].series[1:]:
        assert early_filling(drawn.y[:-1]) == pytest.approx(
            np.polyval(line, float(drawn.label.split()[1])), abs=3
        )


def beating(folder, shortening, end_systole, unfilled=(0.3, 0.3)):
    """Equally large hearts from 20 to 80, which fill for a quarter of the cycle. The arguments are pairs:
    the value at the youngest age, and that at the oldest."""
    surface, phases = simulate_subject(Design(coarse=True), 0).surface("lv_endo"), np.arange(16) / 16
    random = np.random.default_rng(0)
    for number, age in enumerate(np.linspace(20, 80, 12)):
        depth, peak, left = (np.interp(age, [20, 80], ends) for ends in (shortening, end_systole, unfilled))
        depth, peak = np.array([depth, peak]) + random.normal(0, 0.002, 2)
        level = np.interp(
            phases, [0, peak - 0.06, peak, peak + 0.06, peak + 0.25, 0.87, 1], [0, 0.9, 1, 0.9, left, 0.2, 0]
        )
        points = surface.points * (1 - depth * level[:, None, None]) * (1 + 0.02 * (number % 3 == 1))
        write_frames(folder / str(number), Tracked(points, surface.triangles))
        yield {"subject": number, "age": age, "lv_endo": str(number), "septum": "1 0 0"}


def test_stronger_contraction_is_no_change_of_size(tmp_path):
    run_study(tmp_path, list(beating(tmp_path, (0.15, 0.25), (0.4, 0.4))))
    store = str(tmp_path / "results.zarr")
    found = set(effects(store, "finding").feature)
    assert {"lv_esv", "lv_sv"} <= found
    assert "lv_edv" not in found
    assert not any("size" in sentence for sentence in said(store, "slopes"))


def test_a_later_end_systole_is_found_though_the_curves_are_aligned_on_it(tmp_path):
    run_study(tmp_path, list(beating(tmp_path, (0.2, 0.2), (0.32, 0.44))))
    store = str(tmp_path / "results.zarr")
    per_year = effects(store, "finding").query("feature == 'lv_end_systole'").estimate.item()
    assert per_year == pytest.approx(100 * (0.44 - 0.32) / 60, rel=0.1)
    (finding,) = results_of(store).findings["age"]
    assert re.search("filling slows.*End-systole comes later.*That alone", finding.brief)


def test_a_sooner_end_systole_casts_no_doubt_on_slower_filling(tmp_path):
    run_study(tmp_path, list(beating(tmp_path, (0.2, 0.2), (0.42, 0.36), (0.25, 0.7))))
    (finding,) = results_of(tmp_path / "results.zarr").findings["age"]
    assert re.search("filling slows.*End-systole comes sooner", finding.brief)
    assert "That alone" not in finding.text


def test_a_study_of_two_frames_hears_nothing_of_the_model_unless_it_asks(tmp_path):
    rows = pd.DataFrame(cohorts.growing(tmp_path, "endocardium", 10, frames=2))
    rows["group"] = ["control"] * 8 + ["patient"] * 2
    assert not run_study(tmp_path, rows, "").left_out
    (entry,) = run_study(tmp_path, rows).left_out
    assert entry.reason.count(".") == 1
