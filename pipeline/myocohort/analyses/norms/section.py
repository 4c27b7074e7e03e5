"""How many of the study's own subjects stand out from the reference group."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from myocohort.analyses.norms.reference import FEWEST_SUBJECTS
from myocohort.arrays import BoolArray
from myocohort.measures.registry import MEASURES
from myocohort.motion.segments import SEGMENT_NAMES
from myocohort.outputs import words
from myocohort.outputs.blocks import Block, Section, Table, Text
from myocohort.outputs.results import Members, Results
from myocohort.outputs.stored import Stored


def region_names(zones: list[str], segments: list[int]) -> list[str]:
    return [f"RV {words.spaced(name)}" for name in zones] + [f"LV {SEGMENT_NAMES[at - 1]}" for at in segments]


def abnormal_regions(results: Results) -> tuple[list[str], BoolArray, list[Members]]:
    """The regions, whose are abnormal (subject, region), and the groups of those who could be judged."""
    norms = results["norms"]
    kinds = [kind for kind in ("zone", "segment") if f"{kind}_abnormal" in norms]
    if not kinds:
        return [], np.zeros((0, 0), bool), []
    abnormal, p_values = (
        np.hstack([norms(f"{kind}_{name}") for kind in kinds]) for name in ("abnormal", "p_value")
    )
    judged = np.isfinite(p_values).any(axis=1) & results.counted
    return region_names(norms.labels("zone"), norms.labels("segment")), abnormal, results.by_group(judged)


def findings(results: Results) -> Iterator[Text]:
    regions, abnormal, groups = abnormal_regions(results)
    reference = results["norms"].attrs["reference"]
    if len(groups) < 2:
        return
    parts = []
    for group in sorted(groups, key=lambda each: each.name == reference):
        own = abnormal[group.rows]
        counts = own.sum(axis=0)
        commonest = [
            regions[at] for at in np.argsort(-counts, kind="stable")[:2] if 2 * counts[at] > counts.max()
        ]
        is_common = 2 * own.any(axis=1).sum() >= len(own) and group.name != reference
        where = f" (most often the {words.listed(commonest)})" if is_common else ""
        parts.append(f"{own.any(axis=1).sum():,} of {len(own):,} in the {group.name} group{where}")
    yield Text(f"Subjects with abnormal strain in some region: {'; '.join(parts)}.")


def unscored(measures: Sequence[str]) -> Iterator[str]:
    if labels := [MEASURES[name].label for name in measures]:
        yield (
            f"There is no reference range for {words.some_of(labels, 4)}. "
            f"It takes {FEWEST_SUBJECTS} subjects of the reference who were measured by one route, and in "
            "cine MRI with the same contours and views."
        )


def section(results: Results) -> Section | None:
    regions, abnormal, groups = abnormal_regions(results)
    norms, measures = results["norms"], results["measures"]
    scored = norms("measure")[np.isfinite(norms("z")).any(axis=0)] if "z" in norms else []
    lacking = [n for n in MEASURES if n in measures and n not in scored and np.isfinite(measures(n)).any()]
    cautions: list[Block] = [Text(each, "caution") for each in unscored(lacking)]
    if not groups:
        return Section("norms", "Single subjects", cautions) if cautions else None
    rows = [
        [name, *(f"{column[group.rows].sum():,}" for group in groups)]
        for name, column in [("Any region", abnormal.sum(axis=1) > 0), *zip(regions, abnormal.T, strict=True)]
        if column.any() or name == "Any region"
    ]
    note = (
        f"Each subject is compared with {reference_in_words(results['norms'])}, without itself. About one in "
        "twenty of the reference may have an abnormal region by chance. The exported table `z_scores` has "
        "every measure."
    )
    header = ["Region", *(each.label for each in groups)]
    table = Table("norms-regions", "Subjects with an abnormal region", header, rows, note)
    return Section("norms", "Single subjects", [table, *cautions])


def reference_in_words(norms: Stored) -> str:
    name = norms.attrs["reference"]
    return f"{f'the group {name}' if name else 'the whole cohort'} (n = {norms('in_reference').sum():,})"


def methods(results: Results, _: Callable[..., str]) -> Iterator[str]:
    if "z" in results["norms"]:
        yield (
            f"Single subjects were scored against {reference_in_words(results['norms'])} by the predictive "
            "distribution of a linear model in age, sex, body surface area and site, where these were known. "
            "Regions were called abnormal after Bonferroni's correction, and only under every definition of "
            "strain."
        )
