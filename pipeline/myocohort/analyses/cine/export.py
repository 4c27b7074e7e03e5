"""What an export's tables and figures have of the trackings."""

from pathlib import Path

from myocohort.analyses.cine.review import pictured
from myocohort.outputs.results import Results
from myocohort.outputs.tidy import Tidy


def subject_columns(results: Results, table: Tidy) -> None:
    table.add_all(results["cine"], "cine_", but=("image_key", "tracking_key"))
    if review := results.get("review"):
        table.add_all(review, "review_")


def pictures(results: Results, folder: Path) -> None:
    """Each subject's contours at end-diastole and end-systole."""
    from myocohort.analyses.cine.pictures import png_bytes

    for row in pictured(results).tolist():
        (folder / "contours").mkdir(exist_ok=True)
        picture = png_bytes(results["cine"]("picture", subject=row))
        (folder / "contours" / f"{results.file_name(row)}.png").write_bytes(picture)
