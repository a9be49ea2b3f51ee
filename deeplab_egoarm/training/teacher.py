"""A slow, accurate segmenter: a small head, fitted on DINOv2's frozen features."""

import collections
import math
from collections.abc import Sequence

import cv2
import keras
import numpy as np
import tensorflow as tf

from deeplab_egoarm.datasets.sample import Sample
from deeplab_egoarm.errors import require
from deeplab_egoarm.media import masks, parallel, sheets
from deeplab_egoarm.models import dinov2
from deeplab_egoarm.models.layers import Tensor, resize
from deeplab_egoarm.runtime import edges
from deeplab_egoarm.synthesis import stock

_WIDTH, _BATCH, _RATE, _DROPOUT = 96, 8, 1.5e-3, 0.15
_LABEL_SIDE = 8 * dinov2.GRID
_DOUBT = 1.0  # log-odds within which a pixel is left unlabelled


class Teacher:
    """Call it as a `Segmenter`, once it is fitted or its `head` is given weights."""

    def __init__(self, encoder: dinov2.Encoder) -> None:
        keras.utils.set_random_seed(0)
        self._encoder, self._standardise = encoder, keras.layers.BatchNormalization(trainable=False)
        self.head = keras.Sequential(
            [
                keras.Input(encoder(np.zeros((1, 1, 3), np.uint8)).shape),
                self._standardise,
                keras.layers.SpatialDropout2D(_DROPOUT),
                keras.layers.Conv2D(_WIDTH, 1, activation="relu"),
                keras.layers.Conv2D(_WIDTH, 3, padding="same", activation="relu"),
                keras.layers.Conv2DTranspose(1, 2, strides=2),
            ]
        )

    def fit(self, samples: Sequence[Sample], frames: int, steps: int) -> None:
        """Fit the head on about `frames` of the samples, every other one mirrored."""

        def example(numbered: tuple[int, Sample]) -> tuple[np.ndarray, np.ndarray]:
            image, mask = (cv2.flip(a, 1) if numbered[0] % 2 else a for a in numbered[1].read())
            mask = cv2.resize(mask, (_LABEL_SIDE,) * 2, interpolation=cv2.INTER_NEAREST_EXACT)
            return self._encoder(image), mask[..., None]

        chosen = _across_sources(samples, frames)
        examples = parallel.ordered_map(example, enumerate(chosen))
        features, labels = zip(*parallel.progress(examples, "Features", len(chosen)), strict=True)
        require(
            any((mask == masks.ARM).any() for mask in labels),
            "--dataset_dir has no arm pixels. Set mask_values if its masks were misread.",
        )
        some = np.stack(sheets.spread(features, 100))
        self._standardise.moving_mean.assign(some.mean(axis=(0, 1, 2)))
        self._standardise.moving_variance.assign(some.var(axis=(0, 1, 2)))
        rate = keras.optimizers.schedules.CosineDecay(_RATE, steps)
        self.head.compile(keras.optimizers.AdamW(rate, weight_decay=0.05), _loss, jit_compile=False)
        batches = np.random.default_rng(0).integers(len(chosen), size=(steps, _BATCH))
        for rows in parallel.progress(batches, "Fitting", steps):
            self.head.train_on_batch(*(np.stack([a[i] for i in rows]) for a in (features, labels)))

    def __call__(self, image: np.ndarray) -> np.ndarray:
        return edges.refine(self._odds(image), image, image)

    def labels(self, image: np.ndarray) -> np.ndarray:
        """Return 0 for background, 1 for arm, and 255 where the teacher is in doubt."""
        odds = self._odds(image)
        labels = masks.from_alpha(edges.refine(odds, image, image))
        labels[np.abs(cv2.resize(odds, image.shape[1::-1])) < _DOUBT] = masks.IGNORE
        return labels

    def _odds(self, image: np.ndarray) -> np.ndarray:
        odds: np.ndarray = self.head(self._encoder(image)[None]).numpy()[0, ..., 0]
        return odds


def _loss(labels: Tensor, odds: Tensor) -> Tensor:
    odds = resize(odds, (_LABEL_SIDE,) * 2, align_corners=False)
    losses = tf.nn.softplus(tf.where(labels == masks.ARM, -odds, odds))
    return tf.where(labels == masks.IGNORE, 0.0, losses)


def _across_sources(samples: Sequence[Sample], count: int) -> list[Sample]:
    """Return evenly spaced samples, with each source's share as the square root of its size."""
    sources = collections.defaultdict(list)
    for source, sample in zip(stock.sources_of(samples), samples, strict=True):
        sources[source].append(sample)
    unit = count / sum(len(part) ** 0.5 for part in sources.values())
    return [
        sample
        for part in sources.values()
        for sample in sheets.spread(part, math.ceil(unit * len(part) ** 0.5))
    ]
