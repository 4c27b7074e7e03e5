"""Writing a study's report. What builds the page is imported only when there is a page to build."""

from collections.abc import Sequence

from myocohort import location
from myocohort.inputs.study import Study
from myocohort.outputs.report.destination import Place, results_fingerprint
from myocohort.outputs.results import Presentation, Results, reading


def after_run(study: Study, typed: str, stored: Results) -> str:
    """For the run that still holds the store. Gives the report's location; a current one is left as it is."""
    results = results_fingerprint(study.store, stored.record)
    if (place := Place.of(study, typed)).holds == results:
        return place.file

    from myocohort.outputs.report.page import page

    return _write(study, typed, page(stored, results), results)


def on_request(study: Study, typed: str, analyses: Sequence[Presentation], out: str | None = None) -> str:
    """From the store as it stands: beside the study, or as the new file `out`."""
    from myocohort.outputs.new_files import local_folder, require_new
    from myocohort.outputs.report.page import page

    with reading(study.store, analyses, study) as stored:
        results = results_fingerprint(study.store, stored.record)
        html = page(stored, results)
    if out is None:
        return _write(study, typed, html, results)
    file = local_folder(location.parent(location.absolute(out))) / location.basename(location.absolute(out))
    require_new([file])
    Place(str(file), results, None).write(html, results)
    return str(file)


def _write(study: Study, typed: str, html: str, results: str) -> str:
    """The place is chosen at the last moment, since another study of the folder may just have taken one."""
    place = Place.of(study, typed)
    place.write(html, results)
    return place.file
