"""How a dataset is named on the command line: `[layout:]path[?option=value&...]`."""

import dataclasses
import re
from collections.abc import Mapping
from pathlib import Path

from deeplab_egoarm.errors import InputError, require
from deeplab_egoarm.media import masks


@dataclasses.dataclass(frozen=True)
class Spec:
    """A dataset's place, its layout if it is a known benchmark, and its options."""

    path: Path
    layout: str = ""
    options: Mapping[str, str] = dataclasses.field(default_factory=dict)
    default_split: str = ""  # applies if the set has splits and the options name none

    @classmethod
    def parse(cls, text: str) -> "Spec":
        if Path(text).exists():
            return cls(Path(text))
        match = re.fullmatch(r"(?:([a-z][a-z0-9_]+):)?([^?]+)(?:\?(.*))?", text)
        if not match:
            raise InputError(f"{text!r} is not a dataset. Write [layout:]path[?option=value&...].")
        options = [option.partition("=") for option in (match[3] or "").split("&") if option]
        for key, equals, _ in options:
            require(equals, f"{text}: the option {key!r} has no value. Write {key}=<value>.")
        return cls(Path(match[2]).expanduser(), match[1] or "", {k: v for k, _, v in options})

    def with_default_split(self, split: str) -> "Spec":
        return dataclasses.replace(self, default_split=split)

    def resolved(self) -> "Spec":
        """Return the same dataset, named so that it is found from any working directory."""
        moved = {
            key: str(Path(path).resolve()) for key, path in self.options.items() if key == "masks"
        }
        return dataclasses.replace(
            self, path=self.path.resolve(), options={**self.options, **moved}
        )

    def encoding(self, default: masks.Encoding | None = None) -> masks.Encoding | None:
        """Return the encoding that the `mask_values` option names, or else `default`."""
        return (
            masks.named(self.options["mask_values"]) if "mask_values" in self.options else default
        )

    def number(self, option: str, default: float) -> float:
        text = self.options.get(option, str(default))
        require(
            re.fullmatch(r"\d*\.?\d+", text), f"{self.path}: {option} is {text!r}; give a number."
        )
        return float(text)
