"""McLeod et al.'s comparison of methods for predicting age from left-ventricular motion.

    python examples/motion/method_comparison.py STORE OUT_FOLDER

As in the paper, each group is from one centre (its largest), components are the fewest that explain 98 %
of the variance of age, and errors are by leave-one-out at that size. The tensor is aligned once, for all.
Unlike the paper, we scale each heart's translations to 150 ml, so that size cannot pass for motion.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure
from sklearn.cross_decomposition import CCA
from sklearn.linear_model import LinearRegression
from tensorly.decomposition import partial_tucker
from tensorly.tenalg import multi_mode_dot

import myocohort

RESTARTS = 100
TUCKER_RANK = 5


def variants(x):
    """Each variant's predictors, and whether they are scaled."""
    return {
        "unfolded": (x.reshape(len(x), -1), False),
        "tensor": (x, False),
        "scaled tensor": (x, True),
        "x, x^2": (np.stack([x, x**2], axis=-1), True),
        "x, sin, cos": (np.stack([x, np.sin(x), np.cos(x)], axis=-1), True),
        "all nonlinear terms": (
            np.stack([f(z) for f in (np.copy, np.sin, np.cos) for z in (x, x**2)], -1),
            True,
        ),
    }


def rms(errors):
    return np.sqrt(np.mean(errors**2))


def n_way(x, age, scale):
    """The variant's row of the table, and its model."""
    explained = myocohort.NPLS(min(len(x) - 2, 15), scale=scale).fit(x, age).explained_y_
    size = min(int((explained < 0.98).sum()) + 1, len(explained))
    model = myocohort.NPLS(size, scale=scale, restarts=RESTARTS).fit(x, age)
    row = {
        "components": size,
        "parameters": model.n_parameters_,
        "training error": rms(model.predict(x) - age),
        "leave-one-out error": rms(myocohort.leave_one_out(myocohort.NPLS(size, scale=scale), x, age) - age),
        "starts that agree": model.agreement_.mean(),
    }
    return row, model


def tucker_predictions(x, age, training):
    """Age regressed on the subjects' scores in a Tucker decomposition, which does not know their ages."""
    centred = x - x[training].mean(axis=0)
    (_, factors), _ = partial_tucker(centred[training], [TUCKER_RANK] * 3, modes=[1, 2, 3], n_iter_max=10)
    cores = multi_mode_dot(centred, factors, modes=[1, 2, 3], transpose=True).reshape(len(x), -1)
    scores = cores @ np.linalg.svd(cores[training], full_matrices=False)[2][:TUCKER_RANK].T
    return LinearRegression().fit(scores[training], age[training]).predict(scores)


def compare(x, age):
    """The table, and the slope of motion against age by N-way PLS and by unfolded PLS with CCA."""
    fitted = {name: n_way(predictors, age, scale) for name, (predictors, scale) in variants(x).items()}
    rows, everyone = {name: row for name, (row, _) in fitted.items()}, np.arange(len(age))
    left_out = np.array([tucker_predictions(x, age, everyone != each)[each] for each in everyone])
    rows["Tucker"] = {
        "components": TUCKER_RANK,
        "parameters": TUCKER_RANK * sum(x.shape[1:]) + TUCKER_RANK**4,
        "training error": rms(tucker_predictions(x, age, everyone) - age),
        "leave-one-out error": rms(left_out - age),
    }
    rows["the mean age"] = {
        "training error": age.std(),
        "leave-one-out error": age.std() * len(x) / (len(x) - 1),
    }

    scores, tensor = fitted["unfolded"][1].scores_, fitted["scaled tensor"][1]
    variate = CCA(1).fit(scores, age).transform(scores)[:, 0]
    by_cca = np.tensordot(variate, x, axes=1) / (variate @ variate) * np.polyfit(age, variate, 1)[0]
    slopes = {"scaled tensor": tensor.slope_[0] * tensor.explained_y_[-1], "unfolded PLS with CCA": by_cca}
    return pd.DataFrame(rows).T, slopes


def main(store, folder):
    motion, subjects = (
        xr.open_zarr(store, group=name, consolidated=False) for name in ("motion", "subjects")
    )
    factor = np.cbrt(150 / motion["end_diastolic_volume"])
    tensor = motion["polyaffine"] * factor.where(motion["affine"].isin(["xt", "yt", "zt"]), 1)
    table = subjects[["site", "group", "age"]].to_dataframe()
    table = table[motion["in_mean"].values & motion["peak_phase"].notnull().values & table["age"].notna()]
    tables, figure = {}, Figure(figsize=(8, 3 * table["group"].nunique()), layout="constrained")
    panels = figure.subplots(table["group"].nunique(), squeeze=False, sharey=True)[:, 0]
    for panel, (group, members) in zip(panels, table.groupby("group"), strict=True):
        members = members[members["site"] == members["site"].mode()[0]]
        x, title = (
            tensor.sel(subject=members.index).values,
            f"{group or 'all'}, n = {len(members)}",
        )
        tables[title], slopes = compare(x, members["age"].to_numpy())
        for method, slope in slopes.items():
            size = np.sqrt(np.mean((slope / x.std(axis=(0, 2, 3))[:, None, None]) ** 2, axis=(0, 2)))
            panel.plot(motion["region"], 10 * size, marker="o", label=method)
        panel.set(
            title=title, xlabel="AHA segment", ylabel="RMS slope (SD per decade)", xticks=motion["region"]
        )
        panel.legend()
    folder.mkdir(parents=True, exist_ok=True)
    figure.savefig(folder / "slopes.png")
    result = pd.concat(tables, names=["group", "method"])
    result.to_csv(folder / "methods.csv")
    print(result.round(2).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("store")
    parser.add_argument("folder", type=Path)
    main(**vars(parser.parse_args()))
