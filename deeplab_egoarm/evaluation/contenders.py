"""From `--model` values to predictors."""

import dataclasses
import glob
from collections.abc import Callable
from pathlib import Path

from deeplab_egoarm import runs
from deeplab_egoarm.errors import require
from deeplab_egoarm.evaluation import baselines
from deeplab_egoarm.evaluation.scoring import Predictor
from deeplab_egoarm.evaluation.settings import EvalSettings
from deeplab_egoarm.runtime.segmenter import Segmenter

CheckpointOpener = Callable[[str], Predictor]


@dataclasses.dataclass(frozen=True)
class Contender:
    """A model or baseline under its name in the tables."""

    name: str
    predict: Predictor
    files: list[Path]  # what it was read from
    takes_depth: bool = False


def open_all(settings: EvalSettings, open_checkpoint: CheckpointOpener | None) -> list[Contender]:
    """Open every model now, so that a wrong one is found before any long work."""
    given = [*settings.model, *filter(None, [settings.checkpoint_dir])] or ["shipped"]
    named = []
    for text in given:
        name, equals, source = text.partition("=")
        if equals and not Path(text).exists() and "/" not in name:
            named.append((name, source))
        else:
            matches = sorted(glob.glob(text)) if "*" in text else [text]
            require(matches, f"--model: nothing matches {text}.")
            named += [(match, match) for match in matches]
    require(len(dict(named)) == len(named), "Two models have one name. Write NAME=MODEL.")
    return [_open(name, source, settings, open_checkpoint) for name, source in named]


def _open(
    name: str, source: str, settings: EvalSettings, open_checkpoint: CheckpointOpener | None
) -> Contender:
    if source in ("skin", "depth"):
        return Contender(name, getattr(baselines, source), [], takes_depth=source == "depth")
    path = runs.SHIPPED_MODEL if source == "shipped" else Path(source).expanduser()
    exported = path.suffix == ".tflite" or runs.versions(path) or (path / "saved_model.pb").exists()
    predict: Predictor
    if exported or (path / runs.SAVED_MODEL).exists() or not open_checkpoint:
        predict = Segmenter(path, refine=settings.refine)
    else:
        predict = open_checkpoint(source)
    views = baselines.averaged(predict, settings.eval_scales, settings.add_flipped_images)
    parts = (path, Path(f"{path}.index"), *sorted(path.rglob("*")))
    return Contender(name, views, [part for part in parts if part.is_file()])
