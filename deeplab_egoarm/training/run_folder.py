"""A run's folder: its settings, its last two checkpoints, and its best weights."""

import dataclasses
import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from deeplab_egoarm import runs
from deeplab_egoarm.errors import InputError, require
from deeplab_egoarm.media import files
from deeplab_egoarm.models import weights_file
from deeplab_egoarm.models.weights_file import Checkpoint
from deeplab_egoarm.training.settings import MAY_CHANGE, TrainSettings

_KEPT_CHECKPOINTS = 2


class RunFolder:
    """Reads and writes `--train_logdir`."""

    def __init__(self, settings: TrainSettings) -> None:
        self.path = settings.train_logdir
        self._settings = json.loads(json.dumps(dataclasses.asdict(settings), default=str))

    def check(self) -> None:
        """Refuse a folder that holds anything but this same run."""
        require(not self.path.is_file(), f"--train_logdir: {self.path} is a file. Give a folder.")
        if not runs.is_run(self.path):
            ours = (runs.BEST, runs.SAVED_MODEL, runs.CHECKPOINTS, "checkpoint")
            taken = [name for name in ours if (self.path / name).exists()]
            require(not taken, f"{self.path} already holds {taken}. Choose a new --train_logdir.")
        elif self._checkpoints():
            before = files.read_json(self.path / runs.SETTINGS)["settings"]
            changed = [
                f"--{name} was {before[name]}"
                for name, value in self._settings.items()
                if name not in MAY_CHANGE and before.get(name, value) != value
            ]
            require(
                not changed,
                f"{self.path} holds a run with other settings ({'; '.join(changed)}). "
                "Repeat them to resume it, or choose a new --train_logdir.",
            )

    def write_settings(self, places: Mapping[str, object]) -> None:
        files.write_json(self.path / runs.SETTINGS, {"settings": self._settings, **places})
        for leftover in self.path.rglob(".*.partial"):
            leftover.unlink()

    def _checkpoints(self) -> list[Path]:
        return sorted((self.path / runs.CHECKPOINTS).glob("step-*.safetensors"))

    def latest(self) -> Checkpoint | None:
        """Return the newest whole checkpoint, naming any damaged ones that it passes over."""
        paths = self._checkpoints()
        for path in reversed(paths):
            try:
                return weights_file.load(path)
            except InputError as error:
                if path == paths[0]:
                    raise
                print(f"{error} Falling back to the checkpoint before it.")
        return None

    def best_score(self) -> float:
        """Return the validation score of the best weights so far, or -1."""
        best = self.path / runs.BEST
        score = weights_file.load(best).progress.get("score") if best.exists() else None
        return -1.0 if score is None else float(score)

    def save(self, checkpoint: Checkpoint, is_best: bool) -> None:
        """Write a checkpoint, unless it is not finite: then the last good one stays the newest."""
        step = checkpoint.progress["step"]
        if not all(np.isfinite(value).all() for value in checkpoint.weights.values()):
            raise diverged(step)
        if is_best:
            weights_file.save(self.path / runs.BEST, dataclasses.replace(checkpoint, optimizer=[]))
        newest = self.path / runs.CHECKPOINTS / f"step-{step:09}.safetensors"
        weights_file.save(newest, checkpoint)
        paths = self._checkpoints()
        kept = [path for path in paths if path <= newest][-_KEPT_CHECKPOINTS:]
        for path in set(paths) - set(kept):
            path.unlink()


def diverged(step: int) -> InputError:
    return InputError(
        f"Training reached NaN at step {step}; the last good checkpoint is kept. "
        "Start a new run with a lower --base_learning_rate."
    )
