"""From whatever the user passed to its tables."""

import bz2
import gzip
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa

from aquamotif._base.checks import listed
from aquamotif._base.errors import InputError, Option
from aquamotif._base.results_folder import ResultsFolder
from aquamotif.io.options import Options
from aquamotif.io.tables import MemoryTable, ParquetTable, SheetTable, Table, from_pandas
from aquamotif.io.text import TextTable, too_compressed

MIN_UNPACKED_BYTES = 1 << 28
MAX_EXPANSION = 200
"""A compressed file may unpack to 256 MB, or to this many times its size if that is more."""
MAX_SHEET_CELLS = 50_000_000

TEXT = {".csv", ".tsv", ".txt", ".tab", ".dat"}
_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
PARQUET = {".parquet", ".pq", ".parq"}
_COMPRESSED: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": partial(pa.input_stream, compression="zstd"),
}


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn whatever a library raises about a damaged file into one line that names the file."""
    try:
        yield
    except InputError:
        raise
    except (
        OSError,
        EOFError,
        UnicodeError,
        pa.ArrowException,
        zipfile.BadZipFile,
        zlib.error,
        lzma.LZMAError,
    ) as error:
        if isinstance(error, UnicodeError) or "invalid UTF8" in str(error):
            raise InputError(
                f"{name} changes its encoding part of the way; pass ", Option("encoding")
            ) from None
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0][:200]
        raise InputError(f"{name} cannot be read: {reason}") from None


def tables(source: Any, options: Options, root: Path | None = None) -> Iterator[Table]:
    """Yield the tables of a path, a folder, a data frame, or a list of them."""
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        for file in data_files(path):
            with reading(str(file)):
                yield from _file_tables(file, _folder_columns(file, root or path), options)
    elif isinstance(source, list | tuple) and source:
        for part in source:
            yield from tables(part, options)
    elif isinstance(source, pd.DataFrame | pd.Series):
        yield MemoryTable(from_pandas(source))
    elif hasattr(source, "__arrow_c_stream__"):
        with reading("the table"):
            yield MemoryTable(
                source.to_arrow() if hasattr(source, "to_arrow") else pa.table(source)
            )
    else:
        found = "an empty list" if isinstance(source, list | tuple) else type(source).__name__
        raise InputError(f"cannot read {found}; pass a path, a list of paths or a data frame")


def is_several(source: Any) -> bool:
    """Return whether a source is a folder or a list of files, where a file's name may be its meter's."""
    if isinstance(source, list | tuple):
        return len(source) > 1 or any(map(is_several, source))
    return isinstance(source, str | os.PathLike) and os.path.isdir(Path(source).expanduser())


def _holds_data(path: PurePosixPath) -> bool:
    hidden = any(part.startswith((".", "_", "~$")) and "=" not in part for part in path.parts)
    suffix = PurePosixPath(path.stem).suffix if path.suffix.lower() in _COMPRESSED else path.suffix
    about = re.match(r"readme|licen[cs]e", path.name, re.IGNORECASE)
    return not hidden and not about and suffix.lower() in TEXT | _WORKBOOKS | PARQUET | {".zip"}


def data_files(folder: Path) -> list[Path]:
    """Return the files of readings in a folder and below it, or the path itself if it is no folder."""
    if not os.path.isdir(folder):
        return [folder]
    found = (PurePosixPath(path.relative_to(folder).as_posix()) for path in folder.rglob("*"))
    files = [
        folder / path for path in sorted(found) if _holds_data(path) and (folder / path).is_file()
    ]
    results = {parent: ResultsFolder(parent) for parent in {file.parent for file in files}}

    def is_result(file: Path) -> bool:
        # Beside the exports, a file with other content than a result's may be a new export.
        own = results[file.parent]
        return own.is_as_written(file) if file.parent == folder else own.lists(file)

    files = [file for file in files if not is_result(file)]
    if not files:
        raise InputError(f"{folder} holds no CSV, Excel or Parquet file")
    return files


def paths_read(source: Any) -> Iterator[Path]:
    """Yield the files that reading a source opens. A folder with none is for the reader to refuse."""
    for part in listed(source):
        if isinstance(part, str | os.PathLike):
            with suppress(InputError):
                yield from data_files(Path(part).expanduser().absolute())


def _folder_columns(file: Path, root: Path) -> dict[str, str]:
    parts = (part.partition("=") for part in file.relative_to(root).parts[:-1])
    return {key: unquote(value) for key, equals, value in parts if equals}


def _file_tables(path: Path, folders: dict[str, str], options: Options) -> Iterator[Table]:
    with path.open("rb") as file:
        magic = file.read(4)
    if not magic:
        raise InputError(f"{path} is empty")
    suffix, most = path.suffix.lower(), max(MIN_UNPACKED_BYTES, MAX_EXPANSION * path.stat().st_size)
    if magic == b"PAR1" or suffix in PARQUET:
        yield ParquetTable(path, folders)
    elif magic == b"\xd0\xcf\x11\xe0" or (suffix in _WORKBOOKS and magic.startswith(b"PK")):
        yield from _sheets(str(path), path.stem, path.read_bytes(), options)
    elif magic == b"PK\x03\x04" or suffix == ".zip":
        yield from _members(path, most, options)
    elif suffix in _COMPRESSED:
        yield TextTable(
            str(path), Path(path.stem).stem, partial(_COMPRESSED[suffix], path), most, options
        )
    else:
        yield TextTable(str(path), path.stem, partial(path.open, "rb"), float("inf"), options)


def _members(path: Path, most: int, options: Options) -> Iterator[Table]:
    with zipfile.ZipFile(path) as archive:
        members = [m for m in archive.infolist() if _holds_data(PurePosixPath(m.filename))]
        if not members:
            raise InputError(f"{path} holds no CSV, Excel or Parquet file")
        if sum(member.file_size for member in members) > most:
            raise too_compressed(str(path), most)
        for member in sorted(members, key=lambda member: member.filename):
            inner = PurePosixPath(member.filename)
            name, suffix = f"{path}/{inner}", inner.suffix.lower()
            if member.flag_bits & 1 or member.compress_type not in (0, 8, 12, 14):
                raise InputError(f"{name} has a password or a rare compression; unpack it first")
            if suffix not in TEXT | _WORKBOOKS:
                raise InputError(f"{name} cannot be read inside an archive; unpack it first")
            for table in (
                [TextTable(name, inner.stem, partial(archive.open, member), most, options)]
                if suffix in TEXT
                else _sheets(name, inner.stem, archive.read(member), options)
            ):
                table.has_siblings |= len(members) > 1
                yield table


def _sheets(name: str, stem: str, content: bytes, options: Options) -> Iterator[Table]:
    from python_calamine import CalamineError, CalamineWorkbook

    if content.startswith(b"PK"):
        most = max(MIN_UNPACKED_BYTES, MAX_EXPANSION * len(content))
        with zipfile.ZipFile(io.BytesIO(content)) as parts:
            if sum(part.file_size for part in parts.infolist()) > most:
                raise too_compressed(name, most)
            _check_sheet_sizes(name, parts)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        titles = book.sheet_names
        if options.sheet is not None and options.sheet not in titles:
            raise InputError(f"{name} has no sheet {options.sheet!r}; its sheets are {titles}")
        sheets = {
            title: book.get_sheet_by_name(title, load_merged_cells=False)
            for title in listed(options.sheet) or titles
        }
        sheets = {title: sheet for title, sheet in sheets.items() if sheet.height}
        for title, sheet in sheets.items():
            table = SheetTable(name, stem, sheet.to_python(skip_empty_area=False))
            if len(sheets) > 1:
                table.name, table.stem, table.has_siblings = f"{name}, sheet {title!r}", title, True
            yield table
    except CalamineError as error:
        raise InputError(f"{name} cannot be read as a workbook: {error}") from None


def _check_sheet_sizes(name: str, parts: zipfile.ZipFile) -> None:
    """Refuse a sheet whose corners are far apart, since every cell between them is stored."""
    for part in parts.namelist():
        if re.fullmatch(r"xl/worksheets/[^/]+\.xml", part):
            with parts.open(part) as sheet:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', sheet.read(4096))
            if corner:
                width = sum((letter - 64) * 26**n for n, letter in enumerate(corner[1][::-1]))
                if width * int(corner[2]) > MAX_SHEET_CELLS:
                    raise InputError(
                        f"{name} has a sheet that reaches cell {(corner[1] + corner[2]).decode()}, "
                        f"past the limit of {MAX_SHEET_CELLS:,} cells; save it as CSV"
                    )
