"""The rows of shares become subjects of the study, after those of its own table."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations
from typing import TypeVar

from myocohort import __version__
from myocohort.errors import InputError
from myocohort.inputs.limits import MOST_SUBJECTS, require_within
from myocohort.inputs.share.file import Share, read_share
from myocohort.inputs.share.key import keys_in, read_key
from myocohort.inputs.share.manifest import VERSION, SharedRow
from myocohort.inputs.subject import Covariate, Pooled, Subject
from myocohort.inputs.table.columns import spelling_key
from myocohort.inputs.table.missing_codes import MissingCodes, by_column, plain
from myocohort.inputs.table.subjects import one_spelling

Filled = TypeVar("Filled", bound=float | str)


def read_pool(files: Sequence[str]) -> tuple[tuple[Share, ...], list[InputError]]:
    """The shares that can be used, and the faults of the others."""
    shares, faults = [], []
    for file in files:
        try:
            shares.append(_of_this_release(read_share(file)))
        except InputError as fault:
            faults.append(fault)
    for one, other in permutations(list(shares), 2):
        if one in shares and other in shares and _repeats(other, one):
            shares.remove(other)
            faults.append(
                InputError(
                    f"`pool`: {other.location} has subjects who are also in {one.location}.",
                    "Name each site's latest share, once.",
                    "shared twice",
                )
            )
    return tuple(shares), faults


def own_subjects_in(shares: Sequence[Share], own: Sequence[Subject], folder: str) -> Iterator[InputError]:
    """A site that pools its own share beside its table would count everyone twice. Its key shows that."""
    keys = [read_key(file).subjects for file in keys_in(folder)] if own and shares else []
    coded = {(key.get(each.name), each.site, each.age, each.sex) for key in keys for each in own}
    for share in shares:
        if any((row.code, row.site, row.age, row.sex) in coded for row in share.manifest.subjects):
            yield InputError(
                f"`pool`: {share.location} has subjects of this study's own table.",
                "Name either the table or its share.",
                "shared twice",
            )


def repeated_site_names(shares: Sequence[Share], own: Sequence[Subject]) -> Iterator[InputError]:
    """Two hospitals that both call themselves `site 1` would be adjusted for as one."""
    for site, users in _users_of_site_names(shares, own).items():
        if len(users) > 1:
            yield InputError(
                f"`pool`: {' and '.join(users.values())} have a site called {site!r:.60}.",
                'At the top of the study file, write repeated_sites = "different" if these are different '
                'sites, or "same" if they are one.',
                "one name for two sites",
            )


def _users_of_site_names(
    shares: Sequence[Share], own: Sequence[Subject]
) -> dict[str, dict[Share | None, str]]:
    users: dict[str, dict[Share | None, str]] = defaultdict(dict)
    for site in filter(None, (each.site for each in own)):
        users[spelling_key("site", site)][None] = "the table"
    for share in shares:
        for site in filter(None, (row.site for row in share.manifest.subjects)):
            users[spelling_key("site", site)][share] = share.name
    return users


def with_pooled(
    own: Sequence[Subject], shares: Sequence[Share], missing: MissingCodes, *, sites_differ: bool
) -> tuple[Subject, ...]:
    """A name that two sites use stands for two people, and gets its file's name in front.

    So does that of a site, if `sites_differ`.
    """
    if not shares:
        return tuple(own)
    sites: list[Sequence[Subject | SharedRow]] = [own, *(share.manifest.subjects for share in shares)]
    require_within(sum(map(len, sites)), MOST_SUBJECTS, "subjects in the pool", "Pool fewer shares.")
    used = Counter(
        name
        for rows in sites
        for name in {text.casefold() for row in rows for text in (row.name, row.participant) if text}
    )
    stems = Counter(share.stem.casefold() for share in shares)
    users, codes, pooled = _users_of_site_names(shares, own), by_column(missing), []
    ambiguous = {site for site in users if sites_differ and len(users[site]) > 1}
    for place, share in enumerate(shares, 1):
        label = share.stem if stems[share.stem.casefold()] == 1 else f"{share.stem} {place}"
        pooled += [
            without_codes(_subject(share, row, label, used, ambiguous), codes)
            for row in range(len(share.manifest.subjects))
        ]
    subjects = _alike([*own, *pooled])
    if twice := [name for name, count in Counter(each.name for each in subjects).items() if count > 1]:
        raise InputError(
            f"`pool`: two subjects are called {twice[0]}.", "Rename a share.", "duplicate subject"
        )
    return subjects


def _of_this_release(share: Share) -> Share:
    """What differs in an earlier format is known, and is left out of the results."""
    if share.manifest.version == VERSION and share.manifest.release != __version__:
        raise InputError(
            f"{share.location} was written by myocohort {share.manifest.release:.20}, and this is "
            f"{__version__}, which may measure differently.",
            "Use one release at every site: run the study there again, and share it again.",
            "share of another version",
        )
    return share


def _repeats(share: Share, other: Share) -> bool:
    """By a code, or, where a site has lost its key, by having no result that the other lacks."""
    codes = {row.code for row in other.manifest.subjects}
    results = {digest for member, digest in share.members.items() if not member.startswith("quality")}
    return any(row.code in codes for row in share.manifest.subjects) or (
        bool(results) and results <= set(other.members.values())
    )


def _subject(share: Share, place: int, label: str, used: Counter[str], ambiguous_sites: set[str]) -> Subject:
    row = share.manifest.subjects[place]

    def unique(name: str) -> str:
        return f"{label}/{name}" if used[name.casefold()] > 1 else name

    linked = {"participant": unique(row.participant), "visit": row.visit} if row.participant else {}
    return Subject(
        unique(row.name),
        site=f"{label}/{row.site}"
        if spelling_key("site", row.site or "") in ambiguous_sites
        else row.site or label,
        **row.model_dump(include={"group", "age", "sex", "bsa", "exclude", "visit", "vendor"}),
        repeat_of=row.repeat_of and unique(row.repeat_of),
        participant=row.participant and unique(row.participant),
        reader=one_spelling("reader", [row.covariates.get("reader")])[0],
        covariates=row.covariates | linked,
        pooled=Pooled(share, place),
    )


def without_codes(subject: Subject, codes: MissingCodes) -> Subject:
    """For cells that have been read already. `codes` are spelt as `by_column` gives them."""

    def kept(column: str, cell: Filled | None) -> Filled | None:
        return None if cell is None or plain(cell) in codes.get(column, ()) else cell

    return replace(
        subject,
        group=kept("group", subject.group),
        age=kept("age", subject.age),
        sex=kept("sex", subject.sex),
        bsa=kept("bsa", subject.bsa),
        vendor={name: value for name, value in subject.vendor.items() if kept(f"vendor_{name}", value)},
        covariates={name: kept(name, cell) for name, cell in subject.covariates.items()},
    )


def _alike(subjects: Sequence[Subject]) -> tuple[Subject, ...]:
    """As if the cells stood in one table: a value has one spelling, and a column is numbers or text."""
    sites, groups, sexes, visits = (
        one_spelling(name, [getattr(each, name) for each in subjects])
        for name in ("site", "group", "sex", "visit")
    )
    columns: dict[str, Sequence[Covariate]] = {}
    for name in dict.fromkeys(name for each in subjects for name in each.covariates):
        cells = [each.covariates.get(name) for each in subjects]
        columns[name] = one_spelling(name, cells) if any(isinstance(cell, str) for cell in cells) else cells
    return tuple(
        replace(
            each,
            site=sites[row],
            group=groups[row],
            sex=sexes[row],
            visit=visits[row],
            covariates={name: cells[row] for name, cells in columns.items()},
        )
        for row, each in enumerate(subjects)
    )
