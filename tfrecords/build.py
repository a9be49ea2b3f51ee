"""Write TFRecord shards: the same program as `egoarm tfrecords`."""

from deeplab_egoarm.cli import run

if __name__ == "__main__":
    raise SystemExit(run("tfrecords"))
