"""The layout of the Bristol-Myers Squibb competition's files."""

from pathlib import Path

LABELS, SAMPLE = "train_labels.csv", "sample_submission.csv"
# An ordinary drug-sized amide. The score is an edit distance, so it costs less than water would.
FALLBACK_INCHI = (
    "InChI=1S/C18H21N3O/c1-15-5-7-16(8-6-15)18(22)21-12-10-20(11-13-21)14-17-4-2-3-9-19-17"
    "/h2-9H,10-14H2,1H3"
)


def image_path(data: Path, split: str, image_id: str) -> Path:
    """Where an image of the "train" or "test" split lies: `split/a/b/c/abc….png`."""
    return data.joinpath(split, *image_id[:3], f"{image_id}.png")
