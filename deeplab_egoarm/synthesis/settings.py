"""What `key` and `composite` are told."""

import dataclasses
from pathlib import Path

from deeplab_egoarm.errors import require
from deeplab_egoarm.options import REQUIRED, StageSettings, option


@dataclasses.dataclass(frozen=True, kw_only=True)
class KeySettings(StageSettings):
    """Turn green-screen videos or photos into masks, cut-outs and a review sheet."""

    input: Path = option(REQUIRED, "A video, a photo, or a folder of them.")
    every: int = option(5, "Key every n-th frame of a video.", 1)
    method: str = option(
        "auto",
        "auto finds a green, blue or yellow backdrop; any also takes white, grey and other even "
        "ones; hsv uses the paper's fixed thresholds.",
        choices=["auto", "any", "hsv"],
    )
    h1: float = option(0.22, "With hsv: the backdrop's lowest hue.", 0, 1)
    h2: float = option(0.45, "With hsv: the backdrop's highest hue.", 0, 1)
    s1: float = option(0.20, "With hsv: the backdrop's lowest saturation.", 0, 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.h1 < self.h2, f"--h1 ({self.h1}) must be below --h2 ({self.h2}).")
        require(
            self.method == "hsv" or (self.h1, self.h2, self.s1) == (0.22, 0.45, 0.20),
            "--h1, --h2 and --s1 apply to --method=hsv. Add that flag.",
        )


@dataclasses.dataclass(frozen=True, kw_only=True)
class CompositeSettings(StageSettings):
    """Put cut-outs over backgrounds, to make a dataset like EgoArm (paper §3.3–3.4)."""

    cutouts: Path = option(REQUIRED, "The output of `egoarm key`.")
    backgrounds: Path = option(REQUIRED, "A folder of pictures with no arms.")
    size: int = option(720, "The side of the square images.", 32, 8192)
    copies: int = option(1, "Images made from each cut-out.", 1)
    ade20k_rule: bool = option(False, "Use only square backgrounds, as the paper does.")
    val_share: float = option(0.1, "Share of the people (or clips) kept for validation.", 0, 1)
    test_share: float = option(0.1, "Share of the people (or clips) kept for testing.", 0, 1)
    seed: int = option(0, "Seed of the splits and the choice of backgrounds.", 0)

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.val_share + self.test_share < 1, "--val_share and --test_share leave nothing.")
