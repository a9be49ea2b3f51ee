"""MediaPipe's side of the benchmarks. It runs in an environment of its own."""

import json
import sys
import time
from pathlib import Path

import cv2
import mediapipe as mp
import numpy as np
from mediapipe.tasks.python import BaseOptions, vision

job, model, *paths = sys.argv[1:]


def open_model(category: bool = False):
    options = vision.ImageSegmenterOptions(
        BaseOptions(model_asset_path=model),
        output_category_mask=category,
        output_confidence_masks=not category,
    )
    segmenter = vision.ImageSegmenter.create_from_options(options)

    def mask(frame: np.ndarray) -> np.ndarray:
        result = segmenter.segment(mp.Image(mp.ImageFormat.SRGB, frame))
        return (result.category_mask if category else result.confidence_masks[0]).numpy_view()[
            ..., 0
        ]

    return mask


confidence = open_model()
if job == "first":
    confidence(np.zeros((720, 720, 3), np.uint8))
elif job == "masks":
    np.save(paths[1], [confidence(frame).copy() for frame in np.load(paths[0])])
elif job == "time":  # each line of input names a .npy of frames and a kind of mask
    kinds = {"confidence": confidence, "category": open_model(category=True)}
    for line in sys.stdin:
        kind, path = line.strip().split(" ", 1)
        times = []
        for frame in np.load(path):
            start = time.perf_counter()
            kinds[kind](frame)
            times.append(1000 * (time.perf_counter() - start))
        print(json.dumps(times), flush=True)
elif job == "folder":  # the script that a user would write
    Path(paths[1]).mkdir()
    for path in sorted(Path(paths[0]).iterdir()):
        mask = confidence(cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2RGB))
        cv2.imwrite(f"{paths[1]}/{path.stem}.png", (mask > 0.5).astype(np.uint8) * 255)
elif job == "video":  # likewise, with our encoder and its settings, so that quality is equal
    import av

    capture, scene = cv2.VideoCapture(paths[0]), cv2.imread(paths[2], cv2.IMREAD_COLOR_RGB)
    with av.open(paths[1], "w") as output:
        size = {"width": scene.shape[1], "height": scene.shape[0]}
        track = output.add_stream("libx264", 30, json.loads(paths[3]), **size)
        track.codec_context.thread_type = "AUTO"
        while (frame := capture.read()[1]) is not None:
            frame = cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)
            alpha = confidence(frame)[..., None]
            blended = (frame * alpha + scene * (1 - alpha)).astype(np.uint8)
            output.mux(track.encode(av.VideoFrame.from_ndarray(blended, "rgb24")))
        output.mux(track.encode())
