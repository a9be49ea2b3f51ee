"""A network with its optimiser under a strategy: one update at a time."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from deeplab_egoarm import startup
from deeplab_egoarm.errors import require
from deeplab_egoarm.models.layers import Tensor
from deeplab_egoarm.models.network import HEAD_SCOPES, LOGITS_SCOPE, Network, scale_pixels
from deeplab_egoarm.models.weights_file import Checkpoint
from deeplab_egoarm.training import losses, optimizers
from deeplab_egoarm.training.settings import TrainSettings

_SMALLEST_BATCH_FOR_STATISTICS = 8


class Learner:
    """Updates a network from batches, through one `strategy.run` for every strategy."""

    def __init__(self, settings: TrainSettings, strategy: tf.distribute.Strategy) -> None:
        self._settings, self._strategy = settings, strategy
        replicas = strategy.num_replicas_in_sync
        self._share, rest = divmod(settings.train_batch_size, replicas)
        require(not rest, f"--train_batch_size must be a multiple of the {replicas} replicas.")
        ids = strategy.experimental_distribute_values_from_function(
            lambda context: context.replica_id_in_sync_group
        )
        self._replicas = [int(i) for i in strategy.experimental_local_results(ids)]
        self.rows = [i * self._share + row for i in self._replicas for row in range(self._share)]
        only_logits = settings.last_layers_contain_logits_only
        self.last_layers = (LOGITS_SCOPE,) if only_logits else HEAD_SCOPES
        keras.utils.set_random_seed(settings.seed)
        with strategy.scope():
            self.network = self._build_network()
            self._trained = {k: v for k, v in self.network.variables.items() if v.trainable}
            require(self._trained, "--frozen_scopes leaves nothing to train.")
            factors = list(map(self._gradient_factor, self._trained))
            self.optimizer = optimizers.build(settings, list(self._trained.values()), factors)
        self._run = startup.quiet_at_first(tf.function(self._distributed_update))

    def _build_network(self) -> Network:
        settings, policy = self._settings, keras.config.dtype_policy()
        keras.config.set_dtype_policy("mixed_float16" if settings.mixed_precision else "float32")
        try:
            network = Network(settings.architecture)
        finally:
            keras.config.set_dtype_policy(policy)
        for scope in settings.frozen_scopes:
            known = any(name.startswith(scope) for name in network.variables)
            require(known, f"--frozen_scopes: no variable starts with {scope!r}.")
        moving = settings.fine_tune_batch_norm
        if moving is None:  # without initial weights there are no statistics worth freezing
            large = self._share >= _SMALLEST_BATCH_FOR_STATISTICS
            moving = large or not settings.tf_initial_checkpoint
        decay = settings.batch_norm_decay if moving else None
        network.prepare_training(decay, settings.frozen_scopes)
        return network

    def update(self, images: np.ndarray, labels: np.ndarray, step: int, rate: float) -> float:
        """Learn from this process's `rows` of a batch, and return the whole batch's data loss."""

        def part(context: Any) -> tuple[Tensor, Tensor]:
            start = self._replicas.index(context.replica_id_in_sync_group) * self._share
            rows = slice(start, start + self._share)
            return tf.constant(images[rows]), tf.constant(labels[rows])

        batch = self._strategy.experimental_distribute_values_from_function(part)
        self.optimizer.learning_rate.assign(rate)
        return float(self._run(*batch, tf.constant(step)))

    def _distributed_update(self, images: Tensor, labels: Tensor, step: Tensor) -> Tensor:
        shares = self._strategy.run(self._update, (images, labels, step))
        return self._strategy.reduce("SUM", shares, axis=None)

    def _update(self, images: Tensor, labels: Tensor, step: Tensor) -> Tensor:
        settings, variables = self._settings, list(self._trained.values())
        with tf.GradientTape() as tape:
            logits = self.network.coarse_logits(scale_pixels(images), training=True)
            total = loss = losses.data_loss(logits, labels, step, settings)
            if settings.optimizer != "adamw":
                squares = tf.add_n(
                    [tf.nn.l2_loss(v.value) for v in variables if v.name == "weights"]
                )
                total += settings.weight_decay * squares / self._strategy.num_replicas_in_sync
            total = self.optimizer.scale_loss(total)
        gradients = tape.gradient(total, [variable.value for variable in variables])
        if settings.optimizer != "adamw":
            factors = map(self._gradient_factor, self._trained)
            gradients = [g if f == 1 else g * f for g, f in zip(gradients, factors, strict=True)]
        self.optimizer.apply(gradients, variables)
        return loss

    def _gradient_factor(self, name: str) -> float:
        last = name.startswith(self.last_layers)
        factor = self._settings.last_layer_gradient_multiplier if last else 1
        return 2 * factor if name.endswith("/biases") else factor

    def checkpoint(self, progress: dict[str, Any]) -> Checkpoint:
        slots = [variable.numpy() for variable in self.optimizer.variables]
        return Checkpoint(self.network.architecture, self.network.get_weights(), slots, progress)

    def restore(self, checkpoint: Checkpoint) -> None:
        self.network.set_weights(checkpoint.weights)
        for variable, value in zip(self.optimizer.variables, checkpoint.optimizer, strict=True):
            variable.assign(value)
