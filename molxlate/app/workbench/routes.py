"""The routes that the workbench's script calls. They are no part of the documented API."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from dataclasses import replace
from functools import partial
from operator import methodcaller

from fastapi import APIRouter, HTTPException, Request, Response
from starlette.concurrency import run_in_threadpool

from molxlate.api import models
from molxlate.api.page_tasks import PROBE
from molxlate.app.bodies import Body, file_in, parsed
from molxlate.app.uploads import UploadReader
from molxlate.app.workbench.corrections import Change
from molxlate.app.workbench.entries import CheckedPage, Entry
from molxlate.app.workbench.exports import ExportName, export
from molxlate.app.workbench.held_files import HeldFile, HeldFiles
from molxlate.app.workbench.pages import FileReader, warm_up
from molxlate.app.workbench.views import view
from molxlate.app.workbench.workers import Workers, packed
from molxlate.results.model import BatchModel
from molxlate.results.reading import Box, Reading

_json = partial(Response, media_type="application/json")


class _Box(Body):
    box: Box


class _Row(Body):
    entry: Entry
    change: Change | None = None


class _Export(Body):
    pages: list[CheckedPage]
    name: ExportName
    only_accepted: bool


def workbench_routes(uploads: UploadReader) -> APIRouter:
    """A file's pages take `uploads.workers` at most, and there is one more for other files."""
    assert isinstance(PROBE.source, bytes)
    translates = isinstance(uploads.model, BatchModel)  # it finds no boxes: the shipped reader does
    load_reader = models.pinned_loader(None if translates else models.reader_folder(uploads.model))
    load_extractor = partial(models.open_extractor, load_reader, uploads.options)
    probe = FileReader(PROBE.source, load_reader, load_extractor, uploads.options)
    readers = Workers(uploads.workers + 1, uploads.timeout, lambda _: warm_up(probe))
    # A click waits for no page.
    chemist = Workers(1, uploads.timeout, lambda _: view({}, Entry(1, None, Reading())))
    groups, files = packed(uploads.options.groups), HeldFiles()

    @asynccontextmanager
    async def lifespan(_: object) -> AsyncIterator[None]:
        with closing(readers), closing(chemist):
            yield

    router = APIRouter(prefix="/workbench", lifespan=lifespan)

    def held(key: str, number: int) -> HeldFile:
        if not (file := files.get(key)):
            raise HTTPException(410, "the file is no longer held: send it again")
        if not 1 <= number <= file.page_count:
            raise ValueError(f"the file has no page {number}")
        return file

    @router.post("/start")
    async def start() -> dict[str, int]:
        await asyncio.gather(readers.start(), chemist.start())
        return {"workers": uploads.workers}

    @router.post("/files")
    async def add_file(request: Request) -> dict[str, object]:
        contents = await file_in(request)
        reader = packed(replace(probe, file=contents))
        count = await readers.do(FileReader.count_pages, reader)
        file = HeldFile(reader, len(contents), count, asyncio.Semaphore(uploads.workers))
        if translates:  # it has no answer for a PDF, or for a long scan
            readings = await run_in_threadpool(uploads.read, contents)
            file.translated = {each.frame: each for each in readings if not each.unreadable}
        return {"key": files.add(file), "pages": count}

    @router.post("/files/{key}/{number}")
    async def read_page(key: str, number: int) -> Response:
        file = held(key, number)
        task = methodcaller("page", number, file.translated.get(number))
        async with file.turns:
            return _json(await readers.do(task, file.reader))

    @router.post("/files/{key}/{number}/box")
    async def read_box(key: str, number: int, request: Request) -> Response:
        task = methodcaller("box", number, (await parsed(_Box, request)).box)
        return _json(await readers.do(task, held(key, number).reader))

    @router.post("/row")
    async def show_row(request: Request) -> Response:
        row = await parsed(_Row, request)
        return _json(await chemist.do(partial(view, entry=row.entry, change=row.change), groups))

    @router.post("/export")
    async def export_table(request: Request) -> Response:
        asked = await parsed(_Export, request)
        file = await readers.do(
            lambda _: export(asked.pages, asked.name, asked.only_accepted), packed(None)
        )
        return Response(file, media_type="application/octet-stream")

    return router
