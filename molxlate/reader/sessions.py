"""The reader's networks on ONNX Runtime."""

from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

SHIPPED = Path(__file__).parent / "weights"
NAMES = ("gauge", "spotter", "linker", "speller")
FORMAT, FORMAT_KEY = 1, "molxlate reader format"


class Network:
    """One ONNX file, loaded when it is first called. It takes and gives single examples."""

    def __init__(self, folder: Path, name: str, threads: int) -> None:
        self._path, self._threads = folder / f"{name}.onnx", threads
        self._session: onnxruntime.InferenceSession | None = None
        if not self._path.is_file():
            raise FileNotFoundError(
                f"{folder} holds no {self._path.name}: give a run of `molxlate train-reader`, "
                "after `molxlate export-reader` if it was trained without TensorFlow"
            )

    def load(self) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self._threads
        options.enable_mem_pattern = False  # every image has its own size
        try:
            session = onnxruntime.InferenceSession(self._path, options, ["CPUExecutionProvider"])
        except Exception as error:  # its errors share no narrower base
            raise ValueError(f"{self._path} is not a model that can be opened: {error}") from error
        if session.get_modelmeta().custom_metadata_map.get(FORMAT_KEY) != str(FORMAT):
            raise ValueError(f"{self._path} is not a reader's network of format {FORMAT}")
        self._inputs = [given.name for given in session.get_inputs()]
        self._session = session

    def __call__(self, *arrays: NDArray[Any]) -> list[NDArray[Any]]:
        if self._session is None:
            self.load()
        assert self._session is not None
        batches = (np.asarray(array, np.float32)[None] for array in arrays)
        outputs = self._session.run(None, dict(zip(self._inputs, batches, strict=True)))
        return [output[0] for output in outputs]
