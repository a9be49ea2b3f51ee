"""Importing TensorFlow without its start-up noise."""

import contextlib
import os
import platform
import sys
import warnings
from collections.abc import Iterator
from types import ModuleType


@contextlib.contextmanager
def native_logs_hidden() -> Iterator[None]:
    """Drop what C++ libraries write to stderr before, or regardless of, their log settings."""
    sys.stderr.flush()
    saved = os.dup(2)
    try:
        with open(os.devnull, "w") as null:
            os.dup2(null.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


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
