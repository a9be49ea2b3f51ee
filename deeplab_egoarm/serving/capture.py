"""Saving the capture page's takes, each as a folder that `key` reads."""

import asyncio
import datetime
import filecmp
import secrets
import threading
from pathlib import Path
from typing import Annotated, Literal

import pydantic
from fastapi import APIRouter, HTTPException, Request
from fastapi import Path as Parameter

from deeplab_egoarm.errors import InputError
from deeplab_egoarm.media import files, tables, video
from deeplab_egoarm.serving import settings, uploads
from deeplab_egoarm.synthesis import keyed_set

Pose = Literal["close_hands", "open_palm", "open_dorsum", "left_arm", "right_arm", "empty_room"]
Text = Annotated[
    str,
    pydantic.StringConstraints(strip_whitespace=True, max_length=80, pattern=r"^[^\x00-\x1f]*$"),
]
TakeId = Annotated[str, Parameter(pattern=r"^[0-9]{8}-[0-9]{6}-[0-9a-f]{8}$")]
_SUFFIXES = {"video/webm": ".webm", "video/mp4": ".mp4"}
_ANSWERS = ".take.json"


class Take(pydantic.BaseModel):
    """The attributes of the paper's Table II. They are stored as text and never name a file."""

    person: Annotated[Text, pydantic.StringConstraints(min_length=1)]
    gender: Text = ""
    scenario: Text = ""
    outfit: Text = ""
    sleeve: Text = ""
    ethnicity: Text = ""


def router(root: Path) -> APIRouter:
    routes, saving = APIRouter(prefix="/v1/takes"), threading.Lock()

    @routes.post(
        "",
        status_code=201,
        openapi_extra={
            "requestBody": {"content": {"application/json": {"schema": Take.model_json_schema()}}}
        },
    )
    async def start_take(request: Request) -> dict[str, str]:
        """Start a take in a new folder, and return its id."""
        body = b"".join([chunk async for chunk in uploads.chunks(request, 8192, whole=True)])
        try:
            take = Take.model_validate_json(body)
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            raise HTTPException(
                422, f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
            ) from None
        if sum(1 for _ in root.glob("*")) >= settings.MAX_TAKES:
            raise HTTPException(
                507, f"The captures folder holds {settings.MAX_TAKES} takes. Move some."
            )
        name = f"{datetime.datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(4)}"
        root.mkdir(parents=True, exist_ok=True)
        (root / name).mkdir(mode=0o700)
        files.write_json(root / name / _ANSWERS, {"attributes": take.model_dump()})
        return {"id": name}

    def save(upload: Path, target: Path) -> None:
        try:
            with video.Reader(upload) as reader:
                for _ in reader.frames(every=10**9):
                    pass
        except InputError:
            raise HTTPException(
                400, "The clip is not a whole video. Upload or record it again."
            ) from None
        with saving:
            earlier = list(target.parent.glob(f"{target.stem}.*"))
            if earlier and not filecmp.cmp(earlier[0], upload, shallow=False):
                raise HTTPException(409, "This pose is already saved. Start a new take.")
            upload.replace(earlier[0] if earlier else target)
            _write_attributes(target.parent)

    @routes.put("/{take}/{pose}")
    async def upload_clip(take: TakeId, pose: Pose, request: Request) -> dict[str, str]:
        """Save one clip, WebM or MP4. The same clip may be sent again; another is refused."""
        suffix = _SUFFIXES.get(request.headers.get("content-type", "").split(";")[0].strip())
        if not (root / take / _ANSWERS).exists():
            raise HTTPException(404, "There is no such take. Start one first.")
        if not suffix:
            raise HTTPException(415, "Send the clip as video/webm or video/mp4.")
        upload = root / take / f".{secrets.token_hex(6)}.partial"
        try:
            with upload.open("wb") as file:
                async for chunk in uploads.chunks(request, settings.MAX_CLIP_BYTES):
                    file.write(chunk)
            await asyncio.to_thread(save, upload, root / take / f"{pose}{suffix}")
        finally:
            upload.unlink(missing_ok=True)
        return {"saved": f"{take}/{pose}{suffix}"}

    return routes


def _write_attributes(folder: Path) -> None:
    answers = files.read_json(folder / _ANSWERS)["attributes"]
    clips = files.find(folder, files.VIDEO_SUFFIXES)
    rows = [{"clip": clip.name, "pose": clip.stem.replace("_", " "), **answers} for clip in clips]
    tables.write_rows(folder / keyed_set.ATTRIBUTES_FILE, rows)
