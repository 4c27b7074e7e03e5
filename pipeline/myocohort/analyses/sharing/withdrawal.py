"""Erasing from the share key those who have left the table."""

from myocohort.inputs.share.key import key_file, read_key, write_key
from myocohort.inputs.study import Study


def withdraw_departed(study: Study, *, dry_run: bool = False) -> list[str]:
    """Gives the codes of all who have been erased so far, for the site to send to the centre.

    Their names go, but their codes stay in the key, so that they are not lost if nobody reads them now.
    """
    key = read_key(file := key_file(study.file))
    own = [each for each in study.subjects if not each.pooled]
    kept = key.restricted({each.name for each in own}, {each.participant for each in own})
    if kept != key and not dry_run:
        write_key(file, kept)
    return kept.withdrawn
