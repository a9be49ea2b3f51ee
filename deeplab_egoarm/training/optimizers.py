"""The learning-rate schedule and the optimisers."""

from collections.abc import Sequence
from typing import Any

import keras

from deeplab_egoarm.models.layers import Tensor
from deeplab_egoarm.training.settings import TrainSettings


def learning_rate(step: int, total_steps: int, settings: TrainSettings) -> float:
    """Return the rate of the update that takes the run from `step` to `step + 1`."""
    if settings.optimizer == "adam":
        return settings.adam_learning_rate
    if step < settings.slow_start_step:
        return settings.slow_start_learning_rate
    step -= settings.slow_start_step
    base, end = settings.base_learning_rate, settings.end_learning_rate
    if settings.learning_policy == "step":
        drops = step // settings.learning_rate_decay_step
        return base * settings.learning_rate_decay_factor**drops
    length = settings.decay_steps or max(total_steps - settings.slow_start_step, 1)
    return float((base - end) * (1 - min(step / length, 1)) ** settings.learning_power + end)


class Momentum(keras.optimizers.SGD):
    """TensorFlow 1's momentum. Keras puts the rate inside the velocity, which lags a schedule."""

    def update_step(self, gradient: Tensor, variable: Any, learning_rate: Tensor) -> None:
        if self.momentum:
            velocity = self.momentums[self._get_variable_index(variable)]
            gradient = self.momentum * keras.ops.convert_to_tensor(velocity) + gradient
            self.assign(velocity, gradient)
        self.assign_sub(variable, keras.ops.cast(learning_rate, variable.dtype) * gradient)


class AdamW(keras.optimizers.Adam):
    """AdamW with a factor on each variable's rate. Adam would cancel one on its gradient."""

    factors: Sequence[float] = ()

    def update_step(self, gradient: Tensor, variable: Any, learning_rate: Tensor) -> None:
        factor = self.factors[self._get_variable_index(variable)]
        super().update_step(gradient, variable, learning_rate * factor)


def build(
    settings: TrainSettings, variables: list[keras.Variable], factors: Sequence[float]
) -> keras.optimizers.Optimizer:
    """Return the optimiser, built for `variables`. Only adamw takes their `factors`."""
    if settings.optimizer == "momentum":
        optimizer = Momentum(0.0, settings.momentum)
    elif settings.optimizer == "adam":
        optimizer = keras.optimizers.Adam(0.0, epsilon=settings.adam_epsilon)
    else:
        optimizer = AdamW(
            0.0, beta_2=0.99, epsilon=settings.adam_epsilon, weight_decay=settings.weight_decay
        )
        optimizer.factors = tuple(factors)
        optimizer.exclude_from_weight_decay([v for v in variables if v.name != "weights"])
    if settings.mixed_precision:
        optimizer = keras.optimizers.LossScaleOptimizer(optimizer)
    optimizer.build(variables)
    return optimizer
