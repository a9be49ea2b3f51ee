"""From a command line to a settings object, and from an exception to a message."""

import io
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any

from deeplab_egoarm.cli import flags
from deeplab_egoarm.errors import AlreadyDone, InputError


def run(name: str, kind: Any, main: Callable[[Any], object], arguments: Sequence[str]) -> int:
    """Parse `arguments` into a `kind` of settings, call `main` with it, and return a status."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # names need not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    if {"-h", "--help", "--helpshort", "--helpfull"} & set(arguments):
        print(f"Usage: {name} [flags]\n\n{kind.__doc__}\n\n{flags.describe(kind)}")
        return 0
    status = 2
    try:
        settings = flags.parse(kind, arguments)
        status = 1
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, signal.default_int_handler)
        main(settings)
    except AlreadyDone as done:
        print(done)
    except InputError as error:
        print(f"{name}: {error}", file=sys.stderr)
        return status
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error
        print(f"{name}: {cause}. Mend that, and run the same command again.", file=sys.stderr)
        return 1
    except MemoryError:
        print(f"{name}: out of memory. Use smaller pictures or batches.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(f"\n{name}: stopped. The same command takes the work up again.", file=sys.stderr)
        return 130
    return 0
