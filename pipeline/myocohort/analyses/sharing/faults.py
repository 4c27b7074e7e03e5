"""Why the shares that a study file names cannot be used together."""

from collections.abc import Iterator

from myocohort.analyses.lv.settings import MotionSettings
from myocohort.analyses.quality.variables import TRACKING_FIGURES
from myocohort.analyses.rv.pooled import named_template, require_same_zones, template_of
from myocohort.analyses.sharing.variables import SHARED, layout_of, words_of
from myocohort.errors import InputError, about
from myocohort.inputs.limits import MOST_FRAMES
from myocohort.inputs.share.file import Share, unusable
from myocohort.inputs.share.manifest import Part
from myocohort.inputs.study import Study
from myocohort.store.migration.released import shared_variables


def faults(study: Study) -> Iterator[InputError]:
    try:
        _require_fitting_templates(study)
    except InputError as fault:
        yield fault
    penalties = study.settings.of(MotionSettings)
    for share in study.pool:
        if odd := [part for part in share.manifest.layouts if not _is_as_declared(share, part)]:
            yield unusable(share.location, f"its `{odd[0]}` has other variables than this release's")
        for name, theirs in share.manifest.settings.get("motion", {}).items():
            if theirs != (ours := getattr(penalties, name)):
                yield InputError(
                    f"{share.name} was fitted with [motion] {name} = {theirs}, but this study has {ours}.",
                    "That changes each subject's motion. Give every site and this study file the same value.",
                    "settings differ",
                )


def _require_fitting_templates(study: Study) -> None:
    first = template_of(named) if (named := named_template(study)) else None
    for share in study.pool:
        if share.manifest.template:
            with about(share.location):
                own = template_of(share.manifest.template)
                require_same_zones(own, first := first or own)


def _is_as_declared(share: Share, part: Part) -> bool:
    from myocohort.motion.model import AFFINE_NAMES
    from myocohort.motion.segments import REGIONS
    from myocohort.motion.timing import TIMES
    from myocohort.strain.directions import DEFINITIONS
    from myocohort.strain.measures import MEASURES
    from myocohort.strain.regions import PHASES, WHOLES

    layout, template = share.manifest.layouts[part], share.manifest.template
    curves = [layout[each.name][1] for each in SHARED[part] if "frame" in each.dims and each.name in layout]
    sizes = {"frame": min(curves[0][-1], MOST_FRAMES) if curves and curves[0] else 0}
    sizes |= {"affine": len(AFFINE_NAMES), "region": REGIONS, "time": TIMES}
    sizes |= {"ventricle": 2, "tracking_figure": len(TRACKING_FIGURES)}
    if part == "rv" and template:
        sizes |= {"definition": len(DEFINITIONS), "measure": len(MEASURES), "phase": len(PHASES)}
        sizes |= {"region": len(WHOLES) + len(template.zone), "point": len(template.point_zone)}
    words = {frozenset(row.results[part]) for row in share.manifest.subjects if part in row.results}
    declared, texts = layout_of(part, sizes), set(words_of(part))
    if (held := shared_variables(share.manifest, part)) is not None:
        declared = {name: declared[name] for name in held if name in declared}
        layout, texts = {name: layout[name] for name in declared if name in layout}, texts.intersection(held)
    return layout == declared and words <= {frozenset(texts)}
