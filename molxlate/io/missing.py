"""How many of a job's images may be missing or unreadable before it stops."""

from dataclasses import dataclass

TOLERATED_SHARE = 0.01  # more than this points to a wrong folder or an unfinished download
_RETRY = "Run the same command again once they are there, or pass --allow-missing to leave them out"


@dataclass
class MissingImages:
    """Counts them among `total` images, and raises `ValueError` at one too many."""

    total: int
    allowed: bool
    advice: str = _RETRY
    count: int = 0

    def add(self, image: object, cause: str, count: int = 1) -> None:
        self.count += count
        if self.count > TOLERATED_SHARE * self.total and not self.allowed:
            raise ValueError(
                f"more than {TOLERATED_SHARE:.0%} of the {self.total:,} images are missing or "
                f"unreadable, such as {image} ({cause}). {self.advice}"
            )
