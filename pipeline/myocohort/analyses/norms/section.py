"""How many of the study's own subjects stand out from the reference group."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from myocohort.analyses.norms.reference import FEWEST_SUBJECTS
from myocohort.analyses.norms.wording import region_names
from myocohort.arrays import BoolArray
from myocohort.measures.registry import MEASURES
from myocohort.outputs import words
from myocohort.outputs.blocks import Block, Section, Table, Text
from myocohort.outputs.results import Members, Results
from myocohort.outputs.stored import Stored


class _Regions:
    """Whose regions are `abnormal` (subject, region), and who was `scored` in any, and `judged`."""

    def __init__(self, results: Results) -> None:
        norms = results["norms"]
        kinds = [kind for kind in ("zone", "segment") if f"{kind}_abnormal" in norms]

        def joined(part: Callable[[str], BoolArray]) -> BoolArray:
            return np.hstack([np.zeros((len(results.table), 0), bool), *map(part, kinds)])

        self.names = region_names(norms.labels("zone"), norms.labels("segment"))
        self.abnormal = joined(lambda kind: norms(f"{kind}_abnormal") == 1)
        self.scored = np.asarray(joined(lambda kind: ~np.isnan(norms(f"{kind}_z")).all(axis=1)).any(axis=1))
        self.judged = np.asarray(joined(lambda kind: np.isfinite(norms(f"{kind}_p_value"))).any(axis=1))
        self.groups = results.by_group(results.counted)

    def unjudged(self, group: Members) -> Iterator[str]:
        if count := (self.scored & ~self.judged)[group.rows].sum():
            yield f"{count:,} measured by another route than the reference"
        if count := (~self.scored)[group.rows].sum():
            yield f"{count:,} without regional strain to compare"

    def count(self, group: Members, where: bool) -> str:
        own, judged = self.abnormal[group.rows], self.judged[group.rows].sum()
        counts, found = own.sum(axis=0), own.any(axis=1).sum()
        remarks = []
        if where and found and 2 * found >= judged:
            commonest = [at for at in np.argsort(-counts, kind="stable")[:2] if 2 * counts[at] > counts.max()]
            remarks.append(f"most often the {words.listed(self.names[at] for at in commonest)}")
        if reasons := list(self.unjudged(group)):
            remarks.append(f"not judged: {words.listed(reasons)}")
        share = f"{found:,} of {judged:,}" if judged else "unknown"
        return f"{share} in the {group.name} group" + (f" ({'; '.join(remarks)})" if remarks else "")


def findings(results: Results) -> Iterator[Text]:
    regions, norms = _Regions(results), results["norms"]
    reference = norms.attrs["reference"]
    if len(regions.groups) > 1 and regions.judged.any():
        groups = sorted(regions.groups, key=lambda each: each.name == reference)
        parts = [regions.count(each, each.name != reference) for each in groups]
        yield Text(f"Subjects with abnormal strain in some region: {'; '.join(parts)}.")
    measures, scored = results["measures"], norms("measure")[np.isfinite(norms("z")).any(axis=0)]
    lacking = [n for n in MEASURES if n in measures and n not in scored and np.isfinite(measures(n)).any()]
    yield from (Text(each, "caution") for each in (*unscored(lacking), *reference_notes(norms)))


def unscored(measures: Sequence[str]) -> Iterator[str]:
    if labels := [MEASURES[name].label for name in measures]:
        yield (
            f"There is no reference range for {words.some_of(labels, 2)}. "
            f"It takes {FEWEST_SUBJECTS} subjects of the reference who were measured by one route, and in "
            "cine MRI with the same contours and views."
        )


def reference_notes(norms: Stored) -> Iterator[str]:
    if notes := norms.attrs["notes"]:
        yield f"Of the reference for z-scores: {'; '.join(notes)}."


def section(results: Results) -> Section | None:
    regions = _Regions(results)
    cautions: list[Block] = [each for each in findings(results) if each.kind == "caution"]
    if not regions.judged.any():
        return Section("norms", "Single subjects", cautions) if cautions else None
    columns = {"Could be judged": regions.judged, "Any region": regions.abnormal.sum(axis=1) > 0}
    columns |= {name: own for name, own in zip(regions.names, regions.abnormal.T, strict=True) if own.any()}
    rows = [
        [
            name,
            *(
                f"{own[each.rows].sum():,}"
                if own is regions.judged or regions.judged[each.rows].any()
                else words.MISSING
                for each in regions.groups
            ),
        ]
        for name, own in columns.items()
    ]
    note = (
        f"Each subject is compared with {reference_in_words(results['norms'])}, without itself. About one in "
        "twenty of the reference may have an abnormal region by chance. The exported table `z_scores` has "
        "every measure."
    )
    for each in regions.groups:
        if reasons := list(regions.unjudged(each)):
            note += f" Not judged in {each.name}: {words.listed(reasons)}."
    header = ["Region", *(each.label for each in regions.groups)]
    table = Table("norms-regions", "Subjects with an abnormal region", header, rows, note)
    return Section("norms", "Single subjects", [table, *cautions])


def reference_in_words(norms: Stored) -> str:
    name = norms.attrs["reference"]
    return f"{f'the group {name}' if name else 'the whole cohort'} (n = {norms('in_reference').sum():,})"


def adjusted_for(norms: Stored) -> list[str]:
    """What differs between the subjects of the reference, and so enters its ranges."""
    ranges = zip(norms.labels("covariate"), norms("covariate_range"), strict=True)
    found = [words.response(name) for name, (low, high) in ranges if low < high]
    for name, prefix in (("sex", "sex="), ("site", "lv_site=")):
        if sum(term.startswith(prefix) for term in norms.labels("term")) > 1:
            found.append(name)
    return found


def methods(results: Results, _: Callable[..., str]) -> Iterator[str]:
    norms = results["norms"]
    model = f"a linear model in {words.listed(terms)}" if (terms := adjusted_for(norms)) else "its mean"
    definitions = (
        ", and in the right ventricle only under every definition of strain" if "zone_z" in norms else ""
    )
    whom = reference_in_words(norms)
    yield f"Single subjects were scored against {whom} by the predictive distribution of {model}."
    if _Regions(results).judged.any():
        yield f"Regions were called abnormal after Bonferroni's correction{definitions}."
