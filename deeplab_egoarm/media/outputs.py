"""Output folders that look finished only when they are, and whose work survives a kill."""

import contextlib
import dataclasses
import hashlib
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import filelock

from deeplab_egoarm.errors import AlreadyDone, InputError, require
from deeplab_egoarm.media import files

T = TypeVar("T")
_LOCK = ".lock"


@dataclasses.dataclass(frozen=True)
class Shard:
    """One machine's part of a job: `--shard=index/count`."""

    index: int = 0
    count: int = 1

    @classmethod
    def parse(cls, text: str) -> "Shard":
        index, _, count = text.partition("/")
        require(
            index.isdecimal() and count.isdecimal() and int(index) < int(count),
            f"--shard is {text!r}; give index/count, from 0/4 to 3/4 for four machines.",
        )
        return cls(int(index), int(count))

    @property
    def suffix(self) -> str:
        return f"-{self.index:05}-of-{self.count:05}" if self.count > 1 else ""

    def take(self, items: Sequence[T]) -> Sequence[T]:
        return items[self.index :: self.count]


@dataclasses.dataclass(frozen=True)
class Output:
    """Where a stage writes."""

    folder: Path
    overwrite: bool = False
    shard: Shard = Shard()

    @contextlib.contextmanager
    def staged(
        self, owned: Sequence[str], settings: object, inputs: Iterable[Path] = ()
    ) -> Iterator[Path]:
        """Yield a hidden folder to work in, and move its content into place on success.

        `owned` names what the stage writes; those names are replaced with `overwrite` and refused
        without it. The first is moved last. A killed job's work is still in the hidden folder when
        `settings` and the `inputs` files are unchanged. Bad input removes it. Files named
        `*.partial` are scratch, and are not moved.
        """
        require(not self.folder.is_file(), f"{self.folder} is a file. Give a folder to write to.")
        inputs, created = list(inputs), not self.folder.exists()
        state = self.folder / f".partial{self.shard.suffix}"
        work, finished = state / fingerprint(settings, inputs), state / "finished"
        try:
            with locked(state, self.folder):
                if not (finished.exists() and work.exists()):
                    existing = self._existing(owned, inputs)
                    with _working_in(work):
                        yield work
                    for path in work.rglob("*") if self.shard.count > 1 else ():
                        if path.is_file():  # shards share folders, so they own only single files
                            files.check_free(self.folder / path.relative_to(work), self.overwrite)
                    for path in existing:
                        remove(path)
                    finished.touch()
                    self._publish(work, owned[0])
                    return
                self._publish(work, owned[0])
                raise AlreadyDone(f"Finished moving the results into {self.folder}.")
        finally:
            with contextlib.suppress(OSError):
                if not work.exists():
                    finished.unlink(missing_ok=True)
                state.rmdir()
                if created:
                    self.folder.rmdir()

    def _existing(self, owned: Sequence[str], inputs: Sequence[Path]) -> list[Path]:
        existing = [path for name in owned if (path := self.folder / name).exists()]
        if existing:
            files.check_free(existing[0], self.overwrite)
            doomed = {path.resolve() for path in existing}
            for path in map(Path.resolve, inputs):
                require(
                    doomed.isdisjoint([path, *path.parents]),
                    f"The output would replace its own input, {path}. Choose another output.",
                )
        return existing

    def _publish(self, work: Path, last: str) -> None:
        for leftover in work.rglob("*.partial"):
            leftover.unlink()
        for path in sorted(work.iterdir(), key=lambda path: path.name == last):
            _merge(path, self.folder / path.name)
        shutil.rmtree(work)


@contextlib.contextmanager
def workshop(output: Path, settings: object, inputs: Iterable[Path]) -> Iterator[Path]:
    """Yield a hidden folder beside the single file `output`, for work that must survive a kill.

    It keeps that work while `settings` and the `inputs` files are unchanged, and goes on success
    or bad input.
    """
    state = output.with_name(f".{fingerprint(output.name, ())}.partial")
    work = state / fingerprint(settings, inputs)
    try:
        with locked(state, output):
            with _working_in(work):
                yield work
            shutil.rmtree(work)
    finally:
        with contextlib.suppress(OSError):
            state.rmdir()


@contextlib.contextmanager
def _working_in(work: Path) -> Iterator[None]:
    """Make `work` in place of what jobs with other settings left. Bad input removes it again."""
    for stale in set(work.parent.iterdir()) - {work, work.with_name(_LOCK)}:
        remove(stale)
    work.mkdir(exist_ok=True)
    try:
        yield
    except InputError:
        shutil.rmtree(work)
        raise


@contextlib.contextmanager
def locked(folder: Path, output: Path | None = None) -> Iterator[None]:
    """Hold `folder`, which stands for `output`, against other processes, until this one dies."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / _LOCK, timeout=0)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(
            f"Another egoarm process is writing to {output or folder}. Wait for it, or write "
            "elsewhere."
        ) from None
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            (folder / _LOCK).unlink()
        lock.release()


def fingerprint(settings: object, inputs: Iterable[Path]) -> str:
    digest = hashlib.sha256(repr(settings).encode())
    for path in inputs:
        status = path.stat()
        digest.update(repr((str(path), status.st_size, status.st_mtime_ns)).encode())
    return digest.hexdigest()[:16]


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _merge(source: Path, target: Path) -> None:
    """Rename `source` to `target`; if that is a folder with content, move the children in."""
    try:
        source.replace(target)
    except OSError:
        if not (source.is_dir() and target.is_dir()):
            raise
        for child in source.iterdir():
            _merge(child, target / child.name)
