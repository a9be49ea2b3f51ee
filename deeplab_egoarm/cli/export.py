"""`egoarm export`."""

from deeplab_egoarm import startup
from deeplab_egoarm.export.settings import ExportSettings

SETTINGS = ExportSettings


def main(settings: ExportSettings) -> None:
    with startup.system_errors():
        from deeplab_egoarm.export import export_stage

        export_stage.run(settings)
