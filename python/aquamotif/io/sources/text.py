"""Delimited text: its encoding, and the ranges of bytes that threads and workers each take."""

import codecs
import copy
import gzip
import io
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from itertools import islice
from typing import Any

import pyarrow as pa
from charset_normalizer import from_bytes

from aquamotif._base.errors import InputError, Option
from aquamotif.io.sources import delimited
from aquamotif.io.sources.foreign import refuse_foreign_bytes, refuse_foreign_text
from aquamotif.io.sources.limits import too_compressed
from aquamotif.io.sources.table import (
    WHOLE_TABLE,
    Batch,
    Part,
    Rows,
    Size,
    Table,
    head_rows,
    window_starts,
)

MAX_LINE_BYTES = 1 << 25
_SAMPLE_BYTES = 1 << 20
_READ_BYTES = 1 << 16
_CHUNK_BYTES = 1 << 22
_CHUNK_BYTES_A_COLUMN = 1100
"""pyarrow's cost for each column of a chunk is then half that of parsing its bytes."""
_MOST_CHUNK_BYTES = 1 << 26
_NO_LIMIT = 1 << 62
_BYTES_PER_CELL = 5
_BYTES_PER_READING = 30
_USUAL_EXPANSION = 8
_MOST_CELL_LINES = 20
"""So far a cut is moved to get out of a quoted cell. A longer one reads as an open quote."""
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
"""The single-byte code pages cannot be told apart on a header's few letters, so one stands here."""

Opener = Callable[[], AbstractContextManager[Any]]


class TextTable(Table):
    """A CSV file or the like. `describe` sets its separator.

    Parameters
    ----------
    opener : callable
        Gives its bytes.
    n_bytes : int
        Its size as it is stored.
    most_bytes : int, optional
        The limit on what it unpacks to, if it is packed.
    """

    row_word = "line"
    separator: str = ","

    def __init__(
        self,
        name: str,
        stem: str,
        opener: Opener,
        n_bytes: int,
        most_bytes: int | None,
        encoding: str | None,
    ) -> None:
        super().__init__(name, stem)
        self._opener = opener
        self._n_bytes = n_bytes
        self._most_bytes = most_bytes
        with opener() as stream:
            sample = stream.read(_SAMPLE_BYTES)
        if len(sample) == _SAMPLE_BYTES:
            # Whole letters only: the cut is before an ASCII byte, at a multiple of UTF-32's width.
            ends = (end for end in range(len(sample) - 4, 0, -4) if sample[end] < 0x80)
            sample = sample[: next(ends, None)]
        refuse_foreign_bytes(name, sample)
        self.encoding = _encoding_of(name, sample, encoding)
        start = sample[:_READ_BYTES].decode(self.encoding, "ignore")
        refuse_foreign_text(name, start)
        self._line_end = b"\r" if "\r" in start and "\n" not in start else b"\n"

    @property
    def _can_seek(self) -> bool:
        return self._most_bytes is None and self.encoding == "utf-8" and self._line_end == b"\n"

    @contextmanager
    def _open(self) -> Iterator[Any]:
        """Give its bytes in UTF-8."""
        with self._opener() as stream:
            if self.encoding == "utf-8":
                yield stream
            else:
                yield pa.transcoding_input_stream(
                    pa.input_stream(stream, None), self.encoding, "utf8"
                )

    def first_lines(self, count: int) -> list[bytes]:
        """Return as many lines as `head` has rows."""
        lines: list[bytes] = []
        width = first_wide = 0
        for line in self._lines(_READ_BYTES):
            # A title is narrower than the rows below it, and is not counted among them.
            if len(line) > 2 * _BYTES_PER_CELL * width:
                width, first_wide = len(line) // _BYTES_PER_CELL, len(lines)
            lines.append(line)
            if len(lines) >= min(count, first_wide + head_rows(count, width)):
                break
        return lines

    def _lines(self, read_bytes: int) -> Iterator[bytes]:
        for number, chunk in enumerate(self._chunks(read_bytes, None, WHOLE_TABLE)):
            yield from (chunk if number else chunk.removeprefix(codecs.BOM_UTF8)).splitlines(
                keepends=True
            )

    def head(self, n_rows: int) -> Rows:
        return delimited.split_rows(b"".join(self.first_lines(n_rows)), self.separator)

    def later_rows(self, n_skipped: int, n_each: int) -> Rows:
        windows = []
        if self._can_seek and self._n_bytes > _SAMPLE_BYTES:
            head = self.first_lines(n_skipped)
            n_head = sum(map(len, head))
            for start in window_starts(self._n_bytes, n_head, max(n_each * n_head // len(head), 1)):
                with self._opener() as stream:
                    stream.seek(start)
                    # The first line is a part of one.
                    lines = list(
                        islice(iter(partial(stream.readline, MAX_LINE_BYTES), b""), 1, n_each)
                    )
                windows.append(lines)
        else:
            lines = []
            n_bytes = 0
            for line in self._lines(_SAMPLE_BYTES):
                lines.append(line)
                if (n_bytes := n_bytes + len(line)) > _SAMPLE_BYTES:
                    break
            windows = [
                lines[start : start + n_each]
                for start in window_starts(len(lines), n_skipped, n_each)
            ]
        # A window may begin inside a quoted cell, so only the lines that close their quotes serve.
        whole = [line for lines in windows for line in lines if line.count(b'"') % 2 == 0]
        return delimited.split_rows(b"".join(whole), self.separator)

    def size(self) -> Size:
        n_readings = guess_readings(self._n_bytes, is_packed=self._most_bytes is not None)
        return Size(n_readings, max(self._n_bytes // _READ_BYTES, 1) if self._can_seek else 1)

    def batches(
        self, first_row: int, wanted: list[int], width: int, part: Part
    ) -> Iterator[Callable[[], Batch]]:
        n_skipped = first_row if part.number == 0 else 0
        size = min(max(_CHUNK_BYTES, _CHUNK_BYTES_A_COLUMN * width), _MOST_CHUNK_BYTES)
        for chunk in self._chunks(size, width, part):
            yield partial(delimited.split_batch, chunk, self.separator, width, wanted, n_skipped)
            # A chunk is far larger than any title.
            n_skipped = 0

    def _chunks(self, size: int, width: int | None, part: Part) -> Iterator[bytes]:
        """Yield whole rows of `width` cells, or without that whole lines."""
        with self._open() as stream:
            n_left = self._go_to(stream, part, width or 1)
            rest = b""
            n_read = 0
            while n_read < n_left and (more := stream.read(min(size, n_left - n_read))):
                n_read += len(more)
                if self._most_bytes is not None and n_read > self._most_bytes:
                    raise too_compressed(self.name, self._most_bytes)
                if end := self._last_row_end(more, width):
                    yield b"".join((rest, memoryview(more)[:end]))
                    rest = more[end:]
                elif len(rest := rest + more) > MAX_LINE_BYTES:
                    raise InputError(
                        f"{self.name} has a line longer than the limit of {MAX_LINE_BYTES >> 20} MB"
                    )
            if rest:
                yield rest if rest.endswith(self._line_end) else rest + self._line_end

    def _is_row(self, line: bytes, width: int) -> bool:
        """Return whether a line is a whole row, so that it cannot lie inside a quoted cell."""
        return line.count(b'"') % 2 == 0 and line.count(self.separator.encode()) >= width - 1

    def _last_row_end(self, block: bytes, width: int | None) -> int:
        last = end = block.rfind(self._line_end) + 1
        for _ in range(_MOST_CELL_LINES) if width else ():
            start = block.rfind(self._line_end, 0, max(end - 1, 0)) + 1
            if start and self._is_row(block[start:end], width or 1):
                return end
            end = start
        return last

    def _go_to(self, stream: Any, part: Part, width: int) -> int:
        """Go to the first row of a part, and return its bytes."""
        if part.n_parts == 1:
            return _NO_LIMIT

        def start_of(number: int) -> int:
            stream.seek(self._n_bytes * number // part.n_parts)
            if number > 0:
                stream.readline(MAX_LINE_BYTES)
                for _ in range(_MOST_CELL_LINES):
                    if self._is_row(stream.readline(MAX_LINE_BYTES), width):
                        break
            return int(stream.tell())

        end = start_of(part.number + 1)
        return end - start_of(part.number)

    def split_at(self, lines: list[int]) -> list[Table]:
        each_line = self._lines(_CHUNK_BYTES)
        sections: list[Table] = []
        for first, stop in zip([0, *lines], [*lines, None], strict=True):
            packed = io.BytesIO()
            with gzip.open(packed, "wb", compresslevel=1) as file:
                file.writelines(islice(each_line, None if stop is None else stop - first))
            section = copy.copy(self)
            section._opener = partial(_unpacked, packed.getvalue())
            section._n_bytes = packed.tell()
            section._most_bytes = _NO_LIMIT
            section.encoding = "utf-8"
            section.lines_before = first
            sections.append(section)
        return sections


def guess_readings(n_bytes: int, is_packed: bool) -> int:
    return n_bytes * (_USUAL_EXPANSION if is_packed else 1) // _BYTES_PER_READING


def _unpacked(packed: bytes) -> Any:
    return gzip.open(io.BytesIO(packed))


def _encoding_of(name: str, sample: bytes, given: str | None) -> str:
    """Return Python's name for the encoding that the user gave, or that the library finds."""
    if given is not None:
        try:
            sample.decode(given, "ignore")
            return codecs.lookup(given).name
        except (LookupError, TypeError, ValueError):
            raise InputError(
                f"{name} cannot be read as {given!r}, which is no encoding; check ",
                Option("encoding"),
            ) from None
    # A table's digits and separators look like noise to the check for natural text.
    matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=1.0)
    # Other bytes are hardly ever valid UTF-8, while "mÂ³" can look the more natural text.
    in_utf8 = [match for match in matches if match.encoding == "utf_8" and b"\0" not in sample]
    found = in_utf8[0] if in_utf8 else matches.best()
    # Any bytes pass for some UTF-16, but then their lines are lost.
    if found is None or "\0" in str(found) or (b"\n" in sample and "\n" not in str(found)):
        raise InputError(
            f"{name} is not a text file, a workbook or Parquet; if it is text, pass ",
            Option("encoding"),
        )
    return codecs.lookup(found.encoding).name
