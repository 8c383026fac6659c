"""The interfaces behind which every model stands."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from molxlate.results.options import Options
from molxlate.results.reading import Reading

if TYPE_CHECKING:
    from molxlate.images.ink import Pixels

_MOST_WAITING = 16  # batches' worth of readings that may queue behind an unfinished one


class Model(Protocol):
    """Reads ink maps. To decline one, it returns a `Reading` with an `error`."""

    def read(self, ink: "Pixels", options: Options) -> Reading: ...


@dataclass(frozen=True)
class Draft(Reading):
    """A reading that a `BatchModel` has yet to finish, with the picture on each of its canvases."""

    canvases: tuple["Pixels", ...] = field(default=(), repr=False, compare=False)


class BatchModel(ABC):
    """A model that begins each picture in a worker, and finishes whole batches on the devices."""

    batch_size: int
    fingerprint: str

    @abstractmethod
    def drafter(self, options: Options) -> Callable[[], Model]:
        """Loads, in a worker, the model that gives a `Draft` wherever there is more to do."""

    @abstractmethod
    def finish(self, drafts: Sequence[Draft], options: Options) -> list[Reading]: ...

    def finished(self, readings: Iterable[Reading], options: Options) -> Iterator[Reading]:
        """The same readings in order, with each draft finished."""
        stream, most = iter(readings), _MOST_WAITING * self.batch_size
        while True:
            waiting, drafts = [], []
            for reading in stream:
                waiting.append(reading)
                if isinstance(reading, Draft):
                    drafts.append(reading)
                if len(drafts) in (0, self.batch_size) or len(waiting) == most:
                    break
            if not waiting:
                return
            results = iter(self.finish(drafts, options) if drafts else ())
            yield from (next(results) if isinstance(r, Draft) else r for r in waiting)
