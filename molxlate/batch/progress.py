"""The progress bar."""

from collections.abc import Iterable, Iterator

from molxlate.result import Reading


def with_progress(readings: Iterable[Reading], files: int) -> Iterator[Reading]:
    """Pass readings on, counting their files on standard error or in the notebook."""
    from tqdm.auto import tqdm  # takes as long to import as several images take to read

    with tqdm(total=files, unit="image") as bar:
        for reading in readings:
            bar.update(int(reading.frame == 1))
            yield reading
