"""Agreement within and between readers."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from myocohort.analyses.quality.repeats import repeat_pairs
from myocohort.inputs.meshes.writing import vtp_bytes
from myocohort.inputs.subject import Subject
from myocohort.simulate.heart import Heart
from myocohort.simulate.surfaces import reference_surface
from tests.cli.test_cine import command

OFFSET = {"A": 0, "B": -7.6}


@given(st.randoms(use_true_random=False))
def test_a_bias_between_readers_is_kept_from_that_within_one_in_any_order_of_rows(random):
    table = []
    for heart in range(6):
        first, *later = "BAA" if heart == 0 else "AAB"
        table += [Subject(f"{heart}", reader=first)]
        table += [Subject(f"{heart}-{n}", reader=each, repeat_of=f"{heart}") for n, each in enumerate(later)]
    random.shuffle(table)
    values = np.array([100 + 9 * int(each.name[0]) + OFFSET[each.reader] for each in table])
    found = {name: [values[a] - values[b] for a, b in pairs] for name, pairs in repeat_pairs(table).items()}
    assert found == {"within A": [0] * 6, "between B and A": pytest.approx([-7.6] * 6)}


def test_without_readers_repeats_go_by_their_rows():
    table = [Subject("a2", repeat_of="a"), Subject("a"), Subject("a3", repeat_of="a"), Subject("b")]
    assert repeat_pairs(table) == {"repeat_1": [(0, 1)], "repeat_2": [(2, 1)]}


def test_a_second_reader_who_draws_5_per_cent_smaller(tmp_path):
    surface, rows = reference_surface("lv_endo", coarse=True), []
    beat = Heart().place(surface.points, [0, 0.4])
    for heart, size in enumerate((0.8, 1, 1.2, 1.4)):
        later = [("A", 1), ("B", 0.95)][:: (-1) ** heart]
        for number, (reader, share) in enumerate([("A", 1), *later]):
            (folder := tmp_path / f"h{heart}{number}").mkdir()
            for frame, points in enumerate(beat * np.cbrt(size * share)):
                (folder / f"{frame}.vtp").write_bytes(vtp_bytes(points, surface.triangles))
            rows.append((folder.name, folder.name, "1 0 0", reader, f"h{heart}0" if number else ""))
    table = tmp_path / "subjects.csv"
    pd.DataFrame(rows, columns=["subject", "lv_endo", "septum", "reader", "repeat_of"]).to_csv(
        table, index=False
    )
    assert command("run", table, "--backend", "serial").exit_code == 0
    command("export", table, tmp_path / "out", "--only", "tables")
    edv = pd.read_csv(tmp_path / "out/tables/measures.csv")["lv_edv"].to_numpy()[::3]
    found = pd.read_csv(tmp_path / "out/tables/agreement.csv").query("measure == 'lv_edv'")
    rms = 0.05 * np.sqrt(np.mean(edv**2))
    assert found["comparison"].tolist() == ["within A", "between B and A"]
    assert found["bias"].tolist() == pytest.approx([0, -0.05 * edv.mean()], abs=1e-3)
    assert found["smallest_detectable_change"].tolist() == pytest.approx([0, 1.96 * rms], abs=1e-3)
    variation = 100 * rms / np.sqrt(2) / (0.975 * edv.mean())
    assert found["coefficient_of_variation_percent"].tolist() == pytest.approx([0, variation], abs=1e-3)
    assert "Between readers B and A" in (tmp_path / "report.html").read_text("utf-8")
