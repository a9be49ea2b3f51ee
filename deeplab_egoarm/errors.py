"""The one kind of error that users are meant to read."""


class InputError(ValueError):
    """A file, flag or argument cannot be used. The message says which, why, and what to do."""


def require(condition: object, message: str) -> None:
    """Raise `InputError(message)` unless `condition` holds."""
    if not condition:
        raise InputError(message)


def raise_all(problems: list[str]) -> None:
    """Raise one `InputError` that lists the first twenty of `problems`, if there are any."""
    problems = sorted(set(problems))
    if len(problems) > 1:
        more = [f"... and {len(problems) - 20} more."] if len(problems) > 20 else []
        problems = [f"{len(problems)} files cannot be used:", *problems[:20], *more]
    require(not problems, "\n  ".join(problems))


class AlreadyDone(Exception):
    """A killed job had done all its work. Only the last renames were left, and are now done."""
