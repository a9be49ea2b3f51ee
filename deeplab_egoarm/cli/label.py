"""`egoarm label`."""

from deeplab_egoarm import startup
from deeplab_egoarm.training.label_settings import LabelSettings

SETTINGS = LabelSettings


def main(settings: LabelSettings) -> None:
    with startup.system_errors():
        from deeplab_egoarm.training import label_stage

        label_stage.run(settings)
