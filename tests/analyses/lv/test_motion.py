"""From a table of meshes to the store's `motion` group."""

import numpy as np
import pytest
import xarray as xr

from myocohort.analyses.catalogue import leading_to
from myocohort.analyses.lv.fit import fit_prepared
from myocohort.analyses.lv.settings import MotionSettings
from myocohort.analyses.study_file import load_study
from myocohort.motion.timing import PHASES
from myocohort.simulate.cycle import Heartbeat
from myocohort.simulate.heart import Heart
from myocohort_services.backends.interface import Choice
from myocohort_services.coordinator.run_stages import run_stages
from tests.findings import said
from tests.motion import hearts
from tests.motion.hearts import cycle, tracked, write_frames

COLUMNS = (
    "subject",
    "lv_endo",
    "lv_epi",
    "septum",
    "rv",
    "lv_frame_ms",
    "lv_es_frame",
    "repeat_of",
    "age",
    "accept",
)
X = "1 0 0"


def run(folder, rows, settings=""):
    lines = [",".join(COLUMNS), *(",".join(str(row.get(name, "")) for name in COLUMNS) for row in rows)]
    (folder / "subjects.csv").write_text("\n".join(lines))
    (folder / "study.toml").write_text(f'subjects = "subjects.csv"\n{settings}')
    return run_stages(
        load_study(str(folder / "study.toml")),
        leading_to(["subjects", "measures"]),
        Choice("serial", None, None),
        None,
    )


def stored(folder):
    return xr.open_zarr(folder / "results.zarr", group="motion", consolidated=False, chunks=None)


def peaking_at(phase, frames, name="lv_endo", start=0):
    return tracked(name, cycle(frames, start), Heart(cycle=Heartbeat(end_systole=phase)), coarse=True)


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cohort")
    surfaces = {
        "early": peaking_at(0.3, 20),
        "late": peaking_at(0.45, 20, start=5),
        "late-epi": peaking_at(0.45, 20, "lv_epi", start=5),
        "aortic": hearts.with_hole(
            tracked(phases=cycle(16), heart=Heart(cycle=Heartbeat(end_systole=0.375)))
        ),
        "two": tracked(coarse=True),
        "image": hearts.mirrored(tracked(coarse=True)),
        "right": tracked("rv", [0], coarse=True),
    }
    for name, surface in surfaces.items():
        write_frames(folder / name, surface)
    rows = [
        {"subject": "early", "lv_endo": "early", "septum": X, "lv_frame_ms": 50},
        {"subject": "no meshes"},
        {"subject": "late", "lv_endo": "late", "lv_epi": "late-epi", "septum": "right"},
        {"subject": "aortic", "lv_endo": "aortic"},
        {"subject": "two", "lv_endo": "two", "septum": X},
        {
            "subject": "again",
            "lv_endo": "early",
            "septum": X,
            "repeat_of": "early",
            "lv_es_frame": 4,
            "accept": "yes",
        },
        {"subject": "image", "lv_endo": "image", "septum": X},
        {"subject": "rv column", "lv_endo": "two", "rv": "right"},
        {"subject": "epi", "lv_epi": "late-epi"},
        {"subject": "lost", "lv_endo": "nowhere"},
    ]
    return folder, rows, run(folder, rows).run


def test_bad_subjects_are_set_aside_and_have_no_numbers(cohort):
    folder, rows, done = cohort
    assert {entry.subject: entry.cause for entry in done.set_aside} == {
        "image": "mirrored heart",
        "rv column": "unknown septum",
        "epi": "epicardium alone",
        "lost": "missing files",
    }
    motion = stored(folder)
    assert list(motion.subject.values) == [row["subject"] for row in rows]
    assert motion.polyaffine.dims == ("subject", "affine", "region", "time")
    assert motion.polyaffine.shape == (10, 12, 17, 29)
    absent = motion.sel(subject=["no meshes", "image", "rv column", "epi", "lost"])
    assert absent.polyaffine.isnull().all()
    assert absent.ejection_fraction.isnull().all()


def test_each_subject_s_route_and_timing_are_kept(cohort):
    motion = stored(cohort[0]).sel(subject=["early", "late", "aortic", "two"])
    assert list(motion.route.values) == ["endocardium", "wall", "endocardium", "endocardium"]
    assert list(motion.septum_source.values) == ["direction", "right ventricle", "aortic rim", "direction"]
    assert list(motion.partial_cycle.values) == [False, False, False, True]
    assert (list(motion.ed_frame.values), list(motion.es_frame.values)) == ([0, 15, 0, 0], [6, 4, 6, 1])
    assert list(motion.volume.count("frame").values) == [20, 20, 16, 2]
    np.testing.assert_allclose(motion.peak_phase, [0.3, 0.45, 0.375, np.nan], atol=0.02)
    np.testing.assert_allclose(motion.peak_time, [300, np.nan, np.nan, np.nan], atol=20)
    assert motion.polyaffine.sel(subject="two").isnull().all()


def test_peaks_are_aligned_to_the_mean_without_repeat_readings(cohort):
    motion = stored(cohort[0]).sel(subject=["early", "late", "aortic"])
    assert motion.mean_peak_phase.item() == pytest.approx(motion.peak_phase.mean().item())
    for name, expected in (("polyaffine", [0.375] * 3), ("unaligned_polyaffine", [0.3, 0.45, 0.375])):
        descent = motion[name].sel(affine="zt").mean("region")
        np.testing.assert_allclose(PHASES[descent.argmin("time")], expected, atol=1 / 29)


def test_an_epicardium_changes_no_measures_route_and_partial_cycles_are_said(cohort):
    store = cohort[2].study.store
    fractions = (
        100 * stored(cohort[0]).ejection_fraction.sel(subject=["early", "late", "aortic", "two"]).values
    )
    assert f"LV ejection fraction: {fractions.mean():.1f} ± {fractions.std(ddof=1):.1f} %." in said(
        store, "measures"
    )
    assert "an end-systolic frame were given for 1 subject" in said(store, "motion")[0]


def test_only_what_changed_is_computed_again(tmp_path):
    for name, phase in (("a", 0.3), ("b", 0.4)):
        write_frames(tmp_path / name, peaking_at(phase, 10))
    one, other = ({"subject": name, "lv_endo": name, "septum": X, "age": 30} for name in "ab")

    def to_do(rows, settings=""):
        stages = run(tmp_path, rows, settings).stages
        return [stages[name]["to_do"] for name in ("lv_prepare", "lv_fit", "motion")]

    swept = fit_prepared(run(tmp_path, [one]).run.results["lv_prepare"]["a"], MotionSettings(beta=0.3))
    assert to_do([one | {"age": 31}]) == [0, 0, 0]
    assert to_do([one, other]) == [1, 1, 1]
    assert to_do([one, other | {"septum": "0 1 0"}]) == [1, 1, 1]
    assert to_do([one, other | {"septum": "0 1 0"}], "[motion]\nbeta = 0.3") == [0, 2, 1]
    np.testing.assert_array_equal(stored(tmp_path).unaligned_polyaffine[0], swept["unaligned_polyaffine"])


@pytest.mark.parametrize(("septum", "lost"), [("", ["true", "image"]), (X, ["image"])])
def test_a_tie_between_mirror_images_trusts_only_anatomy(tmp_path, septum, lost):
    surface = hearts.with_hole(tracked())
    write_frames(tmp_path / "true", surface)
    write_frames(tmp_path / "image", hearts.mirrored(surface))
    rows = [
        {"subject": "true", "lv_endo": "true", "septum": septum},
        {"subject": "image", "lv_endo": "image"},
    ]
    assert [entry.subject for entry in run(tmp_path, rows).run.set_aside] == lost
