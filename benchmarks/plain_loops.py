"""The loops that a researcher would write in place of `composite` and `tfrecords`."""

import io
import random
import sys
from pathlib import Path

import numpy as np

job, source, output, *rest = sys.argv[1:]
Path(output).mkdir()

if job == "composite":
    import cv2

    backgrounds = sorted(Path(rest[0]).rglob("*.jpg"))
    for path in sorted(Path(source, "cutouts").glob("*.png")):
        cutout = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
        scene = cv2.resize(cv2.imread(str(random.choice(backgrounds))), (720, 720))
        alpha = cutout[..., 3].astype(np.float32) / 255
        image = cv2.blendLinear(cv2.cvtColor(cutout, cv2.COLOR_BGRA2BGR), scene, alpha, 1 - alpha)
        cv2.imwrite(f"{output}/{path.stem}.jpg", image)
        cv2.imwrite(f"{output}/{path.stem}.png", (alpha >= 0.5).astype(np.uint8) * 255)
else:
    import time

    import tensorflow as tf
    from official.vision.data import tfrecord_lib
    from PIL import Image

    def example(path: Path) -> tuple[tf.train.Example, int]:
        data = path.read_bytes()
        height, width, _ = np.asarray(
            Image.open(io.BytesIO(data))
        ).shape  # as the original checks it
        mask = np.asarray(Image.open(Path(source, "masks", f"{path.stem}.png"))) // 255
        features = tfrecord_lib.image_info_to_feature_dict(
            height, width, path.name, 0, data, "jpeg"
        )
        features["image/segmentation/class/encoded"] = tfrecord_lib.convert_to_feature(
            tfrecord_lib.encode_mask_as_png(mask)
        )
        return tf.train.Example(features=tf.train.Features(feature=features)), 0

    start, paths = (
        time.perf_counter(),
        [(path,) for path in sorted(Path(source, "images").glob("*.jpg"))],
    )
    tfrecord_lib.write_tf_record_dataset(f"{output}/train", paths, example, 4, multiple_processes=0)
    print(time.perf_counter() - start)
