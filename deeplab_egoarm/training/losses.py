"""The data loss. Summed over replicas it equals the loss of the whole batch on one."""

import tensorflow as tf

from deeplab_egoarm.media import masks
from deeplab_egoarm.models.layers import Tensor, resize, spatial_size
from deeplab_egoarm.training.settings import TrainSettings

_JACCARD_SMOOTHING = 0.01  # of the frame: what an empty frame's false positives are set against


def data_loss(logits: Tensor, labels: Tensor, step: Tensor, settings: TrainSettings) -> Tensor:
    """Return this replica's share of the loss, from float32 logits at the head's stride."""
    align_corners = settings.architecture.variant.align_corners
    if settings.upsample_logits:
        size = spatial_size(labels)
    else:
        size = spatial_size(logits)
        labels = tf.raw_ops.ResizeNearestNeighbor(
            images=labels[..., None],
            size=size,
            align_corners=align_corners,
            half_pixel_centers=not align_corners,
        )[..., 0]
    valid = tf.cast(labels != masks.IGNORE, tf.float32)
    arm = tf.cast(labels == masks.ARM, tf.float32)
    ids = tf.cast(labels, tf.int32) * tf.cast(valid, tf.int32)
    if logits.shape[-1] == 2:
        # Softmax over two classes is the sigmoid of their difference, at a fraction of the cost.
        odds = resize(logits[..., 1:] - logits[..., :1], size, align_corners)[..., 0]
        losses = tf.nn.softplus(odds * (1 - 2 * arm))
        probability = tf.sigmoid(odds)
    else:
        logits = resize(logits, size, align_corners)
        losses = tf.nn.sparse_softmax_cross_entropy_with_logits(ids, logits)
        probability = tf.nn.softmax(logits)[..., masks.ARM]
    losses *= valid * tf.gather(settings.label_weights, ids) if settings.label_weights else valid
    count = tf.reduce_sum(valid)
    if settings.top_k_percent_pixels < 1:
        losses = _hardest(tf.reshape(losses, [-1]), step, settings)
        count = tf.math.count_nonzero(losses, dtype=tf.float32)
    count = tf.distribute.get_replica_context().all_reduce("SUM", tf.stop_gradient(count))
    loss = tf.math.divide_no_nan(tf.reduce_sum(losses), count)
    if settings.jaccard_weight:
        overlap = tf.reduce_mean(probability * arm, (1, 2))
        union = tf.reduce_mean(probability * valid + arm, (1, 2)) - overlap
        jaccard = tf.reduce_sum((union - overlap) / (union + _JACCARD_SMOOTHING))
        loss += settings.jaccard_weight * jaccard / settings.train_batch_size
    return loss


def _hardest(losses: Tensor, step: Tensor, settings: TrainSettings) -> Tensor:
    ramp = settings.hard_example_mining_step
    progress = tf.minimum(tf.cast(step, tf.float32) / ramp, 1.0) if ramp else 1.0
    share = 1 + progress * (settings.top_k_percent_pixels - 1)
    count = tf.cast(share * tf.cast(tf.size(losses), tf.float32), tf.int32)
    return tf.math.top_k(losses, count, sorted=False).values
