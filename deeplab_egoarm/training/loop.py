"""The training loop: resume, update, validate, save."""

import contextlib
import math
import time

import numpy as np
import tensorflow as tf

from deeplab_egoarm import runs
from deeplab_egoarm.datasets.sample import Dataset
from deeplab_egoarm.errors import InputError, require
from deeplab_egoarm.evaluation import pictures, scoring
from deeplab_egoarm.export import saved_model
from deeplab_egoarm.media import outputs, parallel
from deeplab_egoarm.models import initial, weights_file
from deeplab_egoarm.models.predictor import KerasPredictor
from deeplab_egoarm.models.weights_file import Checkpoint
from deeplab_egoarm.training import optimizers, run_folder, strategies
from deeplab_egoarm.training.learner import Learner
from deeplab_egoarm.training.pipeline import Pipeline, with_original_default
from deeplab_egoarm.training.settings import TrainSettings

_SECONDS_BETWEEN_SAVED_MODELS = 1200


def train(settings: TrainSettings, as_step: bool = False) -> None:
    """Train to the end of the schedule, or to `stop_at_step`, resuming if the run exists.

    `as_step` is for callers that want only the weights: no SavedModel, and no talk of the run.
    """
    say = (lambda text: None) if as_step else parallel.say
    strategy, is_chief = strategies.create(settings)
    settings = with_original_default(settings)
    folder = run_folder.RunFolder(settings)
    folder.check()
    pipeline = Pipeline(settings)
    for dataset in pipeline.datasets:
        say(f"Training on {dataset}")
    say(f"Validating on {pipeline.validation}" if pipeline.validation else _NO_VALIDATION)
    total = settings.training_number_of_steps
    if settings.epochs:
        require(pipeline.size, "--epochs needs --dataset_dir. Use --training_number_of_steps.")
        total = math.ceil(settings.epochs * pipeline.size / settings.train_batch_size)
    learner = Learner(settings, strategy)
    if settings.tf_initial_checkpoint and not folder.latest():
        skip = () if settings.initialize_last_layer else learner.last_layers
        say(str(initial.load(learner.network, settings.tf_initial_checkpoint, skip)))
    with contextlib.ExitStack() as stack:
        if is_chief:
            stack.enter_context(outputs.locked(folder.path))
            folder.check()
            folder.write_settings(pipeline.places)
        start = 0
        if latest := folder.latest():
            learner.restore(latest)
            start = latest.progress["step"]
            print(f"Resuming from step {start} of {total}.")
        keeper = _Keeper(settings, folder, learner, pipeline.validation) if is_chief else None
        steps = range(start, min(total, settings.stop_at_step or total))
        batches = zip(steps, pipeline.batches(steps, learner.rows), strict=True)
        bar = parallel.progress_bar(batches, "Training", steps.stop, initial=start)
        for step, (images, labels) in bar:
            rate = optimizers.learning_rate(step, total, settings)
            try:
                loss = learner.update(images, labels, step, rate)
            except (tf.errors.UnavailableError, tf.errors.AbortedError) as error:
                raise InputError("A worker was lost. Restart all of them to resume.") from error
            if not math.isfinite(loss):
                raise run_folder.diverged(step + 1)
            bar.set_postfix(loss=f"{loss:.3f}", refresh=False)
            if keeper:
                keeper.after(step + 1, step + 1 == steps.stop, loss, rate, images, labels)
        if keeper and not as_step:
            keeper.publish()
            print(f"The run is in {folder.path}.")


_NO_VALIDATION = "No validation data, so the last weights count as the best."


class _Keeper:
    """The chief's chores between updates: summaries, validation and checkpoints."""

    def __init__(
        self,
        settings: TrainSettings,
        folder: run_folder.RunFolder,
        learner: Learner,
        validation: Dataset | None,
    ) -> None:
        self._settings, self._folder, self._learner = settings, folder, learner
        self._validation, self._best = validation, folder.best_score()
        # A copy outside the strategy, so that the chief can predict without the other workers.
        self._predictor = KerasPredictor(Checkpoint(settings.architecture, {}).network())
        self._summaries = tf.summary.create_file_writer(str(folder.path / "events"))
        self._saved = self._published = time.monotonic()
        self._pictured = -math.inf

    def after(
        self,
        step: int,
        last: bool,
        loss: float,
        rate: float,
        images: np.ndarray,
        labels: np.ndarray,
    ) -> None:
        settings, now = self._settings, time.monotonic()
        if step % settings.log_steps == 0 or last:
            self._log(step, loss=loss, learning_rate=rate)
        due = last or step % settings.validation_steps == 0
        if not due and now - self._saved < settings.save_interval_secs:
            return
        checkpoint = self._learner.checkpoint({"step": step})
        self._predictor.network.set_weights(checkpoint.weights)
        is_best = not self._validation
        if due and self._validation:
            score = scoring.score(
                self._predictor, self._validation, settings.architecture.num_classes
            ).mean_iou()
            checkpoint.progress["score"] = score = 0.0 if math.isnan(score) else score
            is_best, self._best = score > self._best, max(score, self._best)
            self._log(step, validation_iou=100 * score)
            parallel.say(
                f"Step {step}: validation IoU {100 * score:.1f}, best {100 * self._best:.1f}"
            )
        self._folder.save(checkpoint, is_best)
        self._saved = now
        if settings.save_summaries_images and now - self._pictured >= settings.save_summaries_secs:
            self._picture(step, images[:4], labels[:4])
            self._pictured = now
        if is_best and not last and now - self._published > _SECONDS_BETWEEN_SAVED_MODELS:
            self.publish()

    def _log(self, step: int, **values: float) -> None:
        with self._summaries.as_default(step):
            for name, value in values.items():
                tf.summary.scalar(name, value)

    def _picture(self, step: int, images: np.ndarray, labels: np.ndarray) -> None:
        rows = [
            np.hstack([image, pictures.errors(image, mask, self._predictor(image))])
            for image, mask in zip(images, labels, strict=True)
        ]
        with self._summaries.as_default(step):
            tf.summary.image("training_batch", np.stack(rows), max_outputs=len(rows))

    def publish(self) -> None:
        """Write the SavedModel of the best weights, which is what `Segmenter(run)` opens."""
        self._summaries.flush()
        best = weights_file.load(runs.best_checkpoint(self._folder.path))
        self._predictor.network.set_weights(best.weights)
        saved_model.replace(self._predictor.network, self._folder.path / runs.SAVED_MODEL)
        self._published = time.monotonic()
