"""The exported z-scores."""

from collections.abc import Iterator

from myocohort.outputs.export.tables import per_subject
from myocohort.outputs.results import Results
from myocohort.outputs.tidy import Tidy

_AGAINST = "against the reference group, which for its own members is taken without them"


def tables(results: Results) -> Iterator[tuple[str, Tidy]]:
    norms = results["norms"]
    table = per_subject(results, f"Each measure {_AGAINST}", norms, "measure")
    table.add_all(norms)
    yield "z_scores", table.measured("z")
    for side, region in (("rv", "zone"), ("lv", "segment")):
        if f"{region}_z" in norms:
            table = per_subject(results, f"Each {region}'s strain {_AGAINST}", norms, region)
            names = {f"{strain}_z": strain for strain in norms.labels(f"{side}_strain")}
            for name, strain in names.items():
                table.add(norms, f"{region}_z", name, **{f"{side}_strain": strain})
            table.add_each(norms, region + "_{}", "p_value", "abnormal")
            yield f"{side}_{region}_z_scores", table.measured(*names)
