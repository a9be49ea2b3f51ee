"""Writing video with the timing and sound of its source."""

import contextlib
import struct
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from deeplab_egoarm.errors import InputError, require
from deeplab_egoarm.media import files, video
from deeplab_egoarm.media.journal import Journal

CONTAINERS = {
    ".mp4": "mp4",
    ".m4v": "mp4",
    ".mov": "mov",
    ".mkv": "matroska",
    ".webm": "webm",
    ".avi": "avi",
}
_ALPHA_CODECS = {
    ".mov": ("qtrle", "argb"),
    ".mkv": ("ffv1", "bgra"),
    ".webm": ("libvpx-vp9", "yuva420p"),
}
CODEC_OPTIONS = {
    "libx264": {"preset": "superfast", "crf": "20"},
    "libvpx-vp9": {"deadline": "realtime", "cpu-used": "8", "crf": "24", "b": "0", "row-mt": "1"},
}
_LAYOUTS = {1: "gray", 3: "rgb24", 4: "rgba"}
_PACKET = struct.Struct("<qq?")  # in a journal: its time, duration, and whether it is a keyframe
_BT709 = 1  # as matrix, primaries and transfer in ITU-T H.273


def check_path(path: Path, alpha: bool = False) -> None:
    """Refuse a suffix that cannot be written, before any work is done."""
    known = _ALPHA_CODECS if alpha else CONTAINERS
    kind = "video with transparency" if alpha else "video"
    require(path.suffix.lower() in known, f"{path}: {kind} is written as {', '.join(known)}.")


def can_resume(path: Path, alpha: bool) -> bool:
    """WebM keeps its alpha beside each packet, where a journal cannot put it back."""
    return not (alpha and path.suffix.lower() == ".webm")


class Writer:
    """Encodes grey, RGB or RGBA pictures. The first one decides the size.

    Packets also go into `journal`. Those that it already holds stand in for as many pictures, and
    the encoder then starts with a keyframe.
    """

    def __init__(
        self, container: Any, suffix: str, source: video.Reader | None, journal: Journal | None
    ) -> None:
        self._container, self._suffix, self._source = container, suffix, source
        self._journal = journal
        self._time_base = source.time_base if source else Fraction(1, 30)
        self._track: Any = None
        self._converter = VideoReformatter()
        self._durations: dict[int, int] = {}
        self._sound: dict[int, Any] = {}
        self._waiting: list[Any] = []
        self._count = 0

    def write(self, image: np.ndarray, pts: int | None = None, duration: int = 1) -> None:
        """Add a picture at `pts` in the source's time base, or as the next at 30 fps."""
        channels = image.shape[2] if image.ndim == 3 else 1
        if self._track is None:
            self._start(image.shape[0], image.shape[1], channels)
        if self._journal and self._count < self._journal.count:
            self._replay(self._journal.replay())
        else:
            self._encode(image, channels, pts, duration)
        self._count += 1
        self._write_sound()

    def _replay(self, entry: bytes) -> None:
        packet = av.Packet(entry[_PACKET.size :])
        packet.pts, packet.duration, packet.is_keyframe = _PACKET.unpack_from(entry)
        packet.dts, packet.time_base, packet.stream = packet.pts, self._time_base, self._track
        self._container.mux(packet)

    def _encode(self, image: np.ndarray, channels: int, pts: int | None, duration: int) -> None:
        frame = av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(image), _LAYOUTS[channels])
        if self._track.codec_context.pix_fmt.startswith("yuv"):
            frame.color_range = ColorRange.JPEG
            frame = self._converter.reformat(
                frame,
                format=self._track.codec_context.pix_fmt,
                dst_colorspace=Colorspace.ITU709,
                dst_color_range=ColorRange.MPEG,
                threads=1,
            )
        if pts is None or self._suffix == ".avi":  # AVI has no timestamps
            pts, duration = self._count, 1
        frame.pts, frame.time_base = pts, self._time_base
        self._durations[pts] = duration
        self._mux(self._track.encode(frame))

    def add_sound(self, packet: Any) -> None:
        """Queue a packet of the source's sound. It is safe to call from the decoding thread."""
        self._waiting.append(packet)

    def finish(self) -> None:
        require(self._track, "No frame was written.")
        self._mux(self._track.encode())
        self._write_sound()
        for track, copied in self._sound.values():
            self._container.mux([] if copied else track.encode())

    def _start(self, height: int, width: int, channels: int) -> None:
        codec = "libvpx-vp9" if self._suffix == ".webm" else "libx264"
        # H.264's usual 4:2:0 needs even sides.
        layout = "yuv444p" if codec == "libx264" and (height % 2 or width % 2) else "yuv420p"
        codec, layout = _ALPHA_CODECS[self._suffix] if channels == 4 else (codec, layout)
        rate = (self._source.rate if self._source else Fraction(30)).limit_denominator(1001)
        if self._suffix == ".avi":
            self._time_base = 1 / rate
        track = self._track = self._container.add_stream(codec, rate, CODEC_OPTIONS.get(codec, {}))
        track.codec_context.width, track.codec_context.height, track.codec_context.pix_fmt = (
            width,
            height,
            layout,
        )
        context = track.codec_context
        track.time_base = context.time_base = self._time_base
        context.thread_type, context.max_b_frames = "AUTO", 0
        if layout.startswith("yuv"):
            context.colorspace = context.color_primaries = context.color_trc = _BT709
            context.color_range = ColorRange.MPEG
        if self._source:
            self._add_sound_tracks(self._source)
            source = self._source.track
            if aspect := source.sample_aspect_ratio:
                turned = (width, height) != (
                    source.codec_context.width,
                    source.codec_context.height,
                )
                context.sample_aspect_ratio = 1 / aspect if turned else aspect

    def _add_sound_tracks(self, source: video.Reader) -> None:
        webm = self._suffix == ".webm"
        copyable = ("opus", "vorbis") if webm else ("aac", "mp3", "ac3")
        for sound in source.container.streams.audio:
            if not sound.codec_context:
                continue  # no decoder; phones store a plain track beside such a one
            if sound.codec_context.codec.canonical_name in copyable and self._suffix != ".avi":
                self._sound[sound.index] = self._container.add_stream_from_template(sound), True
            else:
                codec = "libopus" if webm else "pcm_s16le" if self._suffix == ".avi" else "aac"
                self._sound[sound.index] = self._container.add_stream(codec, 48000), False

    def _write_sound(self) -> None:
        while self._waiting:
            packet = self._waiting.pop(0)
            track, copied = self._sound.get(packet.stream.index, (None, False))
            if copied:
                packet.stream = track
                self._container.mux(packet)
            elif track:
                for samples in packet.decode():
                    self._container.mux(track.encode(samples))

    def _mux(self, packets: list[Any]) -> None:
        for packet in packets:
            packet.duration = self._durations.pop(packet.pts, 0)
            if self._journal:
                header = _PACKET.pack(packet.pts, packet.duration, packet.is_keyframe)
                self._journal.append(header + bytes(packet))
            self._container.mux(packet)


@contextlib.contextmanager
def writing(
    path: Path, source: video.Reader | None = None, journal: Journal | None = None
) -> Iterator[Writer]:
    """Yield a writer whose file appears at `path` only if the block succeeds."""
    check_path(path)
    suffix = path.suffix.lower()
    with files.atomic(path) as temporary:
        try:
            with av.open(f"file:{temporary}", "w", CONTAINERS[suffix]) as container:
                writer = Writer(container, suffix, source, journal)
                yield writer
                writer.finish()
        except av.FFmpegError as error:
            if isinstance(error, OSError):
                raise OSError(error.errno, error.strerror, str(path)) from error
            raise InputError(f"{path} cannot be encoded ({error.strerror}). Try .mkv.") from error
