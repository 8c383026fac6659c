"""The studies' part of the HTTP API: JSON in, and JSON out."""

from collections.abc import Callable
from typing import Any, TypeVar

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool

from molxlate.app.studies import Studies


class _Body(BaseModel, extra="forbid", strict=True):
    pass


class _Embed(_Body):
    texts: list[str]


class _Condense(_Body):
    text: str
    sentences: int = 3


class _Ask(_Body):
    story: str
    question: str
    task: str = ""


Body = TypeVar("Body", bound=_Body)


def study_routes(studies: Studies) -> APIRouter:
    router = APIRouter(prefix="/api")

    def route(path: str, kind: type[Body], work: Callable[[Body], dict[str, Any]]) -> None:
        @router.post(path)
        async def handle(request: Request) -> Response:
            try:  # whatever the content type: `curl -d` calls its JSON a form
                body = kind.model_validate_json(await request.body())
                return JSONResponse(await run_in_threadpool(work, body))
            except ValidationError as error:
                fault = error.errors()[0]
                place = ".".join(map(str, fault["loc"])) or "the body"
                raise HTTPException(400, f"{place}: {fault['msg']}") from error
            except ValueError as error:
                raise HTTPException(400, str(error)) from error

    def ask(body: _Ask) -> dict[str, Any]:
        answer = studies.ask(body.task, body.story, body.question)
        return {
            "answer": answer.text,
            "confidence": answer.confidence,
            "facts": answer.facts,
            "attention": answer.attention.tolist(),
        }

    route("/embed", _Embed, lambda body: {"vectors": studies.embed(body.texts)})
    route(
        "/condense",
        _Condense,
        lambda body: {"sentences": studies.condense(body.text, body.sentences)},
    )
    route("/ask", _Ask, ask)
    return router
