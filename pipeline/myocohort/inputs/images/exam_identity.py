"""Whether pictures are of one examination, where an anonymiser has left that in doubt."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import astuple, dataclass

_FEWEST_VOID_UIDS = 3


@dataclass(frozen=True)
class Demographics:
    """In years, centimetres and kilograms; None where nothing is stated."""

    age: float | None = None
    sex: str | None = None
    height: float | None = None
    weight: float | None = None


@dataclass(frozen=True)
class Identity:
    """Digests of what a header says of its exam, each None where it says nothing.

    `study` is of the study's UID and `patient` of the patient's ID. `person` has the name and the date of
    birth, and `visit` the date, the time, the accession number and the scanner.
    """

    study: str
    patient: str | None = None
    person: tuple[str | None, ...] = ()
    visit: tuple[str | None, ...] = ()
    demographics: Demographics = Demographics()


def are_one_exam(series: Collection[tuple[Identity, int]]) -> bool:
    """Whether nothing tells these identities apart. Each comes with the number of its series.

    A missing value agrees with any. Several UIDs count for nothing only if no two series share one, as
    when an anonymiser has drawn a new one for each file or series. An anonymiser may also have given two
    patients one identity, so the caller must still look at the pictures' numbers and at their stacks.
    """
    identities = {identity for identity, _ in series}
    if not agree([(each.patient, *each.person, *astuple(each.demographics)) for each in identities]):
        return False
    studies = {each.study for each in identities}
    return len(studies) == 1 or (
        _FEWEST_VOID_UIDS <= len(studies) == len({(identity.study, number) for identity, number in series})
        and agree([each.visit for each in identities])
    )


def agree(rows: Sequence[tuple[object, ...]]) -> bool:
    """Whether no column has two values, other than None."""
    return all(len(set(values) - {None}) < 2 for values in zip(*rows, strict=True))


def stated_by_any(identities: Iterable[Identity]) -> Demographics:
    """Of identities that agree."""
    columns = zip(*(astuple(each.demographics) for each in identities), strict=True)
    return Demographics(*(next(filter(None, values), None) for values in columns))


def numbers_collide(pictures: Iterable[tuple[tuple[int, ...], object]]) -> bool:
    """Whether two different pictures have the same numbers of series and image. It stops at the first."""
    seen: dict[tuple[int, ...], object] = {}
    return any(seen.setdefault(numbers, picture) != picture for numbers, picture in pictures)
