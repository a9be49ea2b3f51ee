"""Put cut-outs over backgrounds: the same program as `egoarm composite`."""

from deeplab_egoarm.cli import run

if __name__ == "__main__":
    raise SystemExit(run("composite"))
