"""From a source to its tables: which files count, and which library opens each."""

import bz2
import gzip
import lzma
import os
import re
import weakref
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path, PurePath, PurePosixPath
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from aquamotif._base.errors import InputError
from aquamotif._base.results_folder import ResultsFolder
from aquamotif.data.notes import Note
from aquamotif.io.options import Options
from aquamotif.io.sources import frames
from aquamotif.io.sources.foreign import refuse_foreign_folder
from aquamotif.io.sources.limits import most_unpacked, too_compressed
from aquamotif.io.sources.table import Table, reading
from aquamotif.io.sources.text import TextTable, guess_readings
from aquamotif.io.sources.typed import Held, MemoryTable, ParquetTable, stream_tables
from aquamotif.io.sources.workbooks import sheets

SUMMARY_KEY = b"aquamotif summary"
"""The key of Parquet's metadata by which a saved summary is known."""

_TEXT = {".csv", ".tsv", ".txt", ".tab", ".dat"}
_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_PARQUET = {".parquet", ".pq", ".parq"}
_COMPRESSED: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".gzip": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": partial(pa.input_stream, compression="zstd"),
}
_ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_MOST_NAMED = 5


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def parts_of(source: Any) -> list[Any]:
    """Return the paths, frames and streams of a source, which may be a list of them."""
    if isinstance(source, list | tuple) and source:
        return [part for item in source for part in parts_of(item)]
    return [source]


def name_of(source: Any) -> str:
    first, *others = parts_of(source)
    name = str(first) if is_path(first) else "the table"
    return f"{name} and {len(others)} more" if others else name


def is_collection(source: Any) -> bool:
    """Return whether a source is a folder or a list, in which a file's name may be its meter's."""
    first, *others = parts_of(source)
    return bool(others) or (is_path(first) and os.path.isdir(Path(first).expanduser()))


def tables(source: Any, options: Options, notes: list[Note]) -> Iterator[Table]:
    """Yield the tables of a source, and add a note on whatever in it is passed over."""
    for part in parts_of(source):
        if is_path(part):
            yield from _path_tables(Path(part).expanduser(), options, notes)
        elif isinstance(part, Table):
            yield part
        elif frames.is_frame(part):
            with reading("the table"):
                yield MemoryTable(Held(frames.to_arrow(part)))
        else:
            with reading("the stream"):
                yield from stream_tables(map(frames.to_arrow, _stream(part)))


def _stream(source: Any) -> Iterable[Any]:
    if hasattr(source, "__arrow_c_stream__"):
        return pa.RecordBatchReader.from_stream(source)
    if isinstance(source, Iterator):
        return source
    found = "an empty list" if isinstance(source, list | tuple) else type(source).__name__
    raise InputError(
        f"cannot read {found}; pass a path, a data frame, an Arrow stream, or a list or an iterator of frames"
    )


def _is_hidden(path: PurePath) -> bool:
    hidden = any(part.startswith((".", "_", "~$")) and "=" not in part for part in path.parts)
    return hidden or bool(re.match(r"readme|licen[cs]e", path.name, re.IGNORECASE))


def _has_data_suffix(path: PurePath) -> bool:
    suffixes = [suffix.lower() for suffix in path.suffixes[-2:]]
    if set(suffixes) & _PARQUET:
        return True
    if suffixes and suffixes[-1] in _COMPRESSED:
        suffixes.pop()
    return bool(suffixes) and suffixes[-1] in _TEXT | _WORKBOOKS | {".zip"}


def _visible_files(folder: Path) -> list[Path]:
    """Return the files in a folder and below it, but not the results of an earlier run."""
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if not _is_hidden(path.relative_to(folder)) and path.is_file()
    ]
    results = {parent: ResultsFolder(parent) for parent in {file.parent for file in files}}

    def is_result(file: Path) -> bool:
        # Beside the exports, a file with other content than a result's may be a new export.
        own = results[file.parent]
        return own.is_as_written(file) if file.parent == folder else own.lists(file)

    return [file for file in files if not is_result(file)]


def paths_read(source: Any) -> Iterator[Path]:
    """Yield the files that reading a source opens."""
    for part in filter(is_path, parts_of(source)):
        path = Path(part).expanduser().absolute()
        yield from filter(_has_data_suffix, _visible_files(path)) if os.path.isdir(path) else [path]


def estimate_readings(source: Any) -> int:
    """Return about how many readings some files hold, without reading them."""
    total = 0
    for file in paths_read(source):
        with suppress(OSError, pa.ArrowException):
            total += (
                ParquetTable(file).size().n_readings if _is_parquet(file) else _text_readings(file)
            )
    return total


def _text_readings(file: Path) -> int:
    return guess_readings(file.stat().st_size, is_packed=file.suffix.lower() not in _TEXT)


def _path_tables(path: Path, options: Options, notes: list[Note]) -> Iterator[Table]:
    if not os.path.isdir(path):
        with reading(str(path)):
            yield from _file_tables(path, options, notes)
        return
    visible = _visible_files(path)
    for folder in {
        path,
        *(parent for file in visible for parent in file.parents if parent.is_relative_to(path)),
    }:
        refuse_foreign_folder(folder)
    files = list(filter(_has_data_suffix, visible))
    if not files:
        raise InputError(f"{path} holds no CSV, Excel or Parquet file")
    notes += _passed_over([file.name for file in visible if not _has_data_suffix(file)])
    for file in files:
        with reading(str(file)):
            for table in _file_tables(file, options, notes):
                if isinstance(table, ParquetTable) and SUMMARY_KEY in table.metadata():
                    notes.append(
                        Note("left_out", f"{file.name} is a saved summary, and is left out")
                    )
                    continue
                table.folders = _folder_columns(file.relative_to(path)) | table.folders
                yield table


def _passed_over(names: list[str]) -> list[Note]:
    if not names:
        return []
    text = (
        f"files that are not CSV, Excel or Parquet are left out: {', '.join(names[:_MOST_NAMED])}"
    )
    return [Note("left_out", text, count=len(names))]


def _folder_columns(path: PurePath) -> dict[str, str]:
    parts = (part.partition("=") for part in path.parts[:-1])
    return {
        unquote(key): "" if value == _NO_PARTITION else unquote(value)
        for key, equals, value in parts
        if equals
    }


def _magic(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4)


def _is_parquet(path: Path) -> bool:
    return _magic(path) == b"PAR1"


def _file_tables(path: Path, options: Options, notes: list[Note]) -> Iterator[Table]:
    magic = _magic(path)
    suffix = path.suffix.lower()
    size = path.stat().st_size
    if magic == b"PAR1" or (magic and suffix in _PARQUET):
        yield ParquetTable(path)
    elif magic == b"\xd0\xcf\x11\xe0" or (suffix in _WORKBOOKS and magic.startswith(b"PK")):
        yield from sheets(str(path), path.stem, path.read_bytes(), options.sheet, notes)
    elif magic == b"PK\x03\x04" or (magic and suffix == ".zip"):
        yield from _members(path, options, notes)
    elif magic and suffix in _COMPRESSED:
        opener = partial(_COMPRESSED[suffix], path.absolute())
        yield TextTable(
            str(path), Path(path.stem).stem, opener, size, most_unpacked(size), options.encoding
        )
    else:
        yield TextTable(
            str(path), path.stem, partial(path.absolute().open, "rb"), size, None, options.encoding
        )


class _Archive:
    """A zip file, whose directory is read once in each process for all of its members."""

    def __init__(self, path: Path) -> None:
        self._path = path.absolute()

    def __reduce__(self) -> tuple[Any, ...]:
        return _Archive, (self._path,)

    @cached_property
    def file(self) -> zipfile.ZipFile:
        file = zipfile.ZipFile(self._path)
        weakref.finalize(self, file.close)
        return file

    def open(self, name: str) -> Any:
        return self.file.open(name)


def _members(path: Path, options: Options, notes: list[Note]) -> Iterator[Table]:
    archive = _Archive(path)
    visible = [
        m
        for m in archive.file.infolist()
        if not m.is_dir() and not _is_hidden(PurePosixPath(m.filename))
    ]
    members = [member for member in visible if _has_data_suffix(PurePosixPath(member.filename))]
    if not members:
        raise InputError(f"{path} holds no CSV, Excel or Parquet file")
    notes += _passed_over(
        [m.filename for m in visible if not _has_data_suffix(PurePosixPath(m.filename))]
    )
    most = most_unpacked(path.stat().st_size)
    if sum(member.file_size for member in members) > most:
        raise too_compressed(str(path), most)
    for member in sorted(members, key=lambda member: member.filename):
        inner = PurePosixPath(member.filename)
        name = f"{path}/{inner}"
        is_locked = member.flag_bits & 1
        if is_locked or member.compress_type not in _ZIP_METHODS:
            raise InputError(f"{name} has a password or a rare compression; unpack it first")
        found: Iterable[Table]
        if inner.suffix.lower() in _TEXT:
            opener = partial(archive.open, member.filename)
            found = [
                TextTable(name, inner.stem, opener, member.compress_size, most, options.encoding)
            ]
        elif inner.suffix.lower() in _WORKBOOKS:
            found = sheets(name, inner.stem, archive.file.read(member), options.sheet, notes)
        else:
            raise InputError(f"{name} cannot be read inside an archive; unpack it first")
        for table in found:
            table.folders = _folder_columns(inner)
            yield table
