"""Runs the app, in a terminal or within a notebook."""

import socket
import sys
from contextlib import closing
from ipaddress import ip_address
from pathlib import Path
from threading import Thread
from typing import Any

from markupsafe import Markup

from molxlate.api.jobs import TIMEOUT
from molxlate.api.models import ModelChoice
from molxlate.api.read import Groups
from molxlate.app.figures import LEGEND
from molxlate.app.studies import Runs
from molxlate.app.templates import macro, page_file
from molxlate.app.uploads import UploadReader
from molxlate.core import platforms
from molxlate.core.paths import StrPath
from molxlate.results.options import MIN_CONFIDENCE

_PORT = 7860
_FRAME_HEIGHT = 900
_JSME = "jsme.nocache.js"


class Server:
    """The app, answering at `url` from a thread of its own until it is closed."""

    def __init__(
        self,
        uploads: UploadReader,
        host: str = "127.0.0.1",
        port: int = 0,
        editor: StrPath | None = None,
    ) -> None:
        import uvicorn

        from molxlate.app.application import application

        if editor is not None and not Path(editor, _JSME).is_file():
            raise ValueError(f"{editor} holds no {_JSME}: give the folder of the JSME editor")
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            listener = socket.create_server((host, port), family=family)
        except OSError as error:
            raise ValueError(
                f"cannot listen on {host}, port {port}: {error}; choose another --port or --host"
            ) from error
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # or replies lag 40 ms
        address, self.port = listener.getsockname()[:2]
        self.is_private = ip_address(address).is_loopback
        name = f"[{host}]" if ":" in host else host or address
        self.url = f"http://{name}:{self.port}/"
        # Any other name would be a web site's, rebound to this machine; or Colab's own proxy.
        is_direct = self.is_private and platforms.host() != "colab"
        hosts = [name, "localhost", "127.0.0.1"] if is_direct else ["*"]
        app = application(uploads, hosts, None if editor is None else Path(editor).absolute())
        config = uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=2)
        self._server = uvicorn.Server(config)
        self._thread = Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()

    def wait(self) -> None:
        while self._thread.is_alive():
            self._thread.join(0.5)  # on Windows, Ctrl-C does not end a join without a time-out

    def close(self) -> None:
        self._server.should_exit = True
        self.wait()

    def __repr__(self) -> str:
        return f"molxlate is at {self.url}" + (
            "" if self.is_private else " and open to the network, with no password"
        )


def serve(
    *,
    model: ModelChoice = None,
    groups: Groups = None,
    min_confidence: float = MIN_CONFIDENCE,
    studies: Runs = (),
    host: str = "127.0.0.1",
    port: int | None = None,
    editor: StrPath | None = None,
    workers: int | None = None,
    timeout: float = TIMEOUT,
) -> Server | None:
    """Run the app until Ctrl-C, by default on port 7860. `studies` are runs of embed and ask.

    `editor` is a folder with the JSME editor. `workers` is how many pages of one file are read at
    once, and each is given `timeout` seconds.

    In a notebook, show it in the cell, by default on any free port, and return the server. Kaggle
    lets no port through to the browser, so there the cell shows an upload button instead.
    """
    uploads = UploadReader(model, groups, studies, min_confidence, workers, timeout)
    ipython = sys.modules.get("IPython")
    if not (ipython and hasattr(ipython.get_ipython(), "kernel")):
        with closing(Server(uploads, host, _PORT if port is None else port, editor)) as server:
            print(f"{server}\nPress Ctrl-C to stop.", flush=True)
            server.wait()
        return None

    from IPython import display

    show: Any = display
    if platforms.host() == "kaggle":
        show.display(show.HTML(macro("style", page_file("cards.css"))), _uploader(uploads))
        return None
    server = Server(uploads, host, port or 0, editor)
    if platforms.host() == "colab":
        from google.colab.output import serve_kernel_port_as_iframe

        serve_kernel_port_as_iframe(server.port, height=_FRAME_HEIGHT)
    else:
        show.display(show.IFrame(server.url, "100%", _FRAME_HEIGHT))
    return server


def _uploader(uploads: UploadReader) -> Any:
    """A drawing's cards, over the notebook's own connection."""
    import ipywidgets

    button, cards = ipywidgets.FileUpload(description="Drawing"), ipywidgets.HTML()

    def read(change: Any) -> None:
        for file in change.new:
            html = uploads.cards(bytes(file["content"]), file["name"])
            cards.value = macro("cards", LEGEND, Markup(html))
        button.value = ()

    button.observe(read, "value")
    return ipywidgets.VBox([button, cards])
