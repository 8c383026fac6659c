"""Names a missing network as the cause when a pretrained model cannot be fetched."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from errno import EHOSTUNREACH, ENETDOWN, ENETUNREACH

_HUGGING_FACE = "hf://"


class DownloadError(ValueError):
    """A model is not in the cache, and its hub cannot be reached."""


@contextmanager
def downloading(preset: str, advice: str) -> Iterator[None]:
    """Around code that may fetch one of KerasHub's presets. `advice` says how to do without."""
    try:
        yield
    except Exception as error:  # each hub, and each HTTP client below it, has its own
        cause = _network_failure(error)
        # KerasHub takes a file that it could not fetch for one that the model does not have.
        if not cause and preset.startswith(_HUGGING_FACE) and " has no " in str(error):
            cause = _hub_failure(preset.removeprefix(_HUGGING_FACE))
        if not cause:
            raise
        reason = "HF_HUB_OFFLINE is set" if "HF_HUB_OFFLINE" in str(cause) else cause
        raise DownloadError(
            f"cannot download {preset}, as its hub cannot be reached ({reason}): "
            f"connect to the internet, or {advice}"
        ) from error


def _hub_failure(repository: str) -> OSError | None:
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    try:
        get_hf_file_metadata(hf_hub_url(repository, "config.json"))
    except Exception as error:  # noqa: BLE001 - any other fault is for KerasHub's message to name
        return _network_failure(error)
    return None


def _network_failure(error: BaseException | None) -> OSError | None:
    """The system's own error, which the HTTP clients wrap in theirs."""
    while error:
        if isinstance(error, ConnectionError | TimeoutError | socket.gaierror) or (
            isinstance(error, OSError) and error.errno in (EHOSTUNREACH, ENETDOWN, ENETUNREACH)
        ):
            return error
        error = error.__cause__ or error.__context__
    return None
