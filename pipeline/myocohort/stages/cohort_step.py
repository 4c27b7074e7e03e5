"""Making a stage's group again only if what it is made from has changed."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict

from myocohort.fingerprint import fingerprint
from myocohort.stages.engine import Engine
from myocohort.stages.stage import CannotCompute, CohortStage, LeftOut, Run, SetAside, Stage, StageNotes
from myocohort.stages.step import StageOutput, Step, difference, digests
from myocohort.store import groups
from myocohort.store.writing import GroupWriter


def plan(
    stage: CohortStage,
    run: Run,
    engine: Engine,
    aside: Callable[[], AbstractContextManager[None]] = nullcontext,
) -> Step:
    """`aside` lets other stages go on while this one waits for the disk."""
    store = run.study.store
    try:
        work, left_out = stage.plan(run), []
    except CannotCompute as reason:
        work, left_out = None, [LeftOut(stage.analysis, str(reason))]
    if work is None:
        why = left_out[0].reason if left_out else ""
        return Step(
            False, 0, why, lambda _: groups.remove(store, stage.name), lambda: StageOutput(left_out=left_out)
        )

    parts, before = digests(work.inputs), groups.attributes(store, stage.name)
    unchanged = before.get("inputs") == parts
    current = unchanged and groups.is_intact(store, stage.name)

    def carry_out(check_claim: Callable[[], None]) -> None:
        if current:
            if not groups.is_complete(store, stage.name):
                groups.annotate(store, stage.name, complete=True)
            return
        intact = not unchanged and "chunks" in before and groups.is_intact(store, stage.name)
        writer = GroupWriter.begin(store, stage.group, intact=intact)
        try:
            notes = work.compute(engine, writer) or StageNotes()
        except CannotCompute as reason:
            groups.remove(store, stage.name)
            left_out.append(LeftOut(stage.analysis, str(reason)))
            return
        with aside():
            writer.flush()
        inventory, etags = groups.inventory(store, stage.name), groups.etags(store, stage.name)
        check_claim()
        record: dict[str, object] = {
            "inputs": parts,
            "fingerprint": fingerprint(parts),
            "findings": asdict(notes) | {"cached": sorted(notes.cached)},
        }
        record |= {"etags": etags} if etags else {}
        groups.annotate(store, stage.name, complete=True, attempt=None, inventory=inventory, **record)

    def output() -> StageOutput:
        return StageOutput(left_out=left_out) if left_out else _stored_output(store, stage.name)

    why = "its files are damaged" if unchanged else difference(before.get("inputs"), parts)
    return Step(True, int(not current), "" if current else why, carry_out, output)


def _stored_output(store: str, name: str) -> StageOutput:
    """What a group recorded when it was finished."""
    record = groups.attributes(store, name)
    notes = record["findings"]
    return StageOutput(
        fingerprint=record["fingerprint"],
        set_aside=[SetAside(**entry) for entry in notes["set_aside"]],
        left_out=[LeftOut(**entry) for entry in notes["left_out"]],
        objects=notes.get("cached", []),
    )


def mark_stale(store: str, stages: Iterable[Stage]) -> None:
    """Mark groups unfinished until they have been compared with the changed study. They keep their data and
    their fingerprint, so those that turn out not to be affected are confirmed again at no cost."""
    for stage in stages:
        if isinstance(stage, CohortStage) and groups.is_complete(store, stage.name):
            groups.annotate(store, stage.name, complete=False)
