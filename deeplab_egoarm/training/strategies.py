"""Choosing the distribution strategy: one machine, or the cluster that TF_CONFIG describes."""

import contextlib
import json
import os

import tensorflow as tf

from deeplab_egoarm.errors import InputError, require
from deeplab_egoarm.training.settings import TrainSettings


def create(settings: TrainSettings) -> tuple[tf.distribute.Strategy, bool]:
    """Return the strategy, and whether this process is the one that writes the run."""
    if os.environ.get("TF_CONFIG", "").strip() not in ("", "{}"):
        try:
            config = json.loads(os.environ["TF_CONFIG"])
            task = config["task"]["type"], config["task"]["index"]
            leader = "chief" if "chief" in config["cluster"] else "worker"
            return tf.distribute.MultiWorkerMirroredStrategy(), task == (leader, 0)
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(
                f'TF_CONFIG cannot be used ({error}). It is JSON with a "cluster" and a "task".'
            ) from error
    kind = "CPU" if settings.clone_on_cpu or not tf.config.list_physical_devices("GPU") else "GPU"
    if kind == "CPU" and (settings.num_clones or 1) > 1:
        clones = [tf.config.LogicalDeviceConfiguration()] * (settings.num_clones or 1)
        with contextlib.suppress(RuntimeError):  # devices are fixed once TensorFlow has run
            cpu = tf.config.list_physical_devices("CPU")[0]
            tf.config.set_logical_device_configuration(cpu, clones)
    devices = [device.name for device in tf.config.list_logical_devices(kind)]
    count = settings.num_clones or (len(devices) if kind == "GPU" else 1)
    require(
        count <= len(devices), f"--num_clones is {count}, but there are {len(devices)} {kind}s."
    )
    return tf.distribute.MirroredStrategy(devices[:count]), True
