"""absl flags made from the fields of a settings class, and flagfiles as people write them."""

import dataclasses
import difflib
import re
import textwrap
import types
import typing
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from absl import flags

from deeplab_egoarm.errors import InputError, require
from deeplab_egoarm.media import files

# The original's command lines carry these. They steer its logging, or repeat a default of its
# parameter servers or its evaluation loop, which have no counterpart here.
_NO_EFFECT = re.compile(
    r"--(also)?logtostderr(=\w+)?|--(task|num_ps_tasks)=0|--master=|--num_replicas=1"
    r"|--startup_delay_steps=\d+|--eval_batch_size=1|--eval_crop_size=.*|--max_number_of_evaluations=1"
    r"|--quantize_delay_step=-1"
)
_DEFINERS: dict[Any, Any] = {
    bool: flags.DEFINE_boolean,
    int: flags.DEFINE_integer,
    float: flags.DEFINE_float,
}


def _kind(field: "dataclasses.Field[Any]") -> tuple[Any, bool]:
    """Return a field's element type, and whether it holds several."""
    origin = typing.get_origin(field.type)
    inner = typing.get_args(field.type)[0] if origin in (tuple, types.UnionType) else field.type
    return inner, origin is tuple


def parse(kind: Any, arguments: Sequence[str]) -> Any:
    """Return the settings that `arguments` describe.

    A repeatable flag adds up within one flagfile or the command line, and replaces what an earlier
    flagfile gave it, so that a command line can always override a flagfile.
    """
    fields = {field.name: field for field in dataclasses.fields(kind)}
    values: dict[str, Any] = {}
    for layer, origin in _layers(arguments, ""):
        values |= _parse_layer(fields, layer, origin)
    missing = [
        f"--{n}"
        for n, f in fields.items()
        if f.default is dataclasses.MISSING and not values.get(n)
    ]
    require(not missing, f"{' and '.join(missing)} must be given. See --help.")
    return kind(**values)


def _parse_layer(fields: dict[str, Any], arguments: list[str], origin: str) -> dict[str, Any]:
    parsed = flags.FlagValues()
    for name, field in fields.items():
        inner, several = _kind(field)
        define = flags.DEFINE_multi_string if several else _DEFINERS.get(inner, flags.DEFINE_string)
        define(name, None, field.metadata["help"], flag_values=parsed)
    arguments = [argument for argument in arguments if not _NO_EFFECT.fullmatch(argument)]
    try:
        rest = parsed(["egoarm", *arguments])[1:]
    except flags.UnrecognizedFlagError as error:
        close = difflib.get_close_matches(error.flagname, fields, 1)
        advice = f"Did you mean --{close[0]}?" if close else "See --help."
        raise InputError(f"{origin}unknown flag --{error.flagname}. {advice}") from error
    except flags.Error as error:
        raise InputError(f"{origin}{error}. See --help.") from error
    require(not rest, f"{origin}unexpected {' '.join(rest)!r}. Write flags as --name=value.")
    return {
        name: _convert(name, parsed[name].value, *_kind(field), origin)
        for name, field in fields.items()
        if parsed[name].present
    }


def _convert(name: str, value: Any, inner: Any, several: bool, origin: str) -> Any:
    if not several:
        return (Path(value).expanduser() if value else None) if inner is Path else value
    if inner is str:
        return tuple(item for item in value if item)
    try:
        return tuple(inner(part) for item in value for part in item.split(",") if part.strip())
    except ValueError as error:
        raise InputError(f"{origin}--{name} is {value[-1]!r}; give numbers, as in 6,12.") from error


def _layers(
    arguments: Sequence[str], origin: str, parents: tuple[Path, ...] = ()
) -> Iterator[tuple[list[str], str]]:
    """Yield the arguments between flagfiles, and those of each flagfile, in order."""
    layer: list[str] = []
    stream = iter(arguments)
    for argument in stream:
        name, equals, value = argument.partition("=")
        if name not in ("--flagfile", "-flagfile"):
            layer.append(argument)
            continue
        path = Path(value if equals else next(stream, "")).expanduser()
        require(path.resolve() not in parents, f"{path} includes itself. Remove that --flagfile.")
        yield layer, origin
        yield from _layers(_read_flagfile(path), f"{path}: ", (*parents, path.resolve()))
        layer = []
    yield layer, origin


def _read_flagfile(path: Path) -> list[str]:
    """One flag a line. Shell habits (quotes, a closing backslash or comment) are understood."""
    arguments = []
    for number, line in enumerate(files.read_text(path).splitlines(), 1):
        line = line.strip()
        if not line or line.startswith(("#", "//")):
            continue
        match = re.fullmatch(
            r"""(--?\w+)(?:(?:\s*=\s*|\s+(?![#\\]))(?:"(.*?)"|'(.*?)'|(.*?)))?(?:\s+\\)?(?:\s+#.*)?""",
            line,
        )
        if not match or re.search(r"\s--\w+=", match[4] or ""):
            raise InputError(
                f"{path}, line {number}: {line[:60]!r}. Write one --name=value a line."
            )
        value = next((text for text in match.groups()[1:] if text is not None), None)
        arguments.append(match[1] if value is None else f"{match[1]}={value}")
    return arguments


def describe(kind: Any) -> str:
    """Return the help text of a settings class's flags."""
    entries = []
    for field in sorted(
        dataclasses.fields(kind), key=lambda f: f.default is not dataclasses.MISSING
    ):
        text, default = field.metadata["help"], field.default
        if field.metadata["choices"]:
            text += f" One of {', '.join(field.metadata['choices'])}."
        if default is dataclasses.MISSING:
            text += " Required."
        elif default not in (None, (), ""):
            shown = ",".join(map(str, default)) if isinstance(default, tuple) else default
            text += f" Default: {shown}."
        entries.append(f"  --{field.name}\n" + textwrap.indent(textwrap.fill(text, 90), " " * 6))
    return "\n".join([*entries, "  --flagfile\n      A file with one --name=value a line."])
