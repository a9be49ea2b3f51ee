"""Settings as frozen dataclasses whose fields document themselves. `cli` makes flags of them."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from deeplab_egoarm.errors import require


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
