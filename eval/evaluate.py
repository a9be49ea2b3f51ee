"""Score models on datasets: the same program as `egoarm eval`."""

from deeplab_egoarm.cli import run

if __name__ == "__main__":
    raise SystemExit(run("eval"))
