"""Writing files without harm to what is there.

Two rules hold for every write. It replaces only what an earlier write of the same kind left, and
never an input. And it takes effect whole or not at all.
"""

import os
import shutil
import uuid
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from aquamotif._base.errors import InputError
from aquamotif._base.signals import uninterrupted, unwinding_on_sigterm

PathLike = str | os.PathLike[str]
Recogniser = Callable[[Path], bool]
"""Says whether a file that exists was written by aquamotif, and may be written again."""

_START_BYTES = 4096
"""More than the first lines by which a text file of ours is known."""


def start_of(path: Path) -> bytes:
    """Return the first few lines of a file, for a `Recogniser`."""
    with path.open("rb") as file:
        return file.read(_START_BYTES)


def is_among(path: Path, others: Iterable[Path]) -> bool:
    """Return whether a file is one of some others, under whatever name or link."""
    return path.exists() and any(other.exists() and path.samefile(other) for other in others)


def check_replaceable(path: Path, is_ours: Recogniser, inputs: Collection[Path] = ()) -> None:
    """Refuse to write to an input, to someone else's file, or to one that a program has locked."""
    if not os.path.lexists(path):
        return
    if is_among(path, inputs):
        raise InputError(f"{path} is an input, and a result would replace it; write somewhere else")
    # An empty file, such as a named temporary one, holds nothing to lose.
    if not path.is_file() or (path.stat().st_size and not is_ours(path)):
        raise InputError(
            f"{path} would be replaced, and is not as aquamotif wrote it; move it away, or write "
            "somewhere else"
        )
    # Windows refuses this for a file that is open in Excel.
    path.open("rb+").close()


def check_writable(folder: Path) -> None:
    """Raise the `OSError` that writing into a folder would, and leave no trace."""
    with _scratch_in(folder):
        pass


@contextmanager
def _scratch_in(folder: Path) -> Iterator[Path]:
    """Give a new folder inside `folder`. It goes at the end, with any parents that stayed empty."""
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    # The folders of `tempfile` are private, and on Windows they pass that on to their files.
    scratch = folder / f".aquamotif-{uuid.uuid4().hex}"
    with unwinding_on_sigterm():
        try:
            try:
                scratch.mkdir(parents=True)
            except OSError as error:
                raise OSError(error.errno, error.strerror, str(folder)) from None
            yield scratch
        finally:
            with uninterrupted():
                shutil.rmtree(scratch, ignore_errors=True)
                for path in created:
                    with suppress(OSError):
                        path.rmdir()


@contextmanager
def staged(folder: Path, outdated: Collection[str] = ()) -> Iterator[Path]:
    """Give a scratch folder whose files move into `folder` together, once all are written.

    The files named in `outdated` are removed then. The caller has checked that all may be replaced.
    """
    with _scratch_in(folder) as scratch:
        new, earlier = scratch / "new", scratch / "earlier"
        new.mkdir()
        earlier.mkdir()
        yield new
        written = sorted(path.name for path in new.iterdir())
        for name in written:
            with (new / name).open("rb+") as file:
                os.fsync(file.fileno())
        removed = sorted(set(outdated) - set(written))
        for name in (*written, *removed):
            if (folder / name).exists():
                shutil.copy2(folder / name, earlier / name)
                if name in written:
                    # A file that its owner made private stays so.
                    shutil.copymode(folder / name, new / name)
        try:
            for name in written:
                (new / name).replace(folder / name)
            for name in removed:
                (folder / name).unlink(missing_ok=True)
        except BaseException:
            with uninterrupted():
                moved = [name for name in written if not (new / name).exists()]
                gone = [name for name in removed if not (folder / name).exists()]
                _put_back([*moved, *gone], earlier, folder)
            raise


def _put_back(names: list[str], earlier: Path, folder: Path) -> None:
    for name in names:
        if (earlier / name).exists():
            (earlier / name).replace(folder / name)
        else:
            (folder / name).unlink(missing_ok=True)


@contextmanager
def replacing(path: PathLike, is_ours: Recogniser, inputs: Collection[Path] = ()) -> Iterator[Path]:
    """Give a scratch file that takes the place of `path` once it is written."""
    target = Path(path).expanduser()
    check_replaceable(target, is_ours, inputs)
    with staged(target.parent) as scratch:
        yield scratch / target.name


def write_text(
    path: PathLike, text: str, is_ours: Recogniser, inputs: Collection[Path] = ()
) -> Path:
    """Write a text file in UTF-8, and return its path."""
    with replacing(path, is_ours, inputs) as scratch:
        scratch.write_text(text, encoding="utf-8")
    return Path(path).expanduser()
