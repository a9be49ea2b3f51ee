"""The `egoarm` command: one absl program for each verb."""

import importlib
import os
import sys
from collections.abc import Sequence

from deeplab_egoarm import __version__

VERBS = {
    "demo": "run the whole chain on generated footage",
    "segment": "mask the arms in pictures, videos or a camera, or put them over a scene",
    "serve": "a live page, an API for headsets, and guided capture",
    "key": "green-screen footage to masks and cut-outs",
    "composite": "cut-outs and backgrounds to a dataset",
    "label": "masks for unlabelled frames, from a large model",
    "tfrecords": "any dataset to TFRecord shards",
    "train": "fine-tune DeepLabv3+",
    "eval": "score models and baselines on datasets",
    "export": "a run or an official checkpoint to SavedModel and TFLite",
    "adapt": "fine-tune the shipped model to your arms and your room",
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run `egoarm <verb> <flags>`, and return the exit status."""
    verb, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if verb in ("-h", "--help", "help"):
        print("Usage: egoarm <verb> [flags]; egoarm <verb> --help lists a verb's flags.\n")
        print("\n".join(f"  {name:<10} {job}" for name, job in VERBS.items()))
        return 0
    if verb == "--version":
        print(__version__)
        return 0
    if verb not in VERBS:
        print(f"egoarm: no verb {verb!r}; choose from {', '.join(VERBS)}.", file=sys.stderr)
        return 2
    return run(verb, rest)


def run(verb: str, arguments: Sequence[str] | None = None) -> int:
    """Run one verb. Bad input becomes one message on stderr and a status of 1; bad flags, 2."""
    from deeplab_egoarm.cli import program

    if verb != "serve":  # the others fill the cores themselves, and these pools would only spin
        for pool in ("OPENCV_FOR_THREADS_NUM", "OPENBLAS_NUM_THREADS"):
            os.environ.setdefault(pool, "1")
    # glibc hands freed frames back to the system, and faults them in again, until it has freed one
    # large block (mallopt(3), M_MMAP_THRESHOLD). That would be a fifth of `key`'s time.
    bytes(30 << 20)
    module = importlib.import_module(f"{__name__}.{verb}")
    given = sys.argv[1:] if arguments is None else arguments
    return program.run(f"egoarm {verb}", module.SETTINGS, module.main, given)
