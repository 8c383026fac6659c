"""What `predict` and `extract` share: rows that are kept in a journal, and a summary of them."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from molxlate.api import models
from molxlate.core.paths import StrPath
from molxlate.images.search import IMAGES
from molxlate.io.digests import digest_json
from molxlate.io.folders import Found, find_files
from molxlate.io.journal import Journal
from molxlate.io.locks import claimed
from molxlate.results.options import Options
from molxlate.results.writers import Append, FormattedRows, Output


@dataclass
class Summary:
    """How many rows were written, and how many of them need a look."""

    rows: int = 0
    failed: int = 0  # rows with an error, and so with no InChI
    doubtful: int = 0  # rows with a warning and no error
    resumed: int = field(default=0, compare=False)  # files or pages that an earlier call had read
    withheld: int = 0  # those of the failed rows that hold a guess below the minimum confidence
    # What the folders held besides the inputs. An earlier call's output may be among it.
    passed_over: int = field(default=0, compare=False)

    inputs: ClassVar[str]  # what the command looks for
    items: ClassVar[str]  # what it resumes by

    def add(self, formatted: FormattedRows, append: Append) -> None:
        """Write some rows, and count them."""
        text, rows, failed, doubtful, withheld = formatted
        append(text)
        self.rows += rows
        self.failed += failed
        self.doubtful += doubtful
        self.withheld += withheld

    def __str__(self) -> str:
        return (
            f"{self.rows - self.failed:,} of {self.rows:,} read, "
            f"{self.doubtful:,} with a warning; {self.failed:,} failed"
            + f", {self.withheld:,} of them for low confidence" * bool(self.withheld)
            + f". An earlier run had done {self.resumed:,} of the {self.items}" * bool(self.resumed)
            + _passed_over(self.passed_over, self.inputs)
        )


def find_inputs(paths: list[StrPath], inputs: str) -> Found:
    """The files that are named, and the pictures and PDFs under the folders: at least one."""
    found = find_files(paths, IMAGES)
    if not found.files:
        where = ", ".join(map(str, paths)) or "an empty list"
        raise ValueError(
            f"no {inputs} found in {where}{_passed_over(len(found.passed_over), inputs)}"
        )
    return found


def job_of(model: models.ModelChoice, options: Options) -> dict[str, str]:
    """What a journal knows a job by. The wording is stored."""
    job = models.identity(model) | {"table of groups": digest_json(list(options.groups.items()))}
    # Part of the model, as its beams are.
    job["model"] += f" with a minimum confidence of {float(options.min_confidence)}"
    return job


@contextmanager
def claimed_outputs(outputs: Iterable[Output], inputs: Sequence[StrPath]) -> Iterator[None]:
    with ExitStack() as stack:
        for output in outputs:
            if output.path:
                stack.enter_context(claimed(output.path, inputs=inputs))
        yield


@contextmanager
def resumed_rows(
    output: Path | None,
    job: Callable[[], Mapping[str, str]],
    keys: Sequence[str],
    read: Callable[[Sequence[int]], Generator[tuple[int, Any], None, None]],
    invalidate: Callable[[Journal], None],
) -> Iterator[tuple[Iterator[Any], int]]:
    """Gives the row of each key, and how many of them an earlier call had done.

    `read` gives the checksums and rows at some positions, and `invalidate` marks those whose files
    have changed. They are kept beside `output` until the block has ended well. With no output,
    they come as they are read.
    """
    if output is None:
        with closing(read(range(len(keys)))) as results:
            yield (row for _, row in results), 0
        return
    with Journal(output, job(), keys) as journal:
        journal.warn_of_other_jobs()
        invalidate(journal)
        pending = journal.pending()
        with closing(read(pending)) as results:
            for position, (checksum, row) in zip(pending, results, strict=True):
                journal.add(position, checksum, row)
    yield journal.rows(), len(keys) - len(pending)
    journal.remove()


def _passed_over(count: int, inputs: str) -> str:
    return f". Passed over, as hidden or not {inputs}: {count:,}" * bool(count)
