"""A stage after it has been compared with the store, and what it gives once it has been carried out."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from myocohort.fingerprint import fingerprint
from myocohort.stages.stage import LeftOut, SetAside
from myocohort.store.objects import Result


@dataclass(frozen=True)
class StageOutput:
    """A subject stage has `results`, and a cohort stage the `fingerprint` of its finished group.

    `objects` are the keys of all that the stage still needs in the store.
    """

    results: Mapping[str, Result] = field(default_factory=dict)
    fingerprint: str | None = None
    set_aside: Sequence[SetAside] = ()
    left_out: Sequence[LeftOut] = ()
    objects: Collection[str] = ()


@dataclass(frozen=True)
class Step:
    """`to_do` counts subjects, or is 1 for a cohort stage, and `why` gives the reason.

    `carry_out(check_claim)` writes to the store. `output()` follows it, or stands alone if nothing is to do.
    """

    applies: bool
    to_do: int
    why: str
    carry_out: Callable[[Callable[[], None]], None]
    output: Callable[[], StageOutput]

    @property
    def idle_state(self) -> str:
        """What `status` says of a stage that has nothing to do."""
        if self.applies:
            return "up to date"
        return "left out" if self.why else "not called for"


def digests(inputs: Mapping[str, object]) -> dict[str, str]:
    return {name: fingerprint(value) for name, value in inputs.items()}


def difference(before: Mapping[str, str] | None, now: Mapping[str, str]) -> str:
    """Why something has to be computed, given the digests of its inputs when it last was."""
    changed = [name for name in {**(before or {}), **now} if (before or {}).get(name) != now.get(name)]
    return f"changed: {', '.join(changed)}" if before and changed else "not computed yet"
