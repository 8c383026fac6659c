"""The app as a web application: the HTTP API, and Gradio's page behind a gate."""

import json
import re
from collections.abc import Sequence
from io import StringIO
from typing import Any

import gradio as gr
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse
from starlette.concurrency import run_in_threadpool
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from molxlate.app.study_api import study_routes
from molxlate.app.tabs import page
from molxlate.app.templates import page_file
from molxlate.app.uploads import UploadReader
from molxlate.results.rows import reading_row
from molxlate.results.writers import write_jsonl

MOST_BYTES = 200_000_000  # the largest picture that is read, as uncompressed RGBA, has 160 million

# Gradio has many more routes, which store uploads, serve files, proxy URLs or keep a history.
_ROUTES = re.compile(
    r"/(|config|theme\.css|favicon\.ico|(assets|static|svelte)/.+|api/(read|cards)"
    r"|api/(embed|condense|ask)"
    r"|gradio_api/(info|app_id|cancel|queue/(join|data)|heartbeat/\w+))"
)
_POLICY = b"default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'"  # nothing from outside


def application(uploads: UploadReader, hosts: Sequence[str]) -> ASGIApp:
    """`hosts` are the names under which it answers, or "*"."""
    app = FastAPI(openapi_url=None)

    @app.post("/api/read")
    async def read(request: Request, name: str = "") -> Response:
        rows = StringIO()
        readings = await run_in_threadpool(uploads.read, await _file(request), name)
        write_jsonl(map(reading_row, readings), rows)
        return Response(rows.getvalue(), media_type="application/x-ndjson")

    @app.post("/api/cards")
    async def cards(request: Request, name: str = "") -> Response:
        return HTMLResponse(await run_in_threadpool(uploads.cards, await _file(request), name))

    app.include_router(study_routes(uploads.studies))
    gr.mount_gradio_app(
        app,
        page(uploads.studies),
        "/",
        theme=gr.themes.Base(font=["system-ui", "sans-serif"], font_mono=["monospace"]),
        head=f"<style>{page_file('cards.css')}</style>",
        footer_links=[],
        # Left out, each of these would follow a GRADIO_* variable.
        root_path="",
        ssr_mode=False,
        mcp_server=False,
        run_history=False,
    )
    return TrustedHostMiddleware(_Gate(app), hosts, www_redirect=False)


async def _file(request: Request) -> bytes:
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise HTTPException(415, "send the file itself as the body: curl --data-binary @FILE")
    return await request.body()


class _Gate:
    """Lets through only what the page and the API need."""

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
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], (b"content-security-policy", _POLICY)]
            await send(message)

        await self._app(scope, receive_again, send_with_policy)


async def _admitted(request: Request) -> bytes:
    """The body of a request that may go on."""
    path = request.scope["path"]
    if not _ROUTES.fullmatch(path) or "deep_link" in request.query_params:
        raise HTTPException(404, "not found")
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
    if body and not path.startswith("/api/"):
        try:
            json.loads(body, object_hook=_refuse_files)
        except ValueError as error:
            raise HTTPException(400, "the body is not JSON") from error
    return bytes(body)


def _refuse_files(fields: dict[str, Any]) -> None:
    """Gradio fetches the path or URL in such an object, even when it is given to a text box."""
    if "path" in fields:
        raise HTTPException(403, "a request may not name a file or a URL")
