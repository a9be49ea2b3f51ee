"""`egoarm tfrecords`."""

from deeplab_egoarm.records.settings import RecordSettings

SETTINGS = RecordSettings


def main(settings: RecordSettings) -> None:
    from deeplab_egoarm.records import writer

    print(writer.run(settings))
