"""Write a SavedModel and TFLite files: the same program as `egoarm export`."""

from deeplab_egoarm.cli import run

if __name__ == "__main__":
    raise SystemExit(run("export"))
