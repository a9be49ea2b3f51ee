"""`python -m deeplab_egoarm` is `egoarm`."""

from deeplab_egoarm.cli import main

raise SystemExit(main())
