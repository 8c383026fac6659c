"""What a request holds: a file, or JSON of a given shape."""

from typing import TypeVar

from fastapi import HTTPException, Request
from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool


class Body(BaseModel, extra="forbid", strict=True, allow_inf_nan=False):
    pass


Shape = TypeVar("Shape", bound=Body)


async def file_in(request: Request) -> bytes:
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise HTTPException(415, "send the file itself as the body: curl --data-binary @FILE")
    return await request.body()


async def parsed(shape: type[Shape], request: Request) -> Shape:
    """Whatever the content type: `curl -d` calls its JSON a form."""
    try:
        return await run_in_threadpool(shape.model_validate_json, await request.body())
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "the body"
        raise ValueError(f"{place}: {fault['msg']}") from error
