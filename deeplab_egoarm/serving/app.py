"""The FastAPI application."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from deeplab_egoarm import __version__
from deeplab_egoarm.errors import InputError
from deeplab_egoarm.media import limits
from deeplab_egoarm.runtime.segmenter import Segmenter
from deeplab_egoarm.serving import capture, frames, guard

_PAGES = Path(__file__).parent / "pages"


def create(segmenter: Segmenter, captures: Path, policy: guard.Policy) -> FastAPI:
    # FastAPI's own documentation pages load scripts from other hosts, so only the schema is served.
    app = FastAPI(title="egoarm", version=__version__, docs_url=None, redoc_url=None)
    app.add_middleware(guard.Guard, policy=policy)
    app.include_router(frames.router(segmenter, ThreadPoolExecutor(limits.core_count())))
    app.include_router(capture.router(captures))
    app.mount("/pages", StaticFiles(directory=_PAGES))

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        """Answer once the model is loaded."""
        return {"status": "ok", "version": __version__}

    @app.get("/", include_in_schema=False)
    async def live_page() -> FileResponse:
        return FileResponse(_PAGES / "live.html")

    @app.get("/capture", include_in_schema=False)
    async def capture_page() -> FileResponse:
        return FileResponse(_PAGES / "capture.html")

    @app.exception_handler(InputError)
    async def bad_frame(request: Request, error: InputError) -> Response:
        return guard.refusal(413 if isinstance(error, limits.TooLarge) else 400, str(error))

    @app.exception_handler(OSError)
    async def cannot_save(request: Request, error: OSError) -> Response:
        return guard.refusal(507, f"The server could not save: {error.strerror}.")

    return app
