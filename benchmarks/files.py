"""`egoarm segment` as a whole command, against its parts and against a plain MediaPipe script."""

import collections
import itertools
import json
import tempfile
from pathlib import Path

from benchmarks import common
from deeplab_egoarm import Segmenter
from deeplab_egoarm.media import files, images, video, video_writer


def encode(path: Path, frames: list) -> None:
    with video_writer.writing(path) as writer:
        for frame in frames:
            writer.write(frame)


def compare(name: str, ours: float, parts: float, plain: float) -> dict:
    return {"seconds": name, "ours": ours, "its parts": parts, "plain script": plain} | {
        "over the parts": ours / parts,
        "× the script": plain / ours,
    }


with tempfile.TemporaryDirectory() as scratch:
    root, segmenter = Path(scratch), Segmenter()
    clip = [
        images.cover(frame, 1080, 1920)
        for frame in video.pictures([common.DATA / "clips/mopping.mp4"])
    ]
    scene = images.cover(images.read_image(common.DATA / "media/panorama.jpg"), 1080, 1920)
    images.write_image(root / "scene.png", scene)
    encode(root / "in.mp4", clip)
    alphas = []
    parts = common.seconds(lambda: collections.deque(video.pictures([root / "in.mp4"]), 0))
    parts += common.seconds(lambda: alphas.extend(map(segmenter, clip)))
    clip = [images.blend(frame, alpha, scene) for frame, alpha in zip(clip, alphas, strict=True)]
    parts += common.seconds(lambda: encode(root / "parts.mp4", clip))
    ours = common.command(
        *common.verb(
            "segment",
            input=root / "in.mp4",
            output=root / "ours.mp4",
            background=root / "scene.png",
        )
    )
    options = json.dumps(video_writer.CODEC_OPTIONS["libx264"])
    plain = common.command(
        *common.PEER,
        "video",
        common.SELFIE,
        root / "in.mp4",
        root / "plain.mp4",
        root / "scene.png",
        options,
    )
    rows = [compare("300 frames of 1080p", ours, parts, plain)]

    jpegs = itertools.cycle(
        [images.encode(frame, ".jpg") for frame in common.frames(100, 720, 720)]
    )
    for index in range(1000):
        files.write_bytes(root / f"in/{index}.jpg", next(jpegs))
    clip, alphas = [], []
    parts = common.seconds(lambda: clip.extend(map(images.read_image, files.find(root / "in"))))
    parts += common.seconds(lambda: alphas.extend(map(segmenter, clip)))
    parts += (
        sum(common.each_ms(lambda alpha: images.write_mask(root / "part.png", alpha), alphas))
        / 1000
    )
    ours = common.command(*common.verb("segment", input=root / "in", output=root / "ours"))
    plain = common.command(*common.PEER, "folder", common.SELFIE, root / "in", root / "plain")
    common.show([*rows, compare("1,000 JPEGs of 720×720", ours, parts, plain)])
