"""`egoarm segment`."""

from deeplab_egoarm.runtime.settings import SegmentSettings

SETTINGS = SegmentSettings


def main(settings: SegmentSettings) -> None:
    from deeplab_egoarm.runtime import segment_stage

    print(segment_stage.run(settings))
