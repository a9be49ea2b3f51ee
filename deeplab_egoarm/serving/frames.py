"""Frames in, alphas out: one request at a time, or a stream in which the newest frame wins."""

import asyncio
import contextlib
import json
from collections.abc import Callable
from concurrent.futures import Executor

import numpy as np
from fastapi import APIRouter, HTTPException, Request, Response, WebSocket, WebSocketDisconnect

from deeplab_egoarm.errors import InputError
from deeplab_egoarm.media import images
from deeplab_egoarm.runtime.segmenter import Segmenter
from deeplab_egoarm.serving import settings, uploads
from deeplab_egoarm.synthesis import keying

ID_BYTES = 4
Predict = Callable[[np.ndarray], np.ndarray]
_BINARY = {"schema": {"type": "string", "format": "binary"}}
_SEGMENT_DOCS = {
    "requestBody": {"required": True, "content": {"image/jpeg": _BINARY, "image/png": _BINARY}}
}


def alpha_png(predict: Predict, data: bytes) -> bytes:
    """Decode a JPEG or PNG, and return its alpha as a PNG."""
    if not data.startswith((b"\xff\xd8", b"\x89PNG")):
        raise HTTPException(
            415, "The frame is not a JPEG or a PNG. Send the file's bytes as they are."
        )
    return images.encode(predict(images.read_image(data, "The frame", settings.MAX_FRAME_PIXELS)))


def router(segmenter: Segmenter, workers: Executor) -> APIRouter:
    routes = APIRouter(prefix="/v1")

    @routes.post(
        "/segment",
        response_class=Response,
        responses={
            200: {"content": {"image/png": _BINARY}, "description": "The alpha: 255 is arm."}
        },
        openapi_extra=_SEGMENT_DOCS,
    )
    async def segment(request: Request) -> Response:
        """Return the alpha of the JPEG or PNG in the body, as a grey PNG of the same size."""
        data = b"".join(
            [chunk async for chunk in uploads.chunks(request, settings.MAX_FRAME_BYTES, whole=True)]
        )
        png = await asyncio.get_running_loop().run_in_executor(workers, alpha_png, segmenter, data)
        return Response(png, media_type="image/png")

    @routes.websocket("/stream")
    async def stream(socket: WebSocket) -> None:
        await _answer_newest(socket, segmenter.stream(), workers)

    @routes.websocket("/key")
    async def key(socket: WebSocket) -> None:
        await _answer_newest(socket, _key_preview, workers)

    return routes


def _key_preview(frame: np.ndarray) -> np.ndarray:
    keyed = keying.key_auto(frame)
    if keyed.fault == keying.NO_BACKDROP:
        raise InputError("No even green backdrop in view.")
    return keyed.alpha


async def _answer_newest(socket: WebSocket, predict: Predict, workers: Executor) -> None:
    """Read without pause, keep only the newest frame, and answer it when the last is done."""
    newest: asyncio.Queue[bytes] = asyncio.Queue(maxsize=1)

    async def answer() -> None:
        while True:
            message = await newest.get()
            tag, data = message[:ID_BYTES], message[ID_BYTES:]
            try:
                png = await asyncio.get_running_loop().run_in_executor(
                    workers, alpha_png, predict, data
                )
            except (InputError, HTTPException) as error:
                detail = error.detail if isinstance(error, HTTPException) else str(error)
                await socket.send_text(json.dumps({"id": int.from_bytes(tag), "error": detail}))
            else:
                await socket.send_bytes(tag + png)

    async def listen() -> None:
        while True:
            async with asyncio.timeout(settings.IDLE_SECONDS):
                event = await socket.receive()
            if event["type"] == "websocket.disconnect":
                return
            if newest.full():
                newest.get_nowait()
            newest.put_nowait(event.get("bytes") or b"")

    await socket.accept()
    tasks = [asyncio.create_task(job) for job in (answer(), listen())]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        with contextlib.suppress(WebSocketDisconnect, RuntimeError, TimeoutError):  # it has gone
            await asyncio.gather(*done)
    finally:
        for task in tasks:
            task.cancel()
