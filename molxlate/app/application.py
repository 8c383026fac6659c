"""The app as a web application: its page and its routes, behind a gate."""

from collections.abc import Sequence
from io import StringIO
from pathlib import Path, PurePath

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.concurrency import run_in_threadpool
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from molxlate.app.bodies import file_in
from molxlate.app.figures import LEGEND
from molxlate.app.studies import NO_ASKER, NO_EMBEDDER
from molxlate.app.study_api import study_routes
from molxlate.app.templates import page_file, page_files, render
from molxlate.app.uploads import UploadReader
from molxlate.app.workbench.routes import workbench_routes
from molxlate.results.rows import reading_row
from molxlate.results.writers import write_jsonl

MOST_BYTES = 200_000_000  # the largest picture that is read, as uncompressed RGBA, has 160 million

_TYPES = {".js": "text/javascript", ".css": "text/css"}  # Windows' own table may have others
# Nothing from outside, and no script but the app's own. JSME writes its code into the page.
_POLICY = b"default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'"
_EDITOR_POLICY = _POLICY + b"; script-src 'self' 'unsafe-inline' 'unsafe-eval'"


def application(uploads: UploadReader, hosts: Sequence[str], editor: Path | None) -> ASGIApp:
    """`hosts` are the names under which it answers, or "*". `editor` is JSME's folder."""
    app = FastAPI(openapi_url=None)
    app.include_router(workbench_routes(uploads))
    app.include_router(study_routes(uploads.studies))

    @app.exception_handler(ValueError)
    def refuse(_: Request, error: ValueError) -> Response:
        return JSONResponse({"detail": str(error)}, 400)

    @app.get("/")
    def page() -> Response:
        html = render(
            "app.html",
            legend=LEGEND,
            studies=uploads.studies,
            no_embedder=NO_EMBEDDER,
            no_asker=NO_ASKER,
            has_editor=bool(editor),
            most_bytes=MOST_BYTES,
        )
        return HTMLResponse(html)

    @app.get("/pages/{name}")
    def script_or_style(name: str) -> Response:
        if name not in page_files() or not (kind := _TYPES.get(PurePath(name).suffix)):
            raise HTTPException(404, "not found")
        return Response(page_file(name), media_type=kind)

    @app.post("/api/read")
    async def read(request: Request, name: str = "") -> Response:
        rows = StringIO()
        readings = await run_in_threadpool(uploads.read, await file_in(request), name)
        write_jsonl(map(reading_row, readings), rows)
        return Response(rows.getvalue(), media_type="application/x-ndjson")

    if editor:
        app.get("/editor")(lambda: HTMLResponse(page_file("editor.html")))
        app.mount("/jsme", StaticFiles(directory=editor))
    return TrustedHostMiddleware(_Gate(app), hosts, www_redirect=False)


class _Gate:
    """Refuses other sites' requests and large ones, and tells the browser what it may load."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        try:
            body = await _admitted(Request(scope, receive))
        except HTTPException as refusal:
            response = JSONResponse({"detail": refusal.detail}, refusal.status_code)
            await response(scope, receive, send)
            return
        except ClientDisconnect:  # the upload was cancelled
            return
        unread: list[Message] = [{"type": "http.request", "body": body}]
        policy = _EDITOR_POLICY if scope["path"] == "/editor" else _POLICY

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], (b"content-security-policy", policy)]
            await send(message)

        await self._app(scope, receive_again, send_with_policy)


async def _admitted(request: Request) -> bytes:
    """The body of a request that may go on."""
    sender = request.headers.get("sec-fetch-site", "same-origin")  # only browsers say
    if request.method == "POST" and sender != "same-origin":
        raise HTTPException(403, "another site's page may not use this app")
    too_large = HTTPException(413, f"file is too large: the limit is {MOST_BYTES:,} bytes")
    if int(request.headers.get("content-length", 0)) > MOST_BYTES:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MOST_BYTES:
            raise too_large
    return bytes(body)
