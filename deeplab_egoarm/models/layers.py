"""The layers that every network here is made of."""

import dataclasses
from typing import Any

import keras
import tensorflow as tf

Tensor = Any  # a Keras tensor while a network is built, a TensorFlow tensor when it runs

_ACTIVATIONS = {
    "relu": tf.nn.relu,
    "relu6": tf.nn.relu6,
    "swish": tf.nn.silu,
    "linear": lambda x: x,
}


@dataclasses.dataclass(frozen=True)
class Style:
    """What the convolutions of one part of a network have in common."""

    epsilon: float
    activation: str = "relu"
    symmetric_padding: bool = False  # strided convolutions pad both sides, unlike "SAME"
    variance_floor: float = 0  # added to a batch's variance, and so to the one that is stored

    def conv(self, x: Tensor, scope: str, filters: int, size: int = 1, **options: Any) -> Tensor:
        """Apply a convolution, batch norm and the activation. `options` go to `Conv`."""
        return Conv(scope, filters, size, **{**dataclasses.asdict(self), **options})(x)

    def depthwise(self, x: Tensor, scope: str, size: int = 3, **options: Any) -> Tensor:
        """Apply a depthwise convolution, batch norm and the activation."""
        return Conv(scope, None, size, **{**dataclasses.asdict(self), **options})(x)

    def separable(
        self, x: Tensor, scope: str, filters: int, rate: int = 1, stddev: float | None = None
    ) -> Tensor:
        """Apply a 3×3 depthwise and a pointwise convolution, each with the activation."""
        x = self.depthwise(x, f"{scope}_depthwise", rate=rate)
        return self.conv(x, f"{scope}_pointwise", filters, stddev=stddev)


class Conv(keras.layers.Layer):
    """A convolution with batch norm (or a bias, when `epsilon` is None) and an activation.

    `filters=None` makes it depthwise. `named` maps the original DeepLab's variable names to the
    weights. The three steps share a layer so that frozen statistics can be folded into the kernel:
    training then makes no extra pass over the feature map, and exports need no rewriting.
    """

    def __init__(
        self,
        scope: str,
        filters: int | None,
        size: int = 1,
        stride: int = 1,
        rate: int = 1,
        epsilon: float | None = None,
        activation: str = "linear",
        symmetric_padding: bool = False,
        stddev: float | None = None,
        variance_floor: float = 0,
    ) -> None:
        super().__init__(name=scope.replace("/", "."))
        self.scope, self.filters, self.size = scope, filters, size
        self.stride, self.rate, self.epsilon = stride, rate, epsilon
        self.activation, self.symmetric_padding, self.stddev = activation, symmetric_padding, stddev
        self.variance_floor = variance_floor
        self.batch_norm_decay: float | None = 0.9  # None freezes the statistics

    def build(self, input_shape: tuple[int, ...]) -> None:
        channels = input_shape[-1]
        named = {}

        def add(leaf: str, shape: tuple[int, ...], initializer: Any) -> keras.Variable:
            named[f"{self.scope}/{leaf}"] = weight = self.add_weight(
                name=leaf.replace("/", "."),
                shape=shape,
                initializer=initializer,
                trainable="moving" not in leaf,
                autocast=False,
                aggregation="mean",
            )
            return weight

        stddev = self.stddev or (None if self.filters else 0.33)
        self.kernel = add(
            "weights" if self.filters else "depthwise_weights",
            (self.size, self.size, channels, self.filters or 1),
            keras.initializers.TruncatedNormal(stddev=stddev) if stddev else "glorot_uniform",
        )
        width = (self.filters or channels,)
        if self.epsilon is None:
            self.beta = add("biases", width, "zeros")
        else:
            self.gamma = add("BatchNorm/gamma", width, "ones")
            self.beta = add("BatchNorm/beta", width, "zeros")
            self.mean = add("BatchNorm/moving_mean", width, "zeros")
            self.variance = add("BatchNorm/moving_variance", width, "ones")
        self._names = tuple(named), tuple(named.values())

    @property
    def named(self) -> dict[str, keras.Variable]:
        return dict(zip(*self._names, strict=True))

    def compute_output_shape(self, input_shape: tuple[Any, ...]) -> tuple[Any, ...]:
        batch, *sides, channels = input_shape
        sides = [side and -(-side // self.stride) for side in sides]
        return batch, *sides, self.filters or channels

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        # One value per channel has no statistics: image pooling at batch 1 would lose its input.
        single_value = x.shape[:3] == [1, 1, 1]
        if training and self.epsilon and self.batch_norm_decay is not None and not single_value:
            x = self._convolve(x, self.kernel.value)
            x = self._normalise(x, self.epsilon, self.batch_norm_decay)
        else:
            kernel, bias = self._folded()
            x = tf.nn.bias_add(self._convolve(x, kernel), tf.cast(bias, x.dtype))
        return _ACTIVATIONS[self.activation](x)

    def _folded(self) -> tuple[Tensor, Tensor]:
        if self.epsilon is None:
            return self.kernel.value, self.beta.value
        scale = self.gamma.value * tf.math.rsqrt(self.variance.value + self.epsilon)
        kernel = self.kernel.value * (scale if self.filters else scale[:, None])
        return kernel, self.beta.value - self.mean.value * scale

    def _normalise(self, x: Tensor, epsilon: float, decay: float) -> Tensor:
        x, mean, variance = tf.compat.v1.nn.fused_batch_norm(
            x, self.gamma.value, self.beta.value, epsilon=epsilon + self.variance_floor
        )
        variance += self.variance_floor
        self.mean.assign(self.mean.value * decay + mean * (1 - decay))
        self.variance.assign(self.variance.value * decay + variance * (1 - decay))
        return x

    def _convolve(self, x: Tensor, kernel: Tensor) -> Tensor:
        kernel, padding = tf.cast(kernel, x.dtype), "SAME"
        if self.symmetric_padding and self.stride > 1 and self.size > 1:
            margin = [self.rate * (self.size // 2)] * 2
            x, padding = tf.pad(x, [[0, 0], margin, margin, [0, 0]]), "VALID"
        elif (self.size, self.stride) == (3, 2) and _is_one_even_frame(x):
            # XNNPACK's int8 kernels take eight channels at a time, so three waste most of each
            # step. Seen as pairs of pixels the stem is the same sum in two thirds of the steps.
            pairs = tf.reshape(x, (1, x.shape[1], x.shape[2] // 2, 6))
            kernel = tf.reshape(tf.pad(kernel, [[0, 0], [0, 1], [0, 0], [0, 0]]), (3, 2, 6, -1))
            return tf.nn.conv2d(pairs, kernel, (2, 1), padding)
        if self.filters:
            return tf.nn.conv2d(x, kernel, self.stride, padding, dilations=self.rate)
        strides = [1, self.stride, self.stride, 1]
        return tf.nn.depthwise_conv2d(x, kernel, strides, padding, dilations=[self.rate] * 2)


def _is_one_even_frame(x: Tensor) -> bool:
    batch, height, width, channels = x.shape
    return bool((batch, channels) == (1, 3) and height and width and width % 2 == 0)


def spatial_size(x: Tensor) -> Any:
    """Return (height, width) of a batch: as numbers where known, so exports stay static."""
    return list(x.shape[1:3]) if None not in list(x.shape[1:3]) else tf.shape(x)[1:3]


def resize(x: Tensor, size: Any, align_corners: bool) -> Tensor:
    """Resize a batch bilinearly: by corners as the original does, or else by pixel centres."""
    resized = tf.raw_ops.ResizeBilinear(
        images=x, size=size, align_corners=align_corners, half_pixel_centers=not align_corners
    )
    return tf.cast(resized, x.dtype)


class ResizeLike(keras.layers.Layer):
    """Resize the first input to the height and width of the second."""

    def __init__(self, align_corners: bool) -> None:
        super().__init__()
        self.align_corners = align_corners

    def compute_output_shape(self, input_shape: list[tuple[Any, ...]]) -> tuple[Any, ...]:
        return *input_shape[1][:3], input_shape[0][3]

    def call(self, inputs: list[Tensor]) -> Tensor:
        return resize(inputs[0], spatial_size(inputs[1]), self.align_corners)
