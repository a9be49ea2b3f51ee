"""Request bodies, within limits of size and time."""

import asyncio
import time
from collections.abc import AsyncIterator

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

from deeplab_egoarm.serving import settings


async def chunks(request: Request, limit: int, whole: bool = False) -> AsyncIterator[bytes]:
    """Yield the body. The time limit is on the `whole` of it, or else on each pause."""
    too_large = HTTPException(413, f"The body is over the limit of {limit:,} bytes.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    stream, size, start = request.stream(), 0, time.monotonic()
    while True:
        try:
            async with asyncio.timeout(settings.BODY_SECONDS - (time.monotonic() - start) * whole):
                chunk = await anext(stream, None)
        except (TimeoutError, ClientDisconnect):
            raise HTTPException(408, "The body did not arrive in time.") from None
        if chunk is None:
            return
        size += len(chunk)
        if size > limit:
            raise too_large
        yield chunk
