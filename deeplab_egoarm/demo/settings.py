"""What `demo` is told."""

import dataclasses
from pathlib import Path

from deeplab_egoarm.options import Settings, option


@dataclasses.dataclass(frozen=True, kw_only=True)
class DemoSettings(Settings):
    """Generate green-screen footage and run every stage on it, ending in a picture and a report."""

    output: Path = option(Path("demo_output"), "A folder. An earlier demo in it is replaced.")
    steps: int = option(250, "Training steps.", 1)
    people: int = option(40, "Generated people to film.", 3, 1000)
