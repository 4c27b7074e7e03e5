"""From features, subjects and questions to effects: a table with a row for each test."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

import numpy as np
import pandas as pd
import xarray as xr

from myocohort.analyses.inference.variables import COLUMNS
from myocohort.arrays import BoolArray, FloatArray, IntArray
from myocohort.cohort.design import COUNTED, TRACKED_SIZES, ModelDesign, subjects_who, table_of
from myocohort.cohort.features import Features
from myocohort.cohort.question import FREE_OF_SIZE, Question
from myocohort.outputs import words
from myocohort.seeds import generator
from myocohort.statistics.discrimination import held_out_scores, roc
from myocohort.statistics.effects import TESTED, Method, Sample, fit
from myocohort.statistics.heterogeneity import heterogeneity_p
from myocohort.statistics.permutation import corrected, shuffle_keys
from myocohort.statistics.strata import Strata, without_route_offsets

Effects: TypeAlias = pd.DataFrame
"""With the columns of the store's group `effects`."""

PRIMARY = "primary measures"
NO_VALUE = "no usable value"
AS_THE_OTHERS = "counted as if measured like the others"
_MOST_WITHOUT_A_VALUE = 0.2
_ROUNDING = 0.005
_LABELS = ("feature", "kind", "place", "definition", "phase", "family", "unit")


@dataclass(frozen=True)
class Multiplicity:
    """`alpha` is the chance of any false finding in a family."""

    alpha: float = 0.05
    permutations: int = 1999
    seed: int = 0


_USUAL = Multiplicity()


@dataclass(frozen=True)
class Uncorrected:
    """The tests of some features for one question. The column `map` indexes the last axis of `maxima`."""

    rows: pd.DataFrame
    maxima: FloatArray | None


def test(
    features: Features,
    subjects: xr.Dataset,
    *questions: Question,
    correction: Multiplicity = _USUAL,  # noqa: PT028
) -> Effects:
    """The answers to questions. `subjects` is the store's group, or laid out like it."""
    return correct(fit_each(features, subjects, questions, correction), correction.alpha)


def fit_each(
    features: Features, subjects: xr.Dataset, questions: Iterable[Question], correction: Multiplicity
) -> list[Uncorrected]:
    table, features = table_of(subjects), features.sel(subject=subjects["subject"].values.tolist())
    parts = [(each, _asked_of(features, each)) for each in questions]
    return [
        _fitted(asked.isel(feature=(asked["kind"] == kind).values), table, each, correction)
        for each, asked in parts
        for kind in dict.fromkeys(asked["kind"].values.tolist())
    ]


def correct(parts: Sequence[Uncorrected], alpha: float) -> Effects:
    """Correct each family of each question, and decide what is a finding."""
    if not parts:
        return pd.DataFrame(columns=list(COLUMNS))
    starts = np.cumsum([0, *(part.rows["map"].max() + 1 for part in parts)])
    rows = pd.concat(
        [part.rows.assign(part=at, map=part.rows["map"] + starts[at]) for at, part in enumerate(parts)],
        ignore_index=True,
    ).assign(corrected_p=np.nan)
    tested = rows[(rows["verdict"] == TESTED) & (rows["site"] == "")]
    for _, family in tested.groupby(["topic", "question", "family"]):
        used = family["part"].unique()
        shuffled = [maxima for at in used if (maxima := parts[at].maxima) is not None]
        maxima = np.dstack(shuffled) if shuffled else None
        maps = np.concatenate([np.arange(starts[at], starts[at + 1]) for at in used])
        for members in _under_each_definition(family):
            arrays = (members[name].to_numpy() for name in ("p", "t", "freedom"))
            few, own = members["few"].to_numpy(bool), np.searchsorted(maps, members["map"])
            rows.loc[members.index, "corrected_p"] = corrected(*arrays, few, own, maxima)  # type: ignore[call-arg]
    rows["finding"] = (rows["corrected_p"] <= alpha).astype(float).where(rows["corrected_p"].notna())
    defined = rows[(rows["definition"] != "") & rows["finding"].notna()]
    signs = (defined["finding"] * np.sign(defined["t"])).groupby(
        [defined[n] for n in ("part", "feature", "place")]
    )
    rows["under_all_definitions"] = (signs.transform("mean").abs() == 1).astype(float)
    return rows.reindex(columns=list(COLUMNS))


def discrimination(
    values: FloatArray, strata: IntArray, sample: Sample, seed: int
) -> tuple[float, FloatArray]:
    """The cross-validated AUC and ROC curve of `values`, (subject, k), with the sample's covariates."""
    case, predictors = sample.column == 1, np.c_[values, sample.covariates]
    return roc(held_out_scores(predictors, case, strata, generator(seed, "outcome folds")), case, strata)


def with_a_value(features: Features, design: ModelDesign) -> tuple[FloatArray, IntArray, Sample, IntArray]:
    """Of a single feature: the values, their strata, the sample and its rows of the table."""
    values, routes = features["value"].values[design.rows, 0], _routes(features)[design.rows, 0]
    known = np.isfinite(values)
    sample = design.sample[known]
    strata = Strata.of(sample.sites, routes[known], sample.varying)
    return values[known], strata.stratum, sample, design.rows[known]


def _under_each_definition(family: pd.DataFrame) -> list[pd.DataFrame]:
    """Measures are corrected as if the study had chosen each definition in turn, and the first one last."""
    definitions = [name for name in family["definition"].unique() if name]
    if not definitions or (family["kind"] != "measure").any():
        return [family]
    return [family[family["definition"].isin(["", name])] for name in reversed(definitions)]


def _asked_of(features: Features, question: Question) -> Features:
    """A measure that nobody has keeps its row only if the study names it."""
    names, kinds = features["feature"].values, features["kind"].values
    chosen = np.isin(names, [*question.measures, *question.primary])
    if not question.measures:
        chosen |= features["value"].notnull().any("subject").values
    return features.isel(feature=np.isin(kinds, question.kinds) & (chosen | (kinds != "measure")))


def _routes(features: Features) -> IntArray:
    """(subject, feature): a number for each route."""
    routes = features["stratum"].values
    codes = pd.factorize(routes.ravel())[0].reshape(len(routes), -1)
    return np.broadcast_to(codes, features["value"].shape)


def _values(features: Features, design: ModelDesign, question: Question) -> tuple[FloatArray, IntArray]:
    """What is modelled, (scan, feature), and by which routes it was measured."""
    values, routes = features["value"].values, _routes(features)
    if not question.visit and question.model != "paired":
        return values[design.rows], routes[design.rows]
    before, after = routes[design.first], routes[design.rows]
    if not question.visit:
        return np.where(before == after, values[design.rows], np.nan), before
    both = 1 + before * (routes.max() + 1) + after
    same = (before == after) & (question.model == "paired")
    return values[design.rows] - values[design.first], np.where(same, 0, both)


def _fitted(
    features: Features, table: pd.DataFrame, question: Question, correction: Multiplicity
) -> Uncorrected:
    """For features of one kind."""
    design, rows = (
        ModelDesign.of(table, question),
        pd.DataFrame({name: features[name].values for name in _LABELS}),
    )
    of_measures = rows["kind"][0] == "measure"
    method: Method = "correlation" if question.method == "outcome" and not of_measures else question.method
    maps = rows.groupby(["feature", "definition"], sort=False).ngroup().to_numpy()
    keys = partial(shuffle_keys, correction.seed, correction.permutations, int(table[COUNTED].sum()))
    values, routes = _values(features, design, question)
    values = _without_rounding(values, rows["unit"].isin(FREE_OF_SIZE).to_numpy())
    fits = fit(method, values, routes, design.sample, maps, lambda own: keys(design.draws[own]))
    rows = rows.assign(**fits.columns, **question.key, map=maps, site="", n_asked=design.asked)
    if question.also_at_equal_size and (sizes := table[TRACKED_SIZES].to_numpy()[design.rows]).any():
        sized = replace(design.sample, covariates=np.c_[design.sample.covariates, sizes])
        rows = _holding_at_equal_size(rows, pd.DataFrame(fit(method, values, routes, sized, maps).columns))
    rows["model"] = "linear" if method == "correlation" else question.model
    rows["verdict"] = rows["verdict"].str.replace("the column", words.response(question.tested.column))
    if not design.kept:
        rows["verdict"] = "too few subjects: none has all that the question needs"
    rows["family"] = rows["family"].mask(rows["feature"].isin(question.primary), PRIMARY)
    rows = _explained(rows, design, question)
    if method == "correlation":
        rows["unit"] = "partial correlation"
    if method == "change":
        rows = _with_baseline(rows, features, table, design, values)
    if method == "outcome" and question.model == "logistic":
        for at in np.flatnonzero(rows["verdict"] == TESTED):
            own, strata, sample, _ = with_a_value(features.isel(feature=[at]), design)
            for name, given in (("auc", own), ("baseline_auc", np.empty((len(own), 0)))):
                rows.loc[at, name] = discrimination(given, strata, sample, correction.seed)[0]
    if of_measures and len(set(design.site)) > 1:
        rows = _with_sites(rows, features, design, question)
    return Uncorrected(rows, fits.maxima)


def _holding_at_equal_size(rows: pd.DataFrame, sized: pd.DataFrame) -> pd.DataFrame:
    """The estimates as they are, with the weaker evidence of two models: without size, and with it.

    Neither would do alone. The first takes the tracking's error in a small heart for motion. In the second,
    of two equally large hearts the older is the one that is small for its age, and has a shape of its own.
    """
    moves = (
        rows["unit"].isin(FREE_OF_SIZE) & rows["feature"].str.startswith("lv_") & (rows["verdict"] == TESTED)
    )
    agree = rows["t"] * sized["t"] > 0
    rows.loc[moves, "t"] = np.sign(rows["t"]) * np.minimum(rows["t"].abs(), sized["t"].abs()) * agree
    rows.loc[moves, "p"] = np.maximum(rows["p"], sized["p"]).where(agree, 1)
    # Measures are corrected by the first model's shuffles, so the second's p-values need Holm's as well.
    rows["few"] |= moves & (rows["kind"] == "measure")
    unknown = moves & (sized["verdict"] != TESTED)
    rows.loc[unknown, ["estimate", "low", "high", "p", "t"]] = np.nan
    rows.loc[unknown, "verdict"] = (
        "the column cannot be told apart from heart size, on which tracking depends"
    )
    return rows


def _without_rounding(values: FloatArray, among: BoolArray) -> FloatArray:
    """A strain that differs between subjects only in its last digits is the same in all, and gets no test."""
    most, least = (extreme.reduce(values, initial=np.nan) for extreme in (np.fmax, np.fmin))
    return np.where(among & (most - least < _ROUNDING) & np.isfinite(values), most, values)


def _explained(rows: pd.DataFrame, design: ModelDesign, question: Question) -> pd.DataFrame:
    """With what each test is adjusted for, and a note on whoever does not count in full."""

    def adjustment(routes: float) -> str:
        strata = ["site"] if len(set(design.site)) > 1 else []
        strata += ["route of measurement"] if routes > 1 else []
        parts = [("adjusted for", [] if question.model == "paired" else strata + design.adjusted_for)]
        if question.model == "cox":
            parts = [("stratified by", strata), ("adjusted for", design.adjusted_for)]
        said = [f"{how} {words.listed(map(words.response, names))}" for how, names in parts if names]
        return ", ".join(said) or "with no adjustment"

    def note(n: float, informative: float, strays: float, offset: float) -> str:
        notes = list(design.notes)
        if n and (lacking := design.kept - int(n)) > _MOST_WITHOUT_A_VALUE * design.kept:
            notes.append(f"{lacking:,} of {design.kept:,} subjects have {NO_VALUE}")
        if informative < n:
            notes.append(
                f"{subjects_who(int(n - informative), 'have')} no weight, for want of anyone to compare with "
                "at the same site, by the same route and in the same categories"
            )
        if offset > 0:
            notes.append(
                f"{offset:,.0f} subjects have little weight, as the offset of their route is unknown"
            )
        if strays > offset:
            notes.append(f"{subjects_who(int(strays - offset), 'are')} {AS_THE_OTHERS}")
        return "; ".join(notes)

    counts = rows.reindex(columns=["n", "n_informative", "strays", "offset_strays", "routes"])
    distinct = counts.drop_duplicates()
    distinct = distinct.assign(
        note=[note(*each) for *each, _ in distinct.itertuples(index=False)],
        adjustment=[adjustment(routes) for routes in distinct["routes"]],
    )
    return rows.assign(**counts.merge(distinct, how="left")[["note", "adjustment"]])


def _with_baseline(
    rows: pd.DataFrame, features: Features, table: pd.DataFrame, design: ModelDesign, changes: FloatArray
) -> pd.DataFrame:
    """With the means at both visits, on the footing of the means of groups."""
    before, groups = [], pd.factorize(table["group"])[0]
    for values, routes, change in zip(
        features["value"].values.T, _routes(features).T, changes.T, strict=True
    ):
        level, known = values.copy(), np.isfinite(values) & table[COUNTED].to_numpy()
        level[known] = without_route_offsets(values[known], routes[known], groups[known])
        before.append(pd.Series(level[design.first][np.isfinite(change)]).mean())
    return rows.assign(mean_reference=before, mean=rows.get("mean", np.nan) + np.array(before))


def _with_sites(
    rows: pd.DataFrame, features: Features, design: ModelDesign, question: Question
) -> pd.DataFrame:
    """With a row for each measure at each site alone, and the test of their difference."""
    first = np.flatnonzero(~rows.duplicated("feature") & (rows["n"] > 0))
    labels = rows.loc[first, [*_LABELS, *question.key, "model", "map"]].assign(note="", adjustment="")
    by_site = []
    for site in sorted(set(design.site)):
        here = design.at(site)
        fits = fit(question.method, *_values(features.isel(feature=first), here, question), here.sample)
        found = labels.assign(**fits.columns, site=site or "(no site)")
        if question.method == "outcome":
            found = _per_sd_of_the_study(found, rows["sd"], question.model != "linear")
        by_site.append(found.drop(columns=["mean"] if question.method == "change" else [], errors="ignore"))
    names = ["estimate" if question.model in ("linear", "paired") else "logarithm", "error", "freedom"]
    numbers = np.stack([each[names].to_numpy(float) for each in by_site], axis=-1)
    rows.loc[first, "heterogeneity_p"] = [heterogeneity_p(*each) for each in numbers]
    rows.loc[rows["verdict"] != TESTED, "heterogeneity_p"] = np.nan
    return pd.concat([rows, *by_site], ignore_index=True)


def _per_sd_of_the_study(site: pd.DataFrame, sd: pd.Series, is_ratio: bool) -> pd.DataFrame:
    """A site's own SD would give its estimate another unit."""
    factor, names = (sd / site.get("sd", np.nan))[site.index], ["estimate", "low", "high"]
    site[names] = site[names].pow(factor, axis=0) if is_ratio else site[names].mul(factor, axis=0)
    return site.assign(logarithm=site["logarithm"] * factor, error=site["error"] * factor, sd=sd)
