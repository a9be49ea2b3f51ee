"""`egoarm composite`."""

from deeplab_egoarm.synthesis.settings import CompositeSettings

SETTINGS = CompositeSettings


def main(settings: CompositeSettings) -> None:
    from deeplab_egoarm.synthesis import composite_stage

    print(composite_stage.run(settings))
