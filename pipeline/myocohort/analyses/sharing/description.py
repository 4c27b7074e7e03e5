"""What a share holds, in words for whoever must allow it to be sent. They are made from the share itself."""

from collections.abc import Iterator

from myocohort.analyses.sharing.columns import ALWAYS
from myocohort.analyses.sharing.writing import WrittenShare
from myocohort.inputs.share.manifest import FEWEST_IN_SHAPE, Manifest, Part
from myocohort.outputs import words

_MOST_VALUES = 8
_PARTS: dict[Part, tuple[str, str]] = {
    "rv": (
        "right ventricle",
        "volumes, curves and maps of how much the wall shortens, and a map of its area",
    ),
    "motion": ("left ventricle", "volumes, wall thickness, and the motion and strain of 17 segments"),
    "cine": ("cine MRI", "the volumes inside its contours, and how well it was tracked"),
    "quality": ("row", "the figures from which quality flags are raised"),
}


def shared_cells(manifest: Manifest) -> dict[str, list[float | str]]:
    """The filled cells of each column that has any."""
    columns: dict[str, list[float | str]] = {}
    for row in manifest.subjects:
        cells = {name: getattr(row, name) for name in (*ALWAYS, "visit")} | row.covariates
        for name, value in (cells | {f"vendor_{name}": each for name, each in row.vendor.items()}).items():
            if value is not None:
                columns.setdefault(name, []).append(value)
    return columns


def people_in(manifest: Manifest) -> int:
    """A person's visits and repeated readings are rows of their own."""
    rows = (row for row in manifest.subjects if not row.repeat_of)
    return len({(row.participant, None if row.participant else row.name) for row in rows})


def _how_many(manifest: Manifest) -> str:
    rows, people = len(manifest.subjects), people_in(manifest)
    if people == rows:
        return words.counted(rows, "subject")
    return f"{words.counted(people, 'participant')}, in {rows:,} rows: one for each visit or reading"


def describe(written: WrittenShare) -> Iterator[str]:
    """Line by line."""
    manifest, rows = written.manifest, written.manifest.subjects
    yield f"{written.file} holds the results of {_how_many(manifest)}."
    if all(row.name == row.code for row in rows):
        yield f"Names are replaced by random codes. Keep their key, {written.key}, and never send it."
    else:
        yield "THE SUBJECTS' NAMES ARE IN THE FILE, as your table has them, because of --keep-names."
    yield "\nIt holds:"
    for part, (noun, what) in _PARTS.items():
        if count := sum(part in row.results for row in rows):
            yield f"- for {words.counted(count, noun)}: {what};"
    if shape := manifest.mean_shape:
        yield f"- the shape of the right ventricle, averaged over {shape.people:,} people;"
    if manifest.template and manifest.template.shape != shape:
        yield "- the average shape that came with the template that the study file names;"
    if any(row.participant or row.repeat_of for row in rows):
        yield "- which rows are of the same person;"
    if count := sum(bool(row.set_aside) for row in rows):
        yield f"- for {words.counted(count, 'row')} not analysed in full: the kind of fault;"
    if count := sum(row.exclude for row in rows):
        yield f"- for {words.counted(count, 'excluded row')}: the site and the visit, and no result;"
    yield "- these columns of your table:"
    for name, cells in shared_cells(manifest).items():
        texts = sorted({each for each in cells if isinstance(each, str)})
        yield f"    {name}: {words.some_of(texts, _MOST_VALUES) if texts else 'numbers'}"
    yield (
        "\nIt holds no image, no coordinates of anyone's heart, no date, no name of a file or folder, "
        "nothing from a DICOM header but the time between frames, and no error message."
    )
    if manifest.template and not manifest.template.shape:
        yield f"It holds no mean shape, which takes {FEWEST_IN_SHAPE} people, so it is no template."
    if written.withheld:
        yield f"These columns stay here: {', '.join(written.withheld)}."
    yield (
        "\nThis is still personal data about health. Each row is one person's, and can be linked to them "
        "with the key, with their scan, or by a rare combination of values. Send it only under an agreement "
        "that allows this, and by a secure route: the file is not encrypted."
    )
