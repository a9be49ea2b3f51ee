"""Work spread over the cores, in order and in bounded memory."""

import collections
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

import tqdm

T = TypeVar("T")
R = TypeVar("R")


def core_count() -> int:
    """Return the number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ordered_map(
    function: Callable[[T], R], items: Iterable[T], threads: int | None = None
) -> Iterator[R]:
    """Like `map`, on threads. OpenCV, Pillow, PyAV and LiteRT release the GIL as they work."""
    threads = threads or min(core_count(), 16)
    pending: collections.deque[Future[R]] = collections.deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def progress_bar(items: Iterable[T], label: str, total: int | None = None, initial: int = 0) -> Any:
    """Return a tqdm bar that shows once the work has taken two seconds; in a log, twice a minute."""
    pause = 0.2 if sys.stderr.isatty() else 30
    return tqdm.tqdm(
        items, label, total, initial=initial, delay=2, mininterval=pause, maxinterval=pause
    )


def progress(items: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
    yield from progress_bar(items, label, total)


def say(text: str) -> None:
    """Print a line without breaking a progress bar."""
    tqdm.tqdm.write(text)
    sys.stdout.flush()
