"""The SavedModel: uint8 frames of any size in, with all resizing and scaling inside."""

import dataclasses
from pathlib import Path

import numpy as np
import tensorflow as tf

from deeplab_egoarm import runs
from deeplab_egoarm.media import files, limits, outputs
from deeplab_egoarm.models import predictor
from deeplab_egoarm.models.layers import Tensor, resize
from deeplab_egoarm.models.network import Network

_FRAMES = tf.TensorSpec((None, None, None, 3), tf.uint8, name="ImageTensor")
_FILES = tf.TensorSpec((None,), tf.string, name="image_bytes")


def write(
    network: Network, folder: Path, scales: tuple[float, ...] = (1,), flip: bool = False
) -> None:
    """Write the signatures `serving_default`, `alpha`, `encoded` and `log_odds`.

    With several `scales` or `flip`, probabilities are averaged over those views.
    """

    @tf.function(input_signature=[_FRAMES])
    def logits(frames: Tensor) -> Tensor:
        if tuple(scales) == (1,) and not flip:
            return network.frame_logits(frames)
        size, views = tf.shape(frames)[1:3], []
        for scale in scales:
            scaled_size = tf.cast(tf.cast(size - 1, tf.float32) * scale, tf.int32) + 1
            scaled = resize(tf.cast(frames, tf.float32), scaled_size, align_corners=True)
            for axes in ([], [2]) if flip else ([],):
                view = tf.reverse(network.frame_logits(tf.reverse(scaled, axes)), axes)
                views.append(tf.nn.softmax(resize(view, size, align_corners=True)))
        return tf.math.log(tf.add_n(views) / len(views) + 1e-30)

    @tf.function(input_signature=[_FRAMES])
    def semantic(frames: Tensor) -> dict[str, Tensor]:
        scores = logits(frames)
        return {
            "SemanticPredictions": tf.argmax(scores, -1, output_type=tf.int32),
            "SemanticProbabilities": tf.nn.softmax(scores),
        }

    @tf.function(input_signature=[_FRAMES])
    def alpha(frames: Tensor) -> dict[str, Tensor]:
        return {"alpha": predictor.alpha_of(logits(frames))}

    @tf.function(input_signature=[_FRAMES])
    def log_odds(frames: Tensor) -> dict[str, Tensor]:
        """What `Segmenter` refines: at the head's stride for a stretching network."""
        if network.architecture.variant.stretch:
            return {"log_odds": predictor.foreground_odds(network.stretched_logits(frames))[..., 0]}
        return {"log_odds": predictor.foreground_odds(logits(frames))[..., 0]}

    def mask_file(data: Tensor) -> Tensor:
        with tf.control_dependencies([_within_limit(data)]):
            frame = tf.io.decode_image(tf.identity(data), channels=3, expand_animations=False)
        arm = alpha(frame[None])["alpha"][0, ..., None] >= 128
        return tf.io.encode_png(tf.cast(arm, tf.uint8) * 255)

    @tf.function(input_signature=[_FILES])
    def encoded(data: Tensor) -> dict[str, Tensor]:
        return {"mask_bytes": tf.map_fn(mask_file, data)}

    module = tf.Module()
    module.weights = [variable.value for variable in network.variables.values()]
    signatures = {
        "serving_default": semantic,
        "alpha": alpha,
        "encoded": encoded,
        "log_odds": log_odds,
    }
    tf.saved_model.save(module, str(folder), signatures)
    files.write_json(
        folder / runs.SAVED_MODEL_DESCRIPTION,
        {"architecture": dataclasses.asdict(network.architecture)},
    )


def _within_limit(data: Tensor) -> Tensor:
    """Read the size from a JPEG's or PNG's header, so that a huge one is never decoded."""

    def png_shape() -> Tensor:
        return tf.io.decode_raw(tf.strings.substr(data, 16, 8), tf.int32, little_endian=False)

    shape = tf.cond(tf.io.is_jpeg(data), lambda: tf.io.extract_jpeg_shape(data)[:2], png_shape)
    known = tf.io.is_jpeg(data) | (tf.strings.substr(data, 0, 4) == b"\x89PNG")
    small = tf.reduce_prod(tf.cast(shape, tf.int64)) <= np.int64(limits.MAX_PIXELS)
    return tf.Assert(known & small, [f"Send a JPEG or PNG of at most {limits.MAX_PIXELS} pixels."])


def replace(network: Network, folder: Path) -> None:
    """Write a SavedModel in place of `folder`, which is never seen half-written."""
    draft = folder.with_name(f".{folder.name}.draft")
    outputs.remove(draft)
    write(network, draft)
    outputs.remove(folder)
    draft.rename(folder)
