"""What defines a network. It is saved with every run and needs no TensorFlow."""

import dataclasses
from typing import Any

from deeplab_egoarm.errors import require
from deeplab_egoarm.options import Settings, option

REALTIME = "mobilenet_v4_small"
STEM = ("MobilenetV4/conv_stem", "MobilenetV4/blocks.0")  # its layers that fine-tuning leaves alone


@dataclasses.dataclass(frozen=True)
class Variant:
    """A `--model_variant`: the modules of its two halves, and its defaults."""

    backbone: str  # in models.backbones
    head: str  # in models.heads
    output_strides: tuple[int, ...] = (16, 8)  # the first is the default
    crop_size: int = 513
    stretch: bool = False  # frames are stretched to the crop size instead of padded to it
    align_corners: bool = True
    multi_grid: tuple[int, ...] = (1, 1, 1)


VARIANTS = {
    REALTIME: Variant("mobilenet_v4", "slim", (32, 16), 160, stretch=True, align_corners=False),
    "mobilenet_v2": Variant("mobilenet_v2", "official"),
    "xception_41": Variant("xception", "official"),
    "xception_65": Variant("xception", "official"),
    "xception_71": Variant("xception", "official"),
    "resnet_v1_50_beta": Variant("resnet_beta", "official", multi_grid=(1, 2, 4)),
    "resnet_v1_101_beta": Variant("resnet_beta", "official", multi_grid=(1, 2, 4)),
    "timm_resnet_50": Variant("resnet_timm", "official"),
    "garden_resnet_50": Variant("resnet_garden", "garden", (16, 8), 512, False, False, (1, 2, 4)),
    "garden_resnet_101": Variant("resnet_garden", "garden", (16, 8), 512, False, False, (1, 2, 4)),
}


@dataclasses.dataclass(frozen=True)
class Architecture:
    """A variant with every choice made. Fields carry the original DeepLab's flag names."""

    model_variant: str
    num_classes: int
    crop_size: tuple[int, int]  # height, width
    output_stride: int
    multi_grid: tuple[int, ...]
    atrous_rates: tuple[int, ...] = ()
    decoder_output_stride: int | None = None
    depth_multiplier: float = 1.0

    @classmethod
    def of(cls, model_variant: str = REALTIME, **choices: Any) -> "Architecture":
        """Fill in the variant's defaults for choices that are absent or None."""
        require(
            model_variant in VARIANTS,
            f"--model_variant is {model_variant!r}; choose from {', '.join(VARIANTS)}.",
        )
        variant = VARIANTS[model_variant]
        fields = {
            "num_classes": 2,
            "crop_size": (variant.crop_size,) * 2,
            "output_stride": variant.output_strides[0],
            "multi_grid": variant.multi_grid,
        } | {key: value for key, value in choices.items() if value not in (None, [], ())}
        frozen: Any = {k: tuple(v) if isinstance(v, list) else v for k, v in fields.items()}
        return cls(model_variant, **frozen)

    def __post_init__(self) -> None:
        strides = self.variant.output_strides
        require(
            self.output_stride in strides,
            f"--output_stride is {self.output_stride}; {self.model_variant} takes {strides}.",
        )
        require(
            len(self.crop_size) == 2 and all(32 <= side <= 8192 for side in self.crop_size),
            f"The crop size is {self.crop_size}; give a height and a width from 32 to 8192.",
        )
        require(
            self.decoder_output_stride in (None, 4),
            f"--decoder_output_stride is {self.decoder_output_stride}; use 4, or leave it out.",
        )
        require(
            len(self.multi_grid) == 3 and min(self.multi_grid + self.atrous_rates) >= 1,
            "--multi_grid takes three values; they and --atrous_rates must be at least 1.",
        )
        require(2 <= self.num_classes <= 255, f"--num_classes is {self.num_classes}; use 2 to 255.")
        require(
            self.depth_multiplier == 1
            or (self.model_variant == "mobilenet_v2" and self.depth_multiplier > 0),
            "--depth_multiplier must be positive, and applies to mobilenet_v2 only.",
        )

    @property
    def variant(self) -> Variant:
        return VARIANTS[self.model_variant]


@dataclasses.dataclass(frozen=True, kw_only=True)
class NetworkSettings(Settings):
    """The original's architecture flags, shared by `train` and `export`."""

    model_variant: str | None = option(None, "The network.", choices=list(VARIANTS))
    num_classes: int | None = option(None, "Number of classes, background included.")
    output_stride: int | None = option(None, "Input size over the backbone's output size.")
    atrous_rates: tuple[int, ...] = option((), "ASPP's rates, such as 6,12,18.")
    multi_grid: tuple[int, ...] = option((), "Rate factors of the backbone's last block.")
    decoder_output_stride: int | None = option(None, "4 adds DeepLabv3+'s decoder.")
    depth_multiplier: float | None = option(None, "Width of mobilenet_v2, such as 0.5.")

    def network_choices(self) -> dict[str, Any]:
        """Return the architecture flags that were given."""
        given = {f.name: getattr(self, f.name) for f in dataclasses.fields(NetworkSettings)}
        return {name: value for name, value in given.items() if value not in (None, ())}


def foreground_class(num_classes: int) -> int:
    """Return the class that stands for arms: the person of VOC, Cityscapes or ADE20K, or else 1."""
    return {21: 15, 19: 11, 151: 13}.get(num_classes, 1)
