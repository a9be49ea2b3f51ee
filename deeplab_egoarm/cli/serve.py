"""`egoarm serve`."""

from deeplab_egoarm.serving.settings import ServeSettings

SETTINGS = ServeSettings


def main(settings: ServeSettings) -> None:
    from deeplab_egoarm.serving import server

    server.run(settings)
