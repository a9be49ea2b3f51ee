"""What `adapt` is told."""

import dataclasses
from pathlib import Path

from deeplab_egoarm.options import REQUIRED, Settings, option


@dataclasses.dataclass(frozen=True, kw_only=True)
class AdaptSettings(Settings):
    """Fine-tune the shipped model to your own arms and your own room."""

    arms: Path = option(REQUIRED, "A green-screen video of your arms, or a folder of them.")
    room: Path = option(
        REQUIRED, "A video of your room with no arms in it, or a folder of pictures."
    )
    output: Path = option(REQUIRED, "The .tflite file to write.")
    steps: int = option(300, "Training steps.", 1)
    keep_general: float = option(
        0.8, "Share of the shipped weights in the result, which keeps it good elsewhere.", 0, 1
    )
    overwrite: bool = option(False, "Replace --output if it exists.")
