"""The scripts that repeat Di Folco et al.'s experiments, on a small simulated cohort and shrunken images."""

import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from myocohort.analyses.catalogue import leading_to
from myocohort.analyses.study_file import load_study
from myocohort.simulate.design import Design
from myocohort.simulate.files import write_cohort
from myocohort_services.backends.interface import Choice
from myocohort_services.coordinator.run_stages import run_stages


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples/uncertainty")

    def load(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        return import_module(name)

    return load


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    design = Design(subjects=30, lv=False, coarse=True, frames=4)
    study = load_study(str(write_cohort(tmp_path_factory.mktemp("examples") / "cohort", design)))
    run_stages(study, leading_to(["rv"]), Choice("serial"))
    return study.store


def test_in_table_one_the_noisy_zone_is_highest_and_the_baseline_far_below(script, store):
    noisy_zone = script("noisy_zone")
    table = noisy_zone.table_one(script("ventricles").read_cohort(store))
    noisy, baseline = table.drop(noisy_zone.BASELINE), table.loc[noisy_zone.BASELINE]
    assert noisy.shape == (8, 8)
    assert list(noisy.idxmax(axis="columns")) == list(noisy.index)
    assert baseline.max() < np.diag(noisy).min() / 10


@pytest.mark.parametrize(
    ("name", "pictures", "line"),
    [
        ("noisy_zone", ["noisy_zone"], "Table I"),
        ("definitions", ["components", "definitions"], "against both"),
        ("shape", ["shape"], "mode 3"),
    ],
)
def test_the_strain_scripts_run_with_correspondences(script, store, tmp_path, capsys, name, pictures, line):
    script(name, store, tmp_path, "--correspondences", 10).main()
    assert {file.stem for file in tmp_path.glob("*.png")} >= set(pictures)
    printed = capsys.readouterr().out
    assert line in printed
    assert "nan" not in printed.lower()


@pytest.mark.parametrize(
    ("name", "samples", "worst", "best"), [("bear", 407, 7.8, 0.8), ("can", 264, 4.2, 0.7)]
)
def test_coil_means_are_those_of_an_independent_script(script, shared, name, samples, worst, best):
    """One pixel in 25 is decoded. The others are folded into K features that keep every distance, so the
    latent space, and the uncertainty of the pixels kept, are those of the whole images."""
    colour_channels = script("colour_channels")
    channels = colour_channels.read_channels(shared / "data/coil100", name)
    assert channels.shape == (2, samples, 128, 128)
    pixels, kept = channels.reshape(2, samples, -1), np.arange(128 * 128) % 25 == 0
    others = np.compress(~kept, pixels, axis=2)
    folded = [np.linalg.cholesky(each @ each.T) for each in others]
    found = colour_channels.extremes(np.concatenate([pixels[..., kept], folded], axis=2), reference=0)
    for aligned, expected in (("worst", worst), ("best", best)):
        assert found[aligned]["uncertainty"][: kept.sum()].mean() == pytest.approx(expected, rel=0.2)
        assert 25 < found[aligned]["direct SD"][: kept.sum()].mean() < 41


def test_the_colour_script_runs_on_the_folder_named(script, tmp_path, monkeypatch, capsys):
    colour_channels = script("colour_channels", tmp_path, tmp_path / "out", "--correspondences", 5)
    with pytest.raises(SystemExit):
        colour_channels.main()
    assert "obj52__0.png" in capsys.readouterr().err

    monkeypatch.setattr(colour_channels, "OBJECTS", {"noise": (1, [0, 5])})
    for view, image in zip(
        (0, 5), np.random.default_rng(0).integers(0, 256, (2, 12, 12, 3), np.uint8), strict=True
    ):
        Image.fromarray(image).save(tmp_path / f"obj1__{view}.png")
    colour_channels.main()
    assert (tmp_path / "out/colour_channels_noise.png").is_file()
    assert "green" in capsys.readouterr().out
