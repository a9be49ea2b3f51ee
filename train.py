"""Fine-tune DeepLabv3+: the same program as `egoarm train`."""

from deeplab_egoarm.cli import run

if __name__ == "__main__":
    raise SystemExit(run("train"))
