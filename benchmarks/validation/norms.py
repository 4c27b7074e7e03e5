"""Z-scores and abnormal regions, on simulated hearts.

One cohort is measured. References are drawn from its controls, and everyone else is held out.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from myocohort.analyses.catalogue import leading_to
from myocohort.analyses.norms.adjustment import Person, Terms, people_of
from myocohort.analyses.norms.quantities import ScoredQuantity, open_sources, quantities
from myocohort.analyses.norms.reference import Reference, norms_of
from myocohort.analyses.norms.scores import limit_for, scores
from myocohort.analyses.study_file import load_study
from myocohort.simulate.design import Design
from myocohort.simulate.files import write_cohort
from myocohort_services.backends.interface import Choice
from myocohort_services.coordinator.run_stages import run_stages

DESIGN = Design(subjects=720, frames=12, epicardium=False, second_vendor=True)
PATIENTS = 60


def measured(folder):
    write_cohort(folder, DESIGN)
    table = pd.read_csv(folder / "subjects.csv")
    kept = table.drop(table.index[table["group"] == "patient"][PATIENTS:])
    kept.to_csv(folder / "subjects.csv", index=False)
    study = load_study(str(folder / "study.toml"))
    run_stages(study, leading_to(["measures"]), Choice("serial"))
    return study


def trial(sources, compared, people, members, controls, patients):
    terms = Terms.of([each for each, member in zip(people, members, strict=True) if member])
    matrix = terms.matrix(people)
    reference = Reference.of(terms, [norms_of(compared, matrix, members)])
    found = scores({each.name: reference.expect(each, matrix, members) for each in compared}, sources)
    p_values = np.hstack([found["zone_p_value"], found["segment_p_value"]])
    abnormal = p_values < limit_for(np.fmin.reduce(p_values[members], axis=1))
    z = found["z"][controls][:, np.isfinite(found["z"]).any(axis=0)]
    zones = sources["rv"]["zone"].values.tolist()
    return (
        (np.abs(z) > 1.96).mean(),
        abnormal[controls].any(axis=1).mean(),
        abnormal[patients, : len(zones)].any(axis=1).mean(),
    )


def references():
    with TemporaryDirectory() as folder:
        yield from held_out(measured(Path(folder)))


def held_out(study):
    random = np.random.default_rng(0)
    sources = open_sources(study.store)
    compared = [each for each in quantities(sources).values() if not each.name.endswith("/curve")]
    people, ill = (
        people_of(study.subjects, sources),
        np.array([each.group == "patient" for each in study.subjects]),
    )
    site = np.array([each.site for each in study.subjects])
    yield "reference", "draws", "measures outside", "controls with a region", "patients with an RV zone"
    for label, size, pool, judged, trials in (
        ("20 controls", 20, ~ill, True, 12),
        ("50 controls", 50, ~ill, True, 5),
        ("200 controls", 200, ~ill, True, 5),
        ("200, for the first site", 200, ~ill & (site != "site-1"), site == "site-1", 2),
        ("200, for the middle site", 200, ~ill & (site != "site-2"), site == "site-2", 2),
        ("200, for a new site and vendor", 200, ~ill & (site != "site-3"), site == "site-3", 2),
    ):
        found = []
        for _ in range(trials):
            members = np.isin(np.arange(len(ill)), random.choice(np.flatnonzero(pool), size, replace=False))
            found.append(trial(sources, compared, people, members, ~ill & ~members & judged, ill & judged))
        outside, alarms, detected = 100 * np.array(found).T
        worst = (outside, outside.max()), (alarms, alarms.max()), (detected, detected.min())
        yield label, trials, *(f"{shares.mean():.1f} ({extreme:.1f})" for shares, extreme in worst)


def new_sites(references=1000, subjects=60, patients=50):
    """Normal values, to which each site adds a bias of its own. Each patient is from another new site."""
    random, spreads = np.random.default_rng(0), (0, 0.25, 0.5, 1)
    yield "sites in the reference", *(f"SD of the bias {spread}" for spread in spreads)
    for sites in (1, 2, 3, 5, 10):
        site = np.r_[np.arange(subjects) % sites, [sites] * patients]
        people = [Person((random.uniform(20, 80), np.nan), "", str(each), "") for each in site]
        terms, members = Terms.of(people[:subjects]), site < sites
        matrix, route, covered = terms.matrix(people), np.full(len(site), "meshes", object), []
        for spread in np.repeat(spreads, references):
            bias = np.r_[random.normal(size=sites)[site[members]], random.normal(size=patients)]
            quantity = ScoredQuantity("lv_ef", random.normal(size=len(site)) + spread * bias, route)
            reference = Reference.of(terms, [norms_of([quantity], matrix, members)])
            low, high = reference.expect(quantity, matrix, members).prediction.range()
            covered.append(((low < quantity.features) & (quantity.features < high))[~members].mean())
        yield sites, *(f"{100 * each:.1f}" for each in np.reshape(covered, (len(spreads), -1)).mean(axis=1))
