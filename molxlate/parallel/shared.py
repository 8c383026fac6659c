"""A file that many of a cluster's tasks need. Free of Dask, which only a cluster imports."""

from dataclasses import dataclass, field


@dataclass(frozen=True, eq=False)
class SharedFile:
    """It is sent once, however many tasks hold it. Each finds the path of a copy in its place."""

    contents: bytes = field(repr=False)
    suffix: str = ""
