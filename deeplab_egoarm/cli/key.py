"""`egoarm key`."""

from deeplab_egoarm.synthesis.settings import KeySettings

SETTINGS = KeySettings


def main(settings: KeySettings) -> None:
    from deeplab_egoarm.synthesis import key_stage

    print(key_stage.run(settings))
