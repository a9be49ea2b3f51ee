"""Settings as frozen dataclasses whose fields document themselves. `cli` makes flags of them."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from deeplab_egoarm.errors import require
from deeplab_egoarm.media.outputs import Output, Shard


def option(
    default: Any,
    text: str,
    low: float | None = None,
    high: float | None = None,
    choices: Sequence[str] = (),
) -> Any:
    """Declare a setting with its help text and what it accepts. `REQUIRED` is no default."""
    metadata = {"help": text, "low": low, "high": high, "choices": tuple(choices)}
    return dataclasses.field(default=default, metadata=metadata)


REQUIRED = dataclasses.MISSING


@dataclasses.dataclass(frozen=True, kw_only=True)
class Settings:
    """Checks each field against its declared range and choices."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            low, high, choices = (field.metadata[key] for key in ("low", "high", "choices"))
            for item in value if isinstance(value, tuple) else [] if value is None else [value]:
                found = f"--{field.name} is {item!r}"
                require(low is None or item >= low, f"{found}; it must be at least {low}.")
                require(high is None or item <= high, f"{found}; it must be at most {high}.")
                require(not choices or item in choices, f"{found}; use {' or '.join(choices)}.")


@dataclasses.dataclass(frozen=True, kw_only=True)
class StageSettings(Settings):
    """What the data stages share: where they write, and which part of the job they do."""

    output: Path = option(REQUIRED, "The folder to write.")
    overwrite: bool = option(False, "Replace an earlier result in --output.")
    shard: str = option("0/1", "index/count: do one part of the job, to split it over machines.")

    def __post_init__(self) -> None:
        super().__post_init__()
        Shard.parse(self.shard)

    @property
    def destination(self) -> Output:
        return Output(self.output, self.overwrite, Shard.parse(self.shard))

    def recipe(self) -> dict[str, Any]:
        """Return the settings that decide the result, unlike those that say where it goes."""
        placement = {field.name for field in dataclasses.fields(StageSettings)}
        return {k: v for k, v in dataclasses.asdict(self).items() if k not in placement}
