"""What all Keras models share: the backend, devices, layers, checkpoints and training loop."""

import logging
import os

from molxlate.core.hardware import best_backend

# Keras reads its backend once, on import, and `backend` cannot import it before this has run.
os.environ.setdefault("KERAS_BACKEND", best_backend())
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")  # it takes seconds over each new image size
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# Each of a few sizes of batch is traced once, on purpose.
logging.getLogger("tensorflow").addFilter(lambda record: "retracing" not in str(record.msg))
