"""TensorFlow Serving's warm-up requests, which spare the first real one the graph's set-up."""

from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow_serving.apis import prediction_log_pb2

from deeplab_egoarm.media import images

WARM_UP = "assets.extra/tf_serving_warmup_requests"


def write_warm_up(folder: Path, frame: np.ndarray) -> None:
    """Write one request for each signature of the SavedModel in `folder`."""
    requests = [
        ("serving_default", "ImageTensor", frame[None]),
        ("alpha", "ImageTensor", frame[None]),
        ("encoded", "image_bytes", [images.encode(frame, ".jpg")]),
    ]
    with tf.io.TFRecordWriter(str(folder / WARM_UP)) as writer:
        for signature, name, value in requests:
            log = prediction_log_pb2.PredictionLog()
            log.predict_log.request.model_spec.signature_name = signature
            log.predict_log.request.inputs[name].CopyFrom(tf.make_tensor_proto(value))
            writer.write(log.SerializeToString())
