"""Small generated inputs."""

import contextlib
import functools
import os
import resource
import struct
import subprocess
import sys
import zlib
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from PIL import Image

from deeplab_egoarm.media import images, video
from deeplab_egoarm.synthesis import generated

ROOT = Path(__file__).parent.parent
# Each thread reserves memory, so a cap on it must not depend on the machine's cores.
FEW_THREADS = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "2"}


def as_flags(flags):
    return [
        f"--{k}={item}" for k, v in flags.items() for item in (v if isinstance(v, list) else [v])
    ]


def start(verb, env=None, preexec_fn=None, **flags):
    """Start a verb in a process of its own."""
    command = [sys.executable, "-m", "deeplab_egoarm", verb, *as_flags(flags)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen(command, text=True, env=env, preexec_fn=preexec_fn, **pipes)


def stop_after(monkeypatch, owner, name, count):
    """Let `count` calls of a function through, interrupt the next, and list those that run."""
    original, calls, stops = getattr(owner, name), [], [KeyboardInterrupt]

    def counted(*arguments):
        if len(calls) == count and stops:
            raise stops.pop()
        calls.append(arguments)
        return original(*arguments)

    monkeypatch.setattr(owner, name, counted)
    return calls


@contextlib.contextmanager
def full_disk(size):
    """Let this process write no file larger than `size`."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@functools.cache
def blank_png(side):
    """A whole one-bit PNG, which is small on disk at any size."""
    header = struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0)
    pixels = zlib.compress(bytes(side * (1 + -(-side // 8))), 1)
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4)
        for chunk in (b"IHDR" + header, b"IDAT" + pixels, b"IEND")
    )


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    picture = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    picture.save(path, **options)
    return path


def square(value=1, side=32):
    """A mask with 64 pixels of `value`."""
    mask = np.zeros((side, side), np.uint8)
    mask[4:12, 8:16] = value
    return mask


def noise(height=32, width=32, seed=0):
    return np.random.default_rng(seed).integers(256, size=(height, width, 3), dtype=np.uint8)


def pair_folder(root, masks):
    """Write images/ and masks/ from {name: mask}."""
    for seed, (name, mask) in enumerate(masks.items()):
        save(root / "images" / f"{name}.png", noise(*np.asarray(mask).shape[:2], seed))
        save(root / "masks" / f"{name}.png", mask)
    return root


def arm_frames(count, height=96, width=96, seed=0):
    """Yield (frame, alpha) of different generated people in different rooms."""
    random = np.random.default_rng(seed)
    for _ in range(count):
        person, room = generated.Person.draw(random), generated.room(random, height, width)
        yield next(generated.footage(random, person, room, 1))


def arm_set(root, count=8, side=64):
    for index, (frame, alpha) in enumerate(arm_frames(count, side, side)):
        images.write_image(root / "images" / f"{index}.png", frame)
        images.write_mask(root / "masks" / f"{index}.png", alpha)
    return root


def green_clip(path, count=10, side=96, seed=0):
    random = np.random.default_rng(seed)
    person, screen = generated.Person.draw(random), generated.green_screen(random, side, side)
    generated.film(path, random, person, screen, count, rate=10)
    return path


def lossless_video(path, frames, milliseconds=None, rotation=0, mirrored=False):
    """Write RGB frames exactly, at the given times, with a display matrix."""
    times = list(milliseconds or range(0, 40 * len(frames) + 1, 40))
    with av.open(str(path), "w") as container:
        track = container.add_stream("png", rate=25)
        track.codec_context.height, track.codec_context.width = frames[0].shape[:2]
        track.codec_context.pix_fmt = "rgb24"
        track.time_base = track.codec_context.time_base = Fraction(1, 1000)
        if rotation or mirrored:
            track.set_display_rotation(rotation, hflip=mirrored)
        for pixels, time in zip(frames, times, strict=False):
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts = time
            for packet in track.encode(frame):
                container.mux(packet)
        container.mux(track.encode())
    return path


def read_video(path):
    """Return a video's pictures, and the time of each in seconds."""
    with video.Reader(path) as reader:
        frames = list(reader.frames())
        return [f.image for f in frames], [float(f.pts * reader.time_base) for f in frames]


def iou(first, second):
    return np.sum(first & second) / np.sum(first | second)


def contents(folder):
    return {
        p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()
    }


@contextlib.contextmanager
def serving(env=None, **flags):
    """Run `egoarm serve` on loopback, and yield the address that it printed."""
    process = start("serve", env, **{"port": 0} | flags)
    try:
        line = process.stdout.readline()
        assert line.startswith("Open "), line + process.stdout.read()
        yield line.split()[1]
    finally:
        process.terminate()
        log = process.communicate(timeout=30)[0]
    assert "Traceback" not in log, log
