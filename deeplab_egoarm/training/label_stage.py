"""`label`: masks from a teacher, for frames that have none."""

import dataclasses
from pathlib import Path

import safetensors.numpy

from deeplab_egoarm.datasets import catalogue
from deeplab_egoarm.datasets.sample import Dataset
from deeplab_egoarm.datasets.spec import Spec
from deeplab_egoarm.evaluation import scoring
from deeplab_egoarm.media import files, images, outputs, parallel
from deeplab_egoarm.models import dinov2, weights_file
from deeplab_egoarm.records import reader
from deeplab_egoarm.training.label_settings import LabelSettings
from deeplab_egoarm.training.teacher import Teacher


def run(settings: LabelSettings) -> None:
    """Write a mask for each picture of `settings.input`, and say how to train on them."""
    pictures = files.by_stem(files.find(settings.input, leave_out=settings.output), settings.input)
    labelled = _opened(settings.dataset_dir, "train")
    validation = _opened(settings.val_dataset_dir, "val") if settings.val_dataset_dir else None
    inputs = [*pictures.values(), *labelled.files(), *(validation.files() if validation else ())]
    output = outputs.Output(settings.output, settings.overwrite)
    with output.staged(["masks"], dataclasses.replace(settings, overwrite=False), inputs) as work:
        # Better to meet a damaged picture now than after the fitting.
        for _ in parallel.ordered_map(images.read_image, pictures.values()):
            pass
        teacher = _fitted(labelled, settings, work / "head.partial")
        if validation:
            score = 100 * scoring.score(teacher, validation).mean_iou()
            parallel.say(f"The large model's mean IoU on {validation.name}: {score:.1f}.")

        def label(name: str) -> None:
            if not (mask := work / "masks" / f"{name}.png").exists():
                images.write_image(mask, teacher.labels(images.read_image(pictures[name])))

        for _ in parallel.progress(parallel.ordered_map(label, pictures), "Labels", len(pictures)):
            pass
    dataset = f"{settings.input}?masks={settings.output / 'masks'}&mask_values=labels"
    print(f"Train on the model-labelled frames with --dataset_dir='{dataset}'")


def _opened(text: str, split: str) -> Dataset:
    return catalogue.open_dataset(Spec.parse(text).with_default_split(split), reader.read)


def _fitted(labelled: Dataset, settings: LabelSettings, saved: Path) -> Teacher:
    """Return the teacher whose head is in `saved`, or else fit one and save it there."""
    teacher = Teacher(dinov2.Encoder(settings.encoder))
    if saved.exists():
        teacher.head.set_weights(
            [w for _, w in sorted(weights_file.read_tensors(saved)[0].items())]
        )
    else:
        parallel.say(f"Learning from {labelled}")
        teacher.fit(labelled.samples, settings.frames, settings.steps)
        weights = {f"{i:02}": weight for i, weight in enumerate(teacher.head.get_weights())}
        files.write_bytes(saved, safetensors.numpy.save(weights))
    return teacher
