"""Turns off the usage reports of the libraries below, since chemists read unpublished drawings."""

import os
import sys

_SWITCHES = {
    # Also stores a device id under the home folder, and its thread hangs a forked child at exit.
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_XET_TELEMETRY_ENABLED": "0",  # the hub's downloader
}


def disable_telemetry() -> None:
    """Here and in every process that starts from here. Imports none of the libraries."""
    os.environ.update(_SWITCHES)
    # These two read their variable on import, which the caller may have done already.
    if onnxruntime := sys.modules.get("onnxruntime"):
        onnxruntime.disable_telemetry_events()
    if hub_settings := sys.modules.get("huggingface_hub.constants"):
        vars(hub_settings)["HF_HUB_DISABLE_TELEMETRY"] = True
