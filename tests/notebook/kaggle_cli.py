"""A script: put folders through the Kaggle CLI's own checks, and print what it would have sent."""

import json
import socket
import sys
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from unittest.mock import MagicMock

from requests import HTTPError

socket.socket.connect = socket.getaddrinfo = MagicMock(side_effect=AssertionError("no network"))
sys.modules["kaggle"] = module_from_spec(find_spec("kaggle"))  # its __init__ would log in

from kaggle.api.kaggle_api_extended import KaggleApi  # noqa: E402

api, client = KaggleApi(), MagicMock()
api.config_values = {"username": "alice"}
api.build_kaggle_client = lambda: client
api.dataset_status = MagicMock(side_effect=HTTPError("no such dataset yet"))
api._upload_blob = lambda path, *_: Path(path).name
server = client.__enter__()

for folder in sys.argv[1:]:
    if Path(folder, "dataset-metadata.json").exists():
        api.dataset_create_new(folder, quiet=True)
        call = server.datasets.dataset_api_client.create_dataset.call_args
    else:
        api.kernels_push(folder)
        call = server.kernels.kernels_api_client.save_kernel.call_args
    print(json.dumps(call.args[0].to_dict(ignore_defaults=False)))
