"""A stage reads only its arguments, and runs as soon as they are there."""

import threading
from typing import Annotated

import pytest
import xarray as xr

from myocohort.analyses.catalogue import all_stages
from myocohort.inputs.study import Settings, Study
from myocohort.inputs.subject import Subject
from myocohort.stages.arguments import Derived, Subjects
from myocohort.stages.dataflow import Dataflow, Turns
from myocohort.stages.declaring import stage
from myocohort.stages.stage import CohortStage, LeftOut, Run
from myocohort.stages.step import StageOutput, digests
from myocohort.store.declaration import Group


def study_of(*subjects):
    return Study("", "", Settings(subjects="unused"), subjects)


def graph(**needs):
    return [CohortStage(Group(name, "", ()), "", tuple(each), None) for name, each in needs.items()]


def ages(subjects: Subjects):
    return [each.age for each in subjects]


def test_a_stage_is_fingerprinted_by_just_its_arguments():
    @stage(writes=Group("old", "", ()), analysis="", version=1)
    def old(ages: Annotated[list, Derived(ages)], measures: xr.Dataset): ...

    def inputs(measures="a", **cells):
        return digests(
            old.plan(Run(study_of(Subject("s", **cells)), fingerprints={"measures": measures})).inputs
        )

    assert old.needs == ("measures",)
    assert old.plan(Run(study_of())) is None
    assert inputs(age=50) == inputs(age=50, site="elsewhere")
    assert inputs(age=50) != inputs(age=51)
    assert inputs(age=50) != inputs("b", age=50)


def test_no_stage_takes_the_whole_study_and_all_that_stages_name_exists():
    def broad(study: Study): ...

    with pytest.raises(TypeError, match="whole"):
        stage(writes=Group("broad", "", ()), analysis="", version=1)(broad)
    assert {name for each in all_stages() for name in each.needs} <= {each.name for each in all_stages()}


def test_a_stage_does_not_wait_for_one_that_it_does_not_need_and_sees_nothing_of_it():
    stages = graph(slow=[], first=[], second=["first"], last=["slow", "second"])
    flow, turns, second_ran, seen = Dataflow(study_of(), stages), Turns(), threading.Event(), {}

    def visit(stage, run):
        if stage.name == "slow":
            with turns.passed_on():
                assert second_ran.wait(60)
        elif stage.name == "second":
            second_ran.set()
        seen[stage.name] = [each.analysis for each in run.left_out]
        return StageOutput(left_out=[LeftOut(stage.name, "")])

    flow.at_once(stages, visit, turns, second_ran.set)
    assert seen == {"slow": [], "first": [], "second": ["first"], "last": ["slow", "first", "second"]}


def test_the_longest_chain_goes_first_and_then_the_stage_that_more_wait_for():
    stages = graph(narrow=[], wide=[], deep=[], a=["narrow", "wide"], b=["wide", "deep"], c=["wide"], d=["e"])
    stages.insert(3, *graph(e=["deep"]))
    priority = Dataflow(study_of(), stages).priority
    assert priority["deep"] > priority["wide"] > priority["narrow"] == priority["e"] > priority["a"]
