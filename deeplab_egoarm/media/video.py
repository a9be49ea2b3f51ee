"""Reading video: every frame upright, in RGB, with its own time."""

import dataclasses
import itertools
import sys
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from deeplab_egoarm.errors import InputError, require
from deeplab_egoarm.media import files, images, limits, video_colour

_CAMERA_FORMATS = {"linux": "v4l2", "darwin": "avfoundation", "win32": "dshow"}
# A file named .mp4 may hold a playlist that points at other files; only real containers open.
_CONTAINERS = "mov,matroska,avi,mpeg,mpegts,asf,flv,ogg"


@dataclasses.dataclass(frozen=True)
class Frame:
    """A picture with its place in the video. Times are in the reader's `time_base`."""

    index: int
    image: np.ndarray
    pts: int
    duration: int


class Reader:
    """The first video track of a file, or a camera. Use it in a `with` block."""

    def __init__(self, source: Path | str) -> None:
        self.name = source
        try:
            self.container = (
                _open_file(source) if isinstance(source, Path) else _open_camera(source)
            )
        except av.FFmpegError as error:
            name, advice = (
                (source, "Replace it.")
                if isinstance(source, Path)
                else (f"camera:{source}", "Check that it is connected.")
            )
            raise InputError(
                f"{name} cannot be read as video ({error.strerror}). {advice}"
            ) from error
        streams = self.container.streams
        tracks = [s for s in streams.video if not s.disposition & s.disposition.attached_pic]
        try:
            found = "only sound" if streams.audio else "no video track"
            require(tracks, f"{source} has {found}. Give a file with pictures.")
            self.track = tracks[0]
            require(
                self.track.codec_context, f"{source} uses an unknown codec. Convert it to H.264."
            )
            limits.check_size(
                self.track.codec_context.width, self.track.codec_context.height, source
            )
        except InputError:
            self.container.close()
            raise
        self.track.codec_context.thread_type = "AUTO" if isinstance(source, Path) else "SLICE"
        self.time_base = _fraction(self.track.time_base) or Fraction(1, 90000)
        self.rate = _fraction(self.track.average_rate or self.track.guessed_rate) or Fraction(30)
        self.expected_frames = self.track.frames or None  # for progress bars; headers can be wrong

    def __enter__(self) -> "Reader":
        return self

    def __exit__(self, *_: object) -> None:
        self.container.close()

    def frames(
        self, every: int = 1, on_audio: Callable[[Any], None] | None = None, skip: int = 0
    ) -> Iterator[Frame]:
        """Yield every `every`-th frame, and hand each packet of sound to `on_audio`.

        The frames before `skip` keep their times, but all get the first one's picture.
        """
        converter, previous, duration = VideoReformatter(), None, 0
        nominal = max(1, round(1 / (self.rate * self.time_base)))
        for index, frame in enumerate(self._decoded(on_audio)):
            pts = frame.pts
            if pts is None or (previous is not None and pts <= previous):
                pts = 0 if previous is None else previous + (duration if pts is None else 1)
            previous, duration = pts, frame.duration or nominal
            if index == 0:
                first = frame
                orient = _orientation(frame)
            if index % every == 0:
                if not 0 < index < skip:
                    image = orient(self._at_size_of(first, video_colour.to_rgb(frame, converter)))
                yield Frame(index, image, pts, duration)
        require(previous is not None, f"{self.name} has no frames. Replace it.")

    def _at_size_of(self, first: av.VideoFrame, image: np.ndarray) -> np.ndarray:
        """Some recorders change size midway; players keep the window."""
        size = first.width, first.height
        return image if image.shape[1::-1] == size else cv2.resize(image, size)

    def _decoded(self, on_audio: Callable[[Any], None] | None) -> Iterator[av.VideoFrame]:
        wanted = [self.track, *(self.container.streams.audio if on_audio else ())]
        end, damaged = Fraction(0), f"{self.name} is damaged or cut short"
        try:
            for packet in self.container.demux():
                if packet.pts is not None and packet.time_base:
                    end = max(
                        end, (packet.pts + (packet.duration or 0)) * _fraction(packet.time_base)
                    )
                if packet.stream is self.track:
                    require(not packet.is_corrupt, f"{damaged}. Copy it again.")
                    yield from self.track.decode(packet)
                elif on_audio and packet.stream in wanted and packet.size:
                    on_audio(packet)
        except av.FFmpegError as error:
            raise InputError(f"{damaged} ({error.strerror}). Copy it again.") from error
        promised = (self.container.duration or 0) / av.time_base
        require(
            end >= promised - max(0.25, 3 / float(self.rate)),
            f"{damaged}: it ends at {float(end):.1f} s of {promised:.1f} s. Copy it again.",
        )


def _fraction(ratio: Any) -> Fraction:
    return Fraction(ratio.numerator, ratio.denominator) if ratio else Fraction(0)


def _open_file(path: Path) -> Any:
    require(path.is_file(), f"{path} does not exist. Check the path.")
    require(path.stat().st_size, f"{path} is empty. Replace or remove it.")
    options = {"format_whitelist": _CONTAINERS}
    return av.open(f"file:{path}", container_options=options)


def _open_camera(name: str) -> Any:
    if sys.platform == "linux" and name.isdecimal():
        name = f"/dev/video{name}"
    device = f"video={name}" if sys.platform == "win32" else name
    return av.open(device, format=_CAMERA_FORMATS.get(sys.platform), options={"framerate": "30"})


def _orientation(frame: av.VideoFrame) -> Callable[[np.ndarray], np.ndarray]:
    """Return the turn or mirror that the display matrix asks for: x' = ax + cy, y' = bx + dy."""
    data: Any = frame.side_data.get("DISPLAYMATRIX")
    a, b, _, c, d = np.frombuffer(data, np.int32)[:5].tolist() if data else (1, 0, 0, 0, 1)
    swapped = abs(b) > abs(a)
    mirrors = (c < 0, b < 0) if swapped else (a < 0, d < 0)
    code = {(True, False): 1, (False, True): 0, (True, True): -1}.get(mirrors)

    def orient(image: np.ndarray) -> np.ndarray:
        image = cv2.transpose(image) if swapped else image
        return np.ascontiguousarray(image) if code is None else cv2.flip(image, code)

    return orient


def looped(path: Path) -> Iterator[tuple[Fraction, np.ndarray]]:
    """Yield (the time at which it ends, picture) for each frame of a video, over and over."""
    end = Fraction(0)
    for _ in itertools.count():
        with Reader(path) as reader:
            start = None
            for frame in reader.frames():
                start = end - frame.pts * reader.time_base if start is None else start
                end = start + (frame.pts + frame.duration) * reader.time_base
                yield end, frame.image


def pictures(paths: Sequence[Path], every: int = 1) -> Iterator[np.ndarray]:
    """Yield each photo, and every `every`-th frame of each video."""
    for path in paths:
        if files.is_video(path):
            with Reader(path) as reader:
                yield from (frame.image for frame in reader.frames(every))
        else:
            yield images.read_image(path)
