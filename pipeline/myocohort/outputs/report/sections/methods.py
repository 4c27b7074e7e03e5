"""A methods paragraph with the settings that were used, and what made the results."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from myocohort.outputs import words
from myocohort.outputs.report.age_models import models_of
from myocohort.outputs.report.blocks import Block, Section, Table, Text
from myocohort.outputs.report.sections.differences import adjustment
from myocohort.outputs.results import Results

_REFERENCES = {
    "di_folco": "Di Folco M, Bernardino G, Clarysse P, Duchateau N. High-dimensional multimodal uncertainty "
    "estimation by manifold alignment: application to 3D right ventricular strain computations. "
    "arXiv:2501.12178.",
    "haddad": "Haddad F, Hunt SA, Rosenthal DN, Murphy DJ. Right ventricular function in cardiovascular "
    "disease, part I. Circulation 2008;117:1436-48.",
    "mcleod": "McLeod K, Tøndel K, Calvet L, Sermesant M, Pennec X. Cardiac motion evolution model for "
    "analysis of functional changes using tensor decomposition and cross-sectional data. IEEE Trans Biomed "
    "Eng 2018;65:2769-80.",
    "cerqueira": "Cerqueira MD, Weissman NJ, Dilsizian V, et al. Standardized myocardial segmentation and "
    "nomenclature for tomographic imaging of the heart. Circulation 2002;105:539-42.",
    "bro": "Bro R. Multiway calibration. Multilinear PLS. J Chemometrics 1996;10:47-61.",
    "combat": "Johnson WE, Li C, Rabinovic A. Adjusting batch effects in microarray expression data using "
    "empirical Bayes methods. Biostatistics 2007;8:118-27.",
    "westfall": "Westfall PH, Young SS. Resampling-based multiple testing. Wiley, 1993.",
    "bland": "Bland JM, Altman DG. Statistical methods for assessing agreement between two methods of "
    "clinical measurement. Lancet 1986;1:307-10.",
    "shrout": "Shrout PE, Fleiss JL. Intraclass correlations: uses in assessing rater reliability. Psychol "
    "Bull 1979;86:420-8.",
}
_VARIANTS = {
    "unfolded": "partial least squares on the unfolded parameters",
    "tensor": "N-way partial least squares",
    "quadratic": "N-way partial least squares with quadratic terms",
    "trigonometric": "N-way partial least squares with sine and cosine terms",
    "quadratic_trigonometric": "N-way partial least squares with quadratic, sine and cosine terms",
}
_SETTINGS_OF = {
    "strain": "rv",
    "uncertainty": "uncertainty",
    "motion": "motion",
    "cine": "cine",
    "age": "age",
    "groups": "groups",
}
_LONGEST_SETTING = 120


class _Citations:
    """Numbers the references in the order in which they are first cited."""

    def __init__(self) -> None:
        self.cited: list[str] = []

    def __call__(self, *keys: str) -> str:
        self.cited += [key for key in keys if key not in self.cited]
        return f"[{', '.join(str(self.cited.index(key) + 1) for key in keys)}]"


def section(results: Results) -> Section:
    cite = _Citations()
    subjects = "Simulated data" if results.simulated == len(results.table) else "Data"
    version = results.record["versions"]["myocohort"]
    sentences = [
        f"{subjects} were analysed with myocohort {version} (random seed {results.settings['seed']})."
    ]
    for name, describe in (
        ("rv", _rv),
        ("uncertainty", _uncertainty),
        ("motion", _motion),
        ("age", _age),
        ("groups", _groups),
        ("quality", _quality),
    ):
        sentences += describe(results, cite) if results.get(name) else ()
    blocks: list[Block] = [
        Text("For a manuscript, with the settings that this study used."),
        Text(" ".join(sentences), "quotation"),
    ]
    rows = [[f"{number}.", _REFERENCES[key]] for number, key in enumerate(cite.cited, 1)]
    blocks.append(Table("references", "References", [], rows, text_columns=2))
    return Section("methods", "Methods", blocks)


def provenance(results: Results, fingerprint: str) -> Section:
    record = results.record
    rows = [
        ["Run", f"Started {record['started'].replace('T', ' ')}, on the {record['backend']} backend"],
        ["Fingerprint of the results", fingerprint],
        ["Software", ", ".join(f"{name} {version}" for name, version in record["versions"].items())],
        ["Seed", str(results.settings["seed"])],
    ]
    used = [table for table, group in _SETTINGS_OF.items() if results.get(group)]
    for table in [*used, *["sweep"] * any(results.settings["sweep"].values())]:
        settings = results.settings[table].items()
        rows.append(
            [
                f"[{table}]",
                ", ".join(
                    f"{key} = {_setting(value)}" for key, value in settings if value not in (None, [], {})
                ),
            ]
        )
    return Section(
        "provenance",
        "Provenance",
        [Table("provenance-table", "What made these results", [], rows, text_columns=2)],
    )


def _setting(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_SETTING else f"{text[:_LONGEST_SETTING]}..."


def _rv(results: Results, cite: _Citations) -> Iterator[str]:
    rv = results["rv"]
    yield (
        f"Right-ventricular strain was computed on tracked surfaces of {len(rv('point')):,} points, "
        "relative to end-diastole, as Green-Lagrange and as engineering strain. End-diastole and "
        "end-systole were the frames of largest and smallest volume, unless stated for a subject. The "
        f"longitudinal direction was defined in {len(rv('definition'))} ways "
        f"({words.listed(map(words.spaced, rv.labels('definition')))}) {cite('di_folco')}."
    )
    own = rv("zone_source").item() == "user"
    zones = "defined for this study" if own else f"constructed after Haddad et al. {cite('haddad')}"
    yield f"Regional values are area-weighted means over {len(rv('zone'))} zones, {zones}."
    if results.get("rv_harmonised"):
        yield f"For the comparison of groups, strain was harmonised across sites by ComBat {cite('combat')}."


def _uncertainty(results: Results, cite: _Citations) -> Iterator[str]:
    group = results["uncertainty"]
    if "eigenvalue" not in group:
        return
    used, dims = group.attrs, np.isfinite(group("eigenvalue")).sum(axis=1)
    links = (
        f"{used['correspondences']} correspondences per subject"
        if used["correspondences"]
        else "dense correspondences"
    )
    yield (
        f"The uncertainty of strain was estimated by manifold alignment {cite('di_folco')}, following the "
        f"authors' released program (k = {used['neighbours']} neighbours, {links}, μ = {used['mu']:g}, up "
        f"to {dims.max()} latent dimensions, {used['draws']} draws), and is reported beside the direct "
        "standard deviation between the maps."
    )


def _motion(results: Results, cite: _Citations) -> Iterator[str]:
    motion, used = results["motion"], results.settings["motion"]
    routes = set(motion("route")[motion("in_mean")].tolist())
    yield (
        f"Left-ventricular motion was described by a polyaffine model {cite('mcleod')} over the 17 AHA "
        f"segments {cite('cerqueira')}, from which strain was derived."
    )
    if meshes := [words.ROUTES[route] for route in ("wall", "endocardium") if route in routes]:
        wall = f"; weight of the wall's incompressibility {used['alpha']:g}" * ("wall" in routes)
        yield (
            f"It was fitted to tracked {words.listed(meshes)} (weight of smoothness between segments "
            f"{used['beta']:g}{wall})."
        )
    if "cine" in routes:
        yield (
            "It was estimated from cine MRI, labelled at end-diastole, by log-domain demons projected "
            "onto the model."
        )
    if len(routes) > 1:
        yield (
            "Each of these routes of measurement was described apart, and treated in the models as a site "
            "of its own."
        )


def _age(results: Results, cite: _Citations) -> Iterator[str]:
    age, used, models = results["age"], results.settings["age"], models_of(results)
    responses = words.listed(map(words.response, age.labels("response")))
    covariates = words.listed(map(words.response, age.attrs["covariate_columns"]))
    sites = any(model.has_sites for model in models)
    yield (
        f"The motion, resampled to {len(age('time'))} phases with peak contraction aligned, was regressed "
        f"against {responses} by {_VARIANTS[used['variant']]} {cite('bro', 'mcleod')}"
        + ", in each group separately" * bool(age.attrs["by_group"])
        + ", with each affine parameter scaled by its standard deviation" * used["scale"]
        + f", adjusting for {covariates}" * bool(covariates)
        + "."
    )
    if sites and used["harmonise"]:
        yield f"Sites were harmonised by ComBat {cite('combat')}, learnt within each training fold."
    elif sites:
        yield "Sites were pooled without harmonisation."
    rules = {
        "cross-validation": "was the fewest within one standard error of the best in "
        f"{used['inner_folds']}-fold cross-validation",
        "variance": "was the fewest that explained 98 % of the training variance",
    }
    most = f" (at most {len(age('component'))})" * (used["components"] in rules)
    fixed = " or ".join(dict.fromkeys(str(model("components")) for model in models))
    yield f"The number of components {rules.get(used['components'], f'was fixed at {fixed}')}{most}."
    loops = dict.fromkeys(
        "leave-one-out" if m("folds") == m("subjects") else f"{m('folds')}-fold" for m in models
    )
    baselines = dict.fromkeys(model.baseline for model in models)
    yield (
        f"The root mean square error comes from an outer {' or '.join(loops)} cross-validation that "
        f"repeated every step, and was compared with that of predicting {' or '.join(baselines)}. P-values "
        f"are from {used['permutations']:,} permutations and 95 % intervals from {used['bootstraps']:,} "
        f"bootstrap resamples{', both within sites' * sites}."
    )


def _groups(results: Results, cite: _Citations) -> Iterator[str]:
    group = results["groups"]
    verdicts = [group(str(name)) for name in group.dataset if str(name).endswith("_verdict")]
    if any((each == "tested").any() for each in verdicts):
        yield (
            f"Groups were compared with the reference group ({group.attrs['reference']}) at end-systole by "
            f"linear models, {adjustment(group)}, with heteroscedasticity-consistent (HC2) standard errors "
            "and Hedges' g as the effect size. P-values were corrected for all comparisons together by the "
            f"maximum statistic {cite('westfall')}, over {group.attrs['permutations']:,} permutations and "
            "as many random changes of sign, whichever gave the larger, with significance at "
            f"{group.attrs['alpha']:g}."
        )


def _quality(results: Results, cite: _Citations) -> Iterator[str]:
    quality = results["quality"]
    if "bias" in quality and np.isfinite(quality("bias")).any():
        yield (
            f"Agreement between readings is given as 95 % limits of agreement {cite('bland')} and as the "
            f"intraclass correlation ICC(2,1) {cite('shrout')}."
        )
