"""What `segment` is told."""

import dataclasses
from pathlib import Path

from deeplab_egoarm.errors import require
from deeplab_egoarm.options import REQUIRED, Settings, option


@dataclasses.dataclass(frozen=True, kw_only=True)
class SegmentSettings(Settings):
    """Write masks of the arms, or put the arms over a background."""

    input: str = option(REQUIRED, "A picture, a video, a folder of them, or camera:0.")
    output: Path = option(REQUIRED, "A folder; or, for one input, a picture or video file.")
    model: Path | None = option(None, "A .tflite, SavedModel or run; by default the shipped model.")
    background: str | None = option(
        None, "A picture, a video, a colour such as navy or #203040, or transparent."
    )
    panorama: bool = option(False, "The background is a 360° equirectangular picture or video.")
    yaw: float = option(0.0, "Degrees to look right in the panorama.")
    pitch: float = option(-15.0, "Degrees to look up in the panorama.", -90, 90)
    field_of_view: float = option(90.0, "Degrees across the view of the panorama.", 10, 160)
    stereo: bool = option(False, "The input is side-by-side stereo: work on each eye.")
    soft: bool = option(False, "Write masks as the soft alpha, instead of 0 and 255.")
    steady: bool = option(True, "Steady the masks of a video over time.")
    seconds: float | None = option(None, "Stop a camera after this long, instead of at Ctrl-C.", 0)
    threads: int | None = option(None, "Threads of the network.", 1, 256)
    overwrite: bool = option(False, "Replace files that exist.")

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.background or not self.panorama, "--panorama needs a --background.")
