"""`segment`: pictures, folders, videos and cameras through a `Segmenter`."""

import contextlib
import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from deeplab_egoarm.errors import InputError, raise_all, require
from deeplab_egoarm.media import (
    files,
    images,
    journal,
    masks,
    outputs,
    parallel,
    video,
    video_writer,
)
from deeplab_egoarm.runtime import backgrounds
from deeplab_egoarm.runtime.segmenter import Segmenter
from deeplab_egoarm.runtime.settings import SegmentSettings

_CAMERA = "camera:"
_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")
_WARM_UP = 30  # frames after which a stream has all but forgotten how it began
Render = Callable[[np.ndarray, Fraction], np.ndarray]


def run(settings: SegmentSettings) -> str:
    """Segment `settings.input`, and return a summary."""
    given, output = Path(settings.input).expanduser(), settings.output
    is_camera = settings.input.startswith(_CAMERA) and not given.exists()
    if is_camera:
        sources: dict[str, Any] = {"camera": settings.input.removeprefix(_CAMERA)}
    else:
        found = files.find(given, files.MEDIA_SUFFIXES, leave_out=output)
        sources = files.by_stem(found, given)
    moving = [is_camera or files.is_video(source) for source in sources.values()]
    # Decoding and encoding fill the other cores, where the network's idle threads would only spin.
    job = _Job(settings, Segmenter(settings.model, threads=settings.threads or 1))
    inputs = [] if is_camera else list(sources.values())
    for path in [Path(p).expanduser() for p in (settings.model, settings.background) if p]:
        inputs += filter(Path.is_file, (path, *sorted(path.rglob("*"))))
    recipe = dataclasses.replace(settings, overwrite=False, threads=None)
    if not output.is_dir() and (
        files.is_video(output) or output.suffix.lower() in _PICTURE_SUFFIXES
    ):
        (source, *_), kind = sources.values(), "video" if files.is_video(output) else "picture"
        require(
            not given.is_dir() and moving[0] == (kind == "video"),
            f"{output} is one {kind}, but {settings.input} is not. Give a folder as --output.",
        )
        files.check_free(output, settings.overwrite)
        require(
            output.resolve() != given.resolve(), f"{output} is the input. Choose another output."
        )
        if moving[0]:
            video_writer.check_path(output, job.transparent)
            with outputs.workshop(output, recipe, inputs) as work:
                job.movie(source, work / output.name)
                (work / output.name).replace(output)
        else:
            job.picture(source, output)
        return f"Wrote {output}."
    video_suffix = ".mov" if job.transparent else ".mp4" if settings.background else ""
    targets = [
        name + (video_suffix if moves else ".png")
        for name, moves in zip(sources, moving, strict=True)
    ]
    with outputs.Output(output, settings.overwrite).staged(targets, recipe, inputs) as work:
        problems: list[str] = []

        def attempt(item: tuple[Any, str, bool]) -> None:
            source, target, moves = item
            try:
                if moves and not video_suffix:
                    job.frames(source, work / target)
                elif not (work / target).exists():  # else done before a kill
                    (job.movie if moves else job.picture)(source, work / target)
            except InputError as error:
                problems.append(str(error))

        items = list(zip(sources.values(), targets, moving, strict=True))
        stills = [item for item in items if not item[2]]
        for _ in parallel.progress(parallel.ordered_map(attempt, stills), "Pictures", len(stills)):
            pass
        for item in items:
            if item[2]:
                attempt(item)
        raise_all(problems)
    return f"Segmented {len(sources)} file{'s' * (len(sources) > 1)} into {output}."


class _Job:
    def __init__(self, settings: SegmentSettings, segmenter: Segmenter) -> None:
        self._settings, self._segmenter = settings, segmenter
        self.transparent = settings.background == backgrounds.TRANSPARENT
        opaque = not self.transparent and settings.background
        self._open_scene = backgrounds.opener(opaque, settings) if opaque else None

    def picture(self, source: Path, target: Path) -> None:
        require(
            not self.transparent or target.suffix.lower() in (".png", ".webp"),
            f"{target} cannot hold transparency. Use .png.",
        )
        images.write_image(target, self._renderer(False)(images.read_image(source), Fraction(0)))

    def movie(self, source: Path | str, target: Path) -> None:
        resumes = isinstance(source, Path) and video_writer.can_resume(target, self.transparent)
        path = target.with_name(f"{target.name}.partial")
        with (
            video.Reader(source) as reader,
            journal.opened(path if resumes else None) as packets,
            video_writer.writing(target, reader, packets) as writer,
        ):
            for frame in self._rendered(reader, writer.add_sound, packets.count if packets else 0):
                writer.write(frame.image, frame.pts, frame.duration)
        path.unlink(missing_ok=True)

    def frames(self, source: Path | str, folder: Path) -> None:
        done = len(list(folder.glob("*.png"))) if isinstance(source, Path) else 0
        with video.Reader(source) as reader:
            for frame in itertools.islice(self._rendered(reader, None, done), done, None):
                images.write_image(folder / f"{frame.index:06}.png", frame.image)

    def _rendered(
        self, reader: video.Reader, on_audio: Callable[[Any], None] | None, done: int
    ) -> Iterator[video.Frame]:
        """Decode and render on another thread, while the caller encodes.

        The first `done` frames are from before a kill, so their pictures are only stand-ins.
        """
        render, live = self._renderer(self._settings.steady), isinstance(reader.name, str)

        def results() -> Iterator[video.Frame]:
            start, skip = None, done - _WARM_UP
            for frame in reader.frames(on_audio=on_audio, skip=skip):
                start = frame.pts if start is None else start
                seconds = (frame.pts - start) * reader.time_base
                if live and self._settings.seconds and seconds >= self._settings.seconds:
                    return
                if not 0 < frame.index < skip:
                    image = render(frame.image, seconds)
                pts = frame.pts - start if live else frame.pts
                yield dataclasses.replace(frame, image=image, pts=pts)

        with (
            contextlib.suppress(*[KeyboardInterrupt] * live),  # how a recording is ended
            contextlib.closing(parallel.ahead(results())) as frames,
        ):
            yield from parallel.progress(frames, "Frames", reader.expected_frames)

    def _renderer(self, steady: bool) -> Render:
        eyes = 2 if self._settings.stereo else 1
        predictors = [self._segmenter.stream() if steady else self._segmenter for _ in range(eyes)]
        finish = functools.partial(self._finish, self._open_scene and self._open_scene())

        def render(image: np.ndarray, seconds: Fraction) -> np.ndarray:
            views = zip(predictors, np.array_split(image, eyes, axis=1), strict=True)
            done = [finish(view, predict(view), seconds) for predict, view in views]
            return np.hstack(done) if eyes > 1 else done[0]

        return render

    def _finish(
        self,
        scene: backgrounds.Scene | None,
        image: np.ndarray,
        alpha: np.ndarray,
        seconds: Fraction,
    ) -> np.ndarray:
        if scene:
            return images.blend(image, alpha, scene(image.shape[0], image.shape[1], seconds))
        if self.transparent:  # the room must not travel along under a zero alpha
            return np.dstack([cv2.copyTo(image, alpha), alpha])
        return alpha if self._settings.soft else masks.from_alpha(alpha) * 255
