"""The stage `age`: one model of motion against age for each group."""

from myocohort.stages.age.fitting import fit_groups
from myocohort.stages.age.headline import headline
from myocohort.stages.age.roster import ANALYSIS, Roster, recipe_of
from myocohort.stages.engine import Engine
from myocohort.stages.stage import CohortStage, Findings, LeftOut, Run, Work
from myocohort.store.variables.age import AGE
from myocohort.store.variables.motion import MOTION
from myocohort.store.writing import GroupWriter


def plan(run: Run) -> Work | LeftOut | None:
    roster = Roster.of(run)
    if roster is None:
        return None
    if not roster.groups:
        return LeftOut(ANALYSIS, " ".join(entry.reason for entry in roster.left_out))
    settings = run.study.settings
    recipe = recipe_of(settings)
    keys = roster.keys(recipe)
    # What `predict` needs to treat new subjects as these were.
    trained_with = {
        "variant": recipe.variant,
        "harmonise": recipe.harmonise,
        "by_group": any(name == members[0].group for name, members in roster.groups.items()),
        "covariate_columns": roster.covariates,
        "motion_settings": settings.motion.model_dump(mode="json"),
        "cine_settings": settings.cine.model_dump(mode="json"),
    }

    def compute(engine: Engine, writer: GroupWriter) -> Findings:
        results, left_out = fit_groups(engine, writer.store, roster, recipe, keys)
        writer.write(results.assign_attrs(trained_with))
        return Findings(left_out=left_out)

    inputs = {
        "motion": run.fingerprints[MOTION.name],
        "subjects or [age]": keys,
        "left out": roster.left_out,
        "settings": trained_with,
    }
    return Work(inputs, compute, set(keys.values()))


STAGE = CohortStage(AGE, ANALYSIS, (MOTION.name,), plan, headline=headline)
