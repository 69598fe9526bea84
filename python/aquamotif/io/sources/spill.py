"""Data that wait on disk, in a file that cannot outlive the process."""

import mmap
import tempfile
import threading
import weakref
from typing import NamedTuple

import pyarrow as pa


class Place(NamedTuple):
    """The bytes of one table."""

    start: int
    stop: int


class Spill:
    """Arrow tables, written and read on any thread.

    The file has no name, so the system removes it however the process ends.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._file = tempfile.TemporaryFile(prefix="aquamotif-")  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def write(self, rows: pa.Table | pa.RecordBatch) -> Place:
        packed = pa.BufferOutputStream()
        options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
        with pa.ipc.new_stream(packed, rows.schema, options=options) as stream:
            stream.write(rows)
        with self._lock:
            start = self._file.tell()
            self._file.write(packed.getvalue())
            self._file.flush()
            return Place(start, self._file.tell())

    def read(self, place: Place) -> pa.Table:
        # A map has no position that threads or forked processes would have to share.
        with mmap.mmap(self._file.fileno(), place.stop, access=mmap.ACCESS_READ) as view:
            packed = view[place.start : place.stop]
        options = pa.ipc.IpcReadOptions(use_threads=False)
        return pa.ipc.open_stream(packed, options=options).read_all()
