"""Using TensorFlow without its noise."""

import contextlib
import errno
import itertools
import os
import platform
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

_STDERR = threading.RLock()  # two threads that swapped it at once could leave it on the null device


@contextlib.contextmanager
def native_logs_hidden() -> Iterator[None]:
    """Drop what C++ libraries write to stderr before, or regardless of, their log settings."""
    with _STDERR, open(os.devnull, "w") as null:
        saved = os.dup(2)
        try:
            os.dup2(null.fileno(), 2)
            yield
        finally:
            os.dup2(saved, 2)
            os.close(saved)


def quiet_at_first(function: Callable[..., Any]) -> Callable[..., Any]:
    """Hide native logs in a graph's first call, where the optimiser reports passes it gave up."""
    calls = itertools.count()

    def call(*arguments: Any, **named: Any) -> Any:
        with contextlib.nullcontext() if next(calls) else native_logs_hidden():
            return function(*arguments, **named)

    return call


@contextlib.contextmanager
def system_errors() -> Iterator[None]:
    """Turn TensorFlow's own errors for a full disk or memory into the `OSError`s that they are.

    It imports TensorFlow, as `tensorflow` does.
    """
    errors = tensorflow().errors
    try:
        yield
    except errors.OpError as error:
        # Its class for a failed write depends on the cause and the writer; the C library's words
        # are always there.
        causes = map(os.strerror, (errno.ENOSPC, errno.EFBIG, errno.EDQUOT, errno.EROFS))
        known = isinstance(error, errors.ResourceExhaustedError | errors.PermissionDeniedError)
        if not (known or any(cause in error.message for cause in causes)):
            raise
        raise OSError(error.message.split("[Op:")[0].split("}}")[-1].strip()) from error


def tensorflow() -> ModuleType:
    """Import TensorFlow. Call this before importing a module that needs it."""
    if "tensorflow" not in sys.modules:
        os.environ["KERAS_BACKEND"] = "tensorflow"
        os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
        if platform.machine() in ("x86_64", "AMD64"):
            # Off by default on older and AMD processors, where it also trains a third faster.
            os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
        warnings.filterwarnings("ignore", module=r"(tensorflow|keras|google)\b")
    with native_logs_hidden():
        import tensorflow as tf

        tf.config.list_physical_devices()
    tf.get_logger().setLevel("ERROR")
    module: ModuleType = tf
    return module
