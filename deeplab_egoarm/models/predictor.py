"""A Keras network as a function from a frame to its alpha."""

import numpy as np
import tensorflow as tf

from deeplab_egoarm import startup
from deeplab_egoarm.architecture import foreground_class
from deeplab_egoarm.models.layers import Tensor
from deeplab_egoarm.models.network import Network


def foreground_odds(logits: Tensor) -> Tensor:
    """Return N×H×W×1 log-odds that are positive where the arm (or person) is the top class."""
    classes = logits.shape[-1]
    chosen = foreground_class(classes)
    if classes == 2:  # as a convolution, which every TFLite delegate has
        return tf.nn.conv2d(logits, tf.constant([[[[-1.0], [1.0]]]]), 1, "VALID")
    others = tf.concat([logits[..., :chosen], logits[..., chosen + 1 :]], -1)
    return logits[..., chosen : chosen + 1] - tf.reduce_max(others, -1, keepdims=True)


def alpha_of(logits: Tensor) -> Tensor:
    """Return N×H×W uint8, 128 and above where the arm is the top class."""
    return tf.cast(tf.round(255 * tf.sigmoid(foreground_odds(logits)[..., 0])), tf.uint8)


class KerasPredictor:
    """The network's own answer at a frame's size: what exports are checked against."""

    def __init__(self, network: Network) -> None:
        self.network = network
        graph = tf.function(
            lambda frames: alpha_of(network.frame_logits(frames)),
            input_signature=[tf.TensorSpec((1, None, None, 3), tf.uint8)],
        )
        self._run = startup.quiet_at_first(graph)

    def __call__(self, frame: np.ndarray) -> np.ndarray:
        return np.asarray(self._run(frame[None])[0])
