"""The reader's networks on ONNX Runtime."""

from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from molxlate.reader.manifest import ReaderManifest

FORMAT = 1
_TYPES = {"tensor(float)": np.float32, "tensor(int32)": np.int32, "tensor(uint8)": np.uint8}

onnxruntime.disable_telemetry_events()  # its older builds for Windows heed no variable


def stamp(kind: str) -> dict[str, str]:
    """The metadata of a reader's or a detector's ONNX file."""
    return {f"molxlate {kind} format": str(FORMAT)}


def open_session(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # there is a process on every core
    options.enable_mem_pattern = False  # every image has its own size
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])


class OnnxFile:
    """A network that is loaded when it is first called. It takes and gives single examples."""

    def __init__(self, path: Path, kind: str) -> None:
        self.path, self._kind = path, kind
        self._session: onnxruntime.InferenceSession | None = None

    def load(self) -> None:
        try:
            session = open_session(self.path)
        except Exception as error:  # its errors share no narrower base
            raise ValueError(f"{self.path} is not a model that can be opened: {error}") from error
        if not stamp(self._kind).items() <= session.get_modelmeta().custom_metadata_map.items():
            raise ValueError(f"{self.path} is not a {self._kind}'s network of format {FORMAT}")
        self._inputs = {given.name: _TYPES[given.type] for given in session.get_inputs()}
        self._session = session

    def __call__(self, *arrays: NDArray[Any]) -> list[NDArray[Any]]:
        if self._session is None:
            self.load()
        assert self._session is not None
        pairs = zip(self._inputs.items(), arrays, strict=True)
        feeds = {name: np.asarray(array, kind)[None] for (name, kind), array in pairs}
        return [output[0] for output in self._session.run(None, feeds)]


class OnnxNetwork(OnnxFile):
    """One of a reader's networks, with its manifest."""

    def __init__(self, folder: Path, name: str) -> None:
        super().__init__(folder / f"{name}.onnx", "reader")
        if not self.path.is_file():
            raise FileNotFoundError(
                f"{folder} holds no {self.path.name}: give a run of `molxlate train-reader`, "
                "after `molxlate export-reader` if it was trained without TensorFlow"
            )
        self.manifest = ReaderManifest.load(folder)
