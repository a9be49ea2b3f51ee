"""Work spread over the cores, in order and in bounded memory."""

import collections
import contextlib
import itertools
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar, cast

import tqdm

from deeplab_egoarm.media.limits import core_count

T = TypeVar("T")
R = TypeVar("R")


def ordered_map(
    function: Callable[[T], R], items: Iterable[T], threads: int | None = None
) -> Generator[R, None, None]:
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


def ahead(items: Iterable[T]) -> Generator[T, None, None]:
    """Draw from `items` on another thread, a few in advance."""
    stream, end = iter(items), object()
    drawn = ordered_map(lambda _: next(stream, end), itertools.count(), threads=1)
    with contextlib.closing(drawn):
        yield from cast(Iterator[T], itertools.takewhile(lambda item: item is not end, drawn))


def progress_bar(items: Iterable[T], label: str, total: int | None = None, initial: int = 0) -> Any:
    """Return a tqdm bar that shows after two seconds of work; in a log, twice a minute."""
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
