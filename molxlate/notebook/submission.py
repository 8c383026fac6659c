"""A notebook's submission, which may take several runs."""

from pathlib import Path

from molxlate.api.models import ModelChoice
from molxlate.api.submit import SubmissionSummary, submit
from molxlate.io.journal import PATTERN
from molxlate.notebook.records import find_records
from molxlate.notebook.workspace import Workspace
from molxlate.translator.data.manifest import RecordsManifest
from molxlate.translator.translator import Translator

SUBMISSION = "submission.csv"


def submit_in_time(
    work: Workspace, model: ModelChoice, *, accelerator: bool = False
) -> SubmissionSummary:
    """Go on from the rows of earlier runs until every image is read or the time is up.

    The reader keeps to the CPU, on which it was tried, unless `accelerator` is set.
    """
    return submit(
        work.data,
        work.output / SUBMISSION,
        model=model,
        records=_records_for(work, model),
        minutes=work.minutes_left,
        resume_from=[one for one in work.earlier(SUBMISSION + PATTERN) if one != work.output],
        progress=work.is_large,
        accelerator=accelerator,
    )


def _records_for(work: Workspace, model: ModelChoice) -> Path | None:
    """Only if they hold all the test images as it takes them: it would prepare others slowly."""
    if not isinstance(model, Translator) or not (records := find_records(work)):
        return None
    manifest = RecordsManifest.read(records)
    fit = set(model.sizes) == {manifest.image_size} and model.preparation.is_compatible(
        manifest.preparation
    )
    return records if fit and manifest.count("test") and not manifest.settings["limit"] else None
