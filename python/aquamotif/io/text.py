"""Delimited text as a grid of cells."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv
from charset_normalizer import from_bytes

from aquamotif._base.errors import InputError, Option
from aquamotif.io.options import Options
from aquamotif.io.tables import Batch, Part, Table, head_rows

MAX_LINE_BYTES = 1 << 25
_HEAD_BYTES = 1 << 20
_CHUNK_BYTES = 1 << 22
_SEPARATORS = "\t;|,"
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
"""The single-byte code pages cannot be told apart on a header's few letters, so one stands here."""


class TextTable(Table):
    """A CSV file or the like. `opener` gives its bytes, of which `most_bytes` may be read."""

    row_word = "line"

    def __init__(
        self,
        name: str,
        stem: str,
        opener: Callable[[], AbstractContextManager[Any]],
        most_bytes: float,
        options: Options,
    ) -> None:
        self.name, self.stem, self._open, self._most_bytes = name, stem, opener, most_bytes
        text = self._decode(self._sample(), options.encoding).removeprefix("\ufeff")
        lines = list(islice(io.StringIO(text, newline=""), 2000))
        self.separator = options.separator or _separator(lines)
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=self.separator != " ")
        self.head, self._lines_before, width, n_wide = [], [0], 0, 0
        try:
            for row in reader:
                if reader.line_num - self._lines_before[-1] > 10:
                    raise self._open_quote(self._lines_before[-1])
                self.head.append(row)
                self._lines_before.append(reader.line_num)
                # The first rows that are as wide as the data, after any title.
                n_wide = n_wide + 1 if 2 * width >= len(row) else 0
                if n_wide > head_rows(width := max(width, len(row))) and any(row):
                    break
        except csv.Error as error:
            raise InputError(
                f"{name}, line {reader.line_num}: not delimited text ({error})"
            ) from None
        self._line_end = b"\n" if "\n" in text else b"\r"
        self._multiline = len(self.head) < self._lines_before[-1]

    def _sample(self) -> bytes:
        with self._open() as stream:
            sample = stream.read(_HEAD_BYTES)
            if len(sample) == _HEAD_BYTES and sample.count(b"\n") + sample.count(b"\r") < 20:
                sample += stream.read(MAX_LINE_BYTES)
            if not stream.read(1):
                return sample
        end = max(sample.rfind(b"\n"), sample.rfind(b"\r"))
        if end < 0:
            raise self._too_long()
        return sample[: end + end % 2]

    def _decode(self, sample: bytes, encoding: str | None) -> str:
        if encoding is None:
            # A table's digits and separators look like noise to the check for natural text.
            best = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=1.0).best()
            encoding = best.encoding.replace("ascii", "utf_8") if best else "utf_8"
        try:
            self.encoding, text = codecs.lookup(encoding).name, sample.decode(encoding)
        except (LookupError, TypeError, UnicodeError):
            raise InputError(
                f"{self.name} is not text in {encoding}; pass ", Option("encoding")
            ) from None
        if 100 * text.count("\0") > len(text):
            raise InputError(f"{self.name} is not a text file, a workbook or Parquet")
        return text

    def _too_long(self) -> InputError:
        return InputError(
            f"{self.name} has a line longer than the limit of {MAX_LINE_BYTES >> 20} MB"
        )

    def _open_quote(self, line: int | None = None) -> InputError:
        where = "" if line is None else f", line {line + 1}"
        return InputError(f'{self.name}{where}: a quotation mark (") is opened and never closed')

    def batches(
        self, first_row: int, wanted: list[int], width: int, part: Part
    ) -> Iterator[Callable[[], Batch]]:
        skip, size = (
            self._lines_before[first_row] * (part[0] == 0),
            min(max(_CHUNK_BYTES, 2000 * width), 1 << 26),
        )
        for chunk in self._chunks(size, part):
            while skip and chunk:
                chunk, skip = chunk.partition(self._line_end)[2], skip - 1
            if chunk:
                yield partial(self._split, chunk, wanted, width)

    def _chunks(self, size: int, part: Part) -> Iterator[bytes]:
        """Yield whole rows in UTF-8, so that each thread can split a chunk of its own."""
        with self._open() as raw:
            stream, left = raw, self._seek(raw, part)
            if self.encoding != "utf-8":
                stream = pa.transcoding_input_stream(
                    pa.input_stream(raw, None), self.encoding, "utf8"
                )
            rest, n_read = b"", 0
            while n_read < left and (more := stream.read(int(min(size, left - n_read)))):
                if (n_read := n_read + len(more)) > self._most_bytes:
                    raise too_compressed(self.name, self._most_bytes)
                end = more.rfind(self._line_end) + 1
                n_quotes = rest.count(b'"') + more.count(b'"', 0, end) if self._multiline else 0
                while end and n_quotes % 2:
                    previous = more.rfind(self._line_end, 0, end - 1) + 1
                    n_quotes, end = n_quotes - more.count(b'"', previous, end), previous
                if end:
                    yield b"".join((rest, memoryview(more)[:end]))
                    rest = more[end:]
                elif len(rest := rest + more) > MAX_LINE_BYTES:
                    raise self._too_long()
            yield rest + self._line_end if rest else b""

    def _seek(self, raw: Any, part: Part) -> float:
        """Go to the first line of a part, and return its bytes."""
        if (
            part[1] == 1
            or self.encoding != "utf-8"
            or self._multiline
            or self._line_end != b"\n"
            or self._most_bytes < np.inf
        ):
            return np.inf if part[0] == 0 else 0
        bounds, size = [], raw.seek(0, io.SEEK_END)
        for index in part[0] + 1, part[0]:
            raw.seek(size * index // part[1])
            bounds.append(raw.tell() + len(raw.readline(MAX_LINE_BYTES)) * (index > 0))
        return bounds[0] - raw.seek(bounds[1])

    def _split(self, chunk: bytes, wanted: list[int], width: int) -> Batch:
        ragged: dict[int, str] = {}

        def keep(row: Any) -> str:
            ragged[row.number - 1] = row.text
            return "skip"

        names = [str(place) for place in wanted]
        table = arrow_csv.read_csv(
            pa.BufferReader(chunk),
            arrow_csv.ReadOptions(
                use_threads=False,
                block_size=len(chunk) + 1,
                column_names=list(map(str, range(width))),
            ),
            arrow_csv.ParseOptions(
                delimiter=self.separator, ignore_empty_lines=False, invalid_row_handler=keep
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), include_columns=names
            ),
        )
        n_rows = table.num_rows + len(ragged)
        if b'"' in chunk and not self._multiline and n_rows < chunk.count(self._line_end):
            raise self._open_quote()
        if ragged:
            cells = [self._fitted(text, width) for text in ragged.values()]
            extra = pa.table([[row[place] for row in cells] for place in wanted], names)
            table = pa.concat_tables([table, extra])
            rows = np.concatenate([np.delete(np.arange(n_rows), list(ragged)), list(ragged)])
            table = table.take(np.argsort(rows))
        columns = [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns]
        return Batch(dict(zip(wanted, columns, strict=True)), n_rows)

    def _fitted(self, text: str, width: int) -> list[str]:
        """Pad a short row. A long one keeps its extra cells in its last, which makes that unreadable."""
        separator = self.separator or ","
        cells = next(
            csv.reader([text.replace("\r", " ").replace("\n", " ")], delimiter=separator), []
        )
        while len(cells) > width and not cells[-1].strip():
            cells.pop()
        if len(cells) > width:
            cells[width - 1 :] = [f" {separator} ".join(cells[width - 1 :])]
        return cells + [""] * (width - len(cells))


def too_compressed(name: str, most_bytes: float) -> InputError:
    return InputError(
        f"{name} unpacks to more than the limit of {most_bytes / 2**20:,.0f} MB for a file of its "
        "size; if it really holds that much, unpack it first"
    )


def _separator(lines: list[str]) -> str:
    """Choose the separator that splits most lines. Commas come last, since they stand in numbers too."""
    bare = [re.sub(r'"[^"]*"', "", line[:10_000]) for line in lines[:200]]
    counts = {separator: sum(separator in line for line in bare) for separator in _SEPARATORS}
    return next(s for s in _SEPARATORS if counts[s] >= 0.7 * max(counts.values()))
