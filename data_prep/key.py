"""Key green-screen footage: the same program as `egoarm key`."""

from deeplab_egoarm.cli import run

if __name__ == "__main__":
    raise SystemExit(run("key"))
