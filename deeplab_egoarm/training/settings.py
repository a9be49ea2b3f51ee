"""Everything that a training run is told. Names are the original DeepLab's where it has one."""

import dataclasses
from pathlib import Path
from typing import Any

from deeplab_egoarm.architecture import Architecture, NetworkSettings
from deeplab_egoarm.errors import require
from deeplab_egoarm.options import REQUIRED, option

# A resumed run may change these; any other difference means that it is another run.
MAY_CHANGE = frozenset(
    "train_logdir training_number_of_steps epochs stop_at_step num_clones clone_on_cpu log_steps "
    "validation_steps save_interval_secs save_summaries_secs save_summaries_images".split()
)


@dataclasses.dataclass(frozen=True, kw_only=True)
class TrainSettings(NetworkSettings):
    """Fine-tune DeepLabv3+. Running the same command again resumes."""

    train_logdir: Path = option(REQUIRED, "The run's folder.")

    dataset_dir: tuple[str, ...] = option((), "Training data: records or any dataset. Repeatable.")
    dataset: str | None = option(
        None, "As in the original: pascal_voc_seg, cityscapes and ade20k set --num_classes."
    )
    train_split: str = option("train", "The split to train on, where the data has splits.")
    val_dataset_dir: str | None = option(None, "Validation data; by default --dataset_dir's.")
    val_split: str = option("val", "The split to validate on.")
    leave_out_subjects: tuple[str, ...] = option((), "People (or groups) not to train on.")

    augmentation: str | None = option(
        None,
        "deeplab: scale, crop, flip. scenes: restyled frames and composites made on the fly. "
        "By default scenes for the real-time model, and deeplab for the others.",
        choices=["deeplab", "scenes"],
    )
    cutouts: tuple[str, ...] = option((), "Arms for composites: `key` outputs or datasets.")
    backgrounds: tuple[str, ...] = option((), "Folders of arm-free pictures for composites.")
    bystanders: tuple[str, ...] = option((), "Datasets of other people, pasted as background.")
    composite_share: float = option(0.5, "Share of composites among the scenes.", 0, 1)
    train_crop_size: tuple[int, ...] = option((), "Height,width; by default the variant's.")
    min_scale_factor: float = option(0.5, "Smallest random scale.", 0.05)
    max_scale_factor: float = option(2.0, "Largest random scale.", 0.05, 16)
    scale_factor_step_size: float = option(0.25, "Step between scales; 0 is continuous.", 0)
    min_resize_value: int | None = option(None, "First scale the shorter side to this.", 1)
    max_resize_value: int | None = option(None, "... unless the longer would exceed this.", 1)
    resize_factor: int | None = option(None, "Make those sizes a multiple of this, plus 1.", 1)

    tf_initial_checkpoint: str | None = option(
        None, "A prefix, folder, .tar.gz, model-zoo name, timm/<model>, run, or `shipped`."
    )
    initialize_last_layer: bool = option(True, "Load the last layers too, where shapes match.")
    last_layers_contain_logits_only: bool = option(False, "Last layers: logits, not the head.")
    frozen_scopes: tuple[str, ...] = option((), "Prefixes of variables that are not trained.")
    fine_tune_batch_norm: bool | None = option(
        None, "Update batch-norm statistics. By default only with 8 or more images a replica."
    )
    batch_norm_decay: float = option(0.95, "Momentum of the batch-norm statistics.", 0, 1)

    train_batch_size: int = option(8, "Images in a step, over all replicas.", 1)
    training_number_of_steps: int = option(30000, "Steps to train for.", 1)
    epochs: float | None = option(None, "Passes over the data; replaces the number of steps.", 0)
    stop_at_step: int | None = option(None, "Pause here without changing the schedule.", 1)
    optimizer: str = option("momentum", "The optimiser.", choices=["momentum", "adam", "adamw"])
    momentum: float = option(0.9, "Momentum.", 0, 1)
    adam_learning_rate: float = option(1e-3, "The constant rate of --optimizer=adam.", 0)
    adam_epsilon: float = option(1e-8, "Adam's epsilon.", 0)
    learning_policy: str = option("poly", "The schedule.", choices=["poly", "step"])
    base_learning_rate: float = option(1e-4, "The rate at the start of the schedule.", 0)
    end_learning_rate: float = option(0.0, "The rate at the end of poly.", 0)
    learning_power: float = option(0.9, "The power of poly.", 0)
    decay_steps: float = option(0, "Length of poly; 0 is the whole run.", 0)
    learning_rate_decay_factor: float = option(0.1, "The factor of the step policy.", 0)
    learning_rate_decay_step: int = option(2000, "The period of the step policy.", 1)
    slow_start_step: int = option(0, "Steps at the slow-start rate.", 0)
    slow_start_learning_rate: float = option(1e-4, "The slow-start rate.", 0)
    weight_decay: float = option(4e-5, "L2 on kernels, not depthwise; decoupled with adamw.", 0)
    last_layer_gradient_multiplier: float = option(
        1.0, "Factor on the last layers' gradient; with adamw, on their rate.", 0
    )

    upsample_logits: bool = option(True, "Take the loss at the labels' size, not the logits'.")
    label_weights: tuple[float, ...] = option((), "A loss weight for each class.", 0)
    top_k_percent_pixels: float = option(1.0, "Share of hardest pixels in the loss.", 0.001, 1)
    hard_example_mining_step: int = option(0, "Steps over which that share comes down.", 0)
    jaccard_weight: float = option(0.0, "Weight of a soft IoU loss on the arm class.", 0)

    num_clones: int | None = option(None, "Replicas on this machine; by default every GPU.", 1, 64)
    clone_on_cpu: bool = option(False, "Keep the replicas on the CPU.")
    mixed_precision: bool = option(False, "Compute in float16, with loss scaling.")
    seed: int = option(0, "Seed of the initial weights and of the data.", 0, 2**32 - 1)

    validation_steps: int = option(500, "Steps between validations.", 1)
    log_steps: int = option(10, "Steps between TensorBoard's loss points.", 1)
    save_interval_secs: int = option(300, "Seconds between checkpoints.", 0)
    save_summaries_secs: int = option(600, "Seconds between TensorBoard's pictures.", 0)
    save_summaries_images: bool = option(True, "Show pictures in TensorBoard.")

    def __post_init__(self) -> None:
        super().__post_init__()
        classes = self.architecture.num_classes
        require(self.dataset_dir or self.cutouts, "Nothing to train on. Give --dataset_dir.")
        require(
            self.min_scale_factor <= self.max_scale_factor,
            "--min_scale_factor exceeds --max_scale_factor. Swap them.",
        )
        require(len(self.label_weights) in (0, classes), f"--label_weights needs {classes} values.")
        require(
            self.uses_scenes or not (self.cutouts or self.backgrounds or self.bystanders),
            "--cutouts, --backgrounds and --bystanders need --augmentation=scenes.",
        )
        require(
            not self.uses_scenes or classes == 2,
            f"Scenes are made for two classes, not {classes}. Use --augmentation=deeplab.",
        )

    @property
    def architecture(self) -> Architecture:
        # The original's command lines name --dataset, and may rely on its default network.
        classes = {"pascal_voc_seg": 21, "cityscapes": 19, "ade20k": 151}.get(self.dataset or "")
        implied: Any = {"model_variant": "mobilenet_v2", "num_classes": classes} if classes else {}
        crop = self.train_crop_size * 2 if len(self.train_crop_size) == 1 else self.train_crop_size
        return Architecture.of(**implied | self.network_choices(), crop_size=crop)

    @property
    def uses_scenes(self) -> bool:
        if self.augmentation:
            return self.augmentation == "scenes"
        return self.architecture.variant.stretch
